import { quoted } from '../../base/settings/quoted';
import { ZERO_UUID, type Uuid } from '../../base/uuid';
import { offsetCommitApi } from '../../protocol/apis/offset-commit';
import { offsetFetchApi } from '../../protocol/apis/offset-fetch';
import { ErrorCode, isRetriable } from '../../protocol/error-codes';
import type { PartitionOffset, TopicPartition } from '../api/common';
import type { Progress } from '../api/consumer';
import { checkPartition, checkText, checkWhole, MAX_INT32 } from '../arguments';
import { byTopic, nameOf } from '../partitions';
import type { CoordinatorLink } from './coordinator-link';

/** From 10 both requests name topics by id. */
const NEWEST_WITH_NAMES = 9;
const FIRST_BATCHED_FETCH = 8;

/** Who commits. The coordinator refuses a member that has been replaced. */
export interface Committer {
  readonly groupId: string;
  readonly memberId: string;
  /** The generation, or the member's epoch. */
  readonly generation: number;
  readonly instanceId: string | null;
}

/** Offsets on their way into a transaction. */
export interface PendingCommit {
  readonly groupId: string;
  readonly offsets: readonly PartitionOffset[];
  /** Makes one try, under the name that the consumer has in its group at that moment. */
  readonly asMember: (commit: (committer: Committer) => Promise<void>) => Promise<void>;
  /** Once the transaction has committed. */
  readonly onCommitted?: () => void;
}

export const PENDING_COMMIT = Symbol('pending commit');

/** How a transaction gets a consumer's offsets. */
export interface CommitSource {
  [PENDING_COMMIT](progress: Progress | undefined): PendingCommit;
}

/** For a group that has no members. */
export function outsider(groupId: string): Committer {
  return { groupId, memberId: '', generation: -1, instanceId: null };
}

export function checkOffset(caller: string, given: PartitionOffset): PartitionOffset {
  const partition = checkPartition(caller, given);
  const { offset, leaderEpoch = -1, metadata = '' } = given;
  return {
    ...partition,
    offset: checkWhole(caller, 'offset', offset),
    leaderEpoch: checkWhole(caller, 'leaderEpoch', leaderEpoch, -1, MAX_INT32),
    metadata: checkText(caller, 'metadata', metadata),
  };
}

interface WireOffset {
  partitionIndex: number;
  committedOffset: bigint;
  committedLeaderEpoch: number;
  committedMetadata: string;
}

export function offsetsOnWire(offsets: readonly PartitionOffset[]): { name: string; partitions: WireOffset[] }[] {
  return byTopic(offsets, ({ partition, offset, leaderEpoch = -1, metadata = '' }) => ({
    partitionIndex: partition,
    committedOffset: BigInt(offset),
    committedLeaderEpoch: leaderEpoch,
    committedMetadata: metadata,
  }));
}

type Outcomes = readonly { name: string; partitions: readonly { partitionIndex: number; errorCode: number }[] }[];

/** Throws for one of the partitions that failed: one for which a retry is no use, if there is one. */
export function checkOutcomes(coordinator: CoordinatorLink, topics: Outcomes, doing: string): void {
  const failures = topics.flatMap(({ name, partitions }) =>
    partitions
      .filter(({ errorCode }) => errorCode !== ErrorCode.NONE && errorCode !== ErrorCode.OPERATION_NOT_ATTEMPTED)
      .map(({ partitionIndex, errorCode }) => ({ topic: name, partition: partitionIndex, errorCode })),
  );
  const failure = failures.find(({ errorCode }) => !isRetriable(errorCode)) ?? failures[0];
  if (failure !== undefined) coordinator.check(failure.errorCode, `${doing} (${nameOf(failure)})`, failure);
}

/** One try. It goes by `topicIds` if they cover every topic and the broker can, and else by name. */
export async function commitOffsets(
  coordinator: CoordinatorLink,
  { groupId, memberId, generation, instanceId }: Committer,
  offsets: readonly PartitionOffset[],
  topicIds: ReadonlyMap<string, Uuid> = new Map(),
): Promise<void> {
  const topics = offsetsOnWire(offsets).map((topic) => ({ ...topic, topicId: topicIds.get(topic.name) ?? ZERO_UUID }));
  const request = { groupId, memberId, generationIdOrMemberEpoch: generation, groupInstanceId: instanceId, topics };
  const hasIds = topics.every(({ topicId }) => topicId !== ZERO_UUID);
  const reply = await coordinator.request(offsetCommitApi, request, hasIds ? {} : { newest: NEWEST_WITH_NAMES });
  const names = new Map(topics.map(({ topicId, name }) => [topicId, name]));
  const outcomes = reply.topics.map((topic) => ({ ...topic, name: topic.name || (names.get(topic.topicId) ?? '') }));
  checkOutcomes(coordinator, outcomes, `commit offsets for group ${quoted(groupId)}`);
}

/**
 * One try. Null asks for every partition, and those with no offset are left out. With `requireStable`, an offset that
 * an open transaction may yet change is a retriable error.
 */
export async function fetchOffsets(
  coordinator: CoordinatorLink,
  groupId: string,
  partitions: readonly TopicPartition[] | null,
  requireStable: boolean,
): Promise<Required<PartitionOffset>[]> {
  const topics =
    partitions &&
    byTopic(partitions, ({ partition }) => partition).map((each) => ({
      name: each.name,
      partitionIndexes: each.partitions,
    }));
  const reply = await coordinator.request(
    offsetFetchApi,
    (version) =>
      version >= FIRST_BATCHED_FETCH
        ? { requireStable, groups: [{ groupId, topics }] }
        : { requireStable, groupId, topics },
    { newest: NEWEST_WITH_NAMES },
  );
  const group = reply.groups[0] ?? reply;
  const doing = `read the offsets of group ${quoted(groupId)}`;
  coordinator.check(group.errorCode, doing);
  checkOutcomes(coordinator, group.topics, doing);
  return group.topics.flatMap(({ name, partitions: found }) =>
    found
      .filter(({ committedOffset }) => committedOffset >= 0n)
      .map(({ partitionIndex, committedOffset, committedLeaderEpoch, metadata }) => ({
        topic: name,
        partition: partitionIndex,
        offset: Number(committedOffset),
        leaderEpoch: committedLeaderEpoch,
        metadata: metadata ?? '',
      })),
  );
}
