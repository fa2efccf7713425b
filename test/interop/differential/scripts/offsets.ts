import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../../../src/protocol/apis/offset-delete';
import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { checkGroup, commit, commitOf, Member, soleMember, startRebalance, subscription } from '../group-steps';
import { inEveryVersion, inLatestVersion } from '../script';
import type { Session } from '../session';
import { createTopic, MISSING_TOPIC, TIMEOUT_MS, type Topic } from '../topic-steps';

const allOffsetsOf = (groupId: string) => ({ groups: [{ groupId, topics: null }] });
const checkOffsets = (s: Session, step: string, groupId: string) =>
  s.check(step, offsetFetchApi, allOffsetsOf(groupId));

const values = inEveryVersion(offsetCommitApi, 'values', async (s) => {
  const topic = await createTopic(s, 't', 6);
  const groupId = s.name('g');
  const send = (step: string, ...partitions: object[]) =>
    s.check(step, offsetCommitApi, { groupId, topics: [{ ...topic, partitions }] });
  await s.check('a missing topic', offsetCommitApi, commitOf(groupId, MISSING_TOPIC, 1n));
  await s.check('no topics', offsetCommitApi, { groupId });
  await checkGroup(s, 'the group before any offset', groupId);
  await send(
    'all kinds of value',
    { partitionIndex: 0, committedOffset: 5n, committedLeaderEpoch: 3, committedMetadata: 'né' },
    { partitionIndex: 1, committedOffset: 2n ** 63n - 1n, committedMetadata: null },
    { partitionIndex: 2, committedOffset: -7n },
    { partitionIndex: 3, committedMetadata: 'é'.repeat(4096) },
    { partitionIndex: 4, committedMetadata: 'x'.repeat(4097) },
    { partitionIndex: 6 },
    { partitionIndex: -1 },
  );
  await send(
    'one partition twice',
    { partitionIndex: 5, committedOffset: 9n },
    { partitionIndex: 5, committedOffset: 8n },
  );
  await checkOffsets(s, 'the offsets', groupId);
  await checkGroup(s, 'the group', groupId);
  await s.check('no group id', offsetCommitApi, commitOf('', topic, 1n));
  await s.check('a retention time', offsetCommitApi, { ...commitOf(groupId, topic, 1n), retentionTimeMs: 3_600_000 });
});

const rights = inEveryVersion(offsetCommitApi, 'who may commit', async (s) => {
  const topic = await createTopic(s, 't');
  const [a, b] = ['a', 'b'].map((client) => new Member(s, s.name('g'), client));
  const send = (step: string, offset: bigint, changes: object = {}) =>
    s.check(step, offsetCommitApi, { ...a.commitRequest(topic, offset), ...changes });
  await send('a generation of a missing group', 1n, { generationIdOrMemberEpoch: 1, memberId: 'stranger' });
  await a.join();
  await send('before the sync', 2n);
  await a.sync(undefined, [a]);
  await send('a member', 3n);
  await send('another generation', 4n, { generationIdOrMemberEpoch: 9 });
  await send('a member with no generation', 5n, { generationIdOrMemberEpoch: -1 });
  await send('an unknown member', 6n, { memberId: 'stranger' });
  await s.check('an outsider', offsetCommitApi, commitOf(a.groupId, topic, 7n));
  const finish = await startRebalance(s, a, b);
  await send('while members rejoin', 8n);
  await finish();
  await Promise.all([a.leave(), b.leave()]);
  await send('a member that has left', 9n);
  await checkOffsets(s, 'the offsets', a.groupId);
  await s.check('an outsider, once the group is empty', offsetCommitApi, commitOf(a.groupId, topic, 10n));
});

const reading = inEveryVersion(offsetFetchApi, 'reading', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const groupId = s.name('g');
  await commit(s, groupId, topic, 5n, { committedLeaderEpoch: 2, committedMetadata: 'm' });
  const of = (which: Topic, ...partitionIndexes: number[]) => [{ ...which, partitionIndexes }];
  const read = (step: string, group: { groupId: string; topics: object[] | null }, options = {}) =>
    s.check(step, offsetFetchApi, { ...(s.version < 8 ? group : { groups: [group] }), ...options });
  await read('committed, uncommitted and missing partitions', { groupId, topics: of(topic, 0, 1, 2, -1) });
  await read('one partition twice', { groupId, topics: of(topic, 0, 0) });
  await read('a missing topic', { groupId, topics: of(MISSING_TOPIC, 0) });
  await read('a missing group', { groupId: s.name('missing'), topics: of(topic, 0) });
  await read('no topics', { groupId, topics: [] });
  await read('no partitions', { groupId, topics: of(topic) });
  await read('no group id', { groupId: '', topics: of(topic, 1) });
  if (s.version >= 2) {
    await read('all topics', { groupId, topics: null });
    await read('all topics of a missing group', { groupId: s.name('missing'), topics: null });
  }
  if (s.version >= 7) await read('stable offsets only', { groupId, topics: null }, { requireStable: true });
  if (s.version < 8) return;
  const groups = [groupId, s.name('missing'), groupId].map((each) => ({ groupId: each, topics: null }));
  await s.check('several groups', offsetFetchApi, { groups });
  await s.check('no groups', offsetFetchApi, {});
  await s.check('a member and an epoch', offsetFetchApi, { groups: [{ ...groups[0], memberId: 'x', memberEpoch: 4 }] });
});

const deleting = inEveryVersion(offsetDeleteApi, 'deleting', async (s) => {
  const [used, unused] = [await createTopic(s, 'used'), await createTopic(s, 'unused', 2)];
  const remove = (step: string, groupId: string, topics: Topic[], indexes = [0]) =>
    s.check(step, offsetDeleteApi, {
      groupId,
      topics: topics.map(({ name }) => ({ name, partitions: indexes.map((partitionIndex) => ({ partitionIndex })) })),
    });
  const groupId = s.name('g');
  await remove('a missing group', groupId, [used]);
  await remove('a missing topic of a missing group', groupId, [MISSING_TOPIC]);
  await remove('no group id', '', [used]);
  for (const topic of [used, unused]) await commit(s, groupId, topic, 1n);
  const a = await soleMember(s, 'g', { protocols: [{ name: 'range', metadata: subscription(used.name) }] });
  await remove('while a member subscribes to one topic', groupId, [used, unused, MISSING_TOPIC], [0, 1, 2]);
  await checkOffsets(s, 'what is left', groupId);
  await a.leave();
  await remove('once the group is empty', groupId, [used]);
  await remove('no topics', groupId, []);
  await checkOffsets(s, 'what is left at the end', groupId);
  await remove('a group of another type', (await soleMember(s, 'other', { protocolType: 'connect' })).groupId, [used]);
  const odd = await soleMember(s, 'odd', { protocols: [{ name: 'range', metadata: Buffer.from('?') }] });
  await remove('a subscription that cannot be read', odd.groupId, [used]);
});

const deletedTopic = inLatestVersion(offsetFetchApi, 'a topic that is made anew', async (s) => {
  const topic = await createTopic(s, 't');
  const groupId = s.name('g');
  await commit(s, groupId, topic, 5n);
  await s.send(deleteTopicsApi, { topics: [{ name: topic.name }], timeoutMs: TIMEOUT_MS });
  const fresh = await createTopic(s, 't');
  await s.check('a commit under the old id', offsetCommitApi, commitOf(groupId, topic, 6n));
  const groups = [{ groupId, topics: [topic, fresh].map((each) => ({ ...each, partitionIndexes: [0] })) }];
  await s.check('under both ids', offsetFetchApi, { groups });
  await s.until(offsetFetchApi, allOffsetsOf(groupId), (reply) => reply.groups[0].topics.length === 0);
  await s.check('by name', offsetFetchApi, { groups }, { version: 9 });
});

export const offsetScripts = [values, rights, reading, deleting, deletedTopic];
