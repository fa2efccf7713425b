import type { JobLimiter } from '../../base/job-limiter';
import { yieldTurn, type Clock } from '../../ports/clock';
import {
  EARLIEST,
  EARLIEST_LOCAL,
  EARLIEST_PENDING_UPLOAD,
  LATEST,
  LATEST_TIERED,
  MAX_TIMESTAMP,
  type ListOffsetsRequest,
  type ListOffsetsResponseInput,
} from '../../protocol/apis/list-offsets';
import { ErrorCode } from '../../protocol/error-codes';
import { leaderByName, type Leaders } from '../../replication/local-replicas';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { READ_COMMITTED } from '../fetch/fetch-sender';

const FIRST_VERSION_OF_QUERY: ReadonlyMap<number, number> = new Map([
  [LATEST, 1],
  [EARLIEST, 1],
  [MAX_TIMESTAMP, 7],
  [EARLIEST_LOCAL, 8],
  [LATEST_TIERED, 9],
  [EARLIEST_PENDING_UPLOAD, 11],
]);
const FIRST_VERSION_WITH_EPOCH = 4;
const FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE = 5;
const CONSUMER_ID = -1;
const QUERIES_PER_TURN = 2000;

interface Parts extends AuthorizerPart {
  readonly leaders: Leaders;
  readonly clock: Clock;
  /** Each search holds a decompressed batch, so few may run at once. */
  readonly timeSearches: JobLimiter;
}

type Query = ListOffsetsRequest['topics'][number]['partitions'][number];

/** What the asker may see of a log. */
type View = 'last-stable' | 'high-watermark' | 'log-end';

interface Answer {
  readonly errorCode?: ErrorCode;
  readonly offset?: number;
  readonly timestamp?: number;
  readonly leaderEpoch?: number;
}

export async function handleListOffsets(
  parts: Parts,
  request: ListOffsetsRequest,
  context: RequestContext,
): Promise<ListOffsetsResponseInput> {
  const { apiVersion } = context;
  const rights = rightsOf(parts, context);
  const consumerView = request.isolationLevel === READ_COMMITTED ? 'last-stable' : 'high-watermark';
  const view = request.replicaId === CONSUMER_ID ? consumerView : 'log-end';
  const topics = [];
  let queryCount = 0;
  for (const [name, queries] of queriesByTopic(request)) {
    const isAllowed = rights.onTopic('DESCRIBE', name);
    const answers = [];
    for (const [partitionIndex, query] of queries) {
      if (!isAllowed || query === 'repeated') {
        const errorCode = isAllowed ? ErrorCode.INVALID_REQUEST : ErrorCode.TOPIC_AUTHORIZATION_FAILED;
        answers.push({ partitionIndex, errorCode });
        continue;
      }
      const { timestamp } = query;
      const answer = await lookUp(parts, name, query, apiVersion, view);
      const leaderEpoch = apiVersion >= FIRST_VERSION_WITH_EPOCH ? answer.leaderEpoch : undefined;
      answers.push({ partitionIndex, ...answer, leaderEpoch });
      // A search in cached files never leaves the loop on its own.
      const searched = answer.offset !== undefined && (timestamp >= 0 || timestamp === MAX_TIMESTAMP);
      if (searched || ++queryCount % QUERIES_PER_TURN === 0) await yieldTurn(parts.clock);
    }
    topics.push({ name, partitions: answers });
  }
  return { topics };
}

function queriesByTopic({ topics }: ListOffsetsRequest): Map<string, Map<number, Query | 'repeated'>> {
  const byTopic = new Map<string, Map<number, Query | 'repeated'>>();
  for (const { name, partitions } of topics) {
    for (const query of partitions) {
      const queries = byTopic.get(name) ?? new Map<number, Query | 'repeated'>();
      byTopic.set(name, queries.set(query.partitionIndex, queries.has(query.partitionIndex) ? 'repeated' : query));
    }
  }
  return byTopic;
}

/** A replica or a debugging tool is told the log end, and is never made to wait for the watermark. */
async function lookUp(parts: Parts, topic: string, query: Query, version: number, view: View): Promise<Answer> {
  const { partitionIndex, currentLeaderEpoch, timestamp } = query;
  if (timestamp < 0 && version < (FIRST_VERSION_OF_QUERY.get(timestamp) ?? Infinity)) {
    return { errorCode: ErrorCode.UNSUPPORTED_VERSION };
  }
  const leader = leaderByName(parts.leaders, topic, partitionIndex);
  if (typeof leader === 'number') return { errorCode: leader };
  const errorCode = leader.checkEpoch(currentLeaderEpoch);
  if (errorCode !== ErrorCode.NONE) return { errorCode };
  const { log } = leader;
  const isConsumer = view !== 'log-end';
  const endOffset = view === 'last-stable' ? log.lastStableOffset : log.highWatermark;
  // The former leader may have told a consumer of records that our watermark hasn't reached yet.
  const mayGoBack = isConsumer && !leader.isWatermarkCurrent;
  switch (timestamp) {
    case LATEST:
      if (mayGoBack) return notYetAvailable(version);
      return { offset: isConsumer ? endOffset : log.logEndOffset, leaderEpoch: leader.epoch };
    case EARLIEST:
    case EARLIEST_LOCAL:
      return { offset: log.logStartOffset, leaderEpoch: log.epochAt(log.logStartOffset) };
    case LATEST_TIERED:
    case EARLIEST_PENDING_UPLOAD:
      return {};
  }
  if (mayGoBack && timestamp === MAX_TIMESTAMP) return notYetAvailable(version);
  const hasRecords = log.logStartOffset < endOffset;
  const found = await parts.timeSearches.run(async () => {
    if (leader.closedWith !== ErrorCode.NONE) return leader.closedWith;
    return timestamp === MAX_TIMESTAMP ? log.offsetOfMaxTimestamp() : log.offsetForTimestamp(timestamp);
  });
  if (leader.closedWith !== ErrorCode.NONE) return { errorCode: leader.closedWith };
  if (typeof found === 'number') return { errorCode: found };
  if (found !== undefined && (view !== 'last-stable' || found.offset < endOffset)) return found;
  if (mayGoBack) return notYetAvailable(version);
  // When no record has a timestamp, all tie for the largest, and the first wins.
  const allTie = timestamp === MAX_TIMESTAMP && hasRecords && found === undefined;
  return allTie ? { offset: log.logStartOffset, leaderEpoch: log.epochAt(log.logStartOffset) } : {};
}

function notYetAvailable(version: number): Answer {
  const isKnown = version >= FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE;
  return { errorCode: isKnown ? ErrorCode.OFFSET_NOT_AVAILABLE : ErrorCode.LEADER_NOT_AVAILABLE };
}
