// The parent's constructor is open only to its package.
package org.apache.kafka.streams.state.internals;

import java.util.*;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.state.KeyValueIterator;

/**
 * For final results. An expired session is hidden from look-ups by key, but kept, so that its result isn't lost. As in
 * RocksDB, sessions that end together close by their start, and then their key.
 */
public class ClosingSessionStore extends InMemorySessionStore {
  private static final Comparator<Windowed<Bytes>> BY_TIME =
      Comparator.<Windowed<Bytes>>comparingLong(session -> session.window().end())
          .thenComparingLong(session -> session.window().start()).thenComparing(Windowed::key);

  private final long retentionMs;
  private long time = -1;

  public ClosingSessionStore(String name, long retentionMs, String metricsScope) {
    super(name, Integer.MAX_VALUE, metricsScope);
    this.retentionMs = retentionMs;
  }

  @Override
  public void put(Windowed<Bytes> session, byte[] value) {
    time = Math.max(time, session.window().end());
    super.put(session, value);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(Bytes key, long earliestEnd, long latestStart) {
    return super.findSessions(key, Math.max(earliestEnd, time - retentionMs + 1), latestStart);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(Bytes key) {
    return findSessions(key, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(long earliestEnd, long latestEnd) {
    var rows = new TreeMap<Windowed<Bytes>, byte[]>(BY_TIME);
    try (var found = super.findSessions(earliestEnd, latestEnd)) {
      found.forEachRemaining(session -> rows.put(session.key, session.value));
    }
    return new KeyValueIterator<>() {
      public boolean hasNext() {
        return !rows.isEmpty();
      }

      public Windowed<Bytes> peekNextKey() {
        return rows.firstKey();
      }

      public KeyValue<Windowed<Bytes>, byte[]> next() {
        var first = rows.pollFirstEntry();
        return KeyValue.pair(first.getKey(), first.getValue());
      }

      public void close() {}
    };
  }
}
