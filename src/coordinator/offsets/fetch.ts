import type { Uuid } from '../../base/uuid';
import type { CommittedOffset } from '../group-record';
import type { OffsetContext } from './offset-context';
import { isOfLiveTopic, type TopicPartition } from './offset-table';

/** A reader that requires stable offsets gets this in place of one that an open transaction may yet change. */
export type FetchedOffset = CommittedOffset | 'unstable';

export interface FetchedEntry extends TopicPartition {
  readonly topicId: Uuid;
  readonly committed: FetchedOffset;
}

export function fetchOffsets(
  { offsets, imageSource }: OffsetContext,
  groupId: string,
  partitions: readonly TopicPartition[],
  requireStable = false,
): (FetchedOffset | undefined)[] {
  return partitions.map((wanted) => {
    if (requireStable && offsets.hasPending(groupId, wanted)) return 'unstable';
    const committed = offsets.get(groupId, wanted);
    return committed && isOfLiveTopic(imageSource.image, wanted.topic, committed) ? committed : undefined;
  });
}

export function fetchAllOffsets(
  { offsets, imageSource }: OffsetContext,
  groupId: string,
  requireStable = false,
): FetchedEntry[] {
  return offsets
    .entriesOf(groupId)
    .filter(({ topic, committed }) => isOfLiveTopic(imageSource.image, topic, committed))
    .map((entry) => ({
      ...entry,
      topicId: entry.committed.topicId,
      committed: requireStable && offsets.hasPending(groupId, entry) ? 'unstable' : entry.committed,
    }));
}
