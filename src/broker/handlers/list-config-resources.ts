import type { ClusterImage, ImageSource } from '../../metadata/cluster-image';
import type {
  ListConfigResourcesRequest,
  ListConfigResourcesResponseInput,
} from '../../protocol/apis/list-config-resources';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { ResourceType } from '../settings/config-resources';

/** Before it, the request could ask only for client metrics. */
const FIRST_VERSION_WITH_TYPES = 1;
const KNOWN_TYPES: readonly number[] = Object.values(ResourceType);

export function handleListConfigResources(
  { cluster }: { cluster: ImageSource },
  { resourceTypes }: ListConfigResourcesRequest,
  { apiVersion }: RequestContext,
): ListConfigResourcesResponseInput {
  if (apiVersion < FIRST_VERSION_WITH_TYPES) return {};
  if (!resourceTypes.every((type) => KNOWN_TYPES.includes(type))) return { errorCode: ErrorCode.UNSUPPORTED_VERSION };
  const types = KNOWN_TYPES.filter((type) => resourceTypes.length === 0 || resourceTypes.includes(type));
  return {
    configResources: types.flatMap((resourceType) =>
      namesOf(cluster.image, resourceType).map((resourceName) => ({ resourceType, resourceName })),
    ),
  };
}

/** Every topic and broker, but only the groups that have been given settings. */
function namesOf(image: ClusterImage, resourceType: number): string[] {
  if (resourceType === ResourceType.TOPIC) return [...image.topics.keys()];
  if (resourceType === ResourceType.BROKER) return [...image.brokers.keys()].map(String);
  return resourceType === ResourceType.GROUP ? [...image.groupConfigs.keys()] : [];
}
