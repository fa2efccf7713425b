import type {
  ConnectionOptions,
  ConsumerRecord,
  IsolationLevel,
  Optional,
  PartitionOffset,
  TopicPartition,
  WaitOptions,
} from './common';
import type { Deserializer } from './serde';

/** Consecutive records of one partition: at least one, and at most `maxPollRecords`. */
export interface ConsumerBatch<Key = Buffer, Value = Buffer> extends TopicPartition {
  readonly records: readonly ConsumerRecord<Key, Value>[];
}

/** What has been handled: a record or a batch, with all before it in its partition. Or the offsets themselves. */
export type Progress =
  | ConsumerRecord<unknown, unknown>
  | ConsumerBatch<unknown, unknown>
  | readonly ConsumerRecord<unknown, unknown>[]
  | { readonly offsets: readonly PartitionOffset[] };

/** An offset, either end, or the first record at or after a time. */
export type StartingPoint = number | 'earliest' | 'latest' | { readonly timestamp: number };

export interface HandlerContext {
  /** Aborts when finishing can no longer be committed: the partition is lost, or a deadline has passed. */
  readonly signal: AbortSignal;
}

/** For a record whose handler or deserializer throws. Its partition waits meanwhile, and the others go on. */
export type FailurePolicy = Optional<{
  /** Tries after the first. 3 by default; may be `Infinity`. */
  retries: number;
  /** Before the first retry. It doubles each time, up to 30 s. 100 by default. */
  backoffMs: number;
  /** Once the retries are used up. 'stop' by default, or 'dead-letter' if that has a topic. */
  action: 'stop' | 'skip' | 'dead-letter';
  deadLetterTopic: string;
}>;

/** What one throws is logged, and changes nothing. */
export interface ConsumerInterceptor<Key, Value> {
  /** After the deserializers, and again for a retry. Returns the record to hand out, and can't be async. */
  onConsume?(record: ConsumerRecord<Key, Value>): ConsumerRecord<Key, Value>;
  onCommit?(offsets: readonly PartitionOffset[]): void;
}

/** The rebalance waits for it. If it throws, the consumer stops. */
export type RebalanceCallback = (partitions: readonly TopicPartition[]) => unknown;

export type FetchSettingOptions = Optional<{
  isolationLevel: IsolationLevel;
  fetchMinBytes: number;
  fetchMaxWaitMs: number;
  fetchMaxBytes: number;
  maxPartitionFetchBytes: number;
  maxBufferedBytes: number;
  checkCrcs: boolean;
  clientRack: string;
}>;

export type ConsumerSettingOptions = FetchSettingOptions &
  Optional<{
    groupId: string;
    groupInstanceId: string;
    groupProtocol: 'classic' | 'consumer';
    groupRemoteAssignor: string;
    partitionAssignmentStrategy: readonly ('cooperative-sticky' | 'range' | 'roundrobin')[];
    sessionTimeoutMs: number;
    heartbeatIntervalMs: number;
    maxPollIntervalMs: number;
    maxPollRecords: number;
    enableAutoCommit: boolean;
    autoCommitIntervalMs: number;
    autoOffsetReset: 'latest' | 'earliest' | 'none';
    excludeInternalTopics: boolean;
    allowAutoCreateTopics: boolean;
  }>;

export type Deserializers<Key, Value> = Optional<{ key: Deserializer<Key>; value: Deserializer<Value> }>;

export interface AssignedPartition extends TopicPartition {
  /** Left out, it is the group's committed offset, or else where `autoOffsetReset` says. */
  readonly from?: StartingPoint | undefined;
}

export type ConsumerOptions<Key = Buffer, Value = Buffer> = ConnectionOptions &
  ConsumerSettingOptions &
  Deserializers<Key, Value> &
  Optional<{
    /** Names and patterns, whose partitions the group shares out. Without a `groupId`, all of them are read. */
    topics: readonly (string | RegExp)[];
    /** In the place of `topics`: read these, without joining a group. */
    partitions: readonly AssignedPartition[];
    onFailure: FailurePolicy;
    /** With the new partitions, before any of their records is handed out. */
    onPartitionsAssigned: RebalanceCallback;
    /** After their handlers have ended, while commits still count. */
    onPartitionsRevoked: RebalanceCallback;
    /** They may have another owner already, so it is too late to commit. */
    onPartitionsLost: RebalanceCallback;
    interceptors: readonly ConsumerInterceptor<NoInfer<Key>, NoInfer<Value>>[];
  }>;

export type RunOptions = Optional<{
  /** How many partitions may have a handler running. By default all. */
  concurrency: number;
  /** Closes the consumer. */
  signal: AbortSignal;
}>;

export interface PartitionHealth extends TopicPartition {
  /** The next offset to hand out. Null until it is known. */
  readonly position: number | null;
  /** From the first unfinished record to the end that the last fetch saw. Null before one. */
  readonly lag: number | null;
  readonly isPaused: boolean;
}

export interface ConsumerHealth {
  /** 'idle' also covers a member that left because it wasn't read. 'joining' also covers a rebalance. */
  readonly state: 'idle' | 'joining' | 'running' | 'failed' | 'closed';
  /** What ended a failed consumer. Otherwise, why a request, a commit or a record is still being retried. */
  readonly error: Error | null;
  readonly partitions: readonly PartitionHealth[];
}

/** It connects at the first call that needs to. Read in one way at a time: by `run`, by a loop or by `poll`. */
export interface Consumer<Key = Buffer, Value = Buffer>
  extends AsyncIterable<ConsumerRecord<Key, Value>>, AsyncDisposable {
  /** One record at a time in each partition. Resolves when the consumer has closed, and rejects on a fatal error. */
  run(
    handler: (record: ConsumerRecord<Key, Value>, context: HandlerContext) => unknown,
    options?: RunOptions,
  ): Promise<void>;
  runBatches(
    handler: (batch: ConsumerBatch<Key, Value>, context: HandlerContext) => unknown,
    options?: RunOptions,
  ): Promise<void>;
  /** A record is finished when the loop asks for the next. The signal, or `close`, ends the loop. */
  records(options?: Pick<WaitOptions, 'signal'>): AsyncIterableIterator<ConsumerRecord<Key, Value>>;
  batches(options?: Pick<WaitOptions, 'signal'>): AsyncIterableIterator<ConsumerBatch<Key, Value>>;
  /** Empty after the signal or `timeoutMs`, 1 s by default. The records are finished at the next `poll`, or by a `commit`. */
  poll(options?: WaitOptions): Promise<ConsumerRecord<Key, Value>[]>;
  /** Resolves once it has joined, and knows where to start in each of its partitions. */
  ready(options?: WaitOptions): Promise<void>;
  /** Without `progress`: what is finished and, outside a callback, what a loop or `poll` has in hand. */
  commit(progress?: Progress, options?: WaitOptions): Promise<void>;
  /** The group's offsets for these partitions, by default the assigned ones. Those with none are left out. */
  committed(partitions?: readonly TopicPartition[], options?: WaitOptions): Promise<PartitionOffset[]>;
  /** Takes effect at once: no record from before it is handed out after it. */
  seek(partition: TopicPartition, to: StartingPoint): void;
  position(partition: TopicPartition, options?: WaitOptions): Promise<number>;
  /** Without `partitions`: all, and those that are assigned later. */
  pause(partitions?: readonly TopicPartition[]): void;
  resume(partitions?: readonly TopicPartition[]): void;
  assignment(): TopicPartition[];
  /** Replaces the `partitions` option. Those that stay keep their position, unless they have a `from`. */
  assign(partitions: readonly AssignedPartition[]): Promise<void>;
  health(): ConsumerHealth;
  /** Lets handlers finish, commits and leaves the group, within `timeoutMs`. It may be called from a handler, and twice. */
  close(options?: WaitOptions): Promise<void>;
}
