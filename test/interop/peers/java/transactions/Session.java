import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApplicationRecoverableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A transactional producer, and perhaps the consumer whose offsets it commits. */
final class Session {
  private final KafkaProducer<String, String> producer;
  private final KafkaConsumer<String, String> consumer;
  private ConsumerRecords<String, String> taken = ConsumerRecords.empty();

  Session(Map<String, Object> common, JsonNode args) {
    var settings = new HashMap<>(common);
    settings.put("transactional.id", args.get("transactionalId").asText());
    settings.put("transaction.timeout.ms", args.get("timeoutMs").asInt());
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    consumer = args.has("source") ? subscribe(common, args.get("source"), args.has("isImpatient")) : null;
  }

  private static KafkaConsumer<String, String> subscribe(
      Map<String, Object> common, JsonNode source, boolean isImpatient) {
    var settings = new HashMap<>(common);
    settings.put("group.id", source.get("group").asText());
    settings.put("group.protocol", source.get("protocol").asText());
    settings.put("isolation.level", "read_committed");
    settings.put("enable.auto.commit", false);
    settings.put("auto.offset.reset", "earliest");
    settings.put("max.poll.records", source.get("maxRecords").asInt());
    settings.put("max.partition.fetch.bytes", 4096);
    if (isImpatient) {
      settings.putAll(Map.of("heartbeat.interval.ms", 500, "session.timeout.ms", 6000, "max.poll.interval.ms", 10_000));
    }
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of(source.get("topic").asText()));
    return consumer;
  }

  void init() {
    producer.initTransactions();
  }

  List<Map<String, Object>> take() {
    taken = consumer.poll(Duration.ofMillis(200));
    var records = new ArrayList<Map<String, Object>>();
    for (var record : taken) records.add(TransactionDriver.fieldsOf(record));
    return records;
  }

  void begin() {
    producer.beginTransaction();
  }

  void send(String topic, JsonNode records) throws ExecutionException, InterruptedException {
    var sent = new ArrayList<Future<?>>();
    for (var each : records) {
      var partition = each.get("partition").asInt();
      var record = new ProducerRecord<>(topic, partition, each.get("key").asText(), each.get("value").textValue());
      sent.add(producer.send(record));
    }
    for (var future : sent) future.get();
  }

  void sendOffsets() {
    producer.sendOffsetsToTransaction(taken.nextOffsets(), consumer.groupMetadata());
  }

  boolean commit() {
    try {
      producer.commitTransaction();
    } catch (ApplicationRecoverableException | TimeoutException fatal) {
      throw fatal;
    } catch (KafkaException abortable) {
      abort();
      return false;
    }
    taken = ConsumerRecords.empty();
    return true;
  }

  void abort() {
    producer.abortTransaction();
    for (var partition : taken.partitions()) consumer.seek(partition, taken.records(partition).get(0).offset());
    taken = ConsumerRecords.empty();
  }

  void close() {
    producer.close(Duration.ZERO);
    if (consumer != null) consumer.close(CloseOptions.timeout(Duration.ofSeconds(2)));
  }
}
