import type { Uuid } from '../../base/uuid';
import { compareIds, type AssignedMember, type Assignment } from './assignment';
import { cohortsOf } from './cohorts';

/** What is left of a topic, and among how many. */
interface Remainder {
  readonly id: Uuid;
  readonly partitionCount: number;
  nextPartition: number;
  takers: number;
}

/**
 * Cuts each topic into runs, one for each subscriber, in an order that all topics share. So topics with the same
 * partition count and subscribers are co-partitioned: one member has partition n of each.
 */
export function assignRanges(
  members: readonly AssignedMember[],
  partitionCounts: ReadonlyMap<Uuid, number>,
): Map<string, Assignment> {
  const topics = new Map<Uuid, Remainder>();
  for (const [id, partitionCount] of partitionCounts)
    topics.set(id, { id, partitionCount, nextPartition: 0, takers: 0 });
  const cohorts: { remainders: Remainder[]; size: number }[] = [];
  const cohortOf = cohortsOf(topics, (remainders) => {
    const cohort = { remainders, size: 0 };
    cohorts.push(cohort);
    return cohort;
  });
  for (const member of members) cohortOf(member).size++;
  for (const { remainders, size } of cohorts) for (const remainder of remainders) remainder.takers += size;

  const assignments = new Map<string, Assignment>();
  for (const member of [...members].sort(staticFirst)) {
    const cohort = cohortOf(member);
    cohort.remainders = cohort.remainders.filter((topic) => topic.nextPartition < topic.partitionCount);
    assignments.set(member.memberId, new Map(cohort.remainders.map((topic) => [topic.id, takeRun(topic)])));
  }
  return assignments;
}

/** A static member's id changes when it restarts, and its place must not. */
export function staticFirst(left: AssignedMember, right: AssignedMember): number {
  return (
    Number(left.instanceId === null) - Number(right.instanceId === null) ||
    compareIds(left.instanceId ?? '', right.instanceId ?? '') ||
    compareIds(left.memberId, right.memberId)
  );
}

function takeRun(topic: Remainder): Set<number> {
  const length = Math.ceil((topic.partitionCount - topic.nextPartition) / topic.takers--);
  const run = new Set<number>();
  while (run.size < length) run.add(topic.nextPartition++);
  return run;
}
