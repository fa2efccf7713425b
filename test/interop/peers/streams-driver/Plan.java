import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.*;

/** Builds a plan's topology, with the same functions as streams-differential/our-topology.ts. */
@SuppressWarnings("unchecked")
class Plan {
  static final Serde<Object> TEXT = (Serde<Object>) (Serde<?>) Serdes.String();
  private static final Grouped<Object, Object> GROUPED = Grouped.with(TEXT, TEXT);

  private final StreamsBuilder builder = new StreamsBuilder();
  private final List<Object> made = new ArrayList<>();
  private final StoreKind stores;

  Plan(StoreKind stores) {
    this.stores = stores;
  }

  Topology build(JsonNode steps) {
    for (var step : steps) {
      Object from = step.has("from") ? made.get(step.get("from").asInt()) : null;
      Object result = from == null ? source(step)
          : from instanceof KStream ? afterStream((KStream<Object, Object>) from, step)
          : afterTable((KTable<Object, Object>) from, step);
      String topic = "out-" + made.size();
      if (result instanceof KStream<?, ?> stream) stream.to(topic);
      if (result instanceof KTable<?, ?> table) table.toStream().to(topic);
      made.add(result);
    }
    return builder.build();
  }

  static String show(Object key) {
    if (!(key instanceof Windowed<?> windowed)) return String.valueOf(key);
    return windowed.key() + "@" + windowed.window().start() + "-" + windowed.window().end();
  }

  /** From 0 to count − 1. */
  static int pick(Object value, int count) {
    return (String.valueOf(value).hashCode() >>> 1) % count;
  }

  private static Object keyFor(Object value) {
    return pick(value, 7) == 0 ? null : "k" + pick(value, 3);
  }

  private static Object result(JsonNode step, String text) {
    return step.path("givesNulls").asBoolean() && pick(text, 5) == 0 ? null : text;
  }

  private static List<Object> copies(Object value) {
    return List.<Object>of(value + "a", value + "b", value + "c").subList(0, pick(value, 4));
  }

  private static Duration ms(JsonNode node, String name) {
    return Duration.ofMillis(node.get(name).asLong());
  }

  private <V, S extends StateStore> Materialized<Object, V, S> stored(JsonNode step) {
    Materialized<Object, V, S> store = step.has("name")
        ? Materialized.<Object, V, S>as(step.get("name").asText()).withStoreType(stores) : Materialized.as(stores);
    String retention = step.has("javaRetentionMs") ? "javaRetentionMs" : "retentionMs";
    return step.has(retention) ? store.withRetention(ms(step, retention)) : store;
  }

  private Object source(JsonNode step) {
    String topic = step.get("topic").asText();
    var consumed = Consumed.with(TEXT, TEXT);
    if (step.has("shiftMs")) {
      consumed = consumed.withTimestampExtractor(
          (record, time) -> record.timestamp() + pick(record.value(), step.get("shiftMs").asInt()));
    }
    return switch (step.get("op").asText()) {
      case "stream" -> builder.stream(topic, consumed);
      case "table" -> builder.table(topic, consumed, stored(step));
      case "globalTable" -> builder.globalTable(topic, consumed, stored(step));
      default -> throw new IllegalArgumentException(step.toString());
    };
  }

  private Object afterStream(KStream<Object, Object> stream, JsonNode step) {
    return switch (step.get("op").asText()) {
      case "filter" -> stream.filter((key, value) -> pick(show(key) + value, 3) > 0);
      case "filterNot" -> stream.filterNot((key, value) -> pick(show(key) + value, 3) > 0);
      case "map" -> stream.map((key, value) -> KeyValue.pair(keyFor(value), result(step, key + ":" + value)));
      case "mapValues" -> stream.mapValues((key, value) -> result(step, key + ":" + value));
      case "flatMap" -> stream.flatMap(
          (key, value) -> copies(value).stream().map(copy -> KeyValue.pair(keyFor(copy), key + ":" + copy)).toList());
      case "flatMapValues" -> stream.flatMapValues((key, value) -> copies(key + ":" + value));
      case "selectKey" -> stream.selectKey((key, value) -> keyFor(key + ":" + value));
      case "peek", "foreach" -> watched(stream, step);
      case "split" -> split(stream, step);
      case "merge" -> stream.merge((KStream<Object, Object>) made.get(step.get("other").asInt()));
      case "repartition" -> stream.repartition();
      case "toTable" -> stream.toTable(stored(step));
      case "count", "reduce", "aggregate" -> fold(stream, step);
      case "join", "leftJoin", "outerJoin" -> join(stream, step);
      case "process" -> Processors.add(builder, stream, step, stores.isOnDisk());
      default -> throw new IllegalArgumentException(step.toString());
    };
  }

  /** What the action saw shows in the next output. */
  private Object watched(KStream<Object, Object> stream, JsonNode step) {
    var seen = new String[1];
    ForeachAction<Object, Object> action = (key, value) -> seen[0] = key + ":" + value;
    if (step.get("op").asText().equals("peek")) return stream.peek(action).mapValues(value -> seen[0] + "/" + value);
    stream.foreach(action);
    return stream.mapValues(value -> seen[0] + "/" + value);
  }

  private Object split(KStream<Object, Object> stream, JsonNode step) {
    var split = stream.split(Named.as("split" + made.size()))
        .branch((key, value) -> pick(value, 2) == 0, Branched.as("a"))
        .branch((key, value) -> pick(key + ":" + value, 3) == 0, Branched.as("b"));
    var branches = step.path("hasDefault").asBoolean() ? split.defaultBranch(Branched.as("c")) : split.noDefaultBranch();
    return branches.entrySet().stream()
        .map(each -> each.getValue().<Object>mapValues(value -> each.getKey().replaceAll(".*\\d", "") + ":" + value))
        .reduce(KStream::merge).orElseThrow();
  }

  private Object fold(KStream<Object, Object> stream, JsonNode step) {
    var grouped = step.path("isRegrouped").asBoolean()
        ? stream.groupBy((key, value) -> keyFor(value), GROUPED) : stream.groupByKey(GROUPED);
    String op = step.get("op").asText();
    Reducer<Object> reducer = (sum, value) -> result(step, sum + "+" + value);
    Aggregator<Object, Object, Object> adder = (key, value, sum) -> result(step, sum + "+" + key + value);
    var windows = step.get("windows");
    if (windows == null) {
      return op.equals("count") ? grouped.count(stored(step))
          : op.equals("reduce") ? grouped.reduce(reducer, stored(step))
          : grouped.aggregate(() -> "0", adder, stored(step));
    }
    var emit = step.path("isFinal").asBoolean() ? EmitStrategy.onWindowClose() : EmitStrategy.onWindowUpdate();
    Duration size = ms(windows, "sizeMs"), grace = ms(windows, "graceMs");
    String type = windows.get("type").asText();
    if (type.equals("session")) {
      var sessions = grouped.windowedBy(SessionWindows.ofInactivityGapAndGrace(size, grace)).emitStrategy(emit);
      return op.equals("count") ? sessions.count(stored(step))
          : op.equals("reduce") ? sessions.reduce(reducer, stored(step))
          : sessions.aggregate(() -> "0", adder, (key, left, right) -> "(" + left + key + right + ")", stored(step));
    }
    var windowed = (type.equals("sliding")
        ? grouped.windowedBy(SlidingWindows.ofTimeDifferenceAndGrace(size, grace))
        : grouped.windowedBy(TimeWindows.ofSizeAndGrace(size, grace).advanceBy(ms(windows, "advanceMs"))))
        .emitStrategy(emit);
    return op.equals("count") ? windowed.count(stored(step))
        : op.equals("reduce") ? windowed.reduce(reducer, stored(step))
        : windowed.aggregate(() -> "0", adder, stored(step));
  }

  private Object join(KStream<Object, Object> stream, JsonNode step) {
    String op = step.get("op").asText();
    Object other = made.get(step.get("other").asInt());
    ValueJoinerWithKey<Object, Object, Object, Object> joiner =
        (key, left, right) -> result(step, key + "[" + left + "|" + right + "]");
    if (other instanceof KTable) {
      var table = (KTable<Object, Object>) other;
      return op.equals("join") ? stream.join(table, joiner) : stream.leftJoin(table, joiner);
    }
    if (other instanceof GlobalKTable) {
      var table = (GlobalKTable<Object, Object>) other;
      KeyValueMapper<Object, Object, Object> selector = (key, value) -> keyFor(key + ":" + value);
      return op.equals("join") ? stream.join(table, selector, joiner) : stream.leftJoin(table, selector, joiner);
    }
    var reach = step.get("reach");
    var windows = JoinWindows.ofTimeDifferenceAndGrace(ms(reach, "beforeMs"), ms(reach, "graceMs"))
        .after(ms(reach, "afterMs"));
    var joined = StreamJoined.with(TEXT, TEXT, TEXT).withDslStoreSuppliers(stores);
    var right = (KStream<Object, Object>) other;
    return op.equals("join") ? stream.join(right, joiner, windows, joined)
        : op.equals("leftJoin") ? stream.leftJoin(right, joiner, windows, joined)
        : stream.outerJoin(right, joiner, windows, joined);
  }

  private Object afterTable(KTable<Object, Object> table, JsonNode step) {
    Materialized<Object, Object, KeyValueStore<Bytes, byte[]>> store = stored(step);
    // Any Materialized gives a join a store.
    boolean isNamed = step.has("name");
    var other = step.has("other") ? (KTable<Object, Object>) made.get(step.get("other").asInt()) : null;
    ValueJoiner<Object, Object, Object> joiner = (left, right) -> result(step, "[" + left + "|" + right + "]");
    return switch (step.get("op").asText()) {
      case "filter" -> table.filter((key, value) -> pick(show(key) + value, 3) > 0, store);
      case "filterNot" -> table.filterNot((key, value) -> pick(show(key) + value, 3) > 0, store);
      case "mapValues" -> table.mapValues((key, value) -> result(step, show(key) + ":" + value), store.withValueSerde(TEXT));
      case "toStream" -> table.toStream();
      case "selectKey" -> table.toStream((key, value) -> keyFor(show(key) + ":" + value));
      case "join" -> isNamed ? table.join(other, joiner, store) : table.join(other, joiner);
      case "leftJoin" -> isNamed ? table.leftJoin(other, joiner, store) : table.leftJoin(other, joiner);
      case "outerJoin" -> isNamed ? table.outerJoin(other, joiner, store) : table.outerJoin(other, joiner);
      case "count", "reduce", "aggregate" -> regroup(table, step);
      default -> throw new IllegalArgumentException(step.toString());
    };
  }

  private Object regroup(KTable<Object, Object> table, JsonNode step) {
    var grouped = table.groupBy(
        (key, value) -> KeyValue.pair(keyFor(value), result(step, show(key) + ":" + value)), GROUPED);
    return switch (step.get("op").asText()) {
      case "count" -> grouped.count(stored(step));
      case "reduce" -> grouped.reduce(
          (sum, value) -> result(step, sum + "+" + value), (sum, value) -> result(step, sum + "-" + value), stored(step));
      default -> grouped.<Object>aggregate(
          () -> "0",
          (key, value, sum) -> result(step, sum + "+" + key + value),
          (key, value, sum) -> result(step, sum + "-" + key + value),
          stored(step));
    };
  }
}
