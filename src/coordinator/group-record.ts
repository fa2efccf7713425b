import type { Uuid } from '../base/uuid';
import type { ConsumerRecord } from './consumer-group/consumer-record';
import type { Outcome, Write } from './runtime/state-machine';

export const NO_TIMESTAMP = -1;

export interface CommittedOffset {
  readonly offset: bigint;
  readonly leaderEpoch: number;
  readonly metadata: string;
  readonly commitTimestamp: number;
  /** Only when the client chose its own retention. Otherwise NO_TIMESTAMP. */
  readonly expireTimestamp: number;
  /** Zero in records from before topic ids. */
  readonly topicId: Uuid;
}

export interface StoredMember {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
  readonly clientId: string;
  readonly clientHost: string;
  readonly rebalanceTimeoutMs: number;
  readonly sessionTimeoutMs: number;
  /** The member's metadata for the group's protocol. */
  readonly subscription: Buffer;
  readonly assignment: Buffer;
}

/** A classic group at the end of a rebalance: stable, or empty. */
export interface StoredGroup {
  readonly protocolType: string;
  readonly generation: number;
  readonly protocol: string | null;
  readonly leader: string | null;
  readonly currentStateTimestamp: number;
  readonly members: readonly StoredMember[];
}

/** A record of `__consumer_offsets`. A null value is a tombstone. */
export type GroupRecord =
  | {
      readonly type: 'offset';
      readonly groupId: string;
      readonly topic: string;
      readonly partition: number;
      readonly value: CommittedOffset | null;
    }
  | { readonly type: 'classic-group'; readonly groupId: string; readonly value: StoredGroup | null }
  | ConsumerRecord;

export type GroupWrite = Write<GroupRecord>;
export type GroupOutcome<Reply> = Outcome<GroupRecord, Reply>;

export function offsetTombstone(groupId: string, topic: string, partition: number): GroupRecord {
  return { type: 'offset', groupId, topic, partition, value: null };
}

export function groupTombstone(groupId: string): GroupRecord {
  return { type: 'classic-group', groupId, value: null };
}
