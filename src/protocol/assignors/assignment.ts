import type { Uuid } from '../../base/uuid';

/** Partition indexes by topic id, or by name in a classic group's leader. A topic with none is left out. */
export type Assignment = ReadonlyMap<Uuid, ReadonlySet<number>>;

export interface AssignedMember {
  readonly memberId: string;
  readonly instanceId: string | null;
  /** Members that subscribe alike should share one set: it is then read once. */
  readonly topicIds: ReadonlySet<Uuid>;
  /** Its last target, which may name partitions that it can no longer have. */
  readonly current: Assignment;
}

/**
 * Gives each partition that has a subscriber to exactly one of them, and every member an entry. A topic without a
 * count doesn't exist. The order of the arguments' items makes no difference.
 */
export type Assignor = (
  members: readonly AssignedMember[],
  partitionCounts: ReadonlyMap<Uuid, number>,
) => Map<string, Assignment>;

/** By code unit, since a locale's order could differ between two coordinators. */
export function compareIds(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}
