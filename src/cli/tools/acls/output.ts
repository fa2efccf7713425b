import { groupBy } from '../../../base/group-by';
import { compareAcls, nameOfAcl } from '../../../client/admin/acl-fields';
import type { Acl } from '../../../client/api/admin-access';
import type { Entry, Resource } from './targets';

const constant = (name: string): string => name.toUpperCase().replaceAll('-', '_');

export function resourceText({ resourceType, resourceName, patternType }: Resource | Acl): string {
  return `ResourcePattern(resourceType=${constant(resourceType)}, name=${resourceName}, patternType=${constant(patternType)})`;
}

export function entryText({ principal, host, operation, permission }: Entry): string {
  return `(principal=${principal}, host=${host}, operation=${constant(operation)}, permissionType=${constant(permission)})`;
}

/** Before a change, Kafka's tool has a blank before the first tab. */
export function changeLines(entries: readonly Entry[]): string[] {
  return entries.map((entry, index) => `${index === 0 ? ' ' : ''}\t${entryText(entry)}`);
}

/** Sorted, and each once: several filters may find the same. */
export function inOrder(acls: readonly Acl[]): Acl[] {
  return [...new Map(acls.map((acl) => [nameOfAcl(acl), acl])).values()].sort(compareAcls);
}

/** By `resourceText`. */
export function byResource(acls: readonly Acl[]): Map<string, Acl[]> {
  return groupBy(inOrder(acls), resourceText);
}
