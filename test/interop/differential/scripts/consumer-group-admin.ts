import { consumerGroupDescribeApi } from '../../../../src/protocol/apis/consumer-group-describe';
import { deleteGroupsApi } from '../../../../src/protocol/apis/delete-groups';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../../../src/protocol/apis/offset-delete';
import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { checkConsumerGroup, ConsumerMember, describedView, stablePair } from '../consumer-group-steps';
import { checkGroup, checkListing, commit, commitOf, soleMember } from '../group-steps';
import { inEveryVersion, inLatestVersion, inVersionsSince } from '../script';
import { createTopic } from '../topic-steps';

const FIRST_COMMIT_VERSION_WITH_MEMBER_EPOCH = 9;

const describing = inEveryVersion(consumerGroupDescribeApi, 'each state', async (s) => {
  const [topic, groupId] = [await createTopic(s, 't', 3), s.name('g')];
  const a = new ConsumerMember(s, groupId, 'a', [topic], { instanceId: 'one', rackId: 'north' });
  const b = new ConsumerMember(s, groupId, 'b', [topic]);
  await a.join();
  await checkConsumerGroup(s, 'stable', groupId);
  await b.join();
  await a.heartbeat();
  await checkConsumerGroup(s, 'reconciling', groupId);
  await a.leave();
  await checkConsumerGroup(s, 'assigning', groupId);
  await b.leave();
  await checkConsumerGroup(s, 'empty', groupId);
  const classic = await soleMember(s, 'classic');
  const groupIds = [groupId, classic.groupId, s.name('missing'), ''];
  const request = { groupIds, includeAuthorizedOperations: true };
  await s.check('several groups', consumerGroupDescribeApi, request, { view: describedView });
  await s.check('one group twice', consumerGroupDescribeApi, { groupIds: [groupId, groupId] });
  await s.check('no groups', consumerGroupDescribeApi, { groupIds: [] });
});

const administering = inLatestVersion(deleteGroupsApi, 'a group of the consumer protocol', async (s) => {
  const [topic, other] = [await createTopic(s, 't', 2), await createTopic(s, 'u')];
  const { a, b } = await stablePair(s, topic);
  const { groupId } = a;
  await commit(s, s.name('classic'), topic, 1n);
  await checkListing(s, 'listed');
  await checkListing(s, 'listed by type', { typesFilter: ['Consumer'] });
  await checkListing(s, 'listed by state', { statesFilter: ['stable'] });
  await checkGroup(s, 'described as a classic group', groupId);
  const topics = [topic, other].map(({ name }) => ({ name, partitions: [{ partitionIndex: 0 }] }));
  await s.check('deleting offsets', offsetDeleteApi, { groupId, topics });
  await s.check('with members', deleteGroupsApi, { groupsNames: [groupId] });
  await a.leave();
  await b.leave();
  await checkListing(s, 'listed when empty');
  await s.check('when empty', deleteGroupsApi, { groupsNames: [groupId] });
  await checkConsumerGroup(s, 'afterwards', groupId);
});

const removing = inLatestVersion(leaveGroupApi, 'members of the consumer protocol', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const { a, b } = await stablePair(s, topic, ['one']);
  const { groupId } = a;
  const remove = (step: string, memberId: string, groupInstanceId: string | null) =>
    s.check(step, leaveGroupApi, { groupId, members: [{ memberId, groupInstanceId }] });
  await remove('an unknown member', 'x', null);
  await remove('an unknown instance', '', 'three');
  await remove("an instance with another's id", 'b', 'one');
  await remove('by instance id', '', 'one');
  await checkConsumerGroup(s, 'the group after the first', groupId);
  await a.heartbeat('the removed member');
  await b.heartbeat('the other gets all');
  await remove('by member id', 'b', null);
  await checkConsumerGroup(s, 'the group after the second', groupId);
});

const committing = inVersionsSince(
  offsetCommitApi,
  FIRST_COMMIT_VERSION_WITH_MEMBER_EPOCH - 1,
  'in a group of the consumer protocol',
  async (s) => {
    const topic = await createTopic(s, 't', 2);
    const { a, b } = await stablePair(s, topic);
    const { groupId, memberEpoch } = a;
    const callers = [
      ['a member', 'a', memberEpoch],
      ['an old epoch of one that never had the partition', 'b', memberEpoch - 1],
      ['an old epoch of one that has kept the partition', 'a', memberEpoch - 1],
      ['a member without the partition', 'b', memberEpoch],
      ['a member with no epoch', 'a', -1],
      ['a future epoch', 'a', memberEpoch + 1],
      ['an unknown member', 'x', memberEpoch],
      ['an outsider', null, -1],
    ] as const;
    for (const [caller, memberId, epoch] of callers) {
      const request = { ...commitOf(groupId, topic, 5n), memberId: memberId ?? '', generationIdOrMemberEpoch: epoch };
      await s.check(`${caller} commits`, offsetCommitApi, request);
      const groups = [{ groupId, memberId, memberEpoch: epoch, topics: [{ ...topic, partitionIndexes: [0] }] }];
      await s.check(`${caller} fetches`, offsetFetchApi, { groups });
    }
    await a.leave();
    await b.leave();
    await s.check('an outsider commits to the empty group', offsetCommitApi, commitOf(groupId, topic, 6n));
  },
);

export const consumerGroupAdminScripts = [describing, administering, removing, committing];
