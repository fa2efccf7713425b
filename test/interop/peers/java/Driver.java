import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Runs the commands of clients/commands.ts on Apache Kafka's own clients. */
public final class Driver {
  /** Gives up on a silent broker soon, and soon looks for another. */
  static final Map<String, Object> IMPATIENCE =
      Map.of("request.timeout.ms", 2000, "metadata.max.age.ms", 1000, "retry.backoff.max.ms", 200);

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final PrintStream OUTPUT = System.out;

  /** Where and how the next client connects. */
  private Map<String, Object> connection;

  private final Map<String, KafkaProducer<byte[], byte[]>> producers = new HashMap<>();
  private final Map<Integer, Member> members = new HashMap<>();
  private AdminCommands admin;
  private Stream stream;

  private Driver(String bootstrapServers) {
    connection = Map.of("bootstrap.servers", bootstrapServers);
  }

  public static void main(String[] args) throws IOException {
    // Keeps the client's log out of the replies.
    System.setOut(System.err);
    var driver = new Driver(args[0]);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        print(Collections.singletonMap("result", driver.run(JSON.readTree(line))));
      } catch (Exception error) {
        print(Map.of("error", error.toString(), "code", Errors.forException(error).code()));
      }
    }
    System.exit(0);
  }

  static synchronized void print(Object message) {
    try {
      OUTPUT.write(JSON.writeValueAsBytes(message));
      OUTPUT.println();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private Object run(JsonNode args) throws Exception {
    switch (args.get("command").asText()) {
      case "connectWith":
        connectWith(args.get("settings"));
        return null;
      case "produce":
        return produce(args);
      case "startStream":
        stream = new Stream(connection, args);
        return null;
      case "stopStream":
        return stream.stop();
      case "subscribe":
        members.put(args.get("consumer").asInt(), new Member(connection, args));
        return null;
      case "closeConsumer":
        members.remove(args.get("consumer").asInt()).close();
        return null;
      default:
        if (admin == null) admin = new AdminCommands(connection);
        return admin.run(args);
    }
  }

  private void connectWith(JsonNode settings) {
    producers.values().forEach(KafkaProducer::close);
    producers.clear();
    if (admin != null) admin.close();
    admin = null;
    connection = JSON.convertValue(settings, new TypeReference<Map<String, Object>>() {});
    if (connection.get("sasl.oauthbearer.token.endpoint.url") instanceof String url) {
      System.setProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls", url);
    }
  }

  private List<Long> produce(JsonNode args) throws Exception {
    var producer = producers.computeIfAbsent(args.path("codec").asText("none"), this::newProducer);
    var sent = new ArrayList<Future<RecordMetadata>>();
    for (var message : args.get("messages")) {
      var record =
          new ProducerRecord<>(
              args.get("topic").asText(),
              args.get("partition").asInt(),
              bytes(message.get("key")),
              bytes(message.get("value")));
      for (var header : message.get("headers")) record.headers().add(header.get(0).asText(), bytes(header.get(1)));
      sent.add(producer.send(record));
    }
    var offsets = new ArrayList<Long>();
    for (var future : sent) offsets.add(future.get().offset());
    return offsets;
  }

  private KafkaProducer<byte[], byte[]> newProducer(String codec) {
    var settings = new HashMap<>(connection);
    settings.put("compression.type", codec);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  private static byte[] bytes(JsonNode text) {
    return text.isNull() ? null : text.asText().getBytes(StandardCharsets.UTF_8);
  }
}
