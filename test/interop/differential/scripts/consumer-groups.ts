import { consumerGroupDescribeApi } from '../../../../src/protocol/apis/consumer-group-describe';
import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { createPartitionsApi } from '../../../../src/protocol/apis/create-partitions';
import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { incrementalAlterConfigsApi } from '../../../../src/protocol/apis/incremental-alter-configs';
import { groupResource } from '../../../support/config-requests';
import {
  checkConsumerGroup,
  ConsumerMember,
  heartbeatView,
  LEAVING_FOR_A_WHILE,
  stablePair,
} from '../consumer-group-steps';
import { inEveryVersion, inLatestVersion, inVersionsSince } from '../script';
import { configList, createTopic, MISSING_TOPIC, settle, TIMEOUT_MS, type Topic } from '../topic-steps';

const api = consumerGroupHeartbeatApi;
const FIRST_VERSION_WITH_PATTERNS = 1;

const reconciling = inEveryVersion(api, 'members come and go', async (s) => {
  const topic = await createTopic(s, 't', 4);
  const [a, b] = [new ConsumerMember(s, s.name('g'), 'a', [topic]), new ConsumerMember(s, s.name('g'), 'b', [topic])];
  await a.join('the first joins');
  await a.acknowledge('it acknowledges');
  await a.heartbeat('nothing has changed');
  await b.join('the second joins');
  await a.heartbeat('the first is told to revoke');
  await a.heartbeat('it has not said so yet');
  await b.heartbeat('the second waits');
  await a.acknowledge('the first has revoked');
  await b.heartbeat('the second gets its share');
  await b.acknowledge('the second acknowledges');
  const everything = { rebalanceTimeoutMs: 60_000, subscribedTopicNames: [topic.name], topicPartitions: b.assigned };
  await b.heartbeat('a heartbeat with every field', everything);
  await b.join('joining again');
  await a.leave('the first leaves');
  await b.heartbeat('the second gets all');
  await b.leave('the last leaves');
  await a.join('joining the empty group');
});

const badRequests = inEveryVersion(api, 'bad requests', async (s) => {
  const topic = await createTopic(s, 't');
  const a = new ConsumerMember(s, s.name('g'), 'a', [topic]);
  await a.join('no group id', { groupId: '' });
  await a.join('a blank group id', { groupId: ' ' });
  await a.join('an empty instance id', { instanceId: '' });
  await a.join('an empty rack', { rackId: '' });
  await a.join('no rebalance timeout', { rebalanceTimeoutMs: -1 });
  await a.join('no subscription', { subscribedTopicNames: null });
  await a.join('no list of partitions', { topicPartitions: null });
  await a.join('partitions before it has joined', { topicPartitions: [{ topicId: topic.topicId, partitions: [0] }] });
  await a.join('an unknown assignor', { serverAssignor: 'sticky' });
  await a.heartbeat('a missing group', { memberEpoch: 1 });
  await a.leave('leaving a missing group');
  await a.join();
  await a.heartbeat('no member id', { memberId: '' });
  await a.heartbeat('an unknown member', { memberId: 'x' });
  await a.heartbeat('an unknown member leaves', { memberId: 'x', memberEpoch: -1 });
  await a.heartbeat('an epoch below all', { memberEpoch: -3 });
  await a.leave('leaving for a while with no instance id', LEAVING_FOR_A_WHILE);
  const nameless = { groupId: s.name('h'), rebalanceTimeoutMs: 1000, subscribedTopicNames: [], topicPartitions: [] };
  await s.check('joining with no member id', api, nameless, {
    view: (reply) => ({ ...heartbeatView(reply), memberId: Boolean(reply.memberId) }),
  });
});

const fencing = inLatestVersion(api, 'old and future epochs', async (s) => {
  const topic = await createTopic(s, 't', 4);
  const { a } = await stablePair(s, topic);
  const previous = a.memberEpoch - 1;
  const all = [{ topicId: topic.topicId, partitions: [0, 1, 2, 3] }];
  await a.heartbeat('a future epoch', { memberEpoch: a.memberEpoch + 1 });
  await a.heartbeat('the last epoch, with no partitions given', { memberEpoch: previous });
  await a.heartbeat('the last epoch, with partitions that have moved', { memberEpoch: previous, topicPartitions: all });
  await a.heartbeat('the last epoch, after a lost reply', { memberEpoch: previous, topicPartitions: a.assigned });
  await checkConsumerGroup(s, 'the group', a.groupId);
});

const timingOut = inLatestVersion(api, 'a member that does not revoke', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const a = new ConsumerMember(s, s.name('g'), 'a', [topic], { rebalanceTimeoutMs: 50 });
  const b = new ConsumerMember(s, s.name('g'), 'b', [topic]);
  await a.join();
  await b.join();
  await a.heartbeat('it is told to revoke');
  await b.untilAssigned(2);
  await a.acknowledge('it is too late');
  await checkConsumerGroup(s, 'the group', a.groupId);
});

const fallingSilent = inLatestVersion(api, 'members that fall silent', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const { a, b } = await stablePair(s, topic, ['one', 'two']);
  const { groupId } = a;
  const configs = configList({ 'consumer.session.timeout.ms': '100', 'consumer.heartbeat.interval.ms': '50' });
  await s.send(incrementalAlterConfigsApi, { resources: [{ ...groupResource(groupId), configs }] });
  await settle(s);
  const untilSizeIs = (size: number) =>
    s.until(consumerGroupDescribeApi, { groupIds: [groupId] }, ({ groups }) => groups[0].members.length === size);
  await a.heartbeat('the last word of the first');
  await untilSizeIs(1);
  await checkConsumerGroup(s, 'the group without it', groupId);
  await a.heartbeat('it is too late');
  await b.heartbeat('the last word of the second');
  await untilSizeIs(0);
  await checkConsumerGroup(s, 'the empty group', groupId);
});

const overlapping = inLatestVersion(api, 'changes during a rebalance', async (s) => {
  const topic = await createTopic(s, 't', 6);
  const [a, b, c] = ['a', 'b', 'c'].map((id) => new ConsumerMember(s, s.name('g'), id, [topic]));
  await a.join();
  const all = a.assigned;
  await b.join();
  await a.heartbeat('the first is told to revoke');
  await c.join('a third joins meanwhile');
  await a.heartbeat('the first still owns all', { topicPartitions: all });
  await b.heartbeat('the second moves on with nothing');
  await a.acknowledge('the first has revoked, and must revoke more');
  await b.heartbeat('the second gets a part of its share');
  await c.heartbeat('the third gets its share');
  await b.leave('the second leaves');
  await a.acknowledge('the first gets back what it revoked');
  await checkConsumerGroup(s, 'the group', a.groupId);
  await b.join();
  await a.heartbeat('the first is told to revoke again');
  await a.join('it joins again instead, owning nothing');
  await b.heartbeat('the second gets what the first had');
});

const choosingAssignors = inLatestVersion(api, 'the choice of an assignor', async (s) => {
  const topic = await createTopic(s, 't', 6);
  const members = Object.entries({ a: null, b: 'range', c: 'uniform', d: 'uniform' }).map(
    ([id, serverAssignor]) => new ConsumerMember(s, s.name('g'), id, [topic], { serverAssignor }),
  );
  const check = (step: string) =>
    s.check(
      step,
      consumerGroupDescribeApi,
      { groupIds: [s.name('g')] },
      {
        view: ({ groups: [group] }) => ({
          assignor: group.assignorName,
          shares: group.members.map((each) => each.targetAssignment.topicPartitions[0].partitions.length).sort(),
        }),
      },
    );
  await members[0].join();
  await check('nobody names one');
  await members[1].join();
  await check('one names range');
  await members[2].join();
  await members[3].join();
  await check('most name uniform');
});

const subscriptions = inLatestVersion(api, 'subscriptions and topics change', async (s) => {
  const [first, second] = [await createTopic(s, 't'), await createTopic(s, 'u', 2)];
  const a = new ConsumerMember(s, s.name('g'), 'a', [first, MISSING_TOPIC]);
  await a.join('with a missing topic');
  await a.heartbeat('one more topic', { subscribedTopicNames: [first.name, second.name, second.name] });
  await a.acknowledge();
  await s.send(createPartitionsApi, {
    topics: [{ name: first.name, count: 2, assignments: null }],
    timeoutMs: TIMEOUT_MS,
  });
  await settle(s);
  await a.untilAssigned(4);
  await checkConsumerGroup(s, 'after a topic has grown', a.groupId);
  await s.send(deleteTopicsApi, { topics: [{ name: second.name }], timeoutMs: TIMEOUT_MS });
  await settle(s);
  await a.untilAssigned(2);
  await checkConsumerGroup(s, 'after a topic was deleted', a.groupId);
  await a.heartbeat('another assignor', { serverAssignor: 'uniform' });
  await a.heartbeat('no topics', { subscribedTopicNames: [] });
  await a.acknowledge('it has revoked them');
});

const patterns = inVersionsSince(api, FIRST_VERSION_WITH_PATTERNS, 'patterns', async (s) => {
  const [named] = [await createTopic(s, 'named'), await createTopic(s, 'p1', 2), await createTopic(s, 'p1-not')];
  const a = new ConsumerMember(s, s.name('g'), 'a', [named]);
  await a.join('a bad pattern', { subscribedTopicRegex: '[a-' });
  await a.join('a look-ahead', { subscribedTopicRegex: '(?!a).*' });
  await a.join(undefined, { subscribedTopicRegex: s.name('p\\d') });
  await a.untilAssigned(3);
  s.note('the named topic and the match', { assigned: a.assigned.map(({ topicId }) => ({ topicId })) });
  await a.heartbeat('changing to a bad pattern', { subscribedTopicRegex: '(' });
  await a.heartbeat(undefined, { subscribedTopicRegex: '' });
  await a.untilAssigned(1);
  s.note('after dropping the pattern', { assigned: a.assigned });
});

const staticMembers = inEveryVersion(api, 'static members', async (s) => {
  const topic = await createTopic(s, 't', 4);
  const { a, b } = await stablePair(s, topic, ['one', 'two']);
  const successor = new ConsumerMember(s, a.groupId, 'c', [topic], { instanceId: 'one' });
  await successor.join('an instance id that is in use');
  await a.heartbeat("another's instance id", { instanceId: 'two' });
  await a.heartbeat('an unknown instance id', { instanceId: 'three' });
  const { memberEpoch } = a;
  await a.leave('leaving for a while', LEAVING_FOR_A_WHILE);
  await checkConsumerGroup(s, 'the group meanwhile', a.groupId);
  await b.heartbeat('the other is not disturbed');
  await successor.join('the successor joins');
  await a.heartbeat('the old one is back', { memberEpoch, instanceId: 'one' });
  await b.heartbeat('the other is still not disturbed');
  await successor.leave('leaving for good');
  await b.heartbeat('the other gets all');
});

const staticRestarts = inLatestVersion(api, 'static members that restart at odd times', async (s) => {
  const [topic, other] = [await createTopic(s, 't', 4), await createTopic(s, 'u')];
  const instance = (id: string, ...topics: Topic[]) =>
    new ConsumerMember(s, s.name('g'), id, topics, { instanceId: 'one' });
  const [a, b] = [instance('a', topic), new ConsumerMember(s, s.name('g'), 'b', [topic])];
  await a.join();
  await b.join();
  await a.heartbeat('it is told to revoke');
  await a.leave('it leaves for a while instead', LEAVING_FOR_A_WHILE);
  await b.heartbeat('the other gets what was to be revoked');
  await a.leave('it leaves once more', LEAVING_FOR_A_WHILE);
  await a.join('it returns under the same id');
  await a.acknowledge();
  await a.leave(undefined, LEAVING_FOR_A_WHILE);
  const successor = instance('c', topic, other);
  await successor.join('its successor reads one more topic');
  await b.heartbeat('the other moves to the new epoch');
  await a.leave('the old one leaves for a while', LEAVING_FOR_A_WHILE);
  await a.leave('the old one leaves for good');
  await checkConsumerGroup(s, 'the group', a.groupId);
});

export const consumerGroupScripts = [
  reconciling,
  badRequests,
  fencing,
  timingOut,
  fallingSilent,
  overlapping,
  choosingAssignors,
  subscriptions,
  patterns,
  staticMembers,
  staticRestarts,
];
