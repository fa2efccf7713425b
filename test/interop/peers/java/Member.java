import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** One consumer, polling on a thread of its own and printing what it sees. */
final class Member implements ConsumerRebalanceListener {
  private final int id;
  private final Thread thread;
  private volatile boolean isClosing;

  Member(Map<String, Object> connection, JsonNode args) {
    id = args.get("consumer").asInt();
    var settings = new HashMap<>(connection);
    settings.put("group.id", args.get("group").asText());
    settings.put("auto.offset.reset", "earliest");
    if (args.has("instanceId")) settings.put("group.instance.id", args.get("instanceId").asText());
    if (args.path("rebalancing").asText().equals("cooperative")) {
      settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
    }
    if (args.path("rebalancing").asText().equals("round-robin")) {
      settings.put("partition.assignment.strategy", RoundRobinAssignor.class.getName());
    }
    if (args.path("rebalancing").asText().equals("by the broker")) settings.put("group.protocol", "consumer");
    if (args.has("assignor")) settings.put("group.remote.assignor", args.get("assignor").asText());
    if (args.has("isImpatient")) {
      settings.putAll(Driver.IMPATIENCE);
      settings.put("heartbeat.interval.ms", 500);
      settings.put("session.timeout.ms", 6000);
      settings.put("max.poll.interval.ms", 10_000);
      settings.put("auto.commit.interval.ms", 200);
    }
    var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    if (args.has("pattern")) consumer.subscribe(new SubscriptionPattern(args.get("pattern").asText()), this);
    else consumer.subscribe(List.of(args.get("topic").asText()), this);
    thread = new Thread(() -> poll(consumer));
    thread.start();
  }

  void close() throws InterruptedException {
    isClosing = true;
    thread.join();
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    emit("assigned", "partitions", partitions.stream().map(TopicPartition::partition).toList());
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    emit("revoked", "partitions", partitions.stream().map(TopicPartition::partition).toList());
  }

  private void poll(KafkaConsumer<byte[], byte[]> consumer) {
    try (consumer) {
      while (!isClosing) consumer.poll(Duration.ofMillis(100)).forEach(this::emitRecord);
    } catch (KafkaException error) {
      emit("error", "error", error.toString());
    }
  }

  private void emitRecord(ConsumerRecord<byte[], byte[]> record) {
    var headers = new ArrayList<List<String>>();
    for (var header : record.headers()) headers.add(Arrays.asList(header.key(), text(header.value())));
    var fields = new HashMap<String, Object>();
    fields.put("partition", record.partition());
    fields.put("offset", record.offset());
    fields.put("key", text(record.key()));
    fields.put("value", text(record.value()));
    fields.put("headers", headers);
    emit("record", "record", fields);
  }

  private void emit(String event, String field, Object value) {
    Driver.print(Map.of("consumer", id, "event", event, field, value));
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }
}
