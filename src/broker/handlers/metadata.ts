import { ZERO_UUID, type Uuid } from '../../base/uuid';
import { NO_LEADER, type ClusterImage, type ImageSource, type TopicImage } from '../../metadata/cluster-image';
import { isInternalTopic } from '../../protocol/internal-topics';
import type { MetadataRequest, MetadataResponseInput } from '../../protocol/apis/metadata';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import {
  controllerIdFor,
  missingTopicError,
  reachableBrokers,
  viewPartition,
  type IsOffline,
  type ReachableBroker,
} from '../cluster-view';
import type { BrokerSettings } from '../settings/broker-settings';
import type { TopicAutoCreation } from '../topic-auto-creation';

const FIRST_VERSION_WITH_LISTENER_ERROR = 6;
const FIRST_VERSION_ASKING_BY_ID = 12;

interface Parts extends AuthorizerPart {
  cluster: ImageSource;
  settings: { readonly broker: Pick<BrokerSettings, 'brokerId' | 'autoCreateTopicsEnable'> };
  autoCreation: TopicAutoCreation;
  isOffline: IsOffline;
}

type TopicReply = NonNullable<MetadataResponseInput['topics']>[number];
type PartitionReply = NonNullable<TopicReply['partitions']>[number];

interface Viewpoint {
  readonly image: ClusterImage;
  readonly reachable: ReadonlyMap<number, ReachableBroker>;
  readonly apiVersion: number;
  readonly brokerId: number;
  readonly isOffline: IsOffline;
}

function describePartitions(
  topic: TopicImage,
  { image, reachable, apiVersion, brokerId, isOffline }: Viewpoint,
): PartitionReply[] {
  return topic.partitions.map((partition, index) => {
    const view = viewPartition(partition, index, reachable, isOffline(topic.id, index) ? brokerId : undefined);
    let errorCode: ErrorCode = ErrorCode.NONE;
    if (view.leaderId === NO_LEADER) {
      const lacksListener = image.brokers.has(partition.leader) && !reachable.has(partition.leader);
      const canSaySo = apiVersion >= FIRST_VERSION_WITH_LISTENER_ERROR;
      errorCode = lacksListener && canSaySo ? ErrorCode.LISTENER_NOT_FOUND : ErrorCode.LEADER_NOT_AVAILABLE;
    }
    // A reply may hold thousands of partitions, so the usual one isn't copied.
    if (apiVersion > 0) return errorCode === ErrorCode.NONE ? view : { errorCode, ...view };

    // The oldest clients expect every broker that a partition names to be in the reply's list of brokers.
    const replicaNodes = view.replicaNodes.filter((id) => reachable.has(id));
    if (errorCode === ErrorCode.NONE && replicaNodes.length < view.replicaNodes.length) {
      errorCode = ErrorCode.REPLICA_NOT_AVAILABLE;
    }
    return { errorCode, ...view, replicaNodes, isrNodes: view.isrNodes.filter((id) => reachable.has(id)) };
  });
}

function reply(
  parts: Parts,
  request: MetadataRequest,
  context: RequestContext,
  names: readonly string[],
  refused: readonly TopicReply[] = [],
): MetadataResponseInput {
  const { image } = parts.cluster;
  const reachable = reachableBrokers(image, context);
  const { brokerId } = parts.settings.broker;
  const viewpoint = { image, reachable, apiVersion: context.apiVersion, brokerId, isOffline: parts.isOffline };
  const rights = rightsOf(parts, context);
  const found: TopicReply[] = [];
  const missing: TopicReply[] = [];
  for (const name of names) {
    const topic = image.topics.get(name);
    const operations = request.includeTopicAuthorizedOperations && {
      topicAuthorizedOperations: rights.topicOperations(name),
    };
    const common = { name, isInternal: isInternalTopic(name), ...operations };
    if (topic === undefined) missing.push({ errorCode: missingTopicError(name), ...common });
    else found.push({ topicId: topic.id, partitions: describePartitions(topic, viewpoint), ...common });
  }
  return {
    brokers: [...reachable.values()].map(({ id, ...address }) => ({ nodeId: id, ...address })),
    clusterId: image.clusterId,
    controllerId: controllerIdFor(image, reachable),
    topics: [...refused, ...found, ...missing],
    ...(request.includeClusterAuthorizedOperations && { clusterAuthorizedOperations: rights.clusterOperations() }),
  };
}

function refuseAll(topics: NonNullable<MetadataRequest['topics']>, errorCode: ErrorCode): MetadataResponseInput {
  return { errorCode, topics: topics.map(({ name, topicId }) => ({ errorCode, name: name ?? '', topicId })) };
}

function replyByIds(
  parts: Parts,
  request: MetadataRequest,
  context: RequestContext,
  ids: Uuid[],
): MetadataResponseInput {
  const rights = rightsOf(parts, context);
  const names: string[] = [];
  const refused: TopicReply[] = [];
  for (const topicId of ids) {
    const name = parts.cluster.image.topicsById.get(topicId)?.name;
    if (name === undefined) refused.push({ errorCode: ErrorCode.UNKNOWN_TOPIC_ID, name: null, topicId });
    else if (rights.onTopic('DESCRIBE', name)) names.push(name);
    else refused.push({ errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED, name: null, topicId });
  }
  return reply(parts, request, context, names, refused);
}

export function handleMetadata(
  parts: Parts,
  request: MetadataRequest,
  context: RequestContext,
): MetadataResponseInput | Promise<MetadataResponseInput> {
  const { image } = parts.cluster;
  const { topics } = request;
  const rights = rightsOf(parts, context);
  if (topics === null || (context.apiVersion === 0 && topics.length === 0)) {
    const { quietly } = rights;
    const visible = [...image.topics.keys()].filter((name) => quietly.onTopic('DESCRIBE', name));
    return reply(parts, request, context, visible);
  }

  const ids = [...new Set(topics.map(({ topicId }) => topicId))].filter((id) => id !== ZERO_UUID);
  const hasNullName = topics.some(({ name }) => name === null);
  if (context.apiVersion < FIRST_VERSION_ASKING_BY_ID && (hasNullName || ids.length > 0)) {
    return refuseAll(topics, ErrorCode.INVALID_REQUEST);
  }
  // As in Kafka, one id in a request makes it ignore every name.
  if (ids.length > 0) return replyByIds(parts, request, context, ids);
  if (hasNullName) return refuseAll(topics, ErrorCode.UNKNOWN_SERVER_ERROR);

  const mayCreate = request.allowAutoTopicCreation && parts.settings.broker.autoCreateTopicsEnable;
  const isToCreate = (name: string): boolean => mayCreate && !image.topics.has(name);
  const names: string[] = [];
  const denied: TopicReply[] = [];
  for (const name of new Set(topics.flatMap((topic) => topic.name ?? []))) {
    if (rights.onTopic('DESCRIBE', name) && (!isToCreate(name) || rights.mayCreateTopic(name))) names.push(name);
    else denied.push({ errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED, name });
  }
  const toCreate = names.filter(isToCreate);
  if (toCreate.length === 0) return reply(parts, request, context, names, denied);
  return parts.autoCreation.create(toCreate).then(() => reply(parts, request, context, names, denied));
}
