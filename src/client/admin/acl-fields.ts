import { quoted } from '../../base/settings/quoted';
import {
  AclOperation,
  AclPermission,
  CLUSTER_RESOURCE,
  PatternType,
  ResourceType,
  type AclCodes,
} from '../../protocol/acl-codes';
import type { DescribeAclsRequest } from '../../protocol/apis/describe-acls';
import type { Acl, AclFilter, NewAcl } from '../api/admin-access';
import { checkChoice, checkNames, invalidArgument } from '../arguments';
import { checkId } from './admin-arguments';

/** The same code in each of the four tables. */
const ANY = 1;

export const ACL_FIELDS = [
  'resourceType',
  'resourceName',
  'patternType',
  'principal',
  'host',
  'operation',
  'permission',
] as const satisfies (keyof Acl)[];

/** The protocol's `DESCRIBE_CONFIGS` is `describe-configs` to users. */
class Names<Name extends string> {
  readonly all: Name[];
  private readonly codes: number[];

  constructor(table: Readonly<Record<string, number>>) {
    const entries = Object.entries(table).filter(([, code]) => code !== ANY);
    this.all = entries.map(([name]) => name.toLowerCase().replaceAll('_', '-') as Name);
    this.codes = entries.map(([, code]) => code);
  }

  codeOf(name: Name | undefined): number {
    return name === undefined ? ANY : (this.codes[this.all.indexOf(name)] ?? 0);
  }

  nameOf(code: number): Name | 'unknown' {
    return this.all[this.codes.indexOf(code)] ?? 'unknown';
  }
}

const RESOURCE_TYPES = new Names<Acl['resourceType']>(ResourceType);
const PATTERN_TYPES = new Names<Acl['patternType'] | 'match'>(PatternType);
const OPERATIONS = new Names<Acl['operation']>(AclOperation);
const PERMISSIONS = new Names<Acl['permission']>(AclPermission);

export function checkAcl(caller: string, given: NewAcl): Acl {
  checkNames(caller, given, ACL_FIELDS);
  const resourceType = checkChoice(caller, 'resourceType', given.resourceType, RESOURCE_TYPES.all);
  const isCluster = resourceType === 'cluster';
  const { resourceName = isCluster ? CLUSTER_RESOURCE : undefined } = given;
  const { patternType = 'literal', host = '*', permission = 'allow' } = given;
  const principal = checkId(caller, 'principal', given.principal);
  if (principal.indexOf(':') < 1) {
    throw invalidArgument(caller, `principal must be a type and a name, like User:billing, got ${quoted(principal)}.`);
  }
  if (isCluster && resourceName !== CLUSTER_RESOURCE) {
    throw invalidArgument(caller, `the cluster's resourceName is ${CLUSTER_RESOURCE}. It can be left out.`);
  }
  return {
    resourceType,
    resourceName: checkId(caller, 'resourceName', resourceName),
    patternType: checkChoice(caller, 'patternType', patternType, ['literal', 'prefixed']),
    principal,
    host: checkId(caller, 'host', host),
    operation: checkChoice(caller, 'operation', given.operation, OPERATIONS.all),
    permission: checkChoice(caller, 'permission', permission, PERMISSIONS.all),
  };
}

/** A field that is undefined is refused: taken as left out, a caller's slip would widen a deletion. */
export function checkAclFilter(caller: string, given: AclFilter): AclFilter {
  checkNames(caller, given, ACL_FIELDS);
  const choices: Partial<Record<keyof Acl, readonly string[]>> = {
    resourceType: RESOURCE_TYPES.all,
    patternType: PATTERN_TYPES.all,
    operation: OPERATIONS.all,
    permission: PERMISSIONS.all,
  };
  const fields = ACL_FIELDS.filter((field) => field in given).map((field): [string, string] => {
    const names = choices[field];
    return [field, names ? checkChoice(caller, field, given[field], names) : checkId(caller, field, given[field])];
  });
  return Object.fromEntries(fields);
}

/** Reads as a sentence, and differs for any two that differ. */
export function nameOfAcl(acl: AclFilter): string {
  const text = (value: string | undefined, absent: string): string =>
    value === undefined ? absent : JSON.stringify(value);
  const { permission = 'allow or deny', operation = 'do anything', resourceType = 'resource', patternType } = acl;
  const who = `${text(acl.principal, 'anyone')} from ${text(acl.host, 'anywhere')}`;
  const kind = patternType === undefined ? resourceType : `${patternType} ${resourceType}`;
  return `[${permission} ${who} to ${operation} on ${kind} ${text(acl.resourceName, 'of any name')}]`;
}

/** By resource, and then by principal. */
export function compareAcls(left: Acl, right: Acl): number {
  const field = ACL_FIELDS.find((each) => left[each] !== right[each]);
  if (field === undefined) return 0;
  return left[field] < right[field] ? -1 : 1;
}

export function aclOnWire({ permission, ...acl }: Acl): AclCodes {
  return {
    ...acl,
    resourceType: RESOURCE_TYPES.codeOf(acl.resourceType),
    patternType: PATTERN_TYPES.codeOf(acl.patternType),
    operation: OPERATIONS.codeOf(acl.operation),
    permissionType: PERMISSIONS.codeOf(permission),
  };
}

export function aclOf(wire: AclCodes): Acl {
  const patternType = PATTERN_TYPES.nameOf(wire.patternType);
  return {
    resourceType: RESOURCE_TYPES.nameOf(wire.resourceType),
    resourceName: wire.resourceName,
    patternType: patternType === 'match' ? 'unknown' : patternType,
    principal: wire.principal,
    host: wire.host,
    operation: OPERATIONS.nameOf(wire.operation),
    permission: PERMISSIONS.nameOf(wire.permissionType),
  };
}

export function aclFilterOnWire(filter: AclFilter): DescribeAclsRequest {
  return {
    resourceTypeFilter: RESOURCE_TYPES.codeOf(filter.resourceType),
    resourceNameFilter: filter.resourceName ?? null,
    patternTypeFilter: PATTERN_TYPES.codeOf(filter.patternType),
    principalFilter: filter.principal ?? null,
    hostFilter: filter.host ?? null,
    operation: OPERATIONS.codeOf(filter.operation),
    permissionType: PERMISSIONS.codeOf(filter.permission),
  };
}
