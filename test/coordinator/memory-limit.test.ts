import { expect, test } from 'vitest';
import { MAX_NAME_LENGTH, MAX_PROTOCOL_TYPE_LENGTH } from '../../src/coordinator/classic-group/admission';
import { GROUP_BYTES, MEMBER_BYTES, OFFSET_BYTES } from '../../src/coordinator/footprint';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { deleteGroupsApi } from '../../src/protocol/apis/delete-groups';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, MINUTE_MS, offering, REBALANCE_MS } from './coordinator-rig';
import { FakeCoordinatorLog } from './fake-coordinator-log';

const { NONE, INVALID_COMMIT_OFFSET_SIZE, GROUP_MAX_SIZE_REACHED, MEMBER_ID_REQUIRED } = ErrorCode;
/** For groups with a one-letter id and one offset each. */
const roomFor = (groupCount: number) => ({ millraceGroupsMaxBytes: groupCount * (GROUP_BYTES + 1 + OFFSET_BYTES) });

test('at the limit nothing new is kept, while the groups that exist join and commit as before', async () => {
  const rig = new CoordinatorRig(roomFor(2));
  for (const groupId of 'ab') expect(await rig.commit('orders', 1, { groupId })).toBe(NONE);

  expect(await rig.commit('orders', 1, { groupId: 'c' })).toBe(INVALID_COMMIT_OFFSET_SIZE);
  expect(await rig.commit('payments', 1, { groupId: 'a' })).toBe(INVALID_COMMIT_OFFSET_SIZE);
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, committedMetadata: 'longer' }] }];
  expect(await rig.commit('orders', 1, { groupId: 'a', topics })).toBe(INVALID_COMMIT_OFFSET_SIZE);
  expect((await rig.member({ groupId: 'c' }).join()).errorCode).toBe(GROUP_MAX_SIZE_REACHED);
  expect(await rig.state('c')).toBe('Dead');
  expect(rig.logger.entries.filter(({ level }) => level === 'warn')).toHaveLength(1);

  const [member] = await rig.stableGroup({ groupId: 'a' });
  expect(await member.commit('orders', 2)).toBe(NONE);
});

test('the limit holds for all partitions together', async () => {
  const rig = new CoordinatorRig(roomFor(1));
  rig.createTopic(OFFSETS_TOPIC, 2);
  rig.groups.lead(1, new FakeCoordinatorLog(rig.clock, 0));
  expect(await rig.commit('orders', 1, { groupId: 'a' })).toBe(NONE);
  expect(await rig.commit('orders', 1, { groupId: 'b' })).toBe(INVALID_COMMIT_OFFSET_SIZE);
});

test('a deleted or expired group gives its room back', async () => {
  const rig = new CoordinatorRig(roomFor(1));
  await rig.commit('orders', 1, { groupId: 'a' });
  await rig.send(deleteGroupsApi, 2, { groupsNames: ['a'] });
  expect(await rig.commit('orders', 1, { groupId: 'b' })).toBe(NONE);
  await rig.advance(12 * MINUTE_MS);
  expect(await rig.commit('orders', 1, { groupId: 'c' })).toBe(NONE);
});

test('a restart under a lower limit loses no offset', async () => {
  const rig = new CoordinatorRig();
  for (const groupId of 'ab') await rig.commit('orders', 7, { groupId });
  await rig.restart(roomFor(1));
  expect([await rig.committed('orders', 'a'), await rig.committed('orders', 'b')]).toEqual([7, 7]);
  expect(await rig.commit('orders', 8, { groupId: 'b' })).toBe(NONE);
  expect(await rig.commit('orders', 1, { groupId: 'c' })).toBe(INVALID_COMMIT_OFFSET_SIZE);
});

test('members, ids handed out and assignments share a limit, and give all their room back', async () => {
  const rig = new CoordinatorRig({ millraceGroupsMaxBytes: 4.5 * MEMBER_BYTES });
  const askForIds = async (count: number) => {
    const codes = [];
    while (codes.length < count) codes.push((await rig.member().join({}, 5)).errorCode);
    return codes;
  };
  const member = rig.member();
  const assign = async (bytes: number) => {
    await member.join();
    const assignments = [{ memberId: member.memberId, assignment: Buffer.alloc(bytes) }];
    return (await member.sync([], { assignments })).errorCode;
  };
  expect(await assign(4 * MEMBER_BYTES)).toBe(ErrorCode.UNKNOWN_SERVER_ERROR);
  expect(await assign(2 * MEMBER_BYTES)).toBe(NONE);
  expect(await assign(2 * MEMBER_BYTES)).toBe(NONE);
  expect(await askForIds(2)).toEqual([MEMBER_ID_REQUIRED, GROUP_MAX_SIZE_REACHED]);

  await rig.advance(REBALANCE_MS);
  expect(await askForIds(5)).toEqual([...Array<number>(4).fill(MEMBER_ID_REQUIRED), GROUP_MAX_SIZE_REACHED]);
  await rig.send(deleteGroupsApi, 2, { groupsNames: ['billing'] });
  expect(await askForIds(4)).toEqual(Array(4).fill(MEMBER_ID_REQUIRED));
});

test('a protocol type, which outlives the members, has a limit of its own', async () => {
  const member = new CoordinatorRig().member();
  const join = async (length: number) => (await member.join({ protocolType: 'x'.repeat(length) })).errorCode;
  expect(await join(MAX_PROTOCOL_TYPE_LENGTH + 1)).toBe(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  expect(await join(MAX_PROTOCOL_TYPE_LENGTH)).toBe(NONE);
});

test('a name too long to be hashed makes no group, static member or protocol', async () => {
  const rig = new CoordinatorRig();
  const codesFor = async (name: string) => [
    await rig.commit('orders', 1, { groupId: name }),
    (await rig.member({ groupId: name }).join()).errorCode,
    (await rig.member({ groupId: 'a', groupInstanceId: name }).join()).errorCode,
    (await rig.member({ groupId: 'b', ...offering(name) }).join()).errorCode,
  ];
  const { INVALID_GROUP_ID, INVALID_REQUEST, INCONSISTENT_GROUP_PROTOCOL } = ErrorCode;
  expect(await codesFor('x'.repeat(MAX_NAME_LENGTH + 1))).toEqual([
    INVALID_GROUP_ID,
    INVALID_GROUP_ID,
    INVALID_REQUEST,
    INCONSISTENT_GROUP_PROTOCOL,
  ]);
  expect(await codesFor('x'.repeat(MAX_NAME_LENGTH))).toEqual([NONE, NONE, NONE, NONE]);
});
