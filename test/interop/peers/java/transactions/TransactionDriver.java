import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Runs the commands of transactions/commands.ts on Apache Kafka's own clients. */
public final class TransactionDriver {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final PrintStream OUTPUT = System.out;

  private final String bootstrapServers;
  private final Map<Integer, Session> sessions = new HashMap<>();

  private TransactionDriver(String bootstrapServers) {
    this.bootstrapServers = bootstrapServers;
  }

  public static void main(String[] args) throws IOException {
    // Keeps the client's log out of the replies.
    System.setOut(System.err);
    var driver = new TransactionDriver(args[0]);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        print(Collections.singletonMap("result", driver.run(JSON.readTree(line))));
      } catch (Exception error) {
        print(Map.of("error", error.getCause() == null ? error.toString() : error + ": " + error.getCause()));
      }
    }
    System.exit(0);
  }

  static Map<String, Object> fieldsOf(ConsumerRecord<String, String> record) {
    var fields = new HashMap<String, Object>(Map.of("partition", record.partition(), "offset", record.offset()));
    fields.put("key", record.key());
    fields.put("value", record.value());
    return fields;
  }

  private static void print(Object message) {
    OUTPUT.println(JSON.valueToTree(message).toString());
  }

  private Object run(JsonNode args) throws Exception {
    var id = args.path("session").asInt();
    var session = sessions.get(id);
    switch (args.get("command").asText()) {
      case "watch" -> watch(args);
      case "open" -> sessions.put(id, new Session(commonSettings(args), args));
      case "init" -> session.init();
      case "take" -> {
        return session.take();
      }
      case "begin" -> session.begin();
      case "send" -> session.send(args.get("topic").asText(), args.get("records"));
      case "sendOffsets" -> session.sendOffsets();
      case "commit" -> {
        return session.commit();
      }
      case "abort" -> session.abort();
      case "close" -> sessions.remove(id).close();
      default -> throw new IllegalArgumentException("No such command: " + args);
    }
    return null;
  }

  private Map<String, Object> commonSettings(JsonNode args) {
    var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", bootstrapServers));
    if (args.has("isImpatient")) {
      settings.putAll(Map.of("request.timeout.ms", 2000, "metadata.max.age.ms", 1000, "retry.backoff.max.ms", 200));
    }
    return settings;
  }

  private void watch(JsonNode args) {
    var settings = commonSettings(args);
    settings.put("isolation.level", args.get("isolation").asText());
    settings.put("auto.offset.reset", "earliest");
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    var indexes = IntStream.range(0, args.get("partitions").asInt());
    consumer.assign(indexes.mapToObj(index -> new TopicPartition(args.get("topic").asText(), index)).toList());
    Runnable reading =
        () -> {
          while (true) {
            for (var record : consumer.poll(Duration.ofSeconds(1))) {
              print(Map.of("event", "record", "reader", args.get("reader"), "record", fieldsOf(record)));
            }
          }
        };
    new Thread(reading).start();
  }
}
