import { alterClientQuotasApi } from '../../../src/protocol/apis/alter-client-quotas';
import { alterConfigsApi } from '../../../src/protocol/apis/alter-configs';
import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { alterUserScramCredentialsApi } from '../../../src/protocol/apis/alter-user-scram-credentials';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import { createAclsApi } from '../../../src/protocol/apis/create-acls';
import { deleteAclsApi } from '../../../src/protocol/apis/delete-acls';
import { describeAclsApi } from '../../../src/protocol/apis/describe-acls';
import { describeClientQuotasApi } from '../../../src/protocol/apis/describe-client-quotas';
import { describeClusterApi } from '../../../src/protocol/apis/describe-cluster';
import { describeConfigsApi } from '../../../src/protocol/apis/describe-configs';
import { describeLogDirsApi } from '../../../src/protocol/apis/describe-log-dirs';
import { describeUserScramCredentialsApi } from '../../../src/protocol/apis/describe-user-scram-credentials';
import { electLeadersApi } from '../../../src/protocol/apis/elect-leaders';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { listConfigResourcesApi } from '../../../src/protocol/apis/list-config-resources';
import { listPartitionReassignmentsApi } from '../../../src/protocol/apis/list-partition-reassignments';
import { aclCreation, wireFilter } from '../access-changes';
import { allow } from '../acls';
import { aclCase, allBut, CLUSTER, each, GROUP, needs, TOPIC, UNKNOWN, type Outcome } from './acl-case';

const RESOURCES = [
  { resourceType: 2, resourceName: 'open' },
  { resourceType: 2, resourceName: 'missing' },
  { resourceType: 4, resourceName: '1' },
  { resourceType: 32, resourceName: 'billing' },
];

function perResource(operation: string): Outcome[] {
  const [open, missing, broker, group] = [`open: ${TOPIC}`, `missing: ${TOPIC}`, `1: ${CLUSTER}`, `billing: ${GROUP}`];
  return [
    [[], [open, missing, broker, group]],
    [allBut(`${operation} TOPIC *`, `${operation} CLUSTER`, `${operation} GROUP *`), [open, missing, broker, group]],
    [[`${operation} TOPIC open`], [missing, broker, group]],
    [[`${operation} TOPIC missing`], [open, `missing: ${UNKNOWN}`, broker, group]],
    [[`${operation} CLUSTER`], [open, missing, group]],
    [[`${operation} GROUP billing`], [open, missing, broker]],
  ];
}

const ACLS_OF_NOBODY = wireFilter({ principal: 'User:nobody' });

export const clusterCases = [
  aclCase(apiVersionsApi, 'is open to all', {
    request: () => ({ clientSoftwareName: 'test', clientSoftwareVersion: '1' }),
    outcomes: [[[], []]],
  }),
  aclCase(describeClusterApi, 'is open to all, but for what the caller may do', {
    request: () => ({ includeClusterAuthorizedOperations: true }),
    shows: (reply) => [reply.clusterAuthorizedOperations.toString(2)],
    outcomes: [...needs('DESCRIBE CLUSTER', ['0'], ['100000000']), [allBut(), ['1111110100000']]],
  }),
  aclCase(describeConfigsApi, 'each resource', {
    request: () => ({ resources: RESOURCES }),
    outcomes: perResource('DESCRIBE_CONFIGS'),
  }),
  aclCase(alterConfigsApi, 'each resource', {
    request: () => ({ resources: RESOURCES, validateOnly: true }),
    outcomes: perResource('ALTER_CONFIGS'),
  }),
  aclCase(incrementalAlterConfigsApi, 'each resource', {
    request: () => ({ resources: RESOURCES, validateOnly: true }),
    outcomes: perResource('ALTER_CONFIGS'),
  }),
  aclCase(listConfigResourcesApi, 'as a whole', {
    request: () => ({}),
    outcomes: needs('DESCRIBE_CONFIGS CLUSTER', [CLUSTER]),
  }),
  aclCase(describeLogDirsApi, 'as a whole', {
    request: () => ({ topics: null }),
    shows: ({ results }) => results.map(() => 'a folder'),
    outcomes: needs('DESCRIBE CLUSTER', (version) => (version < 3 ? [] : [CLUSTER]), ['a folder']),
  }),
  aclCase(electLeadersApi, 'as a whole', {
    request: () => ({ topicPartitions: [{ topic: 'open', partitions: [0] }] }),
    outcomes: needs('ALTER CLUSTER', (version) => [...each(['open'], CLUSTER), ...(version < 1 ? [] : [CLUSTER])], [
      'open/0: ELECTION_NOT_NEEDED',
    ]),
  }),
  aclCase(alterPartitionReassignmentsApi, 'as a whole', {
    request: () => ({ topics: [{ name: 'open', partitions: [{ partitionIndex: 0 }] }] }),
    outcomes: needs('ALTER CLUSTER', [CLUSTER, ...each(['open'], CLUSTER)], ['open/0: NO_REASSIGNMENT_IN_PROGRESS']),
  }),
  aclCase(listPartitionReassignmentsApi, 'as a whole', {
    request: () => ({}),
    outcomes: needs('DESCRIBE CLUSTER', [CLUSTER]),
  }),
  aclCase(describeAclsApi, 'as a whole', {
    request: () => ACLS_OF_NOBODY,
    outcomes: needs('DESCRIBE CLUSTER', [CLUSTER]),
  }),
  aclCase(createAclsApi, 'as a whole', {
    request: () => ({ creations: [aclCreation(allow('somebody', 'READ TOPIC open'))] }),
    outcomes: needs('ALTER CLUSTER', [CLUSTER]),
  }),
  aclCase(deleteAclsApi, 'as a whole', {
    request: () => ({ filters: [ACLS_OF_NOBODY] }),
    outcomes: needs('ALTER CLUSTER', [CLUSTER]),
  }),
  aclCase(describeUserScramCredentialsApi, 'as a whole', {
    request: () => ({ users: [{ name: 'nobody' }] }),
    outcomes: needs('DESCRIBE CLUSTER', [CLUSTER, CLUSTER], ['nobody: RESOURCE_NOT_FOUND']),
  }),
  aclCase(alterUserScramCredentialsApi, 'as a whole', {
    request: () => ({ deletions: [{ name: 'nobody', mechanism: 1 }] }),
    outcomes: needs('ALTER CLUSTER', [`nobody: ${CLUSTER}`], ['nobody: RESOURCE_NOT_FOUND']),
  }),
  aclCase(describeClientQuotasApi, 'as a whole', {
    request: () => ({}),
    outcomes: needs('DESCRIBE_CONFIGS CLUSTER', [CLUSTER]),
  }),
  aclCase(alterClientQuotasApi, 'as a whole', {
    request: () => ({
      entries: [
        { entity: [{ entityType: 'user', entityName: 'nobody' }], ops: [{ key: 'producer_byte_rate', value: 1 }] },
      ],
      validateOnly: true,
    }),
    outcomes: needs('ALTER_CONFIGS CLUSTER', [CLUSTER]),
  }),
];
