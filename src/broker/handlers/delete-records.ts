import { isInternalTopic } from '../../metadata/internal-topics';
import type { DeleteRecordsRequest, DeleteRecordsResponseInput } from '../../protocol/apis/delete-records';
import { ErrorCode } from '../../protocol/error-codes';
import type { HostedTopic, Leaders } from '../../replication/local-replicas';

const UP_TO_HIGH_WATERMARK = -1;

interface Outcome {
  readonly errorCode: ErrorCode;
  readonly lowWatermark: number;
}

export async function handleDeleteRecords(
  { leaders }: { readonly leaders: Leaders },
  request: DeleteRecordsRequest,
): Promise<DeleteRecordsResponseInput> {
  // The last offset given for a partition wins.
  const offsetsByTopic = new Map<string, Map<number, number>>();
  for (const { name, partitions } of request.topics) {
    for (const { partitionIndex, offset } of partitions) {
      offsetsByTopic.set(name, (offsetsByTopic.get(name) ?? new Map<number, number>()).set(partitionIndex, offset));
    }
  }
  const deletions: Promise<unknown>[] = [];
  const topics = [...offsetsByTopic].map(([name, offsets]) => {
    const topic = leaders.byName(name);
    const partitions = [...offsets].map(([partitionIndex, offset]) => {
      const answer = { partitionIndex, errorCode: ErrorCode.NONE as ErrorCode, lowWatermark: -1 };
      const outcome = deleteBefore(topic, partitionIndex, offset);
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
): ErrorCode | Promise<Outcome> {
  if (topic === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  const leader = topic.leader(partition);
  if (typeof leader === 'number') return leader;
  if (isInternalTopic(topic.name)) return ErrorCode.INVALID_TOPIC_EXCEPTION;
  if (topic.policy.compacts && !topic.policy.deletes) return ErrorCode.POLICY_VIOLATION;
  const { log } = leader;
  const offset = wantedOffset === UP_TO_HIGH_WATERMARK ? log.highWatermark : wantedOffset;
  if (offset < 0 || offset > log.highWatermark) return ErrorCode.OFFSET_OUT_OF_RANGE;
  return log
    .advanceLogStart(offset)
    .then((errorCode) => ({ errorCode, lowWatermark: errorCode === ErrorCode.NONE ? log.logStartOffset : -1 }));
}
