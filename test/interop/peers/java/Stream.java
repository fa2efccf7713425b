import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;

/** One producer, sending on a thread of its own and printing the fate of each record. */
final class Stream {
  private final KafkaProducer<String, String> producer;
  private final Thread thread;
  private volatile boolean isStopping;
  private int roundCount;

  Stream(Map<String, Object> connection, JsonNode args) {
    var settings = new HashMap<String, Object>(Driver.IMPATIENCE);
    settings.putAll(connection);
    settings.put("acks", "all");
    settings.put("enable.idempotence", true);
    settings.put("delivery.timeout.ms", Integer.MAX_VALUE);
    settings.put("max.block.ms", Integer.MAX_VALUE);
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    thread = new Thread(() -> send(args));
    thread.start();
  }

  int stop() throws InterruptedException {
    isStopping = true;
    thread.join();
    producer.close();
    return roundCount;
  }

  private void send(JsonNode args) {
    for (; !isStopping; roundCount++) {
      var key = args.get("name").asText() + " " + roundCount;
      for (var index = 0; index < args.get("partitions").asInt(); index++) {
        var record = new ProducerRecord<>(args.get("topic").asText(), index, key, args.get("value").asText());
        producer.send(record, (sent, error) -> report(record, sent, error));
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(args.get("intervalMs").asInt()));
    }
  }

  private static void report(ProducerRecord<String, String> record, RecordMetadata sent, Exception error) {
    var delivery = new HashMap<String, Object>(Map.of("event", "delivery", "key", record.key()));
    delivery.put("partition", record.partition());
    delivery.put("offset", sent.offset());
    if (error != null) delivery.put("error", error.toString());
    Driver.print(delivery);
  }
}
