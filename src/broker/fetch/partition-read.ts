import type { FileRegion } from '../../ports/disk';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leader } from '../../replication/leader';
import type { Leaders } from '../../replication/local-replicas';
import type { ReadResult } from '../../storage/log-reader';
import type { FetchTarget } from './fetch-target';

/** What one partition has for a fetch. */
export interface PartitionRead {
  readonly target: FetchTarget;
  readonly errorCode: ErrorCode;
  /** Undefined with an error. */
  readonly leader: Leader | undefined;
  readonly highWatermark: number;
  readonly logStartOffset: number;
  /** The log's count just before the read. */
  readonly committedBytes: number;
  /** Where the client's log and ours part. */
  divergingEpoch: { readonly epoch: number; readonly endOffset: number } | undefined;
  /** Retained; whoever ends up with it releases it. */
  region: FileRegion | null;
  /** The read stopped at the end of a segment, so waiting wouldn't bring more. */
  endsSegment: boolean;
}

export interface ReadRules {
  readonly leaders: Leaders;
  readonly usesTopicIds: boolean;
  readonly fromFollower: boolean;
}

export function failedRead(target: FetchTarget, errorCode: ErrorCode): PartitionRead {
  return {
    target,
    errorCode,
    leader: undefined,
    highWatermark: -1,
    logStartOffset: -1,
    committedBytes: 0,
    divergingEpoch: undefined,
    region: null,
    endsSegment: false,
  };
}

/** With `atLeastOneBatch`, a first batch over the limits is returned whole, or the client could never get past it. */
export function readPartition(
  rules: ReadRules,
  target: FetchTarget,
  budgetBytes: number,
  atLeastOneBatch: boolean,
): PartitionRead | Promise<PartitionRead> {
  const leader = findLeader(rules, target);
  if (typeof leader === 'number') return failedRead(target, leader);
  const { log } = leader;
  const { fetchOffset, lastFetchedEpoch, partitionMaxBytes } = target.wanted;
  const read: PartitionRead = {
    target,
    errorCode: ErrorCode.NONE,
    leader,
    highWatermark: log.highWatermark,
    logStartOffset: log.logStartOffset,
    committedBytes: log.committedBytes,
    divergingEpoch: undefined,
    region: null,
    endsSegment: false,
  };
  if (lastFetchedEpoch >= 0) {
    const { leaderEpoch, endOffset } = log.endOffsetForEpoch(lastFetchedEpoch);
    if (endOffset < 0 || fetchOffset < log.logStartOffset) return failedRead(target, ErrorCode.OFFSET_OUT_OF_RANGE);
    if (leaderEpoch < lastFetchedEpoch || endOffset < fetchOffset) {
      read.divergingEpoch = { epoch: leaderEpoch, endOffset };
      return read;
    }
  }
  if (fetchOffset === read.highWatermark) return read;
  const maxBytes = Math.max(0, Math.min(partitionMaxBytes, budgetBytes));
  const result = log.read(fetchOffset, maxBytes, atLeastOneBatch, 'high-watermark');
  if (result instanceof Promise) return result.then((settled) => withRecords(read, settled, maxBytes));
  return withRecords(read, result, maxBytes);
}

function findLeader({ leaders, usesTopicIds, fromFollower }: ReadRules, target: FetchTarget): Leader | ErrorCode {
  const topic = usesTopicIds ? leaders.byId(target.topicId) : leaders.byName(target.topic);
  if (topic === undefined) return usesTopicIds ? whyIdIsGone(leaders, target) : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  target.foundName = topic.name;
  const { partition, currentLeaderEpoch } = target.wanted;
  const leader = topic.leader(partition);
  if (typeof leader === 'number') return leader;
  const epochError = currentLeaderEpoch < 0 ? ErrorCode.NONE : leader.checkEpoch(currentLeaderEpoch);
  if (epochError !== ErrorCode.NONE) return epochError;
  // No other broker holds a replica.
  if (fromFollower) return currentLeaderEpoch >= 0 ? ErrorCode.UNKNOWN_LEADER_EPOCH : ErrorCode.NOT_LEADER_OR_FOLLOWER;
  return leader;
}

/** A client that was reading the topic learns whether it was deleted, or deleted and made anew. */
function whyIdIsGone(leaders: Leaders, { foundName }: FetchTarget): ErrorCode {
  if (foundName === undefined) return ErrorCode.UNKNOWN_TOPIC_ID;
  return leaders.byName(foundName) ? ErrorCode.INCONSISTENT_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
}

function withRecords(read: PartitionRead, result: ReadResult, maxBytes: number): PartitionRead {
  const { errorCode, region, hasMore } = result;
  if (errorCode !== ErrorCode.NONE) return failedRead(read.target, errorCode);
  if (region === null) return read;
  read.region = region;
  read.endsSegment = hasMore && region.length < maxBytes;
  return read;
}
