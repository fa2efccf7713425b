import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { checkGroup, Member, protocols, soleMember, startRebalance, subscription, untilGroupIs } from '../group-steps';
import { inLatestVersion, inVersionsSince } from '../script';
import { createTopic } from '../topic-steps';

const restarts = inVersionsSince(joinGroupApi, 5, 'static members that restart', async (s) => {
  const groupId = s.name('g');
  const instance = (groupInstanceId: string) => new Member(s, groupId, groupInstanceId, { groupInstanceId });
  const [leader, follower] = [instance('one'), instance('two')];
  await leader.join('the first instance');
  await leader.sync(undefined, [leader]);
  await (
    await startRebalance(s, leader, follower)
  )();
  await leader.sync(undefined, [leader, follower]);
  await follower.sync();

  const newFollower = instance('two');
  await newFollower.join('the follower restarts');
  await newFollower.sync('it has its old assignment');
  await leader.heartbeat('the leader sees no rebalance');
  await follower.heartbeat("the old follower's heartbeat");
  await follower.sync("the old follower's sync");
  await follower.join("the old follower's join");
  await s.check("the old follower's commit", offsetCommitApi, follower.commitRequest(await createTopic(s, 't'), 1n));

  const newLeader = instance('one');
  await newLeader.join('the leader restarts');
  await newLeader.sync('the leader has its old assignment');
  await checkGroup(s, 'the group', groupId);
  await s.check('an unknown instance', heartbeatApi, { ...newLeader.identity, groupInstanceId: 'three' });
  await s.check('no instance', heartbeatApi, { ...newLeader.identity, groupInstanceId: null });
  await s.check('a join as an unknown instance', joinGroupApi, newLeader.joinRequest({ groupInstanceId: 'three' }));
});

const changes = inLatestVersion(joinGroupApi, 'static members that come back changed', async (s) => {
  const { groupId } = await soleMember(s, 'g', { groupInstanceId: 'one', protocols: protocols('range', 'sticky') });
  const instance = () => new Member(s, groupId, 'a', { groupInstanceId: 'one' });
  await instance().join('with other metadata', { protocols: [{ name: 'range', metadata: subscription('other') }] });
  await instance().join('with no protocol in common with itself', { protocols: protocols('roundrobin') });
  await instance().join('with another first choice', { protocols: protocols('sticky', 'range') });
  await instance().join('before the sync');
  await checkGroup(s, 'the group', groupId);
});

const absence = inLatestVersion(joinGroupApi, 'static members during a rebalance', async (s) => {
  const away = await soleMember(s, 'away', { groupInstanceId: 'one', rebalanceTimeoutMs: 2000 });
  await new Member(s, away.groupId, 'b', { rebalanceTimeoutMs: 2000 }).join('a rebalance that a static leader misses');

  const a = await soleMember(s, 'g');
  const [old, fresh] = ['old', 'fresh'].map((client) => new Member(s, a.groupId, client, { groupInstanceId: 'two' }));
  const replaced = old.join('a waiting join whose instance restarts');
  await untilGroupIs(s, a.groupId, 'PreparingRebalance', 2);
  const replacing = fresh.join('the join that replaces it');
  await replaced;
  await Promise.all([a.join('the leader'), replacing]);
});

const removal = inVersionsSince(leaveGroupApi, 3, 'removing static members', async (s) => {
  const { groupId } = await soleMember(s, 'g', { groupInstanceId: 'one' });
  const remove = (step: string, groupInstanceId: string, memberId = '') =>
    s.check(step, leaveGroupApi, { groupId, members: [{ groupInstanceId, memberId }] });
  await remove('an unknown instance', 'two');
  await remove('another member id', 'one', 'stranger');
  await remove('by instance alone', 'one');
  await checkGroup(s, 'the group', groupId);
});

export const staticMemberScripts = [restarts, changes, absence, removal];
