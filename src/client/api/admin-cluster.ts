import type { TopicPartition } from './common';

export interface BrokerDescription {
  readonly id: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

export interface ClusterDescription {
  readonly clusterId: string | null;
  /** Kafka with KRaft names any one of its brokers. */
  readonly controllerId: number | null;
  /** The live ones. */
  readonly brokers: readonly BrokerDescription[];
  /** The level in force of each, such as `transaction.version`. */
  readonly features: Readonly<Record<string, number>>;
}

export type ElectionType = 'preferred' | 'unclean';

export interface Election extends TopicPartition {
  /** False if it already had its preferred leader, or for an unclean election, any leader. */
  readonly wasNeeded: boolean;
}

export interface ReplicaPlacement extends TopicPartition {
  readonly replicas: readonly number[];
}

/** While it lasts, `replicas` holds the old and the new. */
export interface Reassignment extends ReplicaPlacement {
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
}

export interface LogDir {
  readonly brokerId: number;
  readonly path: string;
  readonly isOnline: boolean;
  /** Of the volume that it is on. */
  readonly totalBytes: number | null;
  readonly usableBytes: number | null;
  readonly replicas: readonly StoredReplica[];
}

export interface StoredReplica extends TopicPartition {
  readonly sizeBytes: number;
  readonly offsetLag: number;
  /** It is being copied here from another folder of the same broker. */
  readonly isFuture: boolean;
}
