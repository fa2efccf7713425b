import type { AclFilter } from '../../../../src/metadata/acl-filter';
import type { AclCodes } from '../../../../src/protocol/acl-codes';
import {
  AclOperation,
  AclPermission,
  CLUSTER_RESOURCE,
  PatternType,
  ResourceType,
} from '../../../../src/protocol/acl-codes';
import { createAclsApi } from '../../../../src/protocol/apis/create-acls';
import { deleteAclsApi } from '../../../../src/protocol/apis/delete-acls';
import { describeAclsApi } from '../../../../src/protocol/apis/describe-acls';
import { acl, aclCreation, wireFilter } from '../../../support/access-changes';
import { inEveryVersion, inLatestVersion } from '../script';
import type { Session } from '../session';
import { settle, succeeded } from '../topic-steps';

const { ANY, MATCH, LITERAL, PREFIXED } = PatternType;
/** Kafka hangs up on 0. */
const UNKNOWN_CODE = 99;
const CODED_FIELDS = ['resourceType', 'patternType', 'operation', 'permissionType'] as const;

/** Other scripts' ACLs are told from this one's by their hosts. */
const own = (s: Session, resourceName: string, rest: Partial<AclCodes> = {}) =>
  acl(resourceName, { host: s.name('host'), ...rest });

/** As keys, since neither broker promises an order. */
const setOf = (acls: readonly AclCodes[]) =>
  Object.fromEntries(
    acls.map((each) => [
      [...CODED_FIELDS.map((field) => each[field]), each.resourceName, each.principal].join(' '),
      true,
    ]),
  );

async function describe(s: Session, step: string, filter: Partial<AclFilter> = {}) {
  await s.check(step, describeAclsApi, wireFilter({ host: s.name('host'), ...filter }), {
    view: ({ resources, ...reply }) => ({
      ...reply,
      resourceCount: resources.length,
      acls: setOf(resources.flatMap(({ acls, ...resource }) => acls.map((each) => ({ ...resource, ...each })))),
    }),
  });
}

const create = (s: Session, step: string, ...acls: AclCodes[]) =>
  s.check(step, createAclsApi, { creations: acls.map(aclCreation) });

const remove = (s: Session, step: string, ...filters: Partial<AclFilter>[]) =>
  s.check(
    step,
    deleteAclsApi,
    { filters: filters.map((filter) => wireFilter({ host: s.name('host'), ...filter })) },
    {
      view: ({ filterResults }) =>
        filterResults.map(({ matchingAcls, ...result }) => ({
          ...result,
          acls: setOf(matchingAcls),
          verdicts: matchingAcls.map(({ errorCode, errorMessage }) => ({ errorCode, errorMessage })),
        })),
    },
  );

async function createAssortment(s: Session) {
  const acls = [
    own(s, 'orders'),
    own(s, 'orders', { principal: 'User:*' }),
    own(s, 'orders', { operation: AclOperation.ALL }),
    own(s, 'orders', { permissionType: AclPermission.DENY }),
    own(s, 'orders', { resourceType: ResourceType.GROUP }),
    own(s, 'orders', { patternType: PREFIXED }),
    own(s, 'ord', { patternType: PREFIXED }),
    own(s, 'orders-2', { patternType: PREFIXED }),
    own(s, 'ord'),
    own(s, '*'),
    own(s, '*', { patternType: PREFIXED }),
  ];
  (await s.send(createAclsApi, { creations: acls.map(aclCreation) })).results.forEach(succeeded);
  await settle(s);
}

const creating = inEveryVersion(createAclsApi, 'good and bad ones together', async (s) => {
  const types = Object.values(ResourceType).filter((type) => type !== ResourceType.ANY);
  const operations = Object.values(AclOperation).filter((operation) => operation !== AclOperation.ANY);
  await create(s, 'none');
  await create(s, 'each type', ...types.map((resourceType) => own(s, CLUSTER_RESOURCE, { resourceType })));
  await create(s, 'each operation', ...operations.map((operation) => own(s, 'a', { operation })));
  await create(s, 'an old one, and a new one twice', own(s, 'a'), own(s, 'b'), own(s, 'b'));
  await create(
    s,
    'odd ones',
    own(s, ''),
    own(s, 'not a/topic 😀'),
    own(s, 'other', { resourceType: ResourceType.CLUSTER }),
    own(s, CLUSTER_RESOURCE, { resourceType: ResourceType.CLUSTER, patternType: PREFIXED }),
    ...['', 'alice', '*', ':', 'User:', 'Group:a:b'].map((principal) => own(s, 'c', { principal })),
    acl(s.name('no host'), { host: '' }),
  );
  await settle(s);
  await describe(s, 'what is there');
});

const badCodes = inLatestVersion(createAclsApi, 'codes that no ACL can have', async (s) => {
  for (const field of CODED_FIELDS) {
    for (const code of [ANY, UNKNOWN_CODE]) await create(s, `${field} ${code}`, own(s, 'a', { [field]: code }));
  }
  await create(s, 'the pattern type MATCH', own(s, 'a', { patternType: MATCH }));
  await settle(s);
  await describe(s, 'what is there');
});

const describing = inEveryVersion(describeAclsApi, 'each kind of filter', async (s) => {
  await describe(s, 'none');
  await createAssortment(s);
  for (const patternType of [ANY, MATCH, LITERAL, PREFIXED]) {
    for (const resourceName of [null, 'orders', '*', '']) {
      await describe(s, `pattern type ${patternType} and name ${resourceName}`, { patternType, resourceName });
    }
  }
  await describe(s, 'a type', { resourceType: ResourceType.GROUP });
  for (const principal of ['User:alice', 'User:*', '']) await describe(s, `principal ${principal}`, { principal });
  await describe(s, 'another host', { host: s.name('other') });
  await describe(s, 'an operation', { operation: AclOperation.READ });
  await describe(s, 'the operation ALL', { operation: AclOperation.ALL });
  await describe(s, 'a permission', { permissionType: AclPermission.DENY });
});

const deleting = inEveryVersion(deleteAclsApi, 'each kind of filter', async (s) => {
  await createAssortment(s);
  await remove(s, 'no filter');
  await remove(s, 'no match', { resourceName: 'other' });
  await remove(s, 'one exactly', own(s, 'orders'));
  await remove(
    s,
    'filters that overlap',
    { resourceType: ResourceType.GROUP },
    { resourceName: 'orders', patternType: LITERAL },
  );
  await remove(s, 'all that bear on a topic', { resourceName: 'orders', patternType: MATCH });
  await settle(s);
  await describe(s, 'what is left');
  await remove(s, 'the rest', {});
});

const badFilters = inLatestVersion(deleteAclsApi, 'codes that no filter can have', async (s) => {
  await createAssortment(s);
  for (const field of CODED_FIELDS) {
    await describe(s, `describing by ${field}`, { [field]: UNKNOWN_CODE });
    await remove(s, `deleting by ${field}`, { [field]: UNKNOWN_CODE });
  }
});

export async function withoutAnAuthorizer(s: Session) {
  await create(s, 'creating ACLs without an authorizer', own(s, 'a'), own(s, ''));
  await describe(s, 'describing ACLs without an authorizer');
  await remove(s, 'deleting ACLs without an authorizer', {}, {});
}

export const aclScripts = [creating, badCodes, describing, deleting, badFilters];
