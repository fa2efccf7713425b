import type { Reassignment } from '../../client/api/admin-cluster';
import type { PartitionDescription, TopicListing } from '../../client/api/admin-topics';
import type { BrokerState, LogDirRow } from '../api/overview';

/** The cluster as of one sample. Null stands for what no broker would tell. */
export interface ClusterSnapshot {
  /** When its offsets were asked for. */
  readonly takenAtMs: number;
  /** Set while no broker answers. Rates are then null, and all else is as it was last seen. */
  readonly outage: { readonly sinceMs: number; readonly reason: string } | null;
  readonly clusterId: string | null;
  /** Null if there is none, or if the brokers name any one of themselves, as those of Kafka with KRaft do. */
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
  readonly logDirs: readonly LogDirRow[] | null;
}

export interface WatchedTopic extends TopicListing {
  /** Each is at the index of its number. */
  readonly partitions: readonly WatchedPartition[];
  /** Its `min.insync.replicas`. */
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
