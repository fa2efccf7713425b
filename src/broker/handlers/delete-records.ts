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
  // The last offset given for a partition wins. All start at once, so that they can share a checkpoint.
  const offsetsByTopic = new Map<string, Map<number, number>>();
  for (const { name, partitions } of request.topics) {
    for (const { partitionIndex, offset } of partitions) {
      offsetsByTopic.set(name, (offsetsByTopic.get(name) ?? new Map<number, number>()).set(partitionIndex, offset));
    }
  }
  const topics = [...offsetsByTopic].map(async ([name, offsets]) => {
    const partitions = [...offsets].map(async ([partitionIndex, offset]) => ({
      partitionIndex,
      ...(await deleteBefore(leaders.byName(name), partitionIndex, offset)),
    }));
    return { name, partitions: await Promise.all(partitions) };
  });
  return { topics: await Promise.all(topics) };
}

async function deleteBefore(topic: HostedTopic | undefined, partition: number, wantedOffset: number): Promise<Outcome> {
  if (topic === undefined) return refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
  const leader = topic.leader(partition);
  if (typeof leader === 'number') return refused(leader);
  if (isInternalTopic(topic.name)) return refused(ErrorCode.INVALID_TOPIC_EXCEPTION);
  if (topic.policy.compacts && !topic.policy.deletes) return refused(ErrorCode.POLICY_VIOLATION);
  const { log } = leader;
  const offset = wantedOffset === UP_TO_HIGH_WATERMARK ? log.highWatermark : wantedOffset;
  if (offset < 0 || offset > log.highWatermark) return refused(ErrorCode.OFFSET_OUT_OF_RANGE);
  const errorCode = await log.advanceLogStart(offset);
  return errorCode === ErrorCode.NONE ? { errorCode, lowWatermark: log.logStartOffset } : refused(errorCode);
}

function refused(errorCode: ErrorCode): Outcome {
  return { errorCode, lowWatermark: -1 };
}
