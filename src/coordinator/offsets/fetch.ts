import type { Uuid } from '../../base/uuid';
import { ErrorCode } from '../../protocol/error-codes';
import type { CommittedOffset } from '../group-record';
import type { OffsetContext } from './offset-context';
import { isOfLiveTopic, type TopicPartition } from './offset-table';

/** A reader that requires stable offsets gets this in place of one that an open transaction may yet change. */
export type FetchedOffset = CommittedOffset | 'unstable';

export interface FetchedEntry extends TopicPartition {
  readonly topicId: Uuid;
  readonly committed: FetchedOffset;
}

export interface OffsetReader {
  readonly groupId: string;
  readonly requireStable?: boolean;
  /** A member of a group of the consumer protocol names itself. */
  readonly memberId?: string | null;
  readonly memberEpoch?: number;
}

export function admitReader({ consumerGroups }: OffsetContext, reader: OffsetReader): ErrorCode {
  const { groupId, memberId = null, memberEpoch = -1 } = reader;
  const group = consumerGroups.get(groupId);
  if (group === undefined || (memberId === null && memberEpoch < 0)) return ErrorCode.NONE;
  const member = group.members.get(memberId ?? '');
  if (member === undefined) return ErrorCode.UNKNOWN_MEMBER_ID;
  if (memberEpoch === member.progress.epoch) return ErrorCode.NONE;
  return member.profile.classic === null ? ErrorCode.STALE_MEMBER_EPOCH : ErrorCode.ILLEGAL_GENERATION;
}

export function fetchOffsets(
  { offsets, imageSource }: OffsetContext,
  { groupId, requireStable = false }: OffsetReader,
  partitions: readonly TopicPartition[],
): (FetchedOffset | undefined)[] {
  return partitions.map((wanted) => {
    if (requireStable && offsets.hasPending(groupId, wanted)) return 'unstable';
    const committed = offsets.get(groupId, wanted);
    return committed && isOfLiveTopic(imageSource.image, wanted.topic, committed) ? committed : undefined;
  });
}

export function fetchAllOffsets(
  { offsets, imageSource }: OffsetContext,
  { groupId, requireStable = false }: OffsetReader,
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
