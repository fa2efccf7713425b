import { describe, expect, test } from 'vitest';
import { partitionOfKey } from '../../src/coordinator/runtime/partition-of-key';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { deleteGroupsApi } from '../../src/protocol/apis/delete-groups';
import { describeGroupsApi } from '../../src/protocol/apis/describe-groups';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { listGroupsApi, type ListGroupsRequestInput } from '../../src/protocol/apis/list-groups';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, isWaiting, subscription } from './coordinator-rig';

describe('finding a coordinator', () => {
  // String.hashCode: 99162322, -1357712437, the lowest int32, and 1772899 from a surrogate pair.
  test.each([
    ['hello', 22],
    ['client', 37],
    ['polygenelubricants', 0],
    ['😀', 49],
  ])('the group %s has the partition that Java gives it', (groupId, partition) => {
    expect(partitionOfKey(groupId, 50)).toBe(partition);
  });

  test.each([0, 1, 2, 3, 4, 5, 6])('version %i creates the offsets topic and answers at once', async (version) => {
    const rig = new CoordinatorRig();
    rig.deleteTopic(OFFSETS_TOPIC);
    const reply = await rig.send(findCoordinatorApi, version, version < 4 ? { key: 'a' } : { coordinatorKeys: ['a'] });
    expect(reply.coordinators[0] ?? reply).toMatchObject({ errorCode: 0, nodeId: 1, host: 'one', port: 9092 });
  });

  test("with no leader, an offline one, or a topic that can't be created, the client is told to retry", async () => {
    const rig = new CoordinatorRig();
    const unavailable = { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE, nodeId: -1, host: '', port: -1 };
    rig.createTopic(OFFSETS_TOPIC, 1, -1);
    expect(await rig.send(findCoordinatorApi, 0, { key: 'a' })).toMatchObject(unavailable);
    rig.createTopic(OFFSETS_TOPIC, 1, 1, [1]);
    expect(await rig.send(findCoordinatorApi, 0, { key: 'a' })).toMatchObject(unavailable);
    rig.deleteTopic(OFFSETS_TOPIC);
    rig.autoCreation = { create: async () => undefined };
    expect(await rig.send(findCoordinatorApi, 3, { key: 'a' })).toMatchObject(unavailable);
  });

  test("a share group's coordinator is refused for good", async () => {
    const rig = new CoordinatorRig();
    const { coordinators } = await rig.send(findCoordinatorApi, 6, { coordinatorKeys: ['a'], keyType: 2 });
    expect(coordinators).toMatchObject([{ key: 'a', errorCode: ErrorCode.INVALID_REQUEST }]);
  });

  test("a broker refuses a group whose partition it doesn't lead", async () => {
    const rig = new CoordinatorRig();
    rig.createTopic(OFFSETS_TOPIC, 50);
    expect(await rig.commit('orders', 1, { groupId: 'polygenelubricants' })).toBe(ErrorCode.NONE);
    expect(await rig.commit('orders', 1, { groupId: 'hello' })).toBe(ErrorCode.NOT_COORDINATOR);
  });
});

describe('describing', () => {
  test.each([0, 1, 2, 3, 4, 5, 6])('version %i shows a stable group, and a missing one as dead', async (version) => {
    const rig = new CoordinatorRig();
    const [{ memberId }] = await rig.stableGroup({ groupInstanceId: 'a' });
    const request = { groups: ['billing', 'missing', 'billing'], includeAuthorizedOperations: version >= 3 };
    const member = {
      memberId,
      groupInstanceId: version < 4 ? null : 'a',
      clientId: 'app',
      clientHost: '/127.0.0.1',
      memberMetadata: subscription('orders'),
      memberAssignment: Buffer.from('0'),
    };
    expect((await rig.send(describeGroupsApi, version, request)).groups).toMatchObject([
      {
        groupState: 'Stable',
        protocolType: 'consumer',
        protocolData: 'range',
        members: [member],
        authorizedOperations: version < 3 ? -(2 ** 31) : 3400,
      },
      { groupId: 'missing', groupState: 'Dead', errorCode: version < 6 ? 0 : ErrorCode.GROUP_ID_NOT_FOUND },
    ]);
  });

  test("a group in a rebalance shows its members' last assignments, until a second rebalance begins", async () => {
    const rig = new CoordinatorRig();
    const [leader] = await rig.stableGroup({});
    await leader.join();
    expect(await rig.describe()).toMatchObject({
      groupState: 'CompletingRebalance',
      protocolData: '',
      members: [{ memberId: leader.memberId, memberMetadata: Buffer.alloc(0), memberAssignment: Buffer.from('0') }],
    });
    void rig.member().join();
    expect((await rig.describe()).members[0]!.memberAssignment).toHaveLength(0);
  });

  test('a request for thousands of groups lets others run, and is answered in order', async () => {
    const rig = new CoordinatorRig();
    const groups = Array.from({ length: 2500 }, (_, index) => `group-${index}`);
    const describing = rig.send(describeGroupsApi, 5, { groups });
    expect(await isWaiting(describing)).toBe(true);
    expect((await describing).groups.map(({ groupId }) => groupId)).toEqual(groups);
  });
});

test('groups are listed by state and by type, in any case of letters', async () => {
  const rig = new CoordinatorRig();
  await rig.stableGroup({});
  await rig.commit('orders', 1, { groupId: 'simple' });
  const list = async (request: ListGroupsRequestInput) =>
    (await rig.send(listGroupsApi, 5, request)).groups.map(({ groupId }) => groupId);
  expect((await rig.send(listGroupsApi, 0, {})).groups).toMatchObject([
    { groupId: 'billing', protocolType: 'consumer' },
    { groupId: 'simple', protocolType: '' },
  ]);
  expect(await list({ statesFilter: ['EMPTY', 'nonsense'] })).toEqual(['simple']);
  expect(await list({ statesFilter: ['Stable'], typesFilter: ['Classic'] })).toEqual(['billing']);
  expect(await list({ typesFilter: ['consumer'] })).toEqual([]);
});

test("a partition that is ours and isn't open yet fails the list, and another broker's doesn't", async () => {
  const rig = new CoordinatorRig();
  rig.createTopic(OFFSETS_TOPIC, 2);
  expect((await rig.send(listGroupsApi, 5, {})).errorCode).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  rig.createTopic(OFFSETS_TOPIC, 2, 2);
  expect((await rig.send(listGroupsApi, 5, {})).errorCode).toBe(ErrorCode.NONE);
});

test('only an empty group can be deleted, and its offsets go with it', async () => {
  const rig = new CoordinatorRig();
  await rig.stableGroup({});
  await rig.commit('orders', 1, { groupId: 'simple' });
  const reply = await rig.send(deleteGroupsApi, 2, { groupsNames: ['billing', 'simple', 'missing', 'simple'] });
  expect(reply.results).toEqual([
    { groupId: 'billing', errorCode: ErrorCode.NON_EMPTY_GROUP },
    { groupId: 'simple', errorCode: ErrorCode.NONE },
    { groupId: 'missing', errorCode: ErrorCode.GROUP_ID_NOT_FOUND },
  ]);
  await rig.restart();
  expect([await rig.state('simple'), await rig.committed('orders', 'simple')]).toEqual(['Dead', -1]);
});
