import type { Uuid } from '../../base/uuid';
import type { ClusterImage } from '../../metadata/cluster-image';
import type { NamedPartitions } from '../../protocol/consumer-protocol';
import type { Assignment } from '../../protocol/assignors/assignment';

export const NOTHING: Assignment = new Map();

interface ListedPartitions {
  readonly topicId: Uuid;
  readonly partitions: readonly number[];
}

type Test = (topicId: Uuid, partition: number) => boolean;

export function assignmentOf(listed: Iterable<ListedPartitions>): Assignment {
  const assignment = new Map<Uuid, Set<number>>();
  for (const { topicId, partitions } of listed) {
    if (partitions.length === 0) continue;
    const merged = assignment.get(topicId) ?? new Set();
    for (const partition of partitions) merged.add(partition);
    assignment.set(topicId, merged);
  }
  return assignment.size === 0 ? NOTHING : assignment;
}

export function listOf(assignment: Assignment): ListedPartitions[] {
  return [...assignment].map(([topicId, partitions]) => ({
    topicId,
    partitions: [...partitions].sort((left, right) => left - right),
  }));
}

/** Leaves out what doesn't exist. */
export function assignmentOfNamed(named: readonly NamedPartitions[], { topics }: ClusterImage): Assignment {
  return assignmentOf(
    named.flatMap(({ topic: name, partitions }) => {
      const topic = topics.get(name);
      if (topic === undefined) return [];
      return { topicId: topic.id, partitions: partitions.filter((index) => topic.partitions[index] !== undefined) };
    }),
  );
}

/** Leaves out deleted topics. */
export function namedListOf(assignment: Assignment, image: ClusterImage): (ListedPartitions & NamedPartitions)[] {
  return listOf(assignment).flatMap((listed) => {
    const topic = image.topicsById.get(listed.topicId)?.name;
    return topic === undefined ? [] : { ...listed, topic };
  });
}

export function isIn(assignment: Assignment): Test {
  return (topicId, partition) => assignment.get(topicId)?.has(partition) === true;
}

export function anyOf(assignment: Assignment, test: Test): boolean {
  for (const [topicId, partitions] of assignment) {
    for (const partition of partitions) if (test(topicId, partition)) return true;
  }
  return false;
}

export function filtered(assignment: Assignment, test: Test): Assignment {
  return assignmentOf(
    [...assignment].map(([topicId, all]) => ({ topicId, partitions: [...all].filter((each) => test(topicId, each)) })),
  );
}

export function without(assignment: Assignment, removed: Assignment): Assignment {
  const isRemoved = isIn(removed);
  return filtered(assignment, (topicId, partition) => !isRemoved(topicId, partition));
}

export function countOf(assignment: Assignment): number {
  let count = 0;
  for (const partitions of assignment.values()) count += partitions.size;
  return count;
}

export function isWithin(part: Assignment, whole: Assignment): boolean {
  const isInWhole = isIn(whole);
  return !anyOf(part, (topicId, partition) => !isInWhole(topicId, partition));
}

export function areSame(left: Assignment, right: Assignment): boolean {
  return left === right || (countOf(left) === countOf(right) && isWithin(left, right));
}
