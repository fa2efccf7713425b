import type { CredentialChange, QuotaChange } from '../../src/controller/controller-api';
import type { AclFilter } from '../../src/metadata/acl-filter';
import { AclOperation, AclPermission, PatternType, ResourceType, type AclCodes } from '../../src/protocol/acl-codes';

/** By default, it lets alice read the topic. */
export const acl = (resourceName: string, rest: Partial<AclCodes> = {}): AclCodes => ({
  resourceType: ResourceType.TOPIC,
  resourceName,
  patternType: PatternType.LITERAL,
  principal: 'User:alice',
  host: '*',
  operation: AclOperation.READ,
  permissionType: AclPermission.ALLOW,
  ...rest,
});

export const EVERY_ACL: AclFilter = {
  resourceType: ResourceType.ANY,
  resourceName: null,
  patternType: PatternType.ANY,
  principal: null,
  host: null,
  operation: AclOperation.ANY,
  permissionType: AclPermission.ANY,
};

export const aclCreation = ({ patternType, ...rest }: AclCodes) => ({ ...rest, resourcePatternType: patternType });

export function wireFilter(given: Partial<AclFilter> = {}) {
  const filter = { ...EVERY_ACL, ...given };
  return {
    resourceTypeFilter: filter.resourceType,
    resourceNameFilter: filter.resourceName,
    patternTypeFilter: filter.patternType,
    principalFilter: filter.principal,
    hostFilter: filter.host,
    operation: filter.operation,
    permissionType: filter.permissionType,
  };
}

/** The salt and the keys are all of the byte `filling`. Null deletes the credential. */
export function credentialChange(user: string, mechanism = 1, filling: number | null = 1): CredentialChange {
  if (filling === null) return { user, mechanism, credential: null };
  const key = Buffer.alloc(mechanism === 1 ? 32 : 64, filling);
  return { user, mechanism, credential: { iterations: 4096, salt: key, storedKey: key, serverKey: key } };
}

/** A null value removes the quota. */
export function quotaChange(entity: Record<string, string | null>, values: Record<string, number | null>): QuotaChange {
  return {
    entity: Object.entries(entity).map(([entityType, entityName]) => ({ entityType, entityName })),
    ops: Object.entries(values).map(([key, value]) => ({ key, value: value ?? 0, remove: value === null })),
  };
}
