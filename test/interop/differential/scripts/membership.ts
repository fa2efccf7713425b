import { findCoordinatorApi } from '../../../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { syncGroupApi } from '../../../../src/protocol/apis/sync-group';
import { checkGroup, Member, protocols, soleMember, startRebalance, untilGroupIs } from '../group-steps';
import { inEveryVersion, inLatestVersion, inVersions } from '../script';

const finding = inEveryVersion(findCoordinatorApi, 'keys', async (s) => {
  const find = (step: string, key: string, keyType = 0) =>
    s.check(step, findCoordinatorApi, s.version < 4 ? { key, keyType } : { coordinatorKeys: [key], keyType });
  await find('a group', 'g');
  await find('an empty key', '');
  if (s.version >= 1) await find('an unknown key type', 'g', 9);
  if (s.version >= 1) await find('a share key that is not one', 'g', 2);
  if (s.version < 4) return;
  await s.check('several keys', findCoordinatorApi, { coordinatorKeys: ['b', 'a', 'b'] }, { keepsOrder: true });
  await s.check('no keys', findCoordinatorApi, {});
});

const joining = inEveryVersion(joinGroupApi, 'rebalances and refusals', async (s) => {
  const groupId = s.name('g');
  const a = new Member(s, groupId, 'a', { protocols: protocols('sticky', 'range') });
  const b = new Member(s, groupId, 'b');
  const refuse = (step: string, changes: object) => s.check(step, joinGroupApi, b.joinRequest(changes));
  await refuse('no group id', { groupId: '' });
  await refuse('a session timeout too short', { sessionTimeoutMs: 99 });
  await refuse('a session timeout too long', { sessionTimeoutMs: 1_800_001 });
  await refuse('a member id for a missing group', { memberId: 'stranger' });
  await checkGroup(s, 'the group after refusals', groupId);
  await refuse('no protocols', { groupId: s.name('bare'), protocols: [] });
  await refuse('no protocol type', { groupId: s.name('bare'), protocolType: '' });

  await a.join('the first member');
  await a.join('the same join again');
  await a.sync(undefined, [a]);
  await refuse('an unknown member id', { memberId: 'stranger' });
  await refuse('another protocol type', { protocolType: 'connect' });
  await refuse('no protocol in common', { protocols: protocols('roundrobin') });

  const second = b.join('the second member');
  await untilGroupIs(s, groupId, 'PreparingRebalance', 2);
  await Promise.all([a.join('the leader rejoins'), second]);
  await a.sync(undefined, [a, b]);
  await b.sync();
  await b.join('a follower rejoins unchanged');
  await checkGroup(s, 'the group after that', groupId);

  const changed = b.join('a follower rejoins changed', { protocols: protocols('sticky', 'range') });
  await untilGroupIs(s, groupId, 'PreparingRebalance', 2);
  await Promise.all([a.join('the leader follows it'), changed]);
  await a.sync(undefined, [a, b]);
  await a.leave();
  await b.join('the follower takes over');
  await b.sync(undefined, [b]);
  await b.join('the leader rejoins unchanged');
  await b.leave();
  await new Member(s, groupId, 'c', { protocolType: 'connect' }).join('another protocol type in the emptied group');
});

const pending = inLatestVersion(joinGroupApi, 'a member that has only been given its id', async (s) => {
  const a = new Member(s, s.name('g'), 'a');
  a.memberId = (await s.ask('the id', joinGroupApi, a.joinRequest(), a)).memberId;
  await checkGroup(s, 'the group', a.groupId);
  await a.heartbeat('its heartbeat');
  await a.sync('its sync');
  await s.check('it leaves', leaveGroupApi, { groupId: a.groupId, members: [a.identity] });
  await a.join('it joins after leaving');
});

// From version 4 a short session timeout would also race the second join.
const deadlines = inVersions(joinGroupApi, [3], 'deadlines', async (s) => {
  const silent = new Member(s, s.name('silent'), 'a', { sessionTimeoutMs: 100 });
  await silent.join();
  await untilGroupIs(s, silent.groupId, 'Empty', 0);
  await silent.heartbeat('a heartbeat after the session ran out');

  const unsynced = new Member(s, s.name('unsynced'), 'a', { rebalanceTimeoutMs: 100 });
  await unsynced.join();
  await untilGroupIs(s, unsynced.groupId, 'Empty', 0);
  await unsynced.sync('a sync after its deadline');

  const absent = await soleMember(s, 'absent', { rebalanceTimeoutMs: 2000 });
  await new Member(s, absent.groupId, 'b', { rebalanceTimeoutMs: 2000 }).join('a rebalance that the leader misses');
  await absent.heartbeat('a heartbeat from the member that missed it');
});

const syncing = inEveryVersion(syncGroupApi, 'assignments and refusals', async (s) => {
  const [a, b] = ['a', 'b'].map((client) => new Member(s, s.name('g'), client));
  const sync = (step: string, changes: object) =>
    s.check(step, syncGroupApi, { ...a.identity, ...a.protocol, ...changes });
  await sync('a missing group', { memberId: 'stranger' });
  await sync('no group id', { groupId: '' });
  await a.join();
  await sync('an unknown member', { memberId: 'stranger' });
  await sync('another generation', { generationId: 9 });
  if (s.version >= 5) {
    await sync('no protocol', { protocolName: null });
    await sync('another protocol type', { protocolType: 'connect', protocolName: 'range' });
    await sync('another protocol', { protocolType: 'consumer', protocolName: 'sticky' });
  }
  await a.sync('the leader', [a, b]);
  await a.sync('again, with other assignments');
  const finish = await startRebalance(s, a, b);
  await sync('while members rejoin', {});
  await finish();
  await Promise.all([b.sync('a follower that waits'), a.sync('a leader that gives itself nothing', [b])]);
  await Promise.all([a.leave(), b.leave()]);
  await sync('an emptied group', {});
});

const heartbeats = inEveryVersion(heartbeatApi, 'in each state', async (s) => {
  const [a, b] = ['a', 'b'].map((client) => new Member(s, s.name('g'), client));
  const beat = (step: string, changes: object) => s.check(step, heartbeatApi, { ...a.identity, ...changes });
  await beat('a missing group', { memberId: 'stranger' });
  await beat('no group id', { groupId: '' });
  await a.join();
  await a.heartbeat('before the sync');
  await a.sync(undefined, [a]);
  await a.heartbeat('in a stable group');
  await beat('an unknown member', { memberId: 'stranger' });
  await beat('no member id', { memberId: '' });
  await beat('another generation', { generationId: 9 });
  const finish = await startRebalance(s, a, b);
  await a.heartbeat('while members rejoin');
  await beat('another generation while members rejoin', { generationId: 9 });
  await finish();
  await Promise.all([a.leave(), b.leave()]);
  await a.heartbeat('in an emptied group');
});

const leaving = inEveryVersion(leaveGroupApi, 'leaving', async (s) => {
  const a = await soleMember(s, 'g');
  const b = new Member(s, a.groupId, 'b');
  const leave = (step: string, groupId: string, ...memberIds: string[]) => {
    const members = memberIds.map((memberId) => ({ memberId, reason: 'done' }));
    const request = s.version < 3 ? { groupId, memberId: memberIds[0] } : { groupId, members };
    return s.check(step, leaveGroupApi, request, { keepsOrder: true });
  };
  await (
    await startRebalance(s, a, b)
  )();
  await a.sync(undefined, [a, b]);
  await leave('a missing group', s.name('missing'), 'stranger');
  await leave('no group id', '', 'stranger');
  await leave('an unknown member', a.groupId, 'stranger');
  await leave('no member id', a.groupId, '');
  if (s.version >= 3) await leave('no members', a.groupId);
  await leave('a follower, among others', a.groupId, b.memberId, 'stranger', b.memberId);
  await a.heartbeat('the heartbeat of the one that stays');
  await leave('the last member', a.groupId, a.memberId);
  await checkGroup(s, 'the group', a.groupId);
  await leave('an emptied group', a.groupId, a.memberId);
});

export const membershipScripts = [finding, joining, pending, deadlines, syncing, heartbeats, leaving];
