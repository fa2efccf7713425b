import { describe, expect, test } from 'vitest';
import {
  MAX_GROUP_BYTES,
  MAX_MEMBERS,
  MAX_PENDING_MEMBERS,
  MAX_PROTOCOLS,
} from '../../src/coordinator/classic-group/admission';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { syncGroupApi } from '../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, isWaiting, MINUTE_MS, offering, SESSION_MS, subscription } from './coordinator-rig';

describe('joining', () => {
  test.each([0, 1, 2, 3])('in version %i a first member leads at once', async (version) => {
    const reply = await new CoordinatorRig().member().join({}, version);
    expect(reply.memberId).toMatch(/^app-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
    expect(reply).toMatchObject({ errorCode: 0, generationId: 1, protocolName: 'range', leader: reply.memberId });
    expect(reply.members).toMatchObject([{ memberId: reply.memberId, metadata: subscription('orders') }]);
  });

  test.each([4, 5, 6, 7, 8, 9])('in version %i a member must come back with the id it is given', async (version) => {
    const rig = new CoordinatorRig();
    const member = rig.member();
    const first = await member.join({}, version);
    expect(first).toMatchObject({ errorCode: ErrorCode.MEMBER_ID_REQUIRED, protocolName: version < 7 ? '' : null });
    expect(await rig.memberIds()).toEqual([]);
    expect(await member.join({}, version)).toMatchObject({ errorCode: 0, memberId: first.memberId, generationId: 1 });
  });

  test.each([
    ['no group id', { groupId: '' }, ErrorCode.INVALID_GROUP_ID],
    ['too short a session', { sessionTimeoutMs: 5999 }, ErrorCode.INVALID_SESSION_TIMEOUT],
    ['too long a session', { sessionTimeoutMs: 30 * MINUTE_MS + 1 }, ErrorCode.INVALID_SESSION_TIMEOUT],
    ['an id of its own making', { memberId: 'me' }, ErrorCode.UNKNOWN_MEMBER_ID],
    ['no protocol type', { protocolType: '' }, ErrorCode.INCONSISTENT_GROUP_PROTOCOL],
    ['no protocol', { protocols: [] }, ErrorCode.INCONSISTENT_GROUP_PROTOCOL],
    [
      'too many protocols',
      offering(...Array.from({ length: MAX_PROTOCOLS + 1 }, (_, index) => `p${index}`)),
      ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
    ],
  ])('a join with %s is refused, and creates no group', async (_, changes, errorCode) => {
    const rig = new CoordinatorRig();
    expect(await rig.member().join(changes)).toMatchObject({ errorCode, generationId: -1 });
    expect(await rig.state()).toBe('Dead');
  });

  test('a newcomer with nothing in common with the group leaves it undisturbed', async () => {
    const rig = new CoordinatorRig();
    await rig.stableGroup({});
    for (const changes of [offering('sticky'), { protocolType: 'connect' }]) {
      expect((await rig.member().join(changes)).errorCode).toBe(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
    }
    expect(await rig.state()).toBe('Stable');
  });

  test('the group takes the protocol that most prefer among those that all support', async () => {
    const rig = new CoordinatorRig();
    await rig.stableGroup(
      offering('own', 'range', 'sticky'),
      offering('own', 'sticky', 'range'),
      offering('sticky', 'range'),
    );
    expect((await rig.describe()).protocolData).toBe('sticky');
  });

  test('a client id of the greatest length still gives a member id that survives a restart', async () => {
    const rig = new CoordinatorRig();
    const member = rig.member();
    await member.join({}, 3, '😀'.repeat(8191));
    await member.sync([member]);
    await rig.restart();
    expect(await member.heartbeat()).toBe(ErrorCode.NONE);
  });

  test('members that start together share the first rebalance', async () => {
    const rig = new CoordinatorRig({ groupInitialRebalanceDelayMs: 3000 });
    const first = rig.member().join();
    await rig.clock.advance(2999);
    const second = rig.member().join();
    await rig.clock.advance(3000);
    expect(await isWaiting(first)).toBe(true);
    await rig.clock.advance(1);
    expect((await first).members).toHaveLength(2);
    expect(await second).toMatchObject({ generationId: 1, members: [] });
  });

  test('a stream of newcomers delays the first rebalance no longer than its timeout', async () => {
    const rig = new CoordinatorRig({ groupInitialRebalanceDelayMs: 3000 });
    const first = rig.member().join({ rebalanceTimeoutMs: 7000 });
    for (let second = 0; second < 7; second++) {
      expect(await isWaiting(first)).toBe(true);
      void rig.member().join();
      await rig.clock.advance(1000);
    }
    expect((await first).members).toHaveLength(8);
  });
});

describe('rebalancing', () => {
  test('a newcomer waits until the others have heard of it and rejoined', async () => {
    const rig = new CoordinatorRig();
    const [old] = await rig.stableGroup({});
    const newcomer = rig.member();
    const joining = newcomer.join();
    expect(await isWaiting(joining)).toBe(true);
    expect(await old.heartbeat()).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect((await old.sync()).errorCode).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect((await old.join()).members).toHaveLength(2);
    expect(await joining).toMatchObject({ generationId: 2, leader: old.memberId, members: [] });

    const syncing = newcomer.sync();
    expect(await isWaiting(syncing)).toBe(true);
    expect(await old.heartbeat()).toBe(ErrorCode.NONE);
    expect(String((await old.sync([old, newcomer])).assignment)).toBe('0');
    expect(await syncing).toMatchObject({
      assignment: Buffer.from('1'),
      protocolType: 'consumer',
      protocolName: 'range',
    });
  });

  test('a member that the leader left out gets an empty assignment, not its last one', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    await Promise.all([leader.join(), follower.join()]);
    await leader.sync([leader]);
    expect(await follower.sync()).toMatchObject({ errorCode: 0, assignment: Buffer.alloc(0) });
  });

  test('a follower that repeats its join is told the current generation, but the leader starts a rebalance', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    expect(await follower.join()).toMatchObject({ generationId: 2, members: [] });
    expect(await rig.state()).toBe('Stable');
    void leader.join();
    expect(await follower.heartbeat()).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
  });

  test('a leader that missed the answer to its join gets the members again', async () => {
    const leader = new CoordinatorRig().member();
    expect(await leader.join()).toEqual(await leader.join());
  });

  test('a cooperative member that gave partitions up starts the second round, and commits meanwhile', async () => {
    const rig = new CoordinatorRig();
    const owning = (partitions: string) => ({
      protocols: [{ name: 'cooperative', metadata: Buffer.from(partitions) }],
    });
    const [leader, follower] = await rig.stableGroup(owning(''), owning('0,1'));
    const rejoining = follower.join(owning('0'));
    expect(await follower.commit('orders', 5)).toBe(ErrorCode.NONE);
    expect((await leader.join()).members.map(({ metadata }) => String(metadata))).toEqual(['', '0']);
    expect((await rejoining).generationId).toBe(3);
  });

  test('a request from outside the current generation is refused', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    for (const [changes, errorCode] of [
      [{ generationId: 2 }, ErrorCode.ILLEGAL_GENERATION],
      [{ memberId: 'stranger' }, ErrorCode.UNKNOWN_MEMBER_ID],
      [{ groupId: 'other' }, ErrorCode.UNKNOWN_MEMBER_ID],
      [{ groupId: '' }, ErrorCode.INVALID_GROUP_ID],
    ] as const) {
      expect((await rig.send(heartbeatApi, 0, { ...member.identity, ...changes })).errorCode).toBe(errorCode);
      expect((await rig.send(syncGroupApi, 0, { ...member.identity, ...changes })).errorCode).toBe(errorCode);
    }
    for (const changes of [
      { protocolName: 'sticky' },
      { protocolType: 'connect' },
      { protocolName: null },
      { protocolType: null },
    ]) {
      expect((await member.sync([], changes)).errorCode).toBe(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
    }
  });

  test('a held join is answered when its member sends another', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    const [first, second] = [leader.join(), leader.join()];
    expect((await first).errorCode).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    await follower.join();
    expect((await second).errorCode).toBe(ErrorCode.NONE);
  });

  test('a held sync is answered when its member sends another, and when a new rebalance starts', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    await Promise.all([leader.join(), follower.join()]);
    const [first, second] = [follower.sync(), follower.sync()];
    expect((await first).errorCode).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect(await isWaiting(second)).toBe(true);
    void rig.member().join();
    expect((await second).errorCode).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
  });

  test('a stable group carries on after a restart, and a member that never shows up is removed', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    const before = await rig.describe();
    await rig.clock.advance(SESSION_MS - 1);
    await rig.restart();
    await rig.advance(SESSION_MS - 1, follower);
    expect(await rig.describe()).toEqual(before);
    expect(String((await follower.sync()).assignment)).toBe('1');
    await rig.clock.advance(1);
    expect(await leader.heartbeat()).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await follower.join()).toMatchObject({ generationId: 3, leader: follower.memberId });
  });
});

describe('limits', () => {
  test('a full group refuses a newcomer and stays stable', async () => {
    const rig = new CoordinatorRig({ groupMaxSize: 2 });
    await rig.stableGroup({}, {});
    expect((await rig.member().join()).errorCode).toBe(ErrorCode.GROUP_MAX_SIZE_REACHED);
    expect(await rig.state()).toBe('Stable');
  });

  test('a group over a lowered limit rebalances, and the last to rejoin is left out', async () => {
    const rig = new CoordinatorRig();
    const [first, second, third] = await rig.stableGroup({}, {}, {});
    await rig.restart({ groupMaxSize: 2 });
    const replies = await Promise.all([third.join(), second.join(), first.join()]);
    expect(replies.map(({ errorCode }) => errorCode)).toEqual([0, 0, ErrorCode.GROUP_MAX_SIZE_REACHED]);
  });

  test('members are bounded even with no group.max.size', async () => {
    const rig = new CoordinatorRig({ groupInitialRebalanceDelayMs: 3000 });
    for (let count = 0; count < MAX_MEMBERS; count++) void rig.member().join();
    expect((await rig.member().join()).errorCode).toBe(ErrorCode.GROUP_MAX_SIZE_REACHED);
    expect(await rig.memberIds()).toHaveLength(MAX_MEMBERS);
  });

  test('the oldest pending member makes way once there are too many', async () => {
    const rig = new CoordinatorRig();
    const members = Array.from({ length: MAX_PENDING_MEMBERS + 1 }, () => rig.member());
    await Promise.all(members.map((member) => member.join({}, 9)));
    expect((await members[0]!.join({}, 9)).errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect((await members[1]!.join({}, 9)).errorCode).toBe(ErrorCode.NONE);
  });

  test("the metadata of a group's members is bounded", async () => {
    const rig = new CoordinatorRig({ groupInitialRebalanceDelayMs: 3000 });
    const half = { protocols: [{ name: 'range', metadata: Buffer.alloc(MAX_GROUP_BYTES / 2) }] };
    expect(await isWaiting(rig.member().join(half))).toBe(true);
    expect((await rig.member().join(half)).errorCode).toBe(ErrorCode.GROUP_MAX_SIZE_REACHED);
  });
});
