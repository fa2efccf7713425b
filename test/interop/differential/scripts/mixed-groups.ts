import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { joinGroupApi, type JoinGroupRequestInput } from '../../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { syncGroupApi } from '../../../../src/protocol/apis/sync-group';
import { Writer } from '../../../../src/protocol/wire/writer';
import { checkConsumerGroup, ConsumerMember } from '../consumer-group-steps';
import { checkGroup, checkListing, commit, Member, soleMember, untilGroupIs } from '../group-steps';
import { inLatestVersion, inVersions } from '../script';
import type { Session } from '../session';
import { createTopic, succeeded, type Topic } from '../topic-steps';

const api = consumerGroupHeartbeatApi;
const NO_USER_DATA = -1;

function writePartitions(writer: Writer, { name }: Topic, partitions: readonly number[]) {
  writer.int32(1);
  writer.string(name, false);
  for (const value of [partitions.length, ...partitions]) writer.int32(value);
}

/** A classic leader's assignment, in version 0. */
function assignmentOf(topic: Topic, partitions: readonly number[]) {
  const writer = new Writer();
  writer.int16(0);
  writePartitions(writer, topic, partitions);
  writer.int32(NO_USER_DATA);
  return writer.buffer.subarray(0, writer.length);
}

/** What a classic member joins with. Version 1 of its metadata is the first to say what it still owns. */
function owning(topic: Topic, partitions: readonly number[] = [], name = 'range') {
  const writer = new Writer();
  writer.int16(1);
  writer.int32(1);
  writer.string(topic.name, false);
  writer.int32(NO_USER_DATA);
  if (partitions.length === 0) writer.int32(0);
  else writePartitions(writer, topic, partitions);
  return { protocols: [{ name, metadata: writer.buffer.subarray(0, writer.length) }] };
}

/** A classic group of one, which owns the given partitions. */
async function classicOwner(s: Session, topic: Topic, partitions: number[], settings: JoinGroupRequestInput = {}) {
  const member = new Member(s, s.name('g'), 'old', { ...owning(topic), ...settings });
  await member.join();
  const assignments = [{ memberId: member.memberId, assignment: assignmentOf(topic, partitions) }];
  succeeded(await s.send(syncGroupApi, { ...member.identity, ...member.protocol, assignments }, member));
  return member;
}

const migrating = inLatestVersion(api, 'from the classic protocol and back', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const old = await classicOwner(s, topic, [0, 1]);
  const { groupId } = old;
  const modern = new ConsumerMember(s, groupId, 'z', [topic]);
  await modern.join('a member of the consumer protocol joins');
  await checkConsumerGroup(s, 'the mixed group', groupId);
  await old.heartbeat('the classic member is told to join again');
  await old.join('it joins again');
  await old.sync('it syncs');
  await old.heartbeat('it has settled');
  await s.check('it heartbeats in an old generation', heartbeatApi, { ...old.identity, generationId: 1 });
  await s.check('it commits', offsetCommitApi, old.commitRequest(topic, 1n));
  await modern.heartbeat('the other gets its share');
  await modern.leave('the last of the consumer protocol leaves');
  await checkListing(s, 'the group is classic again');
  await old.heartbeat('the classic member afterwards');
  await old.join('it leads the classic group');
});

const cooperating = inLatestVersion(api, 'a classic member that revokes cooperatively', async (s) => {
  const topic = await createTopic(s, 't', 4);
  const old = await classicOwner(s, topic, [0, 1, 2, 3]);
  const modern = new ConsumerMember(s, old.groupId, 'z', [topic]);
  await modern.join();
  await old.sync('it syncs before it has joined again');
  await old.join('it joins with all that it had', owning(topic, [0, 1, 2, 3]));
  await old.sync('it learns what it keeps');
  await modern.heartbeat('the other waits');
  await old.heartbeat('it is told to join again');
  await s.check('it commits what it gives up', offsetCommitApi, old.commitRequest(topic, 1n));
  await old.join('it joins with the rest', owning(topic, [0, 1]));
  await old.sync('it has settled');
  await modern.heartbeat('the other gets its share');
  await checkConsumerGroup(s, 'the group', old.groupId);
});

const visiting = inVersions(joinGroupApi, [3, 9], 'a group of the consumer protocol', async (s) => {
  const topic = await createTopic(s, 't', 2);
  // As a static member it has the first range, whatever id the other is given.
  const modern = new ConsumerMember(s, s.name('g'), 'a', [topic], { instanceId: 'one' });
  const { groupId } = modern;
  await modern.join();
  const old = new Member(s, groupId, 'old', owning(topic));
  await old.join('a classic member joins');
  await old.sync('it has nothing yet');
  await old.heartbeat('its share is not free yet');
  await modern.heartbeat();
  await modern.acknowledge();
  await old.heartbeat('its share is free');
  await old.join('it joins again');
  await old.sync('it gets its share');
  await old.leave();
  await checkConsumerGroup(s, 'the group after it has left', groupId);
});

const badVisitors = inLatestVersion(joinGroupApi, 'bad requests to a mixed group', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const old = await classicOwner(s, topic, [0, 1]);
  const { groupId } = old;
  const modern = new ConsumerMember(s, groupId, 'z', [topic]);
  await modern.join();
  await old.join();
  const visit = (step: string, settings: JoinGroupRequestInput) => new Member(s, groupId, 'new', settings).join(step);
  await visit('another kind of member', { protocolType: 'connect' });
  await visit('no protocol in common', owning(topic, [], 'sticky'));
  await visit('unreadable metadata', { protocols: [{ name: 'range', metadata: Buffer.from('?') }] });
  const asModern = { groupId, memberId: modern.memberId, generationId: modern.memberEpoch };
  const callers = {
    'an unknown member': { ...old.identity, memberId: 'x' },
    'an unknown instance': { ...old.identity, groupInstanceId: 'x' },
    'an old generation': { ...old.identity, generationId: 1 },
    'a future generation': { ...old.identity, generationId: 9 },
    'a member of the consumer protocol': asModern,
  };
  for (const [caller, identity] of Object.entries(callers)) {
    await s.check(`${caller} syncs`, syncGroupApi, { ...identity, ...old.protocol });
    await s.check(`${caller} heartbeats`, heartbeatApi, identity);
  }
  await s.check('a sync with another protocol', syncGroupApi, { ...old.identity, protocolName: 'sticky' });
  const staleCommit = { ...old.commitRequest(topic, 1n), generationIdOrMemberEpoch: 9 };
  await s.check('a commit in a future generation', offsetCommitApi, staleCommit);
  await s.check('a commit in an old version', offsetCommitApi, old.commitRequest(topic, 1n), { version: 5 });
  await s.check('removing the last of the consumer protocol', leaveGroupApi, { groupId, members: [asModern] });
  await checkListing(s, 'the group');
});

const replacing = inLatestVersion(api, 'a static member changes its protocol', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const old = await classicOwner(s, topic, [0, 1], { groupInstanceId: 'one' });
  const { groupId } = old;
  const modern = new ConsumerMember(s, groupId, 'z', [topic], { instanceId: 'one' });
  await modern.join('it restarts with the consumer protocol');
  await checkConsumerGroup(s, 'the group of the consumer protocol', groupId);
  await old.heartbeat('its classic predecessor');
  await modern.acknowledge();
  const again = new Member(s, groupId, 'again', { ...owning(topic), groupInstanceId: 'one' });
  await again.join('it restarts with the classic protocol');
  await again.sync('it gets what it had');
  await again.heartbeat('it has settled');
  await checkListing(s, 'the classic group');
  await modern.heartbeat('its predecessor');
});

const interrupting = inLatestVersion(api, 'joining in the middle of a classic rebalance', async (s) => {
  const topic = await createTopic(s, 't', 3);
  const old = await classicOwner(s, topic, [0, 1, 2]);
  const { groupId } = old;
  const waiter = new Member(s, groupId, 'waiter', owning(topic));
  const waiting = waiter.join('the join that was waiting');
  await untilGroupIs(s, groupId, 'PreparingRebalance', 2);
  await new ConsumerMember(s, groupId, 'z', [topic]).join('a member of the consumer protocol joins');
  await waiting;
  await checkConsumerGroup(s, 'the group', groupId);
  await waiter.join('the one that waited joins again');
  await old.heartbeat('the owner is told to join again');
});

const takingOver = inLatestVersion(api, 'groups of the other protocol', async (s) => {
  const topic = await createTopic(s, 't');
  await commit(s, s.name('idle'), topic, 7n);
  const heir = new ConsumerMember(s, s.name('idle'), 'a', [topic]);
  await heir.join('joining a group that only has offsets');
  await s.check('its offsets', offsetFetchApi, { groups: [{ groupId: heir.groupId, topics: null }] });
  await heir.leave();
  await new Member(s, heir.groupId, 'old').join('a classic member joins the empty group');
  await checkListing(s, 'the group');

  const { groupId } = await soleMember(s, 'workers', { protocolType: 'connect' });
  const intruder = new ConsumerMember(s, groupId, 'a', [topic]);
  await intruder.join('joining a group that is not of consumers');
  await intruder.heartbeat('a heartbeat to a classic group', { memberEpoch: 1 });
  const custom = await soleMember(s, 'custom');
  await intruder.join('joining a group with unreadable assignments', { groupId: custom.groupId });
  await checkGroup(s, 'that group afterwards', custom.groupId);
});

export const mixedGroupScripts = [migrating, cooperating, visiting, badVisitors, replacing, interrupting, takingOver];
