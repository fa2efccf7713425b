import type { ConsumerRecord, IsolationLevel, Optional, TopicPartition, WaitOptions } from './common';
import type { Deserializers, FetchSettingOptions, StartingPoint } from './consumer';

export type ReadOptions<Key = Buffer, Value = Buffer> = { readonly topic: string } & FetchSettingOptions &
  Deserializers<Key, Value> &
  Optional<{
    /** By default all. */
    partitions: readonly number[];
    /** 'earliest' by default. */
    from: StartingPoint;
    /** The longest wait for the next record. */
    timeoutMs: number;
    signal: AbortSignal;
  }>;

export type FetchOptions<Key = Buffer, Value = Buffer> = TopicPartition & { readonly offset: number } & WaitOptions &
  Deserializers<Key, Value> &
  Optional<{
    /** A larger first batch is still returned. 1 MiB by default. */
    maxBytes: number;
    /** 10,000 by default. */
    maxRecords: number;
    /** How long to wait at the end of the partition. 0 by default. */
    maxWaitMs: number;
    isolationLevel: IsolationLevel;
  }>;

export interface FetchResult<Key = Buffer, Value = Buffer> {
  readonly records: ConsumerRecord<Key, Value>[];
  /** Where to fetch next. It moves past transaction markers and aborted records too. */
  readonly nextOffset: number;
  readonly logStartOffset: number;
  readonly highWatermark: number;
  readonly lastStableOffset: number;
}
