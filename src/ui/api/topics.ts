import type { Change, ListAsk, ListPage, Query, Timeline } from './call';
import type { TopicReaders } from './groups';
import type { BrokerState } from './overview';

export const TOPIC_COLUMNS = ['name', 'health', 'partitions', 'replicas', 'size', 'rate'] as const;
export const TOPIC_PARTITION_COLUMNS = ['partition', 'health', 'size', 'offsets', 'rate'] as const;

export const MAX_PARTITIONS_PER_TOPIC = 100_000;
export const MAX_SETTINGS_AT_CREATION = 100;
export const MAX_SETTING_LENGTH = 32_767;

/** Worst first. The overview's ailments, and a leader that doesn't answer the console. */
export const CONDITIONS = ['offline', 'silent-leader', 'under-min-isr', 'under-replicated', 'healthy'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** What the figures of an answer lack. */
export interface Caveats {
  /** Set while no broker answers. All else is then as it was last seen. */
  readonly outage: { readonly sinceMs: number; readonly reason: string } | null;
  readonly gaps: readonly string[];
}

export interface TopicRow {
  readonly topic: string;
  readonly isInternal: boolean;
  readonly partitionCount: number;
  /** They differ if its partitions do. A reassignment counts as done. */
  readonly replicas: { readonly fewest: number; readonly most: number };
  /** Of its worst partition, and how many are like that. */
  readonly condition: Condition;
  readonly conditionCount: number;
  readonly unhealthyCount: number;
  readonly movingCount: number;
  /** Of one copy. */
  readonly sizeBytes: number | null;
  readonly offsetsPerSecond: number | null;
}

export interface Move {
  readonly topic: string;
  readonly partition: number;
  readonly from: readonly number[];
  readonly to: readonly number[];
  /** Summed over the new replicas. Null while a size isn't known. */
  readonly progress: { readonly copiedBytes: number; readonly totalBytes: number } | null;
  /** New replicas whose brokers don't answer. */
  readonly waitsFor: readonly number[];
}

export interface Moves {
  /** The first 20. */
  readonly rows: readonly Move[];
  readonly count: number;
  /** Of the moves whose progress is known. */
  readonly copiedBytes: number;
  readonly totalBytes: number;
  readonly unmeasuredCount: number;
}

export interface TopicListAsk extends ListAsk<(typeof TOPIC_COLUMNS)[number]> {
  readonly includesInternal: boolean;
  /** Internal ones too, asked for or not: groups and transactions depend on them. */
  readonly isOnlyUnhealthy: boolean;
}

export interface TopicList extends ListPage<TopicRow>, Caveats {
  /** These are of the whole cluster. */
  readonly internalCount: number;
  readonly unhealthyCount: number;
  /** Partitions whose preferred replica is in sync, but doesn't lead. */
  readonly electableCount: number;
  readonly liveBrokerCount: number;
  readonly moves: Moves;
}

export interface TopicDetails extends TopicRow, Caveats {
  readonly topicId: string;
  readonly minIsr: number | null;
}

export interface Replica {
  readonly brokerId: number;
  readonly role: 'leader' | 'in-sync' | 'out-of-sync' | 'offline';
  readonly move: 'adding' | 'removing' | null;
  readonly sizeBytes: number | null;
}

export interface TopicPartitionRow {
  readonly partition: number;
  readonly condition: Condition;
  readonly leader: number | null;
  /** The preferred leader is first. */
  readonly replicas: readonly Replica[];
  readonly isr: readonly number[];
  readonly sizeBytes: number | null;
  readonly startOffset: number | null;
  readonly endOffset: number | null;
  readonly offsetsPerSecond: number | null;
}

/** Its counts are of the whole topic. */
export interface BrokerShare {
  readonly id: number;
  readonly state: BrokerState;
  readonly rack: string | null;
  readonly leaderCount: number;
  readonly replicaCount: number;
}

/** `search` holds numbers and ranges, such as `3, 10-19`. */
export interface PartitionListAsk extends ListAsk<(typeof TOPIC_PARTITION_COLUMNS)[number]> {
  readonly topic: string;
  readonly isOnlyUnhealthy: boolean;
}

export interface PartitionList extends ListPage<TopicPartitionRow> {
  /** Up to 100. Those with a replica on this page are the last to be left out. */
  readonly brokers: readonly BrokerShare[];
  readonly brokerCount: number;
  readonly unhealthyCount: number;
  readonly electableCount: number;
  /** From start to end, over all partitions. Null unless each is known. */
  readonly offsetCount: number | null;
  /** Of all replicas whose sizes are known. */
  readonly storedBytes: number | null;
  readonly throughput: Timeline;
  readonly moves: Moves;
}

export interface TopicSetting {
  readonly name: string;
  /** Null if it is unset or sensitive. */
  readonly value: string | null;
  /** `topic` is an override. `static` is a broker's file. */
  readonly source: 'topic' | 'group' | 'broker' | 'cluster' | 'static' | 'default' | 'unknown';
  /** What holds without an override. Null if the brokers don't tell. */
  readonly defaultValue: string | null;
  readonly isBoolean: boolean;
  readonly isReadOnly: boolean;
  readonly isSensitive: boolean;
  readonly documentation: string | null;
}

/** A change is refused if the name has passed to another topic since the page saw this id. */
export interface SeenTopic {
  readonly topic: string;
  readonly topicId: string;
}

export interface SettingChange extends SeenTopic {
  readonly name: string;
  /** Null returns it to the default. */
  readonly value: string | null;
  /** Without it, a change that can delete records is refused. */
  readonly acceptsDataLoss: boolean;
}

export interface TopicToCreate {
  readonly topic: string;
  /** Null leaves it to the brokers. */
  readonly partitionCount: number | null;
  readonly replicationFactor: number | null;
  readonly settings: readonly { readonly name: string; readonly value: string }[];
}

export interface ElectionOutcome {
  readonly movedCount: number;
  readonly unneededCount: number;
  /** By cause, each with its first 10 partitions. */
  readonly failures: readonly {
    readonly reason: string;
    readonly count: number;
    readonly partitions: readonly string[];
  }[];
}

export interface TopicCalls {
  listTopics: Query<TopicListAsk, TopicList>;
  describeTopic: Query<{ readonly topic: string }, TopicDetails>;
  listPartitions: Query<PartitionListAsk, PartitionList>;
  listTopicReaders: Query<{ readonly topic: string }, TopicReaders>;
  /** Overrides first. */
  listTopicSettings: Query<{ readonly topic: string }, readonly TopicSetting[]>;
  createTopic: Change<TopicToCreate, { readonly partitionCount: number; readonly replicationFactor: number }>;
  /** To that total. */
  growTopic: Change<SeenTopic & { readonly partitionCount: number }, null>;
  changeTopicSetting: Change<SettingChange, null>;
  deleteTopic: Change<SeenTopic, null>;
  /** A null topic is the whole cluster. */
  electPreferredLeaders: Change<{ readonly topic: string | null }, ElectionOutcome>;
}
