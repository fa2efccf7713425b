import type { CommittedOffset } from '../group-record';
import type { OffsetContext } from './offset-context';
import { isOfLiveTopic, type OffsetEntry, type TopicPartition } from './offset-table';

export function fetchOffsets(
  { offsets, imageSource }: OffsetContext,
  groupId: string,
  partitions: readonly TopicPartition[],
): (CommittedOffset | undefined)[] {
  return partitions.map((wanted) => {
    const committed = offsets.get(groupId, wanted);
    return committed && isOfLiveTopic(imageSource.image, wanted.topic, committed) ? committed : undefined;
  });
}

export function fetchAllOffsets({ offsets, imageSource }: OffsetContext, groupId: string): OffsetEntry[] {
  return offsets
    .entriesOf(groupId)
    .filter(({ topic, committed }) => isOfLiveTopic(imageSource.image, topic, committed));
}
