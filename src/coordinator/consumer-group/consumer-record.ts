import type { Protocols } from '../classic-group/protocol-selection';
import type { Assignment } from '../../protocol/assignors/assignment';

/** Member epochs that a heartbeat sends in place of its own. */
export const JOINING = 0;
export const LEAVING = -1;
/** A static member's partitions wait for its successor. Its stored epoch is this too. */
export const AWAY = -2;

interface GroupEpoch {
  /** Grows whenever the partitions have to be assigned anew. */
  readonly epoch: number;
  /** Of the subscribed topics when they were last assigned. */
  readonly topicsHash: number;
  readonly changedAtMs: number;
}

/** What a member says of itself. */
export interface ConsumerProfile {
  readonly instanceId: string | null;
  readonly rackId: string | null;
  readonly clientId: string;
  readonly clientHost: string;
  /** Sorted, and each once. */
  readonly topicNames: readonly string[];
  /** Empty for none. */
  readonly pattern: string;
  readonly rebalanceTimeoutMs: number;
  readonly assignor: string | null;
  /** Set for a member that speaks the classic protocol. */
  readonly classic: { readonly sessionTimeoutMs: number; readonly protocols: Protocols } | null;
}

/** Kafka's numbers. A member that is `AWAITING` has yet to get partitions that others still hold. */
export const Stage = { SETTLED: 0, REVOKING: 1, AWAITING: 2 } as const;

/** How far a member has come towards its target. It holds both its assigned and its revoking partitions. */
export interface Progress {
  readonly epoch: number;
  readonly previousEpoch: number;
  readonly stage: number;
  readonly assigned: Assignment;
  readonly revoking: Assignment;
}

interface GroupEntry<Type, Value> {
  readonly type: Type;
  readonly groupId: string;
  readonly value: Value | null;
}

interface MemberEntry<Type, Value> extends GroupEntry<Type, Value> {
  readonly memberId: string;
}

/** A null value is a tombstone. That of the epoch ends the group, and that of a profile ends the member. */
export type ConsumerRecord =
  | GroupEntry<'group-epoch', GroupEpoch>
  | GroupEntry<'target-epoch', number>
  | MemberEntry<'member-profile', ConsumerProfile>
  | MemberEntry<'member-target', Assignment>
  | MemberEntry<'member-progress', Progress>;

export function memberRecords(
  groupId: string,
  memberId: string,
  { profile, target, progress }: { profile: ConsumerProfile; target: Assignment; progress: Progress },
): ConsumerRecord[] {
  return [
    { type: 'member-profile', groupId, memberId, value: profile },
    { type: 'member-target', groupId, memberId, value: target },
    { type: 'member-progress', groupId, memberId, value: progress },
  ];
}

export function memberTombstones(groupId: string, memberId: string): ConsumerRecord[] {
  return [
    { type: 'member-progress', groupId, memberId, value: null },
    { type: 'member-target', groupId, memberId, value: null },
    { type: 'member-profile', groupId, memberId, value: null },
  ];
}

export function consumerGroupTombstones(groupId: string): ConsumerRecord[] {
  return [
    { type: 'target-epoch', groupId, value: null },
    { type: 'group-epoch', groupId, value: null },
  ];
}
