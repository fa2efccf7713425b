import type { Optional, TopicPartition } from './common';

/** A topic's name stands for all of its partitions. */
export type PartitionSelection = readonly (string | TopicPartition)[];

export type NewTopic = { readonly topic: string } & Optional<{
  /** By default the broker's `num.partitions`. */
  partitionCount: number;
  /** By default the broker's `default.replication.factor`. */
  replicationFactor: number;
  /** In the place of those two: each partition's brokers, with its preferred leader first. */
  replicaAssignment: readonly (readonly number[])[];
  configs: Readonly<Record<string, ConfigValue>>;
}>;

export interface CreatedTopic {
  readonly topic: string;
  /** Null with `validateOnly`. */
  readonly topicId: string | null;
  readonly partitionCount: number;
  readonly replicationFactor: number;
}

export interface NewPartitions {
  readonly topic: string;
  /** The total, with those that it has. */
  readonly partitionCount: number;
  /** The brokers of each added partition. */
  readonly replicaAssignment?: readonly (readonly number[])[] | undefined;
}

export interface TopicListing {
  readonly topic: string;
  readonly topicId: string;
  readonly isInternal: boolean;
  readonly partitionCount: number;
}

export interface TopicDescription extends TopicListing {
  readonly partitions: readonly PartitionDescription[];
}

export interface PartitionDescription extends TopicPartition {
  readonly leader: number | null;
  readonly leaderEpoch: number;
  /** The first is the preferred leader. */
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  /** Out of the ISR, but safe to elect. */
  readonly elr: readonly number[];
  readonly lastKnownElr: readonly number[];
  readonly offlineReplicas: readonly number[];
}

/** A timestamp finds the first record at or after it. `max-timestamp` finds the record with the largest. */
export type OffsetSpec =
  | 'earliest'
  | 'latest'
  | 'max-timestamp'
  | 'earliest-local'
  | 'latest-tiered'
  | 'earliest-pending-upload'
  | { readonly timestamp: number };

export interface FoundOffset extends TopicPartition {
  /** Null if there is no such record. */
  readonly offset: number | null;
  /** Null too for `earliest` and `latest`. */
  readonly timestamp: number | null;
  readonly leaderEpoch: number | null;
}

export interface RecordDeletion extends TopicPartition {
  /** `latest` is the high watermark. */
  readonly beforeOffset: number | 'latest';
}

export interface DeletedRecords extends TopicPartition {
  /** The lowest start offset among the replicas. */
  readonly lowWatermark: number;
}

/** `cluster` holds the defaults of all brokers. */
export type ConfigResource =
  | { readonly type: 'topic' | 'group'; readonly name: string }
  | { readonly type: 'broker'; readonly id: number }
  | { readonly type: 'cluster' };

export type ConfigValue = string | number | boolean;

/** The first four are the resource on which it was set. `static` is the broker's file. */
export type ConfigSource = 'topic' | 'group' | 'broker' | 'cluster' | 'static' | 'default' | 'unknown';

export type ConfigType =
  'boolean' | 'string' | 'int' | 'short' | 'long' | 'double' | 'list' | 'class' | 'password' | 'unknown';

export interface ConfigSynonym {
  readonly name: string;
  /** Null if it is unset or sensitive. */
  readonly value: string | null;
  readonly source: ConfigSource;
}

export interface ConfigEntry extends ConfigSynonym {
  readonly type: ConfigType;
  readonly isReadOnly: boolean;
  readonly isSensitive: boolean;
  /** Each place that gives it a value, the one in force first. */
  readonly synonyms: readonly ConfigSynonym[];
  /** Null without `includeDocumentation`. */
  readonly documentation: string | null;
}

export interface ResourceConfigs {
  readonly resource: ConfigResource;
  readonly configs: Readonly<Record<string, ConfigEntry>>;
}

/** All of one resource's changes are made, or none. Settings that aren't named stay. */
export type ConfigChange = { readonly resource: ConfigResource } & Optional<{
  set: Readonly<Record<string, ConfigValue>>;
  delete: readonly string[];
  /** Items to add to settings that are lists. */
  append: Readonly<Record<string, readonly string[]>>;
  subtract: Readonly<Record<string, readonly string[]>>;
}>;
