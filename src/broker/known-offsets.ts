import { type Uuid, ZERO_UUID } from '../base/uuid';
import type { NewOffset } from '../coordinator/offsets/commit';
import type { ClusterImage } from '../metadata/cluster-image';
import type { OffsetCommitRequest } from '../protocol/apis/offset-commit';
import { ErrorCode } from '../protocol/error-codes';
import { AnswersByTopic } from './answers-by-topic';
import type { Rights } from './authorization/rights';

type RequestedTopic = Omit<OffsetCommitRequest['topics'][number], 'topicId'> & { readonly topicId?: Uuid };

interface Answer {
  readonly partitionIndex: number;
  readonly errorCode: ErrorCode | undefined;
}

export function refuseEveryOffset(
  topics: readonly RequestedTopic[],
  errorCode: ErrorCode,
): { topics: AnswersByTopic<Answer>['topics'] } {
  return {
    topics: topics.map(({ name, topicId, partitions }) => ({
      name,
      topicId,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
    })),
  };
}

/** Answers for the partitions that don't exist or may not be read, and passes the offsets of the others to `commit`. */
export async function commitKnownOffsets(
  image: ClusterImage,
  rights: Rights,
  topics: readonly RequestedTopic[],
  naming: 'by-name' | 'by-id',
  commit: (offsets: readonly NewOffset[]) => Promise<ErrorCode[] | ErrorCode>,
): Promise<AnswersByTopic<Answer>['topics']> {
  const hasIds = naming === 'by-id';
  const answers = new AnswersByTopic<Answer>();
  const offsets: NewOffset[] = [];
  for (const { name, topicId = ZERO_UUID, partitions } of topics) {
    const topic = hasIds ? image.topicsById.get(topicId) : image.topics.get(name);
    const isUnknownId = hasIds && topic === undefined;
    const isDenied = !isUnknownId && !rights.onTopic('READ', topic?.name ?? name);
    const missingError = isUnknownId ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    const errorCode = isDenied ? ErrorCode.TOPIC_AUTHORIZATION_FAILED : missingError;
    for (const { partitionIndex, committedOffset, committedLeaderEpoch, committedMetadata } of partitions) {
      if (isDenied || topic?.partitions[partitionIndex] === undefined) {
        answers.of({ name: topic?.name ?? name, topicId }).push({ partitionIndex, errorCode });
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
  if (offsets.length === 0) return answers.topics;

  const result = await commit(offsets);
  for (const [index, { topic, topicId, partition }] of offsets.entries()) {
    const errorCode = typeof result === 'number' ? result : result[index];
    answers.of({ name: topic, topicId }).push({ partitionIndex: partition, errorCode });
  }
  return answers.topics;
}
