import type { Uuid } from '../base/uuid';

/** One registration of a broker. The controller refuses whatever names one that has ended. */
export interface BrokerIdentity {
  readonly id: number;
  readonly epoch: number;
}

export interface IsrProposal {
  readonly topicId: Uuid;
  readonly partition: number;
  /** With `partitionEpoch`, the state that the leader decided on. The proposal holds only on top of that one. */
  readonly leaderEpoch: number;
  readonly partitionEpoch: number;
  /** The whole new ISR. It may equal the old one, which only raises the partition epoch. */
  readonly isr: readonly number[];
  /** Each replica that it adds, as the fetch that showed it caught up named itself. */
  readonly joiners: readonly BrokerIdentity[];
}

/**
 * `refused` speaks for this attempt alone. An attempt that ended as `unknown` may still be applied, however late,
 * until the partition epoch has moved on.
 */
export type IsrOutcome = 'accepted' | 'refused' | 'unknown';

export interface ReplicaReport {
  readonly topicId: Uuid;
  readonly partition: number;
  /** The partition's, in the image that the report answers. */
  readonly leaderEpoch: number;
  /** Null for a log that is offline. An empty log has the epoch −1. */
  readonly logEnd: { readonly lastBatchEpoch: number; readonly offset: number } | null;
}

/** What replicas ask of the controller. A call never rejects, and what it changed comes back in the image. */
export interface ReplicaControl {
  /** Answered item by item. An accepted proposal always raises the partition epoch. */
  alterIsrs(leader: BrokerIdentity, proposals: readonly IsrProposal[]): Promise<IsrOutcome[]>;
  /**
   * A broker reports a replica while the image is wrong about its being offline, and while the partition has no leader
   * and the replica is in `lastEligible`. It says so again until the image changes, since a new controller hasn't heard.
   */
  reportReplicas(broker: BrokerIdentity, reports: readonly ReplicaReport[]): Promise<void>;
}
