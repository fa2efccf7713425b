import type { Change, Nothing, Query, Timeline } from './call';
import type { LagSummary } from './groups';

/** `silent`: the cluster lists it, but it doesn't answer the console. `down`: the cluster no longer lists it. */
export type BrokerState = 'up' | 'silent' | 'down';

/** Worst first. A partition counts under the first that fits it. */
export const AILMENTS = ['offline', 'under-min-isr', 'under-replicated'] as const;
export type Ailment = (typeof AILMENTS)[number];

/** The share of a volume from which it counts as nearly full. */
export const NEARLY_FULL = 0.9;

export interface AffectedTopics {
  readonly partitionCount: number;
  readonly topicCount: number;
  /** The five with the most such partitions, internal ones last. */
  readonly topics: readonly { readonly topic: string; readonly partitionCount: number }[];
  /** One of them belongs to `__consumer_offsets`. */
  readonly hasGroupOffsets: boolean;
}

export type Finding =
  | { readonly kind: 'unreachable'; readonly reason: string }
  | { readonly kind: 'broker-down'; readonly brokerId: number; readonly replicaCount: number }
  | { readonly kind: 'broker-silent'; readonly brokerId: number; readonly leaderCount: number }
  | { readonly kind: 'log-dir-offline'; readonly brokerId: number; readonly path: string }
  | { readonly kind: 'log-dir-full'; readonly brokerId: number; readonly path: string; readonly usableBytes: number }
  | ({ readonly kind: Ailment | 'reassigning' } & AffectedTopics);

export type Problem = Finding & {
  /** The same for as long as the problem lasts. */
  readonly key: string;
  readonly lastedMs: number;
  /** If not, it was there at the console's first look, and may be older. */
  readonly wasSeenToStart: boolean;
};

export interface LogDirRow {
  readonly path: string;
  readonly isOnline: boolean;
  readonly replicaCount: number;
  readonly sizeBytes: number;
  /** Of the volume that it is on. */
  readonly usableBytes: number | null;
  /** That volume's used share, from 0 to 1. */
  readonly fullness: number | null;
}

export interface BrokerRow {
  readonly id: number;
  readonly state: BrokerState;
  readonly isController: boolean;
  readonly address: string | null;
  readonly rack: string | null;
  readonly leaderCount: number;
  /** Of the partitions whose preferred leader it is. */
  readonly preferredCount: number;
  readonly replicaCount: number;
  readonly outOfSyncCount: number;
  /** In the partitions that it leads. */
  readonly offsetsPerSecond: number | null;
  readonly sizeBytes: number | null;
  /** The used share of its fullest volume, from 0 to 1. */
  readonly fullness: number | null;
}

export interface BusyTopic {
  readonly topic: string;
  /** The mean of the last minute. */
  readonly offsetsPerSecond: number;
  readonly sizeBytes: number | null;
}

export interface Overview {
  readonly clusterId: string | null;
  /** Of the sample. Null if no broker has ever answered. */
  readonly ageMs: number | null;
  /** The worst 50, worst first. */
  readonly problems: readonly Problem[];
  readonly problemCount: number;
  /** What could not be checked, in sentences. */
  readonly gaps: readonly string[];
  readonly brokers: readonly BrokerRow[];
  /** Without internal topics. */
  readonly topicCount: number;
  readonly offsetsPerSecond: number | null;
  /** With internal topics, and for the size, with every replica. */
  readonly partitionCount: number;
  readonly ailingCount: number;
  readonly sizeBytes: number | null;
  readonly throughput: Timeline;
  /** Up to 10. */
  readonly busiest: readonly BusyTopic[];
  readonly lag: LagSummary;
}

export interface AilingPartition {
  readonly topic: string;
  readonly partition: number;
  readonly ailment: Ailment;
  readonly leader: number | null;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
}

export interface BrokerDetails extends BrokerRow {
  readonly problems: readonly Problem[];
  readonly gaps: readonly string[];
  readonly logDirs: readonly LogDirRow[] | null;
  /** Of those with a replica here, the worst 100. */
  readonly ailing: readonly AilingPartition[];
  readonly ailingCount: number;
  /** The 10 that take the most room here. */
  readonly largest: readonly { readonly topic: string; readonly replicaCount: number; readonly sizeBytes: number }[];
}

export interface BrokerSetting {
  readonly name: string;
  /** Null if it is unset or secret. */
  readonly value: string | null;
  readonly isSecret: boolean;
  /** `broker`, `cluster`, `static`, `default` or `unknown`. */
  readonly source: string;
  readonly documentation: string | null;
}

export interface OverviewCalls {
  overview: Query<Nothing, Overview>;
  describeBroker: Query<{ readonly id: number }, BrokerDetails>;
  brokerSettings: Query<{ readonly id: number }, readonly BrokerSetting[]>;
  /** Stops showing one that is down and has no replicas. The cluster isn't touched, but everyone's console is. */
  forgetBroker: Change<{ readonly id: number }, null>;
}
