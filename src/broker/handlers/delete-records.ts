import { isInternalTopic } from '../../protocol/internal-topics';
import type { Clock } from '../../ports/clock';
import type { DeleteRecordsRequest, DeleteRecordsResponseInput } from '../../protocol/apis/delete-records';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leader } from '../../replication/leader';
import type { HostedTopic, Leaders } from '../../replication/local-replicas';
import { waitAtMost } from '../../replication/offset-waiters';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

const UP_TO_HIGH_WATERMARK = -1;

interface Outcome {
  readonly errorCode: ErrorCode;
  readonly lowWatermark: number;
}

interface Deadline {
  readonly clock: Clock;
  readonly atMs: number;
}

export async function handleDeleteRecords(
  parts: AuthorizerPart & { readonly leaders: Leaders; readonly clock: Clock },
  request: DeleteRecordsRequest,
  context: RequestContext,
): Promise<DeleteRecordsResponseInput> {
  const { leaders, clock } = parts;
  const rights = rightsOf(parts, context);
  // The last offset given for a partition wins.
  const offsetsByTopic = new Map<string, Map<number, number>>();
  for (const { name, partitions } of request.topics) {
    for (const { partitionIndex, offset } of partitions) {
      offsetsByTopic.set(name, (offsetsByTopic.get(name) ?? new Map<number, number>()).set(partitionIndex, offset));
    }
  }
  const deadline = { clock, atMs: clock.monotonicMs() + request.timeoutMs };
  const deletions: Promise<unknown>[] = [];
  const topics = [...offsetsByTopic].map(([name, offsets]) => {
    const isAllowed = rights.onTopic('DELETE', name);
    const topic = leaders.byName(name);
    const partitions = [...offsets].map(([partitionIndex, offset]) => {
      const answer = { partitionIndex, errorCode: ErrorCode.NONE as ErrorCode, lowWatermark: -1 };
      const outcome = isAllowed
        ? deleteBefore(topic, partitionIndex, offset, deadline)
        : ErrorCode.TOPIC_AUTHORIZATION_FAILED;
      if (outcome instanceof Promise) deletions.push(outcome.then((settled) => Object.assign(answer, settled)));
      else answer.errorCode = outcome;
      return answer;
    });
    return { name, partitions };
  });
  await Promise.all(deletions);
  return { topics };
}

/** A refusal makes no promise, since a small request can hold a great many. */
function deleteBefore(
  topic: HostedTopic | undefined,
  partition: number,
  wantedOffset: number,
  deadline: Deadline,
): ErrorCode | Promise<Outcome> {
  if (topic === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  const leader = topic.leader(partition);
  if (typeof leader === 'number') return leader;
  if (isInternalTopic(topic.name)) return ErrorCode.INVALID_TOPIC_EXCEPTION;
  if (topic.policy.compacts && !topic.policy.deletes) return ErrorCode.POLICY_VIOLATION;
  const { log } = leader;
  const offset = wantedOffset === UP_TO_HIGH_WATERMARK ? log.highWatermark : wantedOffset;
  // Our watermark may trail the one that the client knows, or means. It tries again after this error.
  const mayBeAhead =
    wantedOffset === UP_TO_HIGH_WATERMARK || (offset > log.highWatermark && offset <= log.logEndOffset);
  if (mayBeAhead && !leader.isWatermarkCurrent) return ErrorCode.LEADER_NOT_AVAILABLE;
  if (offset < 0 || offset > log.highWatermark) return ErrorCode.OFFSET_OUT_OF_RANGE;
  return log.advanceLogStart(offset).then(async (localError) => {
    if (localError !== ErrorCode.NONE) return { errorCode: localError, lowWatermark: -1 };
    const errorCode = await deletedEverywhere(leader, offset, deadline);
    return { errorCode, lowWatermark: errorCode === ErrorCode.NONE ? leader.lowWatermark : -1 };
  });
}

function deletedEverywhere(leader: Leader, offset: number, { clock, atMs }: Deadline): Promise<ErrorCode> {
  return new Promise((resolve) => {
    waitAtMost(clock, atMs - clock.monotonicMs(), (done) => leader.whenDeletedBefore(offset, done), resolve);
  });
}
