import { errorNameOf } from '../../protocol/error-codes';
import type { Admin } from '../api/admin';
import { ClientError, type ClientErrorDetails } from '../client-error';

const RESOURCES = {
  TOPIC_AUTHORIZATION_FAILED: 'topic',
  GROUP_AUTHORIZATION_FAILED: 'group',
  CLUSTER_AUTHORIZATION_FAILED: 'cluster',
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: 'transactional id',
} as const;

type Needs = Partial<Record<(typeof RESOURCES)[keyof typeof RESOURCES], string>>;

const onAny = (operation: string): Needs => ({ topic: operation, group: operation, cluster: operation });

/** Whatever isn't listed needs Describe. */
const NEEDS: Partial<Record<string, Needs>> = {
  createTopics: { topic: 'Create', cluster: 'Create' },
  createPartitions: { topic: 'Alter' },
  deleteTopics: { topic: 'Delete' },
  listConfigResources: onAny('DescribeConfigs'),
  describeConfigs: onAny('DescribeConfigs'),
  alterConfigs: onAny('AlterConfigs'),
  deleteRecords: { topic: 'Delete' },
  deleteGroups: { group: 'Delete' },
  removeGroupMembers: { group: 'Read' },
  removeAllGroupMembers: { group: 'Read' },
  alterGroupOffsets: { group: 'Read', topic: 'Read' },
  resetGroupOffsets: { group: 'Read', topic: 'Read' },
  deleteGroupOffsets: { group: 'Delete', topic: 'Read' },
  electLeaders: { cluster: 'Alter' },
  alterReassignments: { cluster: 'Alter' },
  cancelReassignments: { cluster: 'Alter' },
  describeProducers: { topic: 'Read' },
  abortTransaction: { cluster: 'Alter' },
  fenceProducers: { 'transactional id': 'Write' },
  createAcls: { cluster: 'Alter' },
  deleteAcls: { cluster: 'Alter' },
  describeClientQuotas: { cluster: 'DescribeConfigs' },
  alterClientQuotas: { cluster: 'AlterConfigs' },
  setScramCredentials: { cluster: 'Alter' },
  deleteScramCredentials: { cluster: 'Alter' },
} satisfies Partial<Record<keyof Admin, Needs>>;

export function isForWantOfAcl(code: string | undefined): code is keyof typeof RESOURCES {
  return code !== undefined && Object.hasOwn(RESOURCES, code);
}

/** Undefined for any other refusal. A broker's own words at best repeat the code, and at worst print the whole request. */
export function aclError(
  method: string,
  errorCode: number,
  doing: string,
  details: ClientErrorDetails,
): ClientError | undefined {
  const code = errorNameOf(errorCode);
  if (!isForWantOfAcl(code)) return undefined;
  const resource = RESOURCES[code];
  const advice = `The ACLs must allow this user ${NEEDS[method]?.[resource] ?? 'Describe'} on the ${resource}.`;
  return new ClientError(code, `Couldn't ${doing}: ${code}. ${advice}`, details);
}
