import { yieldTurn, type Clock } from '../../ports/clock';
import type { ListOffsetsRequest, ListOffsetsResponseInput } from '../../protocol/apis/list-offsets';
import { ErrorCode } from '../../protocol/error-codes';
import { leaderByName, type Leaders } from '../../replication/local-replicas';
import type { RequestContext } from '../../rpc/request-context';

const LATEST = -1;
const EARLIEST = -2;
const MAX_TIMESTAMP = -3;
const EARLIEST_LOCAL = -4;
const LATEST_TIERED = -5;
const EARLIEST_PENDING_UPLOAD = -6;

const FIRST_VERSION_OF_QUERY: ReadonlyMap<number, number> = new Map([
  [LATEST, 1],
  [EARLIEST, 1],
  [MAX_TIMESTAMP, 7],
  [EARLIEST_LOCAL, 8],
  [LATEST_TIERED, 9],
  [EARLIEST_PENDING_UPLOAD, 11],
]);
const FIRST_VERSION_WITH_EPOCH = 4;

type Query = ListOffsetsRequest['topics'][number]['partitions'][number];

interface Answer {
  readonly errorCode?: ErrorCode;
  readonly offset?: number;
  readonly timestamp?: number;
  readonly leaderEpoch?: number;
}

export async function handleListOffsets(
  parts: { readonly leaders: Leaders; readonly clock: Clock },
  request: ListOffsetsRequest,
  { apiVersion }: RequestContext,
): Promise<ListOffsetsResponseInput> {
  const repeated = repeatedPartitions(request);
  const topics = [];
  for (const { name, partitions } of request.topics) {
    const answers = [];
    for (const query of partitions) {
      const { partitionIndex, timestamp } = query;
      const answer = repeated.has(`${partitionIndex} ${name}`)
        ? { errorCode: ErrorCode.INVALID_REQUEST }
        : await lookUp(parts.leaders, name, query, apiVersion);
      const leaderEpoch = apiVersion >= FIRST_VERSION_WITH_EPOCH ? answer.leaderEpoch : undefined;
      answers.push({ partitionIndex, ...answer, leaderEpoch });
      // A search in cached files never leaves the loop on its own.
      if (answer.offset !== undefined && (timestamp >= 0 || timestamp === MAX_TIMESTAMP)) await yieldTurn(parts.clock);
    }
    topics.push({ name, partitions: answers });
  }
  return { topics };
}

function repeatedPartitions({ topics }: ListOffsetsRequest): Set<string> {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const { name, partitions } of topics) {
    for (const { partitionIndex } of partitions) {
      const key = `${partitionIndex} ${name}`;
      (seen.has(key) ? repeated : seen).add(key);
    }
  }
  return repeated;
}

async function lookUp(leaders: Leaders, topic: string, query: Query, version: number): Promise<Answer> {
  const { partitionIndex, currentLeaderEpoch, timestamp } = query;
  if (timestamp < 0 && version < (FIRST_VERSION_OF_QUERY.get(timestamp) ?? Infinity)) {
    return { errorCode: ErrorCode.UNSUPPORTED_VERSION };
  }
  const leader = leaderByName(leaders, topic, partitionIndex);
  if (typeof leader === 'number') return { errorCode: leader };
  const errorCode = leader.checkEpoch(currentLeaderEpoch);
  if (errorCode !== ErrorCode.NONE) return { errorCode };
  const { log } = leader;
  switch (timestamp) {
    case LATEST:
      return { offset: log.highWatermark, leaderEpoch: leader.epoch };
    case EARLIEST:
    case EARLIEST_LOCAL:
      return { offset: log.logStartOffset, leaderEpoch: log.epochAt(log.logStartOffset) };
    case LATEST_TIERED:
    case EARLIEST_PENDING_UPLOAD:
      return {};
  }
  const found = await (timestamp === MAX_TIMESTAMP ? log.offsetOfMaxTimestamp() : log.offsetForTimestamp(timestamp));
  if (leader.closedWith !== ErrorCode.NONE) return { errorCode: leader.closedWith };
  return typeof found === 'number' ? { errorCode: found } : (found ?? {});
}
