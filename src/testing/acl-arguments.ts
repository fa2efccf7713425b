import type { NewAcl } from '../client/api/admin-access';
import { checkArray, checkChoice, checkNames, checkText, invalidArgument } from '../client/arguments';
import type { TestAcl } from './api/security';

const RESOURCE_TYPES = {
  topic: 'topic',
  group: 'group',
  transactionalId: 'transactional-id',
  cluster: 'cluster',
} as const;
const RESOURCE_FIELDS = Object.keys(RESOURCE_TYPES) as (keyof typeof RESOURCE_TYPES)[];
const OPERATIONS = [
  'all',
  'read',
  'write',
  'create',
  'delete',
  'alter',
  'describe',
  'cluster-action',
  'describe-configs',
  'alter-configs',
  'idempotent-write',
] as const;

export function checkAcls(caller: string, acls: readonly TestAcl[]): NewAcl[] {
  const all = checkArray(caller, 'acls', acls).flatMap((acl, index) => aclsOf(`${caller}: acls[${index}]`, acl));
  return [...new Map(all.map((acl) => [JSON.stringify(acl), acl])).values()];
}

function aclsOf(caller: string, given: Readonly<Record<string, unknown>>): NewAcl[] {
  checkNames(caller, given, ['user', 'allow', 'deny', ...RESOURCE_FIELDS]);
  const principal = `User:${checkText(caller, 'user', given.user)}`;
  const resource = resourceOf(caller, given);
  const acls = (['allow', 'deny'] as const).flatMap((permission) =>
    [given[permission] ?? []].flat().map((operation: unknown) => ({
      ...resource,
      principal,
      permission,
      operation: checkChoice(caller, permission, operation, OPERATIONS),
    })),
  );
  if (acls.length === 0) throw invalidArgument(caller, "give allow or deny, like allow: ['read', 'write'].");
  return acls;
}

function resourceOf(caller: string, given: Readonly<Record<string, unknown>>): Omit<NewAcl, 'principal' | 'operation'> {
  const [field, ...others] = RESOURCE_FIELDS.filter((each) => given[each] !== undefined);
  if (field === undefined || others.length > 0) {
    throw invalidArgument(caller, `give exactly one of ${RESOURCE_FIELDS.join(', ')}.`);
  }
  const resourceType = RESOURCE_TYPES[field];
  if (field === 'cluster') {
    checkChoice(caller, field, given.cluster, [true]);
    return { resourceType };
  }
  const name = checkText(caller, field, given[field]);
  if (name === '') throw invalidArgument(caller, `${field} can't be empty.`);
  const isPrefix = name.length > 1 && name.endsWith('*');
  return isPrefix
    ? { resourceType, resourceName: name.slice(0, -1), patternType: 'prefixed' }
    : { resourceType, resourceName: name };
}
