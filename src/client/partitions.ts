import { groupBy } from '../base/group-by';
import type { TopicPartition } from './api/common';

/** As Kafka prints it. The digits after the last dash are the partition, so no two partitions share one. */
export function nameOf({ topic, partition }: TopicPartition): string {
  return `${topic}-${partition}`;
}

/** In the shape that most requests have. */
export function byTopic<Item extends { readonly topic: string }, Entry>(
  items: Iterable<Item>,
  entryOf: (item: Item) => Entry,
): { name: string; partitions: Entry[] }[] {
  return Array.from(
    groupBy(items, ({ topic }) => topic),
    ([name, group]) => ({ name, partitions: group.map(entryOf) }),
  );
}

export function missingFrom<Item extends TopicPartition>(
  others: Iterable<TopicPartition>,
  items: readonly Item[],
): Item[] {
  const names = new Set(Array.from(others, nameOf));
  return items.filter((item) => !names.has(nameOf(item)));
}

export function comparePartitions(left: TopicPartition, right: TopicPartition): number {
  return left.topic === right.topic ? left.partition - right.partition : left.topic < right.topic ? -1 : 1;
}
