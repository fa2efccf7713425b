import { expect, test } from 'vitest';
import { GROUP_BYTES } from '../../../src/coordinator/footprint';
import { encodeAssignment } from '../../../src/protocol/consumer-protocol';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { REBALANCE_MS, SESSION_MS } from '../coordinator-rig';
import { allReads, ConsumerRig, ORDERS, owning } from './consumer-rig';

const { NONE, GROUP_ID_NOT_FOUND, GROUP_MAX_SIZE_REACHED, REBALANCE_IN_PROGRESS } = ErrorCode;

async function mixedGroup(rig: ConsumerRig) {
  const [old] = await rig.stableClassics([[0, 1, 2]]);
  const modern = rig.consumer('z');
  await rig.converge(modern, old);
  return { old, modern };
}

test('a group moves member by member, no partition has two readers, and the offsets stay', async () => {
  const rig = new ConsumerRig();
  const olds = await rig.stableClassics([[0, 1], [2]]);
  await olds[0].commit('orders', 7);
  const members: { reads: string[]; poll(): Promise<unknown> }[] = [...olds];
  for (const [index, old] of olds.entries()) {
    members.push(rig.consumer(`new${index}`));
    for (let round = 0; round < 5; round++) {
      for (const member of members.toReversed()) {
        await member.poll();
        expect(allReads(...members)).toEqual([...new Set(allReads(...members))]);
      }
    }
    expect(members.map(({ reads }) => reads.length)).toEqual([1, 1, 1]);
    await old.leave();
    members.shift();
  }
  await rig.converge(...members);
  expect([allReads(...members), await rig.committed('orders')]).toEqual([ORDERS, 7]);
});

test('a partition that a cooperative member has yet to give up is not handed on by the move', async () => {
  const rig = new ConsumerRig();
  const [old] = await rig.stableClassics([[0, 1]], [owning([0, 1, 2])]);
  const modern = rig.consumer('z');
  await rig.converge(modern);
  expect([modern.reads, await old.heartbeat()]).toEqual([[], REBALANCE_IN_PROGRESS]);
});

test('a classic member that does not join again when told to is removed', async () => {
  const rig = new ConsumerRig();
  const [old] = await rig.stableClassics([[0, 1, 2]]);
  const modern = rig.consumer('z');
  await modern.poll();
  await rig.advance(REBALANCE_MS, old, modern);
  await modern.poll();
  expect(modern.reads).toEqual(ORDERS);
});

test.each(['kept', 'dropped'] as const)('both moves survive compaction, with tombstones %s', async (tombstones) => {
  const rig = new ConsumerRig();
  await rig.commit('orders', 7);
  const { modern } = await mixedGroup(rig);
  const before = await rig.describeConsumers();
  rig.compact(tombstones);
  await rig.restart();
  expect(await rig.describeConsumers()).toEqual(before);

  await modern.leave();
  rig.compact(tombstones);
  await rig.restart();
  expect([await rig.groupType(), (await rig.memberIds()).length]).toEqual(['classic', 1]);
  expect(await rig.committed('orders')).toBe(7);
});

test.each([
  ['at once', false],
  ['after a failover', true],
])("a group that is classic again assigns the leaver's partitions %s", async (_when, failsOver) => {
  const rig = new ConsumerRig();
  const { old, modern } = await mixedGroup(rig);
  await modern.leave();
  if (failsOver) await rig.restart();
  expect([await rig.groupType(), await old.heartbeat()]).toEqual(['classic', REBALANCE_IN_PROGRESS]);
  expect((await old.join()).leader).toBe(old.memberId);
});

test('a group is classic again when its last member of the consumer protocol falls silent', async () => {
  const rig = new ConsumerRig();
  const { old } = await mixedGroup(rig);
  await rig.advance(SESSION_MS, old);
  expect(await rig.groupType()).toBe('classic');
});

test('a static member changes its protocol and back with no rebalance, even at the size limit', async () => {
  const rig = new ConsumerRig({ groupConsumerMaxSize: 2 });
  const [, other] = await rig.stableClassics([[0, 1], [2]], [{ groupInstanceId: 'one' }]);
  const modern = rig.consumer('z', { instanceId: 'one' });
  await modern.poll();
  expect([modern.reads, await other.heartbeat()]).toEqual([ORDERS.slice(0, 2), NONE]);

  const again = rig.classicConsumer({ groupInstanceId: 'one' });
  await again.poll();
  await rig.restart();
  expect([await rig.groupType(), again.reads, await other.heartbeat()]).toEqual(['classic', ORDERS.slice(0, 2), NONE]);
});

test('the policy can forbid either way', async () => {
  const staying = new ConsumerRig({ groupConsumerMigrationPolicy: 'downgrade' });
  await staying.stableClassics([[0, 1, 2]]);
  expect((await staying.consumer('z').poll()).errorCode).toBe(GROUP_ID_NOT_FOUND);

  const moved = new ConsumerRig({ groupConsumerMigrationPolicy: 'upgrade' });
  const { old, modern } = await mixedGroup(moved);
  await modern.leave();
  await moved.converge(old);
  expect([await moved.groupType(), old.reads]).toEqual(['consumer', ORDERS]);
});

test('a group whose assignor passes data of its own stays classic', async () => {
  const rig = new ConsumerRig();
  const old = rig.member();
  await old.join();
  const assignment = Buffer.concat([encodeAssignment(0, []).subarray(0, -4), Buffer.from([0, 0, 0, 1, 42])]);
  await old.sync([], { assignments: [{ memberId: old.memberId, assignment }] });
  expect((await rig.consumer('z').poll()).errorMessage).toContain('their assignor passes data');
  expect(await old.heartbeat()).toBe(NONE);
});

test('a member for whom there is no place does not move the group', async () => {
  const rig = new ConsumerRig({ groupConsumerMaxSize: 1 });
  await rig.stableClassics([[0, 1, 2]]);
  expect((await rig.consumer('z').poll()).errorCode).toBe(GROUP_MAX_SIZE_REACHED);
  expect(await rig.groupType()).toBe('classic');
});

test('a group is not moved if its subscriptions would outgrow the memory limit', async () => {
  const millraceGroupsMaxBytes = 10 * GROUP_BYTES;
  const rig = new ConsumerRig({ millraceGroupsMaxBytes });
  const topics = Array.from({ length: 1000 }, (_, index) => `t${index}`);
  await rig.stableClassics([[]], [owning([], topics)]);
  expect((await rig.consumer('z').poll()).errorCode).toBe(GROUP_MAX_SIZE_REACHED);
  expect(rig.footprint.members).toBeLessThan(millraceGroupsMaxBytes);
});

test('a move that the log refuses leaves the group as it was', async () => {
  const rig = new ConsumerRig();
  const [old] = await rig.stableClassics([[0, 1, 2]]);
  expect((await rig.cutShort(0, () => rig.consumer('z').poll())).errorCode).toBe(ErrorCode.NOT_COORDINATOR);
  expect([await rig.groupType(), await old.heartbeat()]).toEqual(['classic', NONE]);
});
