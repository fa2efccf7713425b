import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.*;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.StreamsConfig.InternalConfig;
import org.apache.kafka.streams.processor.internals.*;
import org.apache.kafka.streams.state.*;

/** Reads a plan and its inputs from each line, and answers with what TopologyTestDriver makes of them. */
public class StreamsDriver {
  public static void main(String[] args) throws IOException {
    var json = new ObjectMapper();
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      Map<String, Object> reply;
      try {
        reply = Map.of("result", run(json.readTree(line), args[0]));
      } catch (Exception error) {
        var trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        reply = Map.of("error", trace.toString());
      }
      System.out.println(json.writeValueAsString(reply));
    }
  }

  static Map<String, Object> run(JsonNode request, String stateFolder) throws Exception {
    var settings = new Properties();
    settings.put("application.id", "test");
    settings.put("state.dir", stateFolder);
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    settings.put("statestore.cache.max.bytes", 0);
    settings.put(InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_WINDOWED_AGGREGATION, 0L);
    settings.put(InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_OUTER_JOIN_SPURIOUS_RESULTS_FIX, 0L);
    boolean isMended = request.get("isMended").asBoolean();
    var steps = request.get("steps");
    var plan = new Plan(new StoreKind(request.get("isOnDisk").asBoolean(), isMended));
    try (var driver = new TopologyTestDriver(plan.build(steps), settings, Instant.EPOCH)) {
      var bytes = new ByteArrayDeserializer();
      var topics = new ArrayList<TestOutputTopic<byte[], byte[]>>();
      for (int step = 0; step < steps.size(); step++) topics.add(driver.createOutputTopic("out-" + step, bytes, bytes));
      var drops = driver.metrics().values().stream()
          .filter(metric -> metric.metricName().name().equals("dropped-records-total")).toList();
      var trackers = isMended ? joinTimeTrackers(driver) : List.of();
      var outputs = new ArrayList<List<List<Object>>>();
      var dropCounts = new ArrayList<Double>();
      for (var input : request.get("inputs")) {
        // Its note of the oldest unmatched record is often too new, which puts results off.
        for (var tracker : trackers) field(tracker, "minTime").setLong(tracker, Integer.MIN_VALUE);
        double dropsBefore = total(drops);
        feed(driver, input);
        dropCounts.add(total(drops) - dropsBefore);
        var made = new ArrayList<List<Object>>();
        for (int step = 0; step < topics.size(); step++) {
          for (var record : topics.get(step).readRecordsToList()) {
            made.add(Arrays.asList(step, text(record.key()), text(record.value()), record.timestamp()));
          }
        }
        outputs.add(made);
      }
      var stores = new TreeMap<String, Object>();
      for (var step : steps) {
        if (step.has("name")) stores.put(step.get("name").asText(), contents(driver, step, request.get("keys")));
      }
      return Map.of("outputs", outputs, "dropCounts", dropCounts, "stores", stores);
    }
  }

  static void feed(TopologyTestDriver driver, JsonNode input) {
    if (input.has("waitMs")) {
      driver.advanceWallClockTime(Duration.ofMillis(input.get("waitMs").asLong()));
      return;
    }
    driver.createInputTopic(input.get("topic").asText(), new StringSerializer(), new StringSerializer())
        .pipeInput(input.get("key").textValue(), input.get("value").textValue(), input.get("timestamp").asLong());
  }

  static List<String> contents(TopologyTestDriver driver, JsonNode step, JsonNode keys) {
    String name = step.get("name").asText();
    var store = driver.getAllStateStores().get(name);
    if (store instanceof KeyValueStore) return Processors.rows(driver.getKeyValueStore(name).all());
    if (store instanceof WindowStore) return Processors.rows(driver.getWindowStore(name).all());
    var rows = new ArrayList<String>();
    for (var key : keys) rows.addAll(Processors.rows(driver.getSessionStore(name).fetch(key.asText())));
    return rows;
  }

  static double total(List<? extends Metric> metrics) {
    return metrics.stream().mapToDouble(metric -> (Double) metric.metricValue()).sum();
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.ISO_8859_1);
  }

  static List<Object> joinTimeTrackers(TopologyTestDriver driver) throws Exception {
    var trackers = new ArrayList<Object>();
    var topology = (ProcessorTopology) field(driver, "processorTopology").get(driver);
    for (var node : topology.processors()) {
      Object processor = field(node, "processor").get(node);
      if (processor != null && processor.getClass().getName().matches(".*KStreamKStream(Left|Right).*")) {
        trackers.add(field(processor, "sharedTimeTracker").get(processor));
      }
    }
    return trackers;
  }

  static Field field(Object owner, String name) throws NoSuchFieldException {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (var field : type.getDeclaredFields()) {
        if (!field.getName().equals(name)) continue;
        field.setAccessible(true);
        return field;
      }
    }
    throw new NoSuchFieldException(name);
  }
}
