import { describe, expect, test } from 'vitest';
import { leaveGroupApi } from '../../src/protocol/apis/leave-group';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, isWaiting, MINUTE_MS, offering, REBALANCE_MS, SESSION_MS } from './coordinator-rig';

describe('deadlines', () => {
  test('a member that falls silent is removed, and the last one leaves an empty group', async () => {
    const rig = new CoordinatorRig();
    const [living] = await rig.stableGroup({}, {});
    await rig.advance(SESSION_MS - 1, living);
    expect(await rig.state()).toBe('Stable');
    await rig.clock.advance(1);
    expect(await rig.memberIds()).toEqual([living.memberId]);
    await rig.clock.advance(SESSION_MS);
    await rig.restart();
    expect(await rig.describe()).toMatchObject({ groupState: 'Empty', protocolType: 'consumer', members: [] });
    expect((await rig.member().join()).generationId).toBe(4);
  });

  test('a member that sends heartbeats but never rejoins is dropped, and those who wait outlive their sessions', async () => {
    const rig = new CoordinatorRig();
    const [stuck, follower] = await rig.stableGroup({}, {});
    const joining = follower.join(offering('range', 'sticky'));
    await rig.advance(REBALANCE_MS - 1, stuck);
    expect(await isWaiting(joining)).toBe(true);
    await rig.clock.advance(1);
    expect(await joining).toMatchObject({ errorCode: 0, leader: follower.memberId, members: [{}] });
  });

  test('version 0 has no rebalance timeout, so the session timeout serves as one', async () => {
    const rig = new CoordinatorRig();
    const stuck = rig.member();
    await stuck.join({}, 0);
    await stuck.sync();
    const joining = rig.member().join({}, 0);
    await rig.advance(SESSION_MS - 1, stuck);
    expect(await isWaiting(joining)).toBe(true);
    await rig.clock.advance(1);
    expect((await joining).members).toHaveLength(1);
  });

  test('a leader that sends heartbeats but never syncs is dropped', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    await Promise.all([leader.join(), follower.join()]);
    const syncing = follower.sync();
    await rig.advance(REBALANCE_MS - 1, leader);
    expect(await isWaiting(syncing)).toBe(true);
    await rig.clock.advance(1);
    expect((await syncing).errorCode).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect(await rig.memberIds()).toEqual([follower.memberId]);
  });

  test('a follower that never collects its assignment is dropped', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    await Promise.all([leader.join(), follower.join()]);
    await leader.sync([leader, follower]);
    await rig.advance(REBALANCE_MS, leader, follower);
    expect(await rig.memberIds()).toEqual([leader.memberId]);
  });

  test('a member that was given an id and never returns holds a rebalance up for one session', async () => {
    const rig = new CoordinatorRig();
    const [leader] = await rig.stableGroup({});
    const pending = rig.member();
    await pending.join({}, 9);
    const joining = leader.join();
    await rig.clock.advance(SESSION_MS - 1);
    expect(await isWaiting(joining)).toBe(true);
    await rig.clock.advance(1);
    expect((await joining).members).toHaveLength(1);
    expect((await pending.join({}, 9)).errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
  });

  test('a newcomer waits five minutes at most, however long the rebalance may take', async () => {
    const rig = new CoordinatorRig();
    const [stuck] = await rig.stableGroup({ rebalanceTimeoutMs: 2 ** 31 - 1 });
    const joining = rig.member().join();
    await rig.advance(5 * MINUTE_MS, stuck);
    expect((await joining).errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
  });
});

describe('leaving', () => {
  test('a batch of leavers gets an answer each, and the rest rebalance', async () => {
    const rig = new CoordinatorRig();
    const [first, second, third] = await rig.stableGroup({}, {}, {});
    const members = [first.identity, { memberId: 'stranger' }, second.identity];
    const reply = await rig.send(leaveGroupApi, 5, { groupId: 'billing', members });
    expect(reply.members.map(({ errorCode }) => errorCode)).toEqual([0, ErrorCode.UNKNOWN_MEMBER_ID, 0]);
    expect(await third.join()).toMatchObject({ generationId: 3, leader: third.memberId });
  });

  test('a member that leaves while it waits has its join answered', async () => {
    const rig = new CoordinatorRig();
    const [leader] = await rig.stableGroup({}, {});
    const joining = leader.join();
    expect(await leader.leave()).toBe(ErrorCode.NONE);
    expect((await joining).errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await leader.leave()).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
  });

  test("a stranger's leave doesn't disturb the group", async () => {
    const rig = new CoordinatorRig();
    await rig.stableGroup({});
    expect([await rig.member().leave(), await rig.state()]).toEqual([ErrorCode.UNKNOWN_MEMBER_ID, 'Stable']);
  });

  test('a pending member that leaves stops holding the rebalance up', async () => {
    const rig = new CoordinatorRig();
    const [leader] = await rig.stableGroup({});
    const pending = rig.member();
    await pending.join({}, 9);
    const joining = leader.join();
    expect(await pending.leave()).toBe(ErrorCode.NONE);
    expect((await joining).generationId).toBe(2);
  });
});
