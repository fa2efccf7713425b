import { partitionOfKey } from '../../coordinator/runtime/partition-of-key';
import { type Refusal, refusal } from '../../controller/controller-api';
import { type ClusterImage, type ImageSource, NO_LEADER } from '../../metadata/cluster-image';
import { OFFSETS_TOPIC } from '../../metadata/internal-topics';
import type { FindCoordinatorRequest, FindCoordinatorResponseInput } from '../../protocol/apis/find-coordinator';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { advertisedEndpoint } from '../advertised-endpoint';
import type { TopicAutoCreation } from '../topic-auto-creation';

const KeyType = { GROUP: 0, TRANSACTION: 1 } as const;
const FIRST_BATCHED_VERSION = 4;
const NO_BROKER = { nodeId: -1, host: '', port: -1 };

type Location = Omit<NonNullable<FindCoordinatorResponseInput['coordinators']>[number], 'key'>;

export async function handleFindCoordinator(
  parts: { cluster: ImageSource; autoCreation: TopicAutoCreation },
  request: FindCoordinatorRequest,
  context: RequestContext,
): Promise<FindCoordinatorResponseInput> {
  const isBatched = context.apiVersion >= FIRST_BATCHED_VERSION;
  const isForGroups = request.keyType === KeyType.GROUP;
  // By waiting for the topic, we spare a new cluster's first consumer a back-off.
  if (isForGroups && !parts.cluster.image.topics.has(OFFSETS_TOPIC)) await parts.autoCreation.create([OFFSETS_TOPIC]);
  const locate = (key: string): Location =>
    isForGroups
      ? locateGroup(parts.cluster.image, key, context)
      : { ...NO_BROKER, ...refuseKeyType(request.keyType, isBatched) };
  // In these versions Kafka has a message for success too.
  if (!isBatched) return { errorMessage: 'NONE', ...locate(request.key) };
  return { coordinators: request.coordinatorKeys.map((key) => ({ key, ...locate(key) })) };
}

function refuseKeyType(keyType: number, isBatched: boolean): Refusal {
  if (keyType !== KeyType.TRANSACTION) {
    return refusal(ErrorCode.INVALID_REQUEST, `This broker has no coordinator for keys of type ${keyType}.`);
  }
  // librdkafka, which sends the old versions, retries every error but a failed authorization. Java shows our message
  // for every error but that one.
  return refusal(
    isBatched ? ErrorCode.UNSUPPORTED_VERSION : ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    "This broker doesn't support transactions. Leave transactional.id unset.",
  );
}

function locateGroup(image: ClusterImage, groupId: string, context: RequestContext): Location {
  const partitions = image.topics.get(OFFSETS_TOPIC)?.partitions;
  const partition = partitions?.[partitionOfKey(groupId, partitions.length)];
  const nodeId = partition === undefined || partition.offline.includes(partition.leader) ? NO_LEADER : partition.leader;
  const endpoint = advertisedEndpoint(image.brokers.get(nodeId), context);
  if (endpoint !== undefined) return { nodeId, ...endpoint };
  return {
    ...NO_BROKER,
    ...refusal(
      ErrorCode.COORDINATOR_NOT_AVAILABLE,
      `The group's partition of ${OFFSETS_TOPIC} is missing or has no leader.`,
    ),
  };
}
