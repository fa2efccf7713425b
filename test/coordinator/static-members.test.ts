import { expect, test } from 'vitest';
import { leaveGroupApi } from '../../src/protocol/apis/leave-group';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, isWaiting, MINUTE_MS, offering, REBALANCE_MS, SESSION_MS } from './coordinator-rig';

const a = { groupInstanceId: 'a' };
const b = { groupInstanceId: 'b' };

test('a static member that restarts inherits its assignment with no rebalance, and its old self is fenced', async () => {
  const rig = new CoordinatorRig();
  const [leader, old] = await rig.stableGroup(a, b);
  const heir = rig.member(b);
  expect(await heir.join()).toMatchObject({ generationId: 2, leader: leader.memberId, skipAssignment: false });
  expect(heir.memberId).toMatch(/^b-/);

  for (const restarts of [false, true]) {
    if (restarts) await rig.restart();
    expect(String((await heir.sync()).assignment)).toBe('1');
    expect(await leader.heartbeat()).toBe(ErrorCode.NONE);
    expect(await old.heartbeat()).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect((await old.join()).errorCode).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect((await old.sync()).errorCode).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect(await old.commit('orders', 1)).toBe(ErrorCode.FENCED_INSTANCE_ID);
  }
});

test('a restarted leader learns the members, and is told to skip the assignment', async () => {
  const rig = new CoordinatorRig();
  await rig.stableGroup(a, b);
  const reply = await rig.member(a).join();
  expect(reply).toMatchObject({ skipAssignment: true, leader: reply.memberId });
  expect(reply.members.map(({ groupInstanceId }) => groupInstanceId).sort()).toEqual(['a', 'b']);
});

test("a restarted leader too old to skip the assignment isn't told that it leads", async () => {
  const rig = new CoordinatorRig();
  const [old] = await rig.stableGroup(a, b);
  expect(await rig.member(a).join({}, 8)).toMatchObject({ errorCode: 0, leader: old.memberId, members: [] });
});

test('a restart that changes the vote starts a rebalance', async () => {
  const rig = new CoordinatorRig();
  const [leader] = await rig.stableGroup({ ...a, ...offering('sticky', 'range') }, b);
  const joining = rig.member({ ...b, ...offering('sticky', 'range') }).join();
  expect(await leader.heartbeat()).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
  await leader.join();
  expect((await joining).protocolName).toBe('sticky');
});

test('a member that restarted quietly still has all its protocols in the next vote', async () => {
  const rig = new CoordinatorRig();
  await rig.stableGroup(a);
  await rig.member({ ...a, ...offering('range', 'sticky') }).join();
  expect(await isWaiting(rig.member(offering('sticky')).join())).toBe(true);
});

test("a restart in a rebalance fences the old self's held join or sync", async () => {
  const rig = new CoordinatorRig();
  const [leader, first] = await rig.stableGroup(a, b);
  const joining = first.join(offering('range', 'sticky'));
  const second = rig.member(b);
  await Promise.all([second.join(), leader.join()]);
  expect((await joining).errorCode).toBe(ErrorCode.FENCED_INSTANCE_ID);

  const syncing = second.sync();
  void rig.member(b).join();
  expect((await syncing).errorCode).toBe(ErrorCode.FENCED_INSTANCE_ID);
  expect(await rig.state()).toBe('PreparingRebalance');
});

test('a static member that misses a rebalance keeps its place, but not the lead', async () => {
  const rig = new CoordinatorRig();
  const [absent, present] = await rig.stableGroup({ ...a, sessionTimeoutMs: MINUTE_MS }, b);
  const joining = present.join(offering('range', 'sticky'));
  await rig.clock.advance(REBALANCE_MS);
  expect(await joining).toMatchObject({
    leader: present.memberId,
    members: [{ memberId: absent.memberId }, { memberId: present.memberId }],
  });
});

test('a rebalance that no static member attends still has a deadline for whoever comes later', async () => {
  const rig = new CoordinatorRig();
  const [, leaver] = await rig.stableGroup({ ...a, sessionTimeoutMs: 10 * MINUTE_MS }, {});
  await leaver.leave();
  await rig.clock.advance(REBALANCE_MS);
  const joining = rig.member().join();
  await rig.clock.advance(REBALANCE_MS);
  expect((await joining).members).toHaveLength(2);
});

test('a restarted static member that falls silent is removed', async () => {
  const rig = new CoordinatorRig();
  await rig.stableGroup(a);
  await rig.member(a).join();
  await rig.clock.advance(SESSION_MS);
  expect(await rig.state()).toBe('Empty');
});

test("a restart doesn't excuse a member from collecting its assignment", async () => {
  const rig = new CoordinatorRig();
  const [leader, follower] = await rig.stableGroup(a, b);
  await Promise.all([leader.join(), follower.join()]);
  await leader.sync([leader, follower]);
  const heir = rig.member(b);
  await heir.join();
  await rig.advance(REBALANCE_MS, leader, heir);
  expect(await rig.memberIds()).toEqual([leader.memberId]);
});

test('a leader that restarts in a rebalance still leads', async () => {
  const rig = new CoordinatorRig();
  const [, follower] = await rig.stableGroup(a, b);
  void follower.join(offering('range', 'sticky'));
  const reply = await rig.member(a).join();
  expect(reply.leader).toBe(reply.memberId);
});

test('a static member can restart in a full group', async () => {
  const rig = new CoordinatorRig({ groupMaxSize: 1 });
  await rig.stableGroup(a);
  expect((await rig.member(a).join()).errorCode).toBe(ErrorCode.NONE);
});

test("when a restart can't be stored, the old self stays", async () => {
  const rig = new CoordinatorRig();
  const [old] = await rig.stableGroup(a);
  rig.log.refusal = ErrorCode.KAFKA_STORAGE_ERROR;
  expect((await rig.member(a).join()).errorCode).toBe(ErrorCode.NOT_COORDINATOR);
  expect(await old.heartbeat()).toBe(ErrorCode.NONE);
});

test('an operator removes a static member by its instance id', async () => {
  const rig = new CoordinatorRig();
  const [staying] = await rig.stableGroup(a, b);
  const members = [{ ...a, memberId: 'stale' }, b, { groupInstanceId: 'c' }];
  expect((await rig.send(leaveGroupApi, 3, { groupId: 'billing', members })).members).toEqual([
    { ...a, memberId: 'stale', errorCode: ErrorCode.FENCED_INSTANCE_ID },
    { ...b, memberId: '', errorCode: ErrorCode.NONE },
    { groupInstanceId: 'c', memberId: '', errorCode: ErrorCode.UNKNOWN_MEMBER_ID },
  ]);
  expect(await rig.memberIds()).toEqual([staying.memberId]);
});
