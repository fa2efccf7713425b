import type { Uuid } from '../../base/uuid';
import type { OffsetCommitRequest } from '../../protocol/apis/offset-commit';
import { ErrorCode } from '../../protocol/error-codes';
import { MAX_NAME_LENGTH } from '../classic-group/admission';
import { sizeOfGroup } from '../classic-group/classic-group';
import type { ConsumerGroup } from '../consumer-group/consumer-group';
import { type GroupOutcome, type GroupRecord, NO_TIMESTAMP } from '../group-record';
import type { TransactionalProducer } from '../runtime/state-machine';
import { findGroup } from './any-group';
import type { OffsetContext } from './offset-context';
import { sizeOfOffset, sizeOfPendingOffset, type TopicPartition } from './offset-table';

export const BROKERS_RETENTION = -1;

export type Committer = Omit<OffsetCommitRequest, 'topics'> & {
  /** Set when the offsets are part of a transaction. */
  readonly producer?: TransactionalProducer;
  /** The request's version is one whose client can't be told that its member epoch is stale. */
  readonly predatesMemberEpochs?: boolean;
};

/** For a partition that exists. */
export interface NewOffset extends TopicPartition {
  readonly topicId: Uuid;
  readonly offset: bigint;
  readonly leaderEpoch: number;
  readonly metadata: string;
}

/** Replies with an error code for each offset, in order. */
export function commitOffsets(
  context: OffsetContext,
  committer: Committer,
  offsets: readonly NewOffset[],
): GroupOutcome<ErrorCode[]> {
  const errorCode = admitCommitter(context, committer);
  if (errorCode !== ErrorCode.NONE) return { reply: errorCode };

  const { groupId, retentionTimeMs, producer } = committer;
  const commitTimestamp = context.clock.nowMs();
  const expireTimestamp =
    retentionTimeMs === BROKERS_RETENTION
      ? NO_TIMESTAMP
      : Math.min(Math.max(0, commitTimestamp + retentionTimeMs), Number.MAX_SAFE_INTEGER);
  const records: GroupRecord[] = [];
  let addedBytes = findGroup(context, groupId) ? 0 : sizeOfGroup(groupId);
  const reply = offsets.map(({ topic, topicId, partition, offset, leaderEpoch, metadata }) => {
    // Despite the setting's name, Kafka counts UTF-16 units.
    if (metadata.length > context.settings.offsetMetadataMaxBytes) return ErrorCode.OFFSET_METADATA_TOO_LARGE;
    const value = { offset, leaderEpoch, metadata, commitTimestamp, expireTimestamp, topicId };
    // What shrinks makes no room here, or naming one offset many times would make room without end.
    addedBytes += Math.max(0, growthOf(context, committer, { topic, partition }, metadata));
    records.push({ type: 'offset', groupId, topic, partition, value });
    return ErrorCode.NONE;
  });
  if (records.length > 0 && !context.budget.hasRoom('groupsAndOffsets', addedBytes)) {
    return { reply: ErrorCode.INVALID_COMMIT_OFFSET_SIZE };
  }
  return { write: { records, producer }, reply };
}

/**
 * A pending offset that will replace a committed one is free, unless other transactions have one too. So running
 * applications carry on at the limit.
 */
function growthOf({ offsets }: OffsetContext, committer: Committer, place: TopicPartition, metadata: string): number {
  const { groupId, producer } = committer;
  if (producer === undefined || !offsets.hasPending(groupId, place)) {
    return sizeOfOffset({ metadata }) - sizeOfOffset(offsets.get(groupId, place));
  }
  return (
    sizeOfPendingOffset({ metadata }) - sizeOfPendingOffset(offsets.getPending(groupId, place, producer.producerId))
  );
}

/** Without a generation, a commit is from an operator or a consumer that assigns its own partitions. */
function admitCommitter({ groups, consumerGroups, rebalancer }: OffsetContext, committer: Committer): ErrorCode {
  if (committer.groupId.length > MAX_NAME_LENGTH) return ErrorCode.INVALID_GROUP_ID;
  const consumerGroup = consumerGroups.get(committer.groupId);
  if (consumerGroup !== undefined) return admitToConsumerGroup(consumerGroup, committer);
  const generation = committer.generationIdOrMemberEpoch;
  const group = groups.get(committer.groupId);
  if (group === undefined) return generation < 0 ? ErrorCode.NONE : ErrorCode.GROUP_ID_NOT_FOUND;
  if (generation < 0 && group.state === 'Empty') return ErrorCode.NONE;
  if (isAnonymousProducer(committer)) return ErrorCode.NONE;
  const member = group.currentMember(committer, generation);
  if (typeof member === 'number') return member;
  // A producer takes REBALANCE_IN_PROGRESS as fatal, and its commit doesn't show that the member is alive.
  if (committer.producer !== undefined) return ErrorCode.NONE;
  // Commits do count in a join phase: that is when members save their place in the partitions that they give up.
  if (group.state === 'CompletingRebalance') return ErrorCode.REBALANCE_IN_PROGRESS;
  rebalancer.renewSession(group, member);
  return ErrorCode.NONE;
}

/** Older producers can't name the member for which they commit. */
function isAnonymousProducer({ producer, generationIdOrMemberEpoch, memberId, groupInstanceId }: Committer): boolean {
  return producer !== undefined && generationIdOrMemberEpoch < 0 && memberId === '' && groupInstanceId === null;
}

function admitToConsumerGroup(group: ConsumerGroup, committer: Committer): ErrorCode {
  const { generationIdOrMemberEpoch: epoch, memberId, producer } = committer;
  if ((epoch < 0 && group.members.size === 0) || isAnonymousProducer(committer)) return ErrorCode.NONE;
  const member = group.members.get(memberId);
  if (member === undefined) return ErrorCode.UNKNOWN_MEMBER_ID;
  const knowsEpochs = member.profile.classic === null && producer === undefined;
  if (knowsEpochs && committer.predatesMemberEpochs === true) return ErrorCode.UNSUPPORTED_VERSION;
  if (epoch === member.progress.epoch) return ErrorCode.NONE;
  return knowsEpochs ? ErrorCode.STALE_MEMBER_EPOCH : ErrorCode.ILLEGAL_GENERATION;
}
