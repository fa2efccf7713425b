import { AclOperation, AclPermission, PatternType, ResourceType, type AclCodes } from '../protocol/acl-codes';
import type { AclBinding } from './access-image';

/** Null, like the code `ANY`, matches all. */
export interface AclFilter extends Omit<AclCodes, 'resourceName' | 'principal' | 'host'> {
  readonly resourceName: string | null;
  readonly principal: string | null;
  readonly host: string | null;
}

const { ANY: ANY_RESOURCE, ...resourceTypes } = ResourceType;
const { ANY: ANY_PATTERN, MATCH, ...patternTypes } = PatternType;
const { ANY: ANY_OPERATION, ...operations } = AclOperation;
const { ANY: ANY_PERMISSION, ...permissions } = AclPermission;

/** By name, the codes that a binding may have. */
export const BINDING_CODES = {
  resourceType: resourceTypes,
  patternType: patternTypes,
  operation: operations,
  permissionType: permissions,
} as const;

const FILTER_CODES = {
  resourceType: ResourceType,
  patternType: PatternType,
  operation: AclOperation,
  permissionType: AclPermission,
} as const;

type CodedField = keyof typeof FILTER_CODES;

const LABELS: readonly (readonly [CodedField, string])[] = [
  ['resourceType', 'resource type'],
  ['patternType', 'pattern type'],
  ['operation', 'operation'],
  ['permissionType', 'permission type'],
];

function codeProblem(given: AclFilter, codes: Record<CodedField, object>, what: string): string | undefined {
  const [field, label] = LABELS.find(([each]) => !Object.values(codes[each]).includes(given[each])) ?? [];
  return field && `${what} can't have the ${String(label)} ${given[field]}.`;
}

export function bindingCodeProblem(acl: AclCodes): string | undefined {
  return codeProblem(acl, BINDING_CODES, 'An ACL');
}

export function filterCodeProblem(filter: AclFilter): string | undefined {
  return codeProblem(filter, FILTER_CODES, 'A filter');
}

export function isBinding(acl: AclCodes): acl is AclBinding {
  return bindingCodeProblem(acl) === undefined;
}

function matchesPattern({ patternType, resourceName: name }: AclFilter, acl: AclBinding): boolean {
  if (patternType !== MATCH) {
    return (
      (patternType === ANY_PATTERN || patternType === acl.patternType) &&
      (name ?? acl.resourceName) === acl.resourceName
    );
  }
  if (name === null) return true;
  if (acl.patternType === PatternType.PREFIXED) return name.startsWith(acl.resourceName);
  return acl.resourceName === name || acl.resourceName === '*';
}

/** Only `MATCH` sees through wildcards, and only those of resources: `User:*` and `ALL` match themselves alone. */
export function matchesAcl(filter: AclFilter, acl: AclBinding): boolean {
  return (
    (filter.resourceType === ANY_RESOURCE || filter.resourceType === acl.resourceType) &&
    (filter.operation === ANY_OPERATION || filter.operation === acl.operation) &&
    (filter.permissionType === ANY_PERMISSION || filter.permissionType === acl.permissionType) &&
    (filter.principal ?? acl.principal) === acl.principal &&
    (filter.host ?? acl.host) === acl.host &&
    matchesPattern(filter, acl)
  );
}
