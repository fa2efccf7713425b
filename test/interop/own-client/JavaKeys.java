import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;

/** Sends each key on stdin, in hex, to each topic named. Then it prints five numbers as its serdes write them. */
public final class JavaKeys {
  public static void main(String[] args) {
    var hex = HexFormat.of();
    var keys = new BufferedReader(new InputStreamReader(System.in)).lines().map(hex::parseHex).toList();
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      for (var topic : List.of(args).subList(1, args.length)) {
        for (var key : keys) producer.send(new ProducerRecord<>(topic, key, new byte[0]));
      }
    }
    var numbers =
        List.of(
            Serdes.Short().serializer().serialize("", (short) -12_345),
            Serdes.Integer().serializer().serialize("", -1_234_567_890),
            Serdes.Long().serializer().serialize("", -1_234_567_890_123_456_789L),
            Serdes.Float().serializer().serialize("", -1.1f),
            Serdes.Double().serializer().serialize("", -1.1));
    for (var bytes : numbers) System.out.println(hex.formatHex(bytes));
  }
}
