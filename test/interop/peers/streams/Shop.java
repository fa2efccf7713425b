import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.StateRestoreListener;

/**
 * A Kafka Streams application, started with a properties file. Orders ("customer product") and payments (an amount)
 * are both keyed by the order's id.
 */
public final class Shop {
  private static final Duration PAYMENT_TERM = Duration.ofSeconds(10);

  /** No record is too late, so the result doesn't depend on how the partitions interleave. */
  private static final Duration GRACE = Duration.ofDays(1);

  public static void main(String[] args) throws IOException {
    var settings = new Properties();
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "shop");
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    try (var file = Files.newBufferedReader(Path.of(args[0]))) {
      settings.load(file);
    }

    var streams = new KafkaStreams(topology(), settings);
    streams.setGlobalStateRestoreListener(new RestoreReport());
    streams.setStateListener((state, before) -> System.out.println("State " + state));
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  private static Topology topology() {
    var builder = new StreamsBuilder();
    KStream<String, String> orders = builder.stream("orders");
    KStream<String, String> payments = builder.stream("payments");

    orders
        .groupBy((id, order) -> word(order, 1), Grouped.as("by-product"))
        .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), GRACE))
        .count(Materialized.as("counts"))
        .toStream()
        .map((product, count) -> KeyValue.pair(product.key() + " " + product.window().start(), count.toString()))
        .to("orders-per-minute");

    var paidOrders =
        orders.join(
            payments,
            (order, amount) -> word(order, 0) + " " + amount,
            JoinWindows.ofTimeDifferenceAndGrace(PAYMENT_TERM, GRACE),
            StreamJoined.as("unpaid"));
    paidOrders.to("paid-orders");

    paidOrders
        .map((id, paid) -> KeyValue.pair(word(paid, 0), word(paid, 1)))
        .groupByKey(Grouped.as("by-customer"))
        .reduce((sum, amount) -> String.valueOf(Long.parseLong(sum) + Long.parseLong(amount)), Materialized.as("sums"))
        .toStream()
        .to("spending");

    return builder.build();
  }

  private static String word(String text, int index) {
    return text.split(" ")[index];
  }

  private static final class RestoreReport implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition changelog, String store, long startOffset, long endOffset) {}

    @Override
    public void onBatchRestored(TopicPartition changelog, String store, long endOffset, long recordCount) {}

    @Override
    public void onRestoreEnd(TopicPartition changelog, String store, long recordCount) {
      System.out.println("Restored " + recordCount + " records from " + changelog);
    }
  }
}
