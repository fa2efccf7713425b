import { consumerGroupDescribeApi } from '../../../src/protocol/apis/consumer-group-describe';
import { consumerGroupHeartbeatApi } from '../../../src/protocol/apis/consumer-group-heartbeat';
import { deleteGroupsApi } from '../../../src/protocol/apis/delete-groups';
import { describeGroupsApi } from '../../../src/protocol/apis/describe-groups';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../../src/protocol/apis/heartbeat';
import { joinGroupApi } from '../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../src/protocol/apis/leave-group';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { offsetCommitApi } from '../../../src/protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../../src/protocol/apis/offset-delete';
import { offsetFetchApi, type OffsetFetchResponse } from '../../../src/protocol/apis/offset-fetch';
import { syncGroupApi } from '../../../src/protocol/apis/sync-group';
import { aclCase, allBut, each, GROUP, needs, TOPIC, TRANSACTION } from './acl-case';
import { perTopic, THREE } from './record-cases';
import type { Scene } from './scene';

const STRANGER = { groupId: 'billing', memberId: 'stranger' };
const asStranger = needs('READ GROUP billing', [GROUP], ['UNKNOWN_MEMBER_ID']);

export function offsetsOf(scene: Scene, names: string[]) {
  return names.map((name) => ({ ...scene.topic(name), partitions: [{ partitionIndex: 0, committedOffset: 1n }] }));
}

function askForOffsets(scene: Scene, version: number, names: string[] | null) {
  const topics = names?.map((name) => ({ ...scene.topic(name), partitionIndexes: [0] })) ?? null;
  return version < 8 ? { groupId: 'billing', topics } : { groups: [{ groupId: 'billing', topics }] };
}

/** From version 8 on, the answers are under their group. */
const inBilling = (facts: string[]) => (version: number) =>
  version < 8 ? facts : facts.map((fact) => `billing${fact.includes(':') ? '/' : ': '}${fact}`);

function offsetCount({ topics, groups }: OffsetFetchResponse) {
  const partitions = (groups[0]?.topics ?? topics).flatMap((topic) => topic.partitions);
  return [`${partitions.filter(({ committedOffset }) => committedOffset >= 0n).length} offsets`];
}

const operationsOf = ({ groups }: { groups: { errorCode: number; authorizedOperations: number }[] }) =>
  groups.flatMap(({ errorCode, authorizedOperations }) => (errorCode ? [] : authorizedOperations.toString(2)));

export const groupCases = [
  aclCase(findCoordinatorApi, 'of a group', {
    until: 3,
    request: () => ({ key: 'billing' }),
    outcomes: needs('DESCRIBE GROUP billing', [GROUP]),
  }),
  aclCase(findCoordinatorApi, 'of a transaction', {
    since: 1,
    until: 3,
    request: () => ({ keyType: 1, key: 'transfers' }),
    outcomes: needs('DESCRIBE TRANSACTIONAL_ID transfers', [TRANSACTION]),
  }),
  aclCase(findCoordinatorApi, 'of each group', {
    since: 4,
    request: () => ({ coordinatorKeys: ['billing', 'payroll'] }),
    outcomes: [[['DESCRIBE GROUP billing'], [`payroll: ${GROUP}`]]],
  }),
  aclCase(findCoordinatorApi, 'of each transaction', {
    since: 4,
    request: () => ({ keyType: 1, coordinatorKeys: ['transfers', 'refunds'] }),
    outcomes: [[['DESCRIBE TRANSACTIONAL_ID transfers'], [`refunds: ${TRANSACTION}`]]],
  }),
  aclCase(joinGroupApi, 'as a stranger', {
    request: () => ({ ...STRANGER, sessionTimeoutMs: 10_000, protocolType: 'x', protocols: [{ name: 'x' }] }),
    shows: ({ protocolName }, version) => (protocolName === (version < 7 ? '' : null) ? [] : ['a protocol']),
    outcomes: asStranger,
  }),
  aclCase(syncGroupApi, 'as a stranger', {
    request: () => ({ ...STRANGER, protocolType: 'x', protocolName: 'x' }),
    outcomes: asStranger,
  }),
  aclCase(heartbeatApi, 'as a stranger', { request: () => STRANGER, outcomes: asStranger }),
  aclCase(leaveGroupApi, 'as a stranger', {
    request: (_, version) => (version < 3 ? STRANGER : { groupId: 'billing', members: [{ memberId: 'stranger' }] }),
    outcomes: asStranger,
  }),
  aclCase(consumerGroupHeartbeatApi, 'with topics', {
    request: () => ({ groupId: 'modern', memberId: 'stranger', memberEpoch: 1, subscribedTopicNames: THREE }),
    outcomes: [
      [[], [GROUP]],
      [allBut('READ GROUP modern'), [GROUP]],
      [allBut('DESCRIBE TOPIC secret'), [TOPIC]],
      [allBut('DESCRIBE TOPIC missing'), [TOPIC]],
      [['READ GROUP modern', 'DESCRIBE TOPIC *'], ['UNKNOWN_MEMBER_ID']],
    ],
  }),
  aclCase(consumerGroupDescribeApi, 'with the topics that it reads', {
    request: () => ({ groupIds: ['modern', 'nobody'], includeAuthorizedOperations: true }),
    shows: (reply) => [...operationsOf(reply), ...reply.groups.flatMap(({ members }) => members.map(() => 'member'))],
    outcomes: [
      [[], [`modern: ${GROUP}`, `nobody: ${GROUP}`]],
      [allBut('DESCRIBE GROUP *'), [`modern: ${GROUP}`, `nobody: ${GROUP}`]],
      [allBut('DESCRIBE TOPIC secret'), [`modern: ${TOPIC}`, 'nobody: GROUP_ID_NOT_FOUND']],
      [
        ['DESCRIBE GROUP modern', 'DESCRIBE TOPIC *'],
        ['member', '100000000', `nobody: ${GROUP}`],
      ],
    ],
  }),
  aclCase(describeGroupsApi, 'each group', {
    request: () => ({ groups: ['billing', 'nobody'] }),
    outcomes: [
      [allBut('DESCRIBE GROUP *'), [`billing: ${GROUP}`, `nobody: ${GROUP}`]],
      [['DESCRIBE GROUP billing'], [`nobody: ${GROUP}`]],
    ],
  }),
  aclCase(describeGroupsApi, 'what the caller may do', {
    since: 3,
    request: () => ({ groups: ['billing'], includeAuthorizedOperations: true }),
    shows: operationsOf,
    outcomes: [
      [['READ GROUP billing'], ['100001000']],
      [allBut(), ['110101001000']],
    ],
  }),
  aclCase(listGroupsApi, 'is filtered', {
    request: () => ({}),
    shows: ({ groups }) => groups.map(({ groupId }) => groupId),
    outcomes: [
      [[], []],
      [allBut('DESCRIBE GROUP *', 'DESCRIBE CLUSTER'), []],
      [['DESCRIBE GROUP billing'], ['billing']],
      [['DESCRIBE CLUSTER'], ['billing', 'modern', 'payroll']],
    ],
  }),
  aclCase(deleteGroupsApi, 'each group', {
    request: () => ({ groupsNames: ['modern', 'nobody'] }),
    outcomes: needs(
      'DELETE GROUP *',
      [`modern: ${GROUP}`, `nobody: ${GROUP}`],
      ['modern: NON_EMPTY_GROUP', 'nobody: GROUP_ID_NOT_FOUND'],
    ),
  }),
  aclCase(offsetCommitApi, 'for each topic', {
    request: (scene) => ({ groupId: 'billing', topics: offsetsOf(scene, THREE) }),
    outcomes: [
      [[], each(THREE, GROUP)],
      [allBut('READ GROUP billing'), each(THREE, GROUP)],
      ...perTopic('READ', { idsSince: 10, besides: ['READ GROUP billing'] }),
    ],
  }),
  aclCase(offsetFetchApi, 'for each topic', {
    request: (scene, version) => askForOffsets(scene, version, ['open', 'secret']),
    shows: offsetCount,
    outcomes: [
      [
        allBut('DESCRIBE GROUP billing'),
        (version) => ['0 offsets', ...inBilling(version < 2 ? each(['open', 'secret'], GROUP) : [GROUP])(version)],
      ],
      [
        ['DESCRIBE GROUP billing', 'DESCRIBE TOPIC open'],
        (version) => ['1 offsets', ...inBilling(each(['secret'], TOPIC))(version)],
      ],
    ],
  }),
  aclCase(offsetFetchApi, 'for a missing topic', {
    request: (scene, version) => askForOffsets(scene, version, ['missing']),
    outcomes: [
      [
        ['DESCRIBE GROUP billing'],
        (version) => inBilling(each(['missing'], version < 10 ? TOPIC : 'UNKNOWN_TOPIC_ID'))(version),
      ],
    ],
  }),
  aclCase(offsetFetchApi, 'for all topics', {
    since: 2,
    request: (scene, version) => askForOffsets(scene, version, null),
    shows: offsetCount,
    outcomes: [
      [[], (version) => ['0 offsets', ...inBilling([GROUP])(version)]],
      [allBut('DESCRIBE TOPIC secret'), ['1 offsets']],
      [['DESCRIBE GROUP billing', 'DESCRIBE TOPIC *'], ['2 offsets']],
    ],
  }),
  aclCase(offsetFetchApi, 'for each group', {
    since: 8,
    request: () => ({ groups: ['billing', 'payroll'].map((groupId) => ({ groupId, topics: null })) }),
    outcomes: [[['DESCRIBE GROUP billing'], [`payroll: ${GROUP}`]]],
  }),
  aclCase(offsetDeleteApi, 'for each topic', {
    request: () => ({
      groupId: 'payroll',
      topics: THREE.map((name) => ({ name, partitions: [{ partitionIndex: 0 }] })),
    }),
    outcomes: [
      [[], [GROUP]],
      [allBut('DELETE GROUP payroll'), [GROUP]],
      ...perTopic('READ', { besides: ['DELETE GROUP payroll'] }),
    ],
  }),
];
