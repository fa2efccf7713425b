import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.processor.*;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.*;

/** The same processors as in streams-differential/our-processors.ts. Each writes, and forwards what it then reads. */
class Processors {
  static List<String> rows(KeyValueIterator<?, ?> iterator) {
    try (iterator) {
      var rows = new ArrayList<String>();
      iterator.forEachRemaining(row -> rows.add(Plan.show(row.key) + "=" + row.value));
      return rows;
    }
  }

  static KStream<Object, Object> add(StreamsBuilder builder, KStream<Object, Object> stream, JsonNode step, boolean isOnDisk) {
    if (!step.has("store")) return stream.processValues(Processors::describing);
    String name = step.get("name").asText(), type = step.get("store").asText();
    var retention = Duration.ofMillis(step.path("retentionMs").asLong());
    var size = Duration.ofMillis(step.path("sizeMs").asLong());
    builder.addStateStore(switch (type) {
      case "key-value" -> Stores.keyValueStoreBuilder(
          isOnDisk ? Stores.persistentKeyValueStore(name) : Stores.inMemoryKeyValueStore(name), Plan.TEXT, Plan.TEXT);
      case "window" -> Stores.windowStoreBuilder(
          isOnDisk ? Stores.persistentWindowStore(name, retention, size, false)
              : Stores.inMemoryWindowStore(name, retention, size, false), Plan.TEXT, Plan.TEXT);
      default -> Stores.sessionStoreBuilder(
          isOnDisk ? Stores.persistentSessionStore(name, retention) : Stores.inMemorySessionStore(name, retention),
          Plan.TEXT, Plan.TEXT);
    });
    return stream.process(() -> new ContextualProcessor<Object, Object, Object, Object>() {
      @Override
      public void init(ProcessorContext<Object, Object> context) {
        super.init(context);
        if (step.has("everyMs")) punctuate(context, Duration.ofMillis(step.get("everyMs").asLong()));
      }

      @Override
      public void process(Record<Object, Object> record) {
        if (record.key() == null) return;
        var reads = switch (type) {
          case "key-value" -> useKeyValues(context().getStateStore(name), record);
          case "window" -> useWindows(context().getStateStore(name), record);
          default -> useSessions(context().getStateStore(name), record, isOnDisk);
        };
        for (var read : reads) {
          context().forward(record.withValue(read instanceof List<?> rows ? String.join(" ", (List<String>) rows) : read));
        }
      }
    }, name);
  }

  private static FixedKeyProcessor<Object, Object, Object> describing() {
    return new ContextualFixedKeyProcessor<>() {
      @Override
      public void process(FixedKeyRecord<Object, Object> record) {
        var place = context().recordMetadata().orElseThrow();
        String text = record.value() + " " + place.topic() + " " + place.offset() + " " + context().currentStreamTimeMs()
            + " " + context().currentSystemTimeMs();
        context().forward(record.<Object>withValue(text).withTimestamp(record.timestamp() + 1));
      }
    };
  }

  /** Each cancels itself the twelfth time. */
  private static void punctuate(ProcessorContext<Object, Object> context, Duration interval) {
    for (var type : PunctuationType.values()) {
      var count = new int[1];
      var schedule = new Cancellable[1];
      schedule[0] = context.schedule(interval, type, time -> {
        context.forward(new Record<>(type == PunctuationType.STREAM_TIME ? "stream-time" : "wall-clock-time", "" + ++count[0], time));
        if (count[0] == 12) schedule[0].cancel();
      });
    }
  }

  private static List<Object> useKeyValues(KeyValueStore<Object, Object> store, Record<Object, Object> record) {
    Object before = store.get(record.key());
    if (Plan.pick(record.value(), 5) == 0) before = store.delete(record.key());
    else store.put(record.key(), record.value());
    return Arrays.asList(before, rows(store.range("k1", record.key())), rows(store.all()));
  }

  private static List<Object> useWindows(WindowStore<Object, Object> store, Record<Object, Object> record) {
    long time = record.timestamp();
    store.put(record.key(), record.value(), time);
    var all = rows(store.fetchAll(Math.max(0, time - 6), time + 1));
    // The order of keys depends on the store.
    Collections.sort(all);
    return Arrays.asList(
        store.fetch(record.key(), Math.max(0, time - 1)),
        rows(store.fetch(record.key(), record.key(), Math.max(0, time - 8), time + 2)),
        all);
  }

  private static List<Object> useSessions(SessionStore<Object, Object> store, Record<Object, Object> record, boolean isOnDisk) {
    long time = record.timestamp();
    var session = new Windowed<>(record.key(), new SessionWindow(time - time % 3, time));
    // In RocksDB, `remove` moves the store's time on. In memory only `put` does.
    if (record.value() == null && isOnDisk) store.remove(session);
    else store.put(session, record.value());
    return Arrays.asList(rows(store.findSessions(record.key(), Math.max(0, time - 4), time + 1)), rows(store.fetch(record.key())));
  }
}
