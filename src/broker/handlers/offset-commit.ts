import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { NewOffset } from '../../coordinator/offsets/commit';
import type { ImageSource } from '../../metadata/cluster-image';
import type { OffsetCommitRequest, OffsetCommitResponseInput } from '../../protocol/apis/offset-commit';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { AnswersByTopic } from '../answers-by-topic';

const FIRST_VERSION_WITH_GROUP_NOT_FOUND = 9;
const FIRST_VERSION_WITH_TOPIC_IDS = 10;

export async function handleOffsetCommit(
  parts: { groups: Pick<GroupCoordinator, 'commitOffsets'>; cluster: ImageSource },
  request: OffsetCommitRequest,
  { apiVersion }: RequestContext,
): Promise<OffsetCommitResponseInput> {
  const { image } = parts.cluster;
  const hasIds = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
  const answers = new AnswersByTopic<{ partitionIndex: number; errorCode: ErrorCode | undefined }>();
  const offsets: NewOffset[] = [];
  for (const requested of request.topics) {
    const topic = hasIds ? image.topicsById.get(requested.topicId) : image.topics.get(requested.name);
    const errorCode = hasIds && topic === undefined ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    for (const { partitionIndex, committedOffset, committedLeaderEpoch, committedMetadata } of requested.partitions) {
      if (topic?.partitions[partitionIndex] === undefined) {
        answers
          .of({ name: topic?.name ?? requested.name, topicId: requested.topicId })
          .push({ partitionIndex, errorCode });
        continue;
      }
      offsets.push({
        topic: topic.name,
        topicId: topic.id,
        partition: partitionIndex,
        offset: committedOffset,
        leaderEpoch: committedLeaderEpoch,
        metadata: committedMetadata ?? '',
      });
    }
  }
  if (offsets.length === 0) return { topics: answers.topics };

  let result = await parts.groups.commitOffsets(request, offsets);
  if (result === ErrorCode.GROUP_ID_NOT_FOUND && apiVersion < FIRST_VERSION_WITH_GROUP_NOT_FOUND) {
    result = ErrorCode.ILLEGAL_GENERATION;
  }
  for (const [index, { topic, topicId, partition }] of offsets.entries()) {
    const errorCode = typeof result === 'number' ? result : result[index];
    answers.of({ name: topic, topicId }).push({ partitionIndex: partition, errorCode });
  }
  return { topics: answers.topics };
}
