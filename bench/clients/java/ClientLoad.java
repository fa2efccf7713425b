import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Runs the jobs of ../job.ts on Apache Kafka's own client. One thread stands for all the callers. */
public final class ClientLoad {
  private static final int KEYS = 10_000;
  private static final String DEFAULTS = "defaults";
  private static final String NO_LINGER = "linger.ms 0, batch.size 256 KiB";
  private static final String SHORT_LINGER = "linger.ms 1, batch.size 256 KiB";
  private static final String LARGE_POLLS = "max.poll.records 10,000, a 1 MiB socket buffer";

  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var output = System.out;
    // Keeps the client's log out of the replies.
    System.setOut(System.err);
    var senders = List.of(DEFAULTS, NO_LINGER, SHORT_LINGER);
    var readers = List.of(DEFAULTS, LARGE_POLLS);
    output.println(json.writeValueAsString(Map.of("single", senders, "batched", senders, "consume", readers)));
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      var job = json.readTree(line);
      output.println(json.writeValueAsString(job.get("action").asText().equals("consume") ? consume(job) : produce(job)));
    }
  }

  private static Map<String, Number> produce(JsonNode job) throws Exception {
    var variant = job.get("variant").asText();
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", job.get("broker").asText(),
            "batch.size", variant.equals(DEFAULTS) ? 16_384 : 262_144,
            "linger.ms", variant.equals(DEFAULTS) ? 5 : variant.equals(NO_LINGER) ? 0 : 1);
    var topic = job.get("topic").asText();
    var keys = new byte[KEYS][];
    Arrays.setAll(keys, index -> ("key-" + index).getBytes());
    var value = new byte[job.get("valueBytes").asInt()];
    var unacknowledged = new Semaphore(job.get("callers").asInt() * job.get("recordsPerCall").asInt());
    var failure = new AtomicReference<Exception>();
    Callback acknowledge =
        (metadata, error) -> {
          if (error != null) failure.set(error);
          unacknowledged.release();
        };
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      producer.send(new ProducerRecord<>(topic, keys[0], value)).get();
      long start = System.nanoTime();
      int count = 0;
      for (; count % 1024 != 0 || secondsSince(start) < job.get("seconds").asDouble(); count++) {
        unacknowledged.acquire();
        producer.send(new ProducerRecord<>(topic, keys[count % KEYS], value), acknowledge);
      }
      producer.flush();
      if (failure.get() != null) throw failure.get();
      return Map.of("records", count, "seconds", secondsSince(start), "allRecords", count + 1);
    }
  }

  private static Map<String, Number> consume(JsonNode job) {
    boolean isTuned = job.get("variant").asText().equals(LARGE_POLLS);
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", job.get("broker").asText(),
            "group.id", UUID.randomUUID().toString(),
            "auto.offset.reset", "earliest",
            "max.poll.records", isTuned ? 10_000 : 500,
            "receive.buffer.bytes", isTuned ? 1_048_576 : 65_536);
    int valueBytes = job.get("valueBytes").asInt();
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.subscribe(List.of(job.get("topic").asText()));
      long start = 0;
      int count = 0;
      while (count == 0 || (count < job.get("storedRecords").asInt() && secondsSince(start) < job.get("seconds").asDouble())) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          if (record.value().length != valueBytes) throw new IllegalStateException("A value has the wrong size.");
          if (count++ == 0) start = System.nanoTime();
        }
      }
      return Map.of("records", count, "seconds", secondsSince(start), "allRecords", count);
    }
  }

  private static double secondsSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e9;
  }
}
