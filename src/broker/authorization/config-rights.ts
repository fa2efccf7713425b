import type { Refusal } from '../../controller/controller-api';
import { ResourceType, type WireResource } from '../settings/config-resources';
import { clusterDenial, groupDenial, topicDenial } from './denials';
import type { Rights } from './rights';

/** Whatever is neither a topic nor a group counts as the cluster's. */
export function configDenial(
  rights: Rights,
  operation: 'DESCRIBE_CONFIGS' | 'ALTER_CONFIGS',
  { resourceType, resourceName }: WireResource,
): Refusal | undefined {
  if (resourceType === ResourceType.TOPIC) {
    return rights.onTopic(operation, resourceName) ? undefined : topicDenial(operation);
  }
  if (resourceType === ResourceType.GROUP) {
    return rights.onGroup(operation, resourceName) ? undefined : groupDenial(operation);
  }
  return rights.onCluster(operation) ? undefined : clusterDenial(operation);
}

/** The resources whose settings the caller may change, and the replies for the others. */
export function splitAlterable<Resource extends WireResource>(
  rights: Rights,
  asked: readonly Resource[],
): { resources: Resource[]; denied: (WireResource & Refusal)[] } {
  const resources: Resource[] = [];
  const denied: (WireResource & Refusal)[] = [];
  for (const resource of asked) {
    const denial = configDenial(rights, 'ALTER_CONFIGS', resource);
    if (denial === undefined) resources.push(resource);
    else denied.push({ resourceType: resource.resourceType, resourceName: resource.resourceName, ...denial });
  }
  return { resources, denied };
}
