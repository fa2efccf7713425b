import type { TopicPartition } from '../offsets/offset-table';

/** Partition indexes, by topic. */
export type PartitionSet = ReadonlyMap<string, ReadonlySet<number>>;

export const NO_PARTITIONS: PartitionSet = new Map();

export function hasPartition(set: PartitionSet, { topic, partition }: TopicPartition): boolean {
  return set.get(topic)?.has(partition) === true;
}

export function withPartitions(set: PartitionSet, added: readonly TopicPartition[]): PartitionSet {
  const grown = new Map<string, Set<number>>();
  for (const { topic, partition } of added) {
    grown.set(topic, (grown.get(topic) ?? new Set(set.get(topic))).add(partition));
  }
  return new Map([...set, ...grown]);
}

export function partitionsIn(set: PartitionSet): TopicPartition[] {
  return [...set].flatMap(([topic, indexes]) => [...indexes].map((partition) => ({ topic, partition })));
}

export function topicsIn(set: PartitionSet): { topic: string; partitions: number[] }[] {
  return [...set].map(([topic, indexes]) => ({ topic, partitions: [...indexes] }));
}
