import type { ImageSource } from '../../metadata/cluster-image';
import { isInternalTopic } from '../../protocol/internal-topics';
import type {
  DescribeTopicPartitionsRequest,
  DescribeTopicPartitionsResponseInput,
} from '../../protocol/apis/describe-topic-partitions';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { missingTopicError, reachableBrokers, viewPartition, type IsOffline } from '../cluster-view';
import type { BrokerSettings } from '../settings/broker-settings';

interface Parts extends AuthorizerPart {
  cluster: ImageSource;
  settings: { readonly broker: Pick<BrokerSettings, 'brokerId' | 'maxRequestPartitionSizeLimit'> };
  isOffline: IsOffline;
}

type Cursor = DescribeTopicPartitionsRequest['cursor'];
type TopicReply = NonNullable<DescribeTopicPartitionsResponseInput['topics']>[number];

function hasValidCursor({ cursor, topics }: DescribeTopicPartitionsRequest): boolean {
  if (cursor === null) return true;
  return cursor.partitionIndex >= 0 && (topics.length === 0 || topics.some(({ name }) => name === cursor.topicName));
}

/** Pages through partitions in the order of their topics' names. No names means all topics. */
export function handleDescribeTopicPartitions(
  parts: Parts,
  request: DescribeTopicPartitionsRequest,
  context: RequestContext,
): DescribeTopicPartitionsResponseInput {
  if (!hasValidCursor(request)) {
    return { topics: request.topics.map(({ name }) => ({ errorCode: ErrorCode.INVALID_REQUEST, name })) };
  }
  const { image } = parts.cluster;
  const { brokerId } = parts.settings.broker;
  const reachable = reachableBrokers(image, context);
  const cursor = request.cursor ?? { topicName: '', partitionIndex: 0 };
  const asked = request.topics.length === 0 ? image.topics.keys() : new Set(request.topics.map(({ name }) => name));
  const names = [...asked].filter((name) => name >= cursor.topicName).sort();

  const rights = rightsOf(parts, context);
  const wantsAll = request.topics.length === 0;
  const hidden = new Set(names.filter((name) => !(wantsAll ? rights.quietly : rights).onTopic('DESCRIBE', name)));
  const denied = wantsAll ? [] : [...hidden].map((name) => ({ errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED, name }));

  const topics: TopicReply[] = [];
  const page = (nextCursor: Cursor): DescribeTopicPartitionsResponseInput => ({
    topics: [...topics, ...denied],
    nextCursor,
  });
  let room = Math.max(1, Math.min(request.responsePartitionLimit, parts.settings.broker.maxRequestPartitionSizeLimit));
  for (const name of names) {
    if (hidden.has(name)) continue;
    if (room === 0) return page({ topicName: name, partitionIndex: 0 });
    const topicAuthorizedOperations = rights.topicOperations(name);
    const topic = image.topics.get(name);
    if (topic === undefined) {
      topics.push({ errorCode: missingTopicError(name), name, topicAuthorizedOperations });
      continue;
    }
    const first = name === cursor.topicName ? cursor.partitionIndex : 0;
    const end = first + room;
    const partitions = topic.partitions.slice(first, end).map((partition, offset) => ({
      ...viewPartition(
        partition,
        first + offset,
        reachable,
        parts.isOffline(topic.id, first + offset) ? brokerId : undefined,
      ),
      eligibleLeaderReplicas: partition.eligible,
      lastKnownElr: partition.lastEligible,
    }));
    const isInternal = isInternalTopic(name);
    topics.push({ name, topicId: topic.id, isInternal, partitions, topicAuthorizedOperations });
    if (end < topic.partitions.length) return page({ topicName: name, partitionIndex: end });
    room -= partitions.length;
  }
  return page(null);
}
