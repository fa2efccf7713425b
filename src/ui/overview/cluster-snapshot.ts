import type { LogDir, Reassignment } from '../../client/api/admin-cluster';
import type { PartitionDescription, TopicListing } from '../../client/api/admin-topics';
import type { BrokerState } from '../api/overview';

/** The cluster as of one sample. Null stands for what no broker would tell. */
export interface ClusterSnapshot {
  /** When the brokers last answered. */
  readonly takenAtMs: number;
  /** Set while no broker answers. All else is then as it was last seen. */
  readonly outage: { readonly sinceMs: number; readonly reason: string } | null;
  readonly clusterId: string | null;
  /** Null if the brokers don't name the same one, as those of Kafka with KRaft don't. */
  readonly controllerId: number | null;
  /** By id, with those that have gone. */
  readonly brokers: readonly WatchedBroker[];
  /** Internal ones too. */
  readonly topics: ReadonlyMap<string, WatchedTopic>;
  readonly reassignments: readonly Reassignment[];
  /** A sentence for each kind of thing that the brokers refused to tell. */
  readonly gaps: readonly string[];
}

export interface WatchedBroker {
  readonly id: number;
  readonly state: BrokerState;
  /** Null for one that is known only from the partitions that name it. */
  readonly address: string | null;
  readonly rack: string | null;
  readonly logDirs: readonly Omit<LogDir, 'replicas'>[] | null;
}

export interface WatchedTopic extends TopicListing {
  /** Each is at the index of its number. */
  readonly partitions: readonly WatchedPartition[];
  readonly minIsr: number | null;
  /** Of one copy: the sum of its partitions' `sizeBytes`. */
  readonly sizeBytes: number | null;
  readonly offsetsPerSecond: number | null;
}

export interface WatchedPartition extends PartitionDescription {
  /** Both are null if it has no leader, or its leader didn't answer in this sample. */
  readonly startOffset: number | null;
  readonly endOffset: number | null;
  readonly offsetsPerSecond: number | null;
  /** In the order of `replicas`. Sizes are read less often than offsets. */
  readonly replicaSizesBytes: readonly (number | null)[];
  /** Of its largest replica. */
  readonly sizeBytes: number | null;
}
