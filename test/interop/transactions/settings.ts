export const TRANSACTION_LOG = '__transaction_state';

/** For brokers. With one partition for transactions, its leader is their coordinator. */
export const TRANSACTION_SETTINGS = {
  'transaction.state.log.num.partitions': 1,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 500,
  'log.cleaner.backoff.ms': 500,
  // The checks read the indexes of aborts, which a checkpoint writes.
  'log.flush.offset.checkpoint.interval.ms': 10_000,
};

/** For a topic, so that the cleaner works on it every few seconds. */
export const EAGER_COMPACTION = { 'internal.segment.bytes': 8192, 'min.cleanable.dirty.ratio': 0.01 };
