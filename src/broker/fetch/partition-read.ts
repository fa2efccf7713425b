import type { FileRegion } from '../../ports/disk';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leader } from '../../replication/leader';
import type { Leaders } from '../../replication/local-replicas';
import type { Log } from '../../storage/log';
import type { ReadLimit, ReadResult } from '../../storage/log-reader';
import type { AbortedTransaction } from '../../storage/transactions/abort-index';
import type { FetchTarget } from './fetch-target';

/** What one partition has for a fetch. */
export interface PartitionRead {
  readonly target: FetchTarget;
  readonly errorCode: ErrorCode;
  /** Undefined with an error. */
  readonly leader: Leader | undefined;
  readonly highWatermark: number;
  readonly lastStableOffset: number;
  readonly logStartOffset: number;
  /** The log's count of the bytes that this client may see, just before the read. */
  visibleBytes: number;
  /** Where the client's log and ours part. */
  divergingEpoch: { readonly epoch: number; readonly endOffset: number } | undefined;
  /** Retained; whoever ends up with it releases it. */
  region: FileRegion | null;
  /** Those in the region, for a client that reads only what is committed. */
  aborted: readonly AbortedTransaction[] | undefined;
  /** The read stopped at the end of a segment, so waiting wouldn't bring more. */
  endsSegment: boolean;
  /** Bytes that this client may see follow the region. */
  isCutShort: boolean;
}

export interface ReadRules {
  readonly leaders: Leaders;
  readonly usesTopicIds: boolean;
}

export function failedRead(target: FetchTarget, errorCode: ErrorCode): PartitionRead {
  return {
    target,
    errorCode,
    leader: undefined,
    highWatermark: -1,
    lastStableOffset: -1,
    logStartOffset: -1,
    visibleBytes: 0,
    divergingEpoch: undefined,
    region: null,
    aborted: undefined,
    endsSegment: false,
    isCutShort: false,
  };
}

export function findLeader({ leaders, usesTopicIds }: ReadRules, target: FetchTarget): Leader | ErrorCode {
  const topic = usesTopicIds ? leaders.byId(target.topicId) : leaders.byName(target.topic);
  if (topic === undefined) return usesTopicIds ? whyIdIsGone(leaders, target) : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  target.foundName = topic.name;
  const { partition, currentLeaderEpoch } = target.wanted;
  const leader = topic.leader(partition);
  if (typeof leader === 'number') return leader;
  const epochError = currentLeaderEpoch < 0 ? ErrorCode.NONE : leader.checkEpoch(currentLeaderEpoch);
  return epochError === ErrorCode.NONE ? leader : epochError;
}

/** A read with no records yet. It has a leader and no `divergingEpoch` when all that the client has read is ours. */
export function checkPosition(leader: Leader, target: FetchTarget): PartitionRead {
  const { log } = leader;
  const { fetchOffset, lastFetchedEpoch } = target.wanted;
  if (fetchOffset < log.logStartOffset) return failedRead(target, ErrorCode.OFFSET_OUT_OF_RANGE);
  let divergingEpoch: PartitionRead['divergingEpoch'];
  if (lastFetchedEpoch >= 0) {
    // For an epoch that we never saw this is about the one before, and the client asks again once it has truncated.
    const { leaderEpoch, endOffset } = log.endOffsetForEpoch(lastFetchedEpoch);
    if (endOffset < 0) return failedRead(target, ErrorCode.OFFSET_OUT_OF_RANGE);
    if (leaderEpoch < lastFetchedEpoch || endOffset < fetchOffset) divergingEpoch = { epoch: leaderEpoch, endOffset };
  } else if (fetchOffset > log.logEndOffset) {
    return failedRead(target, ErrorCode.OFFSET_OUT_OF_RANGE);
  }
  return {
    target,
    errorCode: ErrorCode.NONE,
    leader,
    highWatermark: log.highWatermark,
    lastStableOffset: log.lastStableOffset,
    logStartOffset: log.logStartOffset,
    visibleBytes: log.committedBytes,
    divergingEpoch,
    region: null,
    aborted: undefined,
    endsSegment: false,
    isCutShort: false,
  };
}

/** With `atLeastOneBatch`, a first batch over the limits is returned whole, or the client could never get past it. */
export function addRecords(
  read: PartitionRead,
  budgetBytes: number,
  atLeastOneBatch: boolean,
  upTo: ReadLimit,
): PartitionRead | Promise<PartitionRead> {
  if (read.leader === undefined || read.divergingEpoch !== undefined) return read;
  const { fetchOffset, partitionMaxBytes } = read.target.wanted;
  const maxBytes = Math.max(0, Math.min(partitionMaxBytes, budgetBytes));
  const { log } = read.leader;
  const result = log.read(fetchOffset, maxBytes, atLeastOneBatch, upTo);
  if (!(result instanceof Promise)) return withRecords(read, result, maxBytes);
  return result.then((settled) => withRecords(upTo === 'log-end' ? read : withLimitsOf(log, read), settled, maxBytes));
}

/** A read that left the loop may have gone as far as they are now, and a reply has no record above its own. */
function withLimitsOf({ highWatermark, lastStableOffset }: Log, read: PartitionRead): PartitionRead {
  return { ...read, highWatermark, lastStableOffset };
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
  read.aborted = result.aborted;
  read.isCutShort = hasMore;
  read.endsSegment = hasMore && region.length < maxBytes;
  return read;
}
