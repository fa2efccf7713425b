import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.state.*;
import org.apache.kafka.streams.state.internals.*;

/** RocksDB or memory. Once mended, a join keeps records, and an aggregate sessions, to the end of their last millisecond. */
record StoreKind(boolean isOnDisk, boolean isMended) implements DslStoreSuppliers {
  private DslStoreSuppliers builtIn() {
    return isOnDisk ? BuiltInDslStoreSuppliers.ROCKS_DB : BuiltInDslStoreSuppliers.IN_MEMORY;
  }

  @Override
  public KeyValueBytesStoreSupplier keyValueStore(DslKeyValueParams params) {
    return builtIn().keyValueStore(params);
  }

  @Override
  public SessionBytesStoreSupplier sessionStore(DslSessionParams params) {
    var retention = params.retentionPeriod().plusMillis(isMended ? 1 : 0);
    boolean isFinal = params.emitStrategy().type() == EmitStrategy.StrategyType.ON_WINDOW_CLOSE;
    // RocksDB loses no result if it keeps sessions for longer than the input lasts.
    if (!isMended || !isFinal || (isOnDisk && retention.toMinutes() > 0)) {
      return builtIn().sessionStore(new DslSessionParams(params.name(), retention, params.emitStrategy()));
    }
    return new InMemorySessionBytesStoreSupplier(params.name(), retention.toMillis()) {
      @Override
      public SessionStore<Bytes, byte[]> get() {
        return new ClosingSessionStore(name(), retentionPeriod(), metricsScope());
      }
    };
  }

  @Override
  public WindowBytesStoreSupplier windowStore(DslWindowParams params) {
    // Only a join's store keeps duplicates.
    if (!isMended || !params.retainDuplicates()) return builtIn().windowStore(params);
    var retention = params.retentionPeriod().plusMillis(1);
    if (isOnDisk) return Stores.persistentWindowStore(params.name(), retention, params.windowSize(), true);
    return new InMemoryWindowBytesStoreSupplier(params.name(), retention.toMillis(), params.windowSize().toMillis(), true) {
      @Override
      public WindowStore<Bytes, byte[]> get() {
        return new InMemoryWindowStore(name(), retentionPeriod(), windowSize(), true, metricsScope()) {
          /** As in RocksDB, a null value doesn't move the store's time on. */
          @Override
          public void put(Bytes key, byte[] value, long timestamp) {
            if (value != null) super.put(key, value, timestamp);
          }
        };
      }
    };
  }
}
