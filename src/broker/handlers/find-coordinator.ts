import { partitionOfKey } from '../../coordinator/runtime/partition-of-key';
import { refusal, type Refusal } from '../../controller/controller-api';
import { type ClusterImage, type ImageSource, NO_LEADER } from '../../metadata/cluster-image';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import type { FindCoordinatorRequest, FindCoordinatorResponseInput } from '../../protocol/apis/find-coordinator';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { advertisedEndpoint } from '../advertised-endpoint';
import { groupDenial, transactionalIdDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart, type Rights } from '../authorization/rights';
import type { TopicAutoCreation } from '../topic-auto-creation';

/** By the type of key. */
const COORDINATOR_TOPICS: readonly string[] = [OFFSETS_TOPIC, TRANSACTIONS_TOPIC];
const FIRST_BATCHED_VERSION = 4;

type Location = Omit<NonNullable<FindCoordinatorResponseInput['coordinators']>[number], 'key'>;

export async function handleFindCoordinator(
  parts: AuthorizerPart & { cluster: ImageSource; autoCreation: TopicAutoCreation },
  request: FindCoordinatorRequest,
  context: RequestContext,
): Promise<FindCoordinatorResponseInput> {
  const isBatched = context.apiVersion >= FIRST_BATCHED_VERSION;
  const topic = COORDINATOR_TOPICS[request.keyType];
  const keys = isBatched ? request.coordinatorKeys : [request.key];
  const rights = rightsOf(parts, context);
  const denials = keys.map((key) => denialOf(topic, key, rights));
  // By waiting for the topic, we spare a new cluster's first client a back-off.
  if (topic !== undefined && !parts.cluster.image.topics.has(topic) && denials.includes(undefined)) {
    await parts.autoCreation.create([topic]);
  }
  const locate = (key: string, denial: Refusal | undefined): Location => {
    if (denial !== undefined) return nowhere(denial.errorCode, denial.errorMessage);
    if (topic !== undefined) return locateIn(topic, key, parts.cluster.image, context);
    return nowhere(ErrorCode.INVALID_REQUEST, `This broker has no coordinator for keys of type ${request.keyType}.`);
  };
  // In these versions Kafka has a message for success too.
  if (!isBatched) return { errorMessage: 'NONE', ...locate(request.key, denials[0]) };
  return { coordinators: keys.map((key, index) => ({ key, ...locate(key, denials[index]) })) };
}

function denialOf(topic: string | undefined, key: string, rights: Rights): Refusal | undefined {
  if (topic === OFFSETS_TOPIC && !rights.onGroup('DESCRIBE', key)) return groupDenial('DESCRIBE');
  const isDenied = topic === TRANSACTIONS_TOPIC && !rights.onTransactionalId('DESCRIBE', key);
  return isDenied ? transactionalIdDenial('DESCRIBE') : undefined;
}

function locateIn(topic: string, key: string, image: ClusterImage, context: RequestContext): Location {
  const partitions = image.topics.get(topic)?.partitions;
  const partition = partitions?.[partitionOfKey(key, partitions.length)];
  const nodeId = partition === undefined || partition.offline.includes(partition.leader) ? NO_LEADER : partition.leader;
  const endpoint = advertisedEndpoint(image.brokers.get(nodeId), context);
  if (endpoint !== undefined) return { nodeId, ...endpoint };
  return nowhere(ErrorCode.COORDINATOR_NOT_AVAILABLE, `Its partition of ${topic} is missing or has no leader.`);
}

function nowhere(errorCode: ErrorCode, errorMessage: string): Location {
  return { nodeId: -1, host: '', port: -1, ...refusal(errorCode, errorMessage) };
}
