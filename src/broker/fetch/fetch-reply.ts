import type { ImageSource } from '../../metadata/cluster-image';
import { asDiskError, DiskError, type FileRegion } from '../../ports/disk';
import type { FetchRequest, FetchResponseInput } from '../../protocol/apis/fetch';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { LeaderHints, type LeaderHint } from '../leader-hints';
import { countSent } from '../monitoring/sent-records';
import { READ_COMMITTED, senderOf } from './fetch-sender';
import type { FetchPlan } from './fetch-sessions';
import { failedRead, type PartitionRead } from './partition-read';

/** Up to about here, copying a region into the reply costs less than a sendfile call and a write of its own. */
const MAX_COPIED_REGION_BYTES = 32 * 1024;
const MAX_COPIED_BYTES = 256 * 1024;
const FIRST_VERSION_WITH_STORAGE_ERROR = 6;
const FIRST_VERSION_WITH_LEADER_HINTS = 16;
const NO_RECORDS = Buffer.alloc(0);
/** With these Kafka sends an empty list of aborted transactions, and with other errors none. */
const ERRORS_BEFORE_THE_LOG: readonly ErrorCode[] = [
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
];

type TopicReply = NonNullable<FetchResponseInput['responses']>[number];
type PartitionReply = NonNullable<TopicReply['partitions']>[number];

interface Asker {
  readonly request: FetchRequest;
  readonly exchange: RequestContext;
  readonly cluster: ImageSource;
}

/** Turns reads into a response. It may point into a buffer that the next one reuses, so encode it at once. */
export class FetchReplyBuilder {
  private readonly copies = Buffer.allocUnsafeSlow(MAX_COPIED_BYTES);
  private copiedBytes = 0;

  build(plan: FetchPlan, reads: readonly PartitionRead[], { request, exchange, cluster }: Asker): FetchResponseInput {
    const version = exchange.apiVersion;
    const readCommitted = request.isolationLevel === READ_COMMITTED;
    let hints: LeaderHints | undefined;
    this.copiedBytes = 0;
    // Only when it matters, since a long-lived Map that keeps changing makes garbage that survives (see Roster).
    const rotates = plan.incremental && reads.some(isLeftOut);
    const responses: (TopicReply & { partitions: PartitionReply[] })[] = [];
    for (const found of reads) {
      const records = this.recordsOf(found);
      const read = typeof records === 'number' ? failedRead(found.target, records) : found;
      const { target } = read;
      if (!noteTold(read) && plan.incremental) continue;
      countSent(read, request);
      // A partition that was served goes last, so that a tight byte limit doesn't starve the others.
      if (rotates && read.region !== null && plan.targets.get(target.key) === target) {
        plan.targets.delete(target.key);
        plan.targets.set(target.key, target);
      }
      let hint: LeaderHint | undefined;
      if (read.errorCode !== ErrorCode.NONE && version >= FIRST_VERSION_WITH_LEADER_HINTS) {
        hints ??= new LeaderHints(cluster, exchange);
        hint = hints.after(read.errorCode, target.topic, target.topicId, target.wanted.partition);
      }
      const reply = partitionReply(
        read,
        typeof records === 'number' ? NO_RECORDS : records,
        hint,
        version,
        readCommitted,
      );
      const last = responses.at(-1);
      if (last?.topic === target.topic && last.topicId === target.topicId) last.partitions.push(reply);
      else responses.push({ topic: target.topic, topicId: target.topicId, partitions: [reply] });
    }
    // A follower has the brokers' addresses in its image.
    const nodeEndpoints = hints && senderOf(request) === undefined ? hints.endpoints : undefined;
    return { sessionId: plan.sessionId, responses, nodeEndpoints };
  }

  private recordsOf({ region, leader }: PartitionRead): Buffer | FileRegion | ErrorCode {
    // While a read was off the loop, the log may have been truncated to follow another leader.
    if (leader !== undefined && leader.closedWith !== ErrorCode.NONE) return leader.closedWith;
    if (region === null) return NO_RECORDS;
    const { file, position, length } = region;
    const start = this.copiedBytes;
    if (length > MAX_COPIED_REGION_BYTES || start + length > MAX_COPIED_BYTES || !file.isCached(position, length)) {
      return { file, position, length, onReadFailure: (error) => leader?.log.readFailed(error, file) };
    }
    try {
      if (file.readSync(this.copies, start, length, position) < length) {
        throw new DiskError('failed', `${file.path} ends before byte ${position + length}`);
      }
    } catch (error) {
      const failure = asDiskError(error);
      leader?.log.readFailed(failure, file);
      return ErrorCode.KAFKA_STORAGE_ERROR;
    }
    this.copiedBytes += length;
    return this.copies.subarray(start, start + length);
  }
}

function isLeftOut({ region, target, highWatermark }: PartitionRead): boolean {
  return region === null && target.wanted.fetchOffset < highWatermark;
}

/** Records what the client is about to learn, and returns whether any of it is news. */
function noteTold({
  target,
  errorCode,
  highWatermark,
  logStartOffset,
  region,
  divergingEpoch,
}: PartitionRead): boolean {
  const moved = highWatermark !== target.toldHighWatermark || logStartOffset !== target.toldLogStartOffset;
  target.toldHighWatermark = highWatermark;
  target.toldLogStartOffset = logStartOffset;
  return moved || errorCode !== ErrorCode.NONE || region !== null || divergingEpoch !== undefined;
}

function partitionReply(
  { target, errorCode, highWatermark, lastStableOffset, logStartOffset, divergingEpoch, aborted }: PartitionRead,
  records: Buffer | FileRegion,
  currentLeader: LeaderHint | undefined,
  version: number,
  readCommitted: boolean,
): PartitionReply {
  const tooNew = errorCode === ErrorCode.KAFKA_STORAGE_ERROR && version < FIRST_VERSION_WITH_STORAGE_ERROR;
  const listsAborted = errorCode === ErrorCode.NONE ? readCommitted : ERRORS_BEFORE_THE_LOG.includes(errorCode);
  return {
    partitionIndex: target.wanted.partition,
    errorCode: tooNew ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode,
    highWatermark,
    lastStableOffset,
    logStartOffset,
    divergingEpoch,
    currentLeader,
    abortedTransactions: listsAborted ? (aborted ?? []) : null,
    records,
  };
}
