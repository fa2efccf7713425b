import type {
  ConnectionOptions,
  HeadersToSend,
  Optional,
  PartitionOffset,
  TopicPartition,
  WaitOptions,
} from './common';
import type { Consumer, Progress } from './consumer';
import type { Serializer } from './serde';

export interface ProducerRecord<Key = string | Uint8Array, Value = string | Uint8Array> {
  readonly topic: string;
  readonly key?: Key | null | undefined;
  /** Null makes a tombstone. */
  readonly value: Value | null;
  readonly headers?: HeadersToSend | undefined;
  /** Left out, the partitioner chooses. */
  readonly partition?: number | undefined;
  /** Milliseconds since 1970. Left out, it is the time of the call. */
  readonly timestamp?: number | undefined;
}

export interface RecordMetadata extends TopicPartition {
  /** −1 with `acks: 0`, or if the broker knew a retry for a repeat but no longer knew its offset. */
  readonly offset: number;
  readonly timestamp: number;
}

export interface PartitionChoice {
  readonly topic: string;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly partitionCount: number;
  /** Those that have a leader. */
  readonly available: readonly number[];
}

/** Undefined leaves the choice to the default. */
export type Partitioner = (choice: PartitionChoice) => number | undefined;

/** What one throws is logged, and changes nothing. */
export interface ProducerInterceptor<Key, Value> {
  /** Before the serializers. Returns the record to send, and not a promise. */
  onSend?(record: ProducerRecord<Key, Value>): ProducerRecord<Key, Value>;
  /** Once for each record, before its promise settles. */
  onAcknowledgement?(outcome: RecordMetadata | Error, record: ProducerRecord<Key, Value>): void;
}

export type ProducerSettingOptions = Optional<{
  acks: 'all' | -1 | 0 | 1;
  enableIdempotence: boolean;
  compressionType: 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
  compressionGzipLevel: number;
  compressionZstdLevel: number;
  lingerMs: number;
  batchSize: number;
  batchNumMessages: number;
  bufferMemory: number;
  maxBlockMs: number;
  maxWaitingBytes: number;
  maxRequestSize: number;
  maxInFlightRequestsPerConnection: number;
  retries: number;
  deliveryTimeoutMs: number;
  metadataMaxIdleMs: number;
  transactionalId: string;
  transactionTimeoutMs: number;
}>;

export type ProducerOptions<Key = string | Uint8Array, Value = string | Uint8Array> = ConnectionOptions &
  ProducerSettingOptions &
  Optional<{
    key: Serializer<Key>;
    value: Serializer<Value>;
    /** The names say how records without a key are spread. With all three, a key goes where Java's client puts it. */
    partitioner: 'sticky' | 'round-robin' | 'random' | Partitioner;
    interceptors: readonly ProducerInterceptor<NoInfer<Key>, NoInfer<Value>>[];
    /** True by default. With false, a missing topic stays missing even if the brokers create topics on first use. */
    createsTopics: boolean;
  }>;

export interface RecordSender<Key, Value> {
  /** Resolves once the record is acknowledged. Records of one partition are stored in the order of the calls. */
  send(record: ProducerRecord<Key, Value>): Promise<RecordMetadata>;
  /** As `send` for each. It settles when all have, and rejects with the first error: the others may be stored. */
  sendBatch(records: readonly ProducerRecord<Key, Value>[]): Promise<RecordMetadata[]>;
}

export interface Transaction<Key, Value> extends RecordSender<Key, Value> {
  /** Commits the consumer's progress with the transaction, as `consumer.commit(progress)` would by itself. */
  sendOffsets(consumer: Consumer<unknown, unknown>, progress: Progress): Promise<void>;
  /** For a group that has no members. */
  sendOffsets(groupId: string, offsets: readonly PartitionOffset[]): Promise<void>;
}

export interface Producer<Key = string | Uint8Array, Value = string | Uint8Array>
  extends RecordSender<Key, Value>, AsyncDisposable {
  /** Sends without lingering, and resolves when every earlier send has settled, one way or the other. */
  flush(options?: WaitOptions): Promise<void>;
  /**
   * Commits if `work` resolves and all its sends succeed. Otherwise it aborts and rejects, and the producer is ready
   * for the next. Calls take turns, and don't nest. Needs `transactionalId`.
   */
  transaction<Result>(work: (transaction: Transaction<Key, Value>) => Result | PromiseLike<Result>): Promise<Result>;
  /** Flushes, and after `timeoutMs` fails what is left. It may be called more than once. */
  close(options?: WaitOptions): Promise<void>;
}
