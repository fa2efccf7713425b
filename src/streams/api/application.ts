import type { ClientOptions, Optional, TopicPartition, WaitOptions } from '../../client/api/common';
import type { ConsumerSettingOptions } from '../../client/api/consumer';
import type { ProducerSettingOptions } from '../../client/api/producer';
import type { ProcessingOptions } from './processing';
import type { ReadOnlyStores } from './stores';

/** 'rebalancing' also covers a task that is being restored, while the others run. */
export type StreamsState = 'created' | 'rebalancing' | 'running' | 'closing' | 'closed' | 'failed';

/** Of a store's changelog, or of a global table's topic. */
export interface RestoreProgress extends TopicPartition {
  readonly store: string;
  readonly startOffset: number;
  /** It is over when this has reached `endOffset`. */
  readonly offset: number;
  readonly endOffset: number;
  readonly recordCount: number;
}

export type StreamsConsumerOptions = Pick<
  ConsumerSettingOptions,
  | 'groupInstanceId'
  | 'sessionTimeoutMs'
  | 'heartbeatIntervalMs'
  | 'maxPollIntervalMs'
  | 'autoOffsetReset'
  | 'isolationLevel'
  | 'fetchMinBytes'
  | 'fetchMaxWaitMs'
  | 'fetchMaxBytes'
  | 'maxPartitionFetchBytes'
  | 'maxBufferedBytes'
>;

export type StreamsProducerOptions = Pick<
  ProducerSettingOptions,
  | 'compressionType'
  | 'lingerMs'
  | 'batchSize'
  | 'bufferMemory'
  | 'maxRequestSize'
  | 'deliveryTimeoutMs'
  | 'transactionTimeoutMs'
>;

export type StreamsOptions = {
  /** The consumer group's id, and the start of the names of the internal topics. */
  readonly applicationId: string;
} & ClientOptions &
  ProcessingOptions &
  Optional<{
    /** The stores go in a folder named after the application in here, which one instance locks. './millrace-state' by default. */
    stateDir: string;
    /** 'at_least_once' by default. */
    processingGuarantee: 'at_least_once' | 'exactly_once_v2';
    /** 30 s by default, or 100 ms with `exactly_once_v2`. */
    commitIntervalMs: number;
    /** For what isn't committed or on disk yet. 20 MiB by default. With 0, every update goes downstream. */
    statestoreCacheMaxBytes: number;
    /** How long a task waits for an input that has no records, to keep to timestamp order. 0 by default; −1 never waits. */
    maxTaskIdleMs: number;
    /** Of the internal topics. By default the broker's `default.replication.factor`. */
    replicationFactor: number;
    /** How other instances reach this one, such as `host:port`. It is only passed on, by `instanceForKey`. */
    applicationServer: string;
    consumer: StreamsConsumerOptions;
    producer: StreamsProducerOptions;
    onStateChange: (state: StreamsState) => void;
    onRestore: (progress: RestoreProgress) => void;
  }>;

export interface KeyLocation {
  readonly partition: number;
  readonly isLocal: boolean;
  /** Null if that instance gave none. */
  readonly applicationServer: string | null;
}

/** Counts since the start. What is done again after an abort counts again. */
export interface StreamsMetrics {
  readonly processedRecords: number;
  /** Late, or without a key or a value that a step needs. */
  readonly droppedRecords: number;
  /** By a failure policy. */
  readonly skippedRecords: number;
  readonly commits: number;
  /** Like `0_3`: the sub-topology and the partition. */
  readonly runningTasks: readonly string[];
  readonly restoringTasks: readonly string[];
}

/** One instance of an application. Its stores cover the tasks that it has at the time of each read. */
export interface Streams extends ReadOnlyStores, AsyncDisposable {
  readonly state: StreamsState;
  /** Resolves when it has closed, and rejects with what stopped it. */
  readonly stopped: Promise<void>;
  /** Creates the internal topics, joins the group, restores the state, and resolves once it runs. */
  start(): Promise<void>;
  /** Null while the key's task is between two instances. For a store by windows, give the key without its window. */
  instanceForKey(store: string, key: unknown): KeyLocation | null;
  metrics(): StreamsMetrics;
  /** Commits, saves the stores and leaves the group, within `timeoutMs`: 30 s by default. It may be called twice. */
  close(options?: Pick<WaitOptions, 'timeoutMs'>): Promise<void>;
}
