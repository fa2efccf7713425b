import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { TopicPartition } from '../../coordinator/offsets/offset-table';
import type { ImageSource } from '../../metadata/cluster-image';
import type { OffsetDeleteRequest, OffsetDeleteResponseInput } from '../../protocol/apis/offset-delete';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { AnswersByTopic } from '../answers-by-topic';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

export async function handleOffsetDelete(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'deleteOffsets'>; cluster: ImageSource },
  request: OffsetDeleteRequest,
  context: RequestContext,
): Promise<OffsetDeleteResponseInput> {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  const rights = rightsOf(parts, context);
  const answers = new AnswersByTopic<{ partitionIndex: number; errorCode: ErrorCode | undefined }>();
  const doomed: TopicPartition[] = [];
  for (const { name, partitions } of request.topics) {
    const isAllowed = rights.onTopic('READ', name);
    const topic = isAllowed ? parts.cluster.image.topics.get(name) : undefined;
    const errorCode = isAllowed ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION : ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    for (const { partitionIndex } of partitions) {
      if (topic?.partitions[partitionIndex] !== undefined) doomed.push({ topic: name, partition: partitionIndex });
      else answers.of({ name }).push({ partitionIndex, errorCode });
    }
  }

  const result = await parts.groups.deleteOffsets(request.groupId, doomed);
  if (typeof result === 'number') return { errorCode: result };
  for (const [index, { topic, partition }] of doomed.entries()) {
    answers.of({ name: topic }).push({ partitionIndex: partition, errorCode: result[index] });
  }
  return { topics: answers.topics };
}
