import type { ConfigResource } from '../api/admin-topics';
import { checkChoice, checkNames, checkTopic, checkWhole, MAX_INT32 } from '../arguments';
import { checkId } from './admin-arguments';

export const RESOURCE_CODES = { topic: 2, broker: 4, cluster: 4, group: 32 } as const;

interface WireResource {
  readonly resourceType: number;
  readonly resourceName: string;
}

export function checkResource(caller: string, given: ConfigResource): ConfigResource {
  checkNames(caller, given, ['type', 'name', 'id']);
  checkChoice(caller, 'type', given.type, Object.keys(RESOURCE_CODES));
  switch (given.type) {
    case 'cluster':
      checkNames(caller, given, ['type']);
      return { type: 'cluster' };
    case 'broker':
      return { type: 'broker', id: checkWhole(caller, "a broker's id", given.id, 0, MAX_INT32) };
    case 'group':
      return { type: 'group', name: checkId(caller, "a group's name", given.name) };
    case 'topic':
      return { type: 'topic', name: checkTopic(caller, checkId(caller, "a topic's name", given.name)) };
  }
}

/** The cluster's defaults are the broker with no name. */
export function resourceOnWire(resource: ConfigResource): WireResource {
  const resourceName = 'name' in resource ? resource.name : 'id' in resource ? String(resource.id) : '';
  return { resourceType: RESOURCE_CODES[resource.type], resourceName };
}

export function resourceOf({ resourceType, resourceName: name }: WireResource): ConfigResource {
  if (resourceType === RESOURCE_CODES.topic) return { type: 'topic', name };
  if (resourceType === RESOURCE_CODES.group) return { type: 'group', name };
  return name === '' ? { type: 'cluster' } : { type: 'broker', id: Number(name) };
}

export function nameOfResource(resource: ConfigResource): string {
  return resource.type === 'cluster' ? 'cluster' : `${resource.type} ${resourceOnWire(resource).resourceName}`;
}

/** Only a broker itself can describe and check its own settings. */
export function brokerOf(resource: ConfigResource): number | undefined {
  return resource.type === 'broker' ? resource.id : undefined;
}
