import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { TopicPartition } from '../../coordinator/offsets/offset-table';
import type { ImageSource } from '../../metadata/cluster-image';
import type { OffsetDeleteRequest, OffsetDeleteResponseInput } from '../../protocol/apis/offset-delete';
import { ErrorCode } from '../../protocol/error-codes';
import { AnswersByTopic } from '../answers-by-topic';

export async function handleOffsetDelete(
  parts: { groups: Pick<GroupCoordinator, 'deleteOffsets'>; cluster: ImageSource },
  request: OffsetDeleteRequest,
): Promise<OffsetDeleteResponseInput> {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  const answers = new AnswersByTopic<{ partitionIndex: number; errorCode: ErrorCode | undefined }>();
  const doomed: TopicPartition[] = [];
  for (const { name, partitions } of request.topics) {
    const topic = parts.cluster.image.topics.get(name);
    for (const { partitionIndex } of partitions) {
      if (topic?.partitions[partitionIndex] !== undefined) doomed.push({ topic: name, partition: partitionIndex });
      else answers.of({ name }).push({ partitionIndex, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION });
    }
  }

  const result = await parts.groups.deleteOffsets(request.groupId, doomed);
  if (typeof result === 'number') return { errorCode: result };
  for (const [index, { topic, partition }] of doomed.entries()) {
    answers.of({ name: topic }).push({ partitionIndex: partition, errorCode: result[index] });
  }
  return { topics: answers.topics };
}
