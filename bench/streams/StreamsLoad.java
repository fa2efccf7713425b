import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;

/** The counterpart of application.ts. */
public final class StreamsLoad {
  private static final TimeWindows WINDOWS = TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofSeconds(5));

  private final JsonNode job;
  private final CompletableFuture<Void> finished = new CompletableFuture<>();
  private volatile Map<String, Double> tally;
  private long left;
  private long startNanos;
  private long startCpuNanos;

  private StreamsLoad(JsonNode job) {
    this.job = job;
    left = job.get("records").asLong();
  }

  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      System.out.println(json.writeValueAsString(new StreamsLoad(json.readTree(line)).run()));
    }
  }

  private Map<String, Double> run() {
    try (var streams = new KafkaStreams(topology(), settings())) {
      streams.setUncaughtExceptionHandler(
          error -> {
            finished.completeExceptionally(error);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      streams.start();
      finished.join();
    }
    return tally;
  }

  private Properties settings() {
    var settings = new Properties();
    Map.of(
            "broker", StreamsConfig.BOOTSTRAP_SERVERS_CONFIG,
            "applicationId", StreamsConfig.APPLICATION_ID_CONFIG,
            "stateDir", StreamsConfig.STATE_DIR_CONFIG,
            "guarantee", StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
            "cacheBytes", StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG,
            "commitIntervalMs", StreamsConfig.COMMIT_INTERVAL_MS_CONFIG)
        .forEach(
            (field, setting) -> {
              if (job.has(field)) settings.put(setting, job.get(field).asText());
            });
    return settings;
  }

  private Topology topology() {
    var builder = new StreamsBuilder();
    var input = job.get("input").asText();
    var output = job.get("output").asText();
    var text = Serdes.String();
    if (job.get("topology").asText().equals("words")) {
      var counts = builder.stream(input, Consumed.with(text, text))
          .peek((key, line) -> onRead())
          .flatMapValues(line -> Arrays.asList(line.split(" ")))
          .selectKey((key, word) -> word)
          .repartition(Repartitioned.with(text, text))
          .peek((key, word) -> onStored())
          .groupByKey()
          .count(Materialized.as("results"))
          .toStream();
      counts.mapValues(count -> count.toString()).to(output, Produced.with(text, text));
      noteEndOf(counts);
    } else {
      var sums = builder.stream(input, Consumed.with(text, Serdes.Integer()))
          .peek((key, amount) -> onRead())
          .peek((key, amount) -> onStored())
          .groupByKey()
          .windowedBy(WINDOWS)
          .reduce(Integer::sum, Materialized.as("results"))
          .toStream();
      sums.map((windowed, sum) -> KeyValue.pair(windowed.key() + " " + windowed.window().start(), sum.toString()))
          .to(output, Produced.with(text, text));
      noteEndOf(sums);
    }
    return builder.build();
  }

  /** A processor is closed straight after the last commit, before the stores and the clients are. */
  private <K, V> void noteEndOf(KStream<K, V> results) {
    ProcessorSupplier<K, V, Void, Void> ending =
        () ->
            new Processor<>() {
              @Override
              public void process(Record<K, V> record) {}

              @Override
              public void close() {
                var seconds = (System.nanoTime() - startNanos) / 1e9;
                tally = Map.of("seconds", seconds, "cpuSeconds", (cpuNanos() - startCpuNanos) / 1e9);
              }
            };
    results.filter((key, value) -> false).process(ending);
  }

  private void onRead() {
    if (startNanos != 0) return;
    startCpuNanos = cpuNanos();
    startNanos = System.nanoTime();
  }

  private void onStored() {
    if (--left == 0) finished.complete(null);
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
