import { expect, test } from 'vitest';
import type { TopicListAsk } from '../../src/ui/api/topics';
import { recordingLogger } from '../support/recording-logger';
import { clientOf, clusterForTest, failure, recordsFor } from '../testing/kit-rig';
import { consoleForTest, consoleOn } from './console-rig';

/** Whatever a page is shown then, no sample brought it by chance. */
const UNSAMPLED = { pace: { watchedMs: Infinity, idleMs: Infinity } };
const FIRST_PAGE = { search: '', isDescending: false, page: 1, isOnlyUnhealthy: false };
const ALL: TopicListAsk = { ...FIRST_PAGE, sortBy: 'name', includesInternal: false };
const BY_DEFAULT = { partitionCount: null, replicationFactor: null, settings: [] };

type Call = Awaited<ReturnType<typeof consoleForTest>>['call'];

const namesIn = async (call: Call, ask: Partial<TopicListAsk> = {}) =>
  (await call('listTopics', { ...ALL, ...ask })).rows.map(({ topic }) => topic);
const seen = async (call: Call, topic: string) => ({
  topic,
  topicId: (await call('describeTopic', { topic })).topicId,
});
const settingOf = async (call: Call, topic: string, name: string) =>
  (await call('listTopicSettings', { topic })).find((each) => each.name === name);

test('the list is searched, sorted and cut on the server, and has internal topics on request', async () => {
  const topics = Array.from({ length: 55 }, (_, index) => `events-${index + 1}`);
  const { call, admin, cluster } = await consoleForTest({ topics });
  await admin.createTopics([{ topic: 'Orders', partitionCount: 3 }]);
  await cluster.send(recordsFor('events-7', 'x'.repeat(5000)));
  await admin.alterGroupOffsets('billing', [{ topic: 'Orders', partition: 0, offset: 0 }]);

  await expect.poll(() => call('listTopics', ALL)).toMatchObject({ totalCount: 56, internalCount: 1 });
  expect(await namesIn(call, { page: 2 })).toEqual([...topics.slice(50), 'Orders']);
  expect(await namesIn(call, { search: 'oR' })).toEqual(['Orders']);
  expect(await namesIn(call, { search: '__', includesInternal: true })).toEqual(['__consumer_offsets']);
  expect((await namesIn(call, { sortBy: 'partitions', isDescending: true }))[0]).toBe('Orders');
  await expect.poll(async () => (await namesIn(call, { sortBy: 'size', isDescending: true }))[0]).toBe('events-7');
});

test('a topic that is created, grown or deleted shows so in the next answer', async () => {
  const { call } = await consoleForTest({}, UNSAMPLED);
  expect(await namesIn(call)).toEqual([]);
  const settings = [{ name: 'cleanup.policy', value: 'compact' }];
  const created = await call('createTopic', { ...BY_DEFAULT, topic: 'orders', partitionCount: 2, settings });
  expect(created).toEqual({ partitionCount: 2, replicationFactor: 1 });
  expect(await namesIn(call)).toEqual(['orders']);
  expect((await call('listTopicSettings', { topic: 'orders' }))[0]).toMatchObject({ ...settings[0], source: 'topic' });

  const orders = await seen(call, 'orders');
  await call('growTopic', { ...orders, partitionCount: 5 });
  expect(await call('describeTopic', { topic: 'orders' })).toMatchObject({ partitionCount: 5 });
  await call('deleteTopic', orders);
  expect(await namesIn(call)).toEqual([]);
});

test("another tool's topics come and go without waiting for a sample", async () => {
  const { call, admin } = await consoleForTest({ topics: ['old'] }, UNSAMPLED);
  await expect.poll(() => namesIn(call)).toEqual(['old']);
  await admin.createTopics([{ topic: 'new' }]);
  expect(await call('describeTopic', { topic: 'new' })).toMatchObject({ partitionCount: 1 });
  await admin.deleteTopics(['old']);
  await expect.poll(() => namesIn(call)).toEqual(['new']);
});

test('looking for a missing topic says so, and creates nothing', async () => {
  const { call, admin } = await consoleForTest({ settings: { 'auto.create.topics.enable': true } });
  for (const topic of ['ghost', 'x'.repeat(300)]) {
    const missing = { status: 404, ...failure('NOT_FOUND', 'There is no topic') };
    await expect(call('describeTopic', { topic })).rejects.toMatchObject(missing);
    await expect(call('listPartitions', { ...FIRST_PAGE, sortBy: 'partition', topic })).rejects.toMatchObject(missing);
    await expect(call('listTopicSettings', { topic })).rejects.toMatchObject(missing);
    await expect(call('electPreferredLeaders', { topic })).rejects.toMatchObject(missing);
    expect(await call('listTopicReaders', { topic })).toMatchObject({ rows: [] });
  }
  expect(await admin.listTopics({ includeInternal: true })).toEqual([]);
});

test('a refused creation names its cause', async () => {
  const { call } = await consoleForTest({ topics: ['orders'] });
  const refusalOf = (asked: object) =>
    call('createTopic', { ...BY_DEFAULT, topic: 'new', ...asked }).catch(({ message }: Error) => message);
  const retention = { name: 'retention.ms', value: '1' };
  expect(await refusalOf({ topic: 'orders' })).toContain('already exists');
  expect(await refusalOf({ topic: 'a b' })).toContain('is no topic name');
  expect(await refusalOf({ topic: '__consumer_offsets' })).toContain('The brokers create');
  expect(await refusalOf({ partitionCount: 0 })).toContain('partitionCount');
  expect(await refusalOf({ replicationFactor: 2 })).toContain('INVALID_REPLICATION_FACTOR');
  expect(await refusalOf({ settings: [retention, retention] })).toBe('retention.ms is given twice.');
  expect(await refusalOf({ settings: [{ ...retention, name: 'retention.sm' }] })).toContain('retention.sm');
  expect(await namesIn(call, { includesInternal: true })).toEqual(['orders']);
});

test("the brokers' own topics, and one that took the name since the page loaded, are left alone", async () => {
  const { call, admin } = await consoleForTest({ topics: ['orders'] }, UNSAMPLED);
  const orders = await seen(call, 'orders');
  await admin.deleteTopics(['orders']);
  await admin.createTopics([{ topic: 'orders' }]);
  await admin.alterGroupOffsets('billing', [{ topic: 'orders', partition: 0, offset: 0 }]);
  const before = await admin.listTopics({ includeInternal: true });

  const recreated = failure('CONFLICT', 'deleted and created again');
  const change = { name: 'retention.ms', value: '1', acceptsDataLoss: true };
  await expect(call('deleteTopic', orders)).rejects.toMatchObject(recreated);
  await expect(call('growTopic', { ...orders, partitionCount: 9 })).rejects.toMatchObject(recreated);
  await expect(call('changeTopicSetting', { ...orders, ...change })).rejects.toMatchObject(recreated);
  const offsets = await seen(call, '__consumer_offsets');
  const internal = failure('FORBIDDEN', 'belongs to the brokers');
  await expect(call('deleteTopic', offsets)).rejects.toMatchObject(internal);
  await expect(call('growTopic', { ...offsets, partitionCount: 9 })).rejects.toMatchObject(internal);
  expect(await admin.listTopics({ includeInternal: true })).toEqual(before);
});

test('a setting that can delete records changes only once that is accepted, on the way back to its default too', async () => {
  const { call } = await consoleForTest({ topics: ['orders'], settings: { 'log.retention.hours': 2 } });
  const orders = await seen(call, 'orders');
  const retention = () => settingOf(call, 'orders', 'retention.ms');
  const retain = (value: string | null, acceptsDataLoss = false) =>
    call('changeTopicSetting', { ...orders, name: 'retention.ms', value, acceptsDataLoss });

  await expect(retain('soon')).rejects.toMatchObject(failure('INVALID_CONFIG', 'retention.ms'));
  await expect(retain('60000')).rejects.toMatchObject(failure('CONFLICT', 'older than 1 minute'));
  expect(await retention()).toMatchObject({ value: '7200000', documentation: expect.stringContaining('segment') });
  await retain('9223372036854775806');
  expect(await retention()).toMatchObject({ value: '9223372036854775806', source: 'topic', defaultValue: '7200000' });
  await expect(retain(null)).rejects.toMatchObject(failure('CONFLICT', 'older than 2 hours'));
  await retain('60000', true);
  await retain(null);
  expect(await retention()).toMatchObject({ value: '7200000' });
});

test('a stopped broker shows in each topic, and an election says what it could and could not move', async () => {
  const [cluster, logger] = [await clusterForTest({ brokers: 3 }), recordingLogger()];
  const admin = clientOf(cluster).admin();
  const { call } = await consoleOn(cluster, {}, logger);
  await admin.createTopics([
    { topic: 'fine', replicaAssignment: [[1, 2]] },
    { topic: 'lonely', replicaAssignment: [[1], [3]] },
    { topic: 'roomy', replicaAssignment: [[3, 1, 2]] },
    { topic: 'strict', replicaAssignment: [[1, 3]], configs: { 'min.insync.replicas': 2 } },
  ]);
  await cluster.send([{ topic: 'lonely', partition: 0, value: 'a' }]);
  await admin.alterReassignments([{ topic: 'fine', partition: 0, replicas: [2, 1] }]);
  await cluster.stopBroker(3);

  await expect
    .poll(() => call('listTopics', { ...ALL, isOnlyUnhealthy: true, sortBy: 'health', isDescending: true }))
    .toMatchObject({
      rows: [
        { topic: 'lonely', condition: 'offline', conditionCount: 1 },
        { topic: 'strict', condition: 'under-min-isr' },
        { topic: '__consumer_offsets', condition: 'under-replicated', conditionCount: 3 },
        { topic: '__transaction_state', condition: 'under-replicated', conditionCount: 3 },
        { topic: 'roomy', condition: 'under-replicated' },
      ],
      electableCount: 1,
      liveBrokerCount: 2,
    });
  await expect
    .poll(() => call('listPartitions', { ...FIRST_PAGE, sortBy: 'partition', topic: 'lonely' }))
    .toMatchObject({
      rows: [
        { leader: 1, startOffset: 0, endOffset: 1, replicas: [{ brokerId: 1, role: 'leader' }] },
        { leader: null, endOffset: null, replicas: [{ brokerId: 3, role: 'offline' }] },
      ],
      brokers: [{ leaderCount: 1 }, { replicaCount: 0 }, { state: 'down', replicaCount: 1 }],
    });

  expect(await call('electPreferredLeaders', { topic: 'strict' })).toMatchObject({ movedCount: 0, unneededCount: 1 });
  expect(await call('electPreferredLeaders', { topic: null })).toEqual({
    movedCount: 1,
    unneededCount: 6,
    failures: [
      {
        count: 4,
        partitions: expect.arrayContaining(['lonely-1', 'roomy-0']),
        reason: expect.stringContaining('down or out of sync'),
      },
    ],
  });
  expect(await call('listTopics', ALL)).toMatchObject({ electableCount: 0 });
  expect(logger.entries.findLast(({ message }) => message === 'Made a change')).toMatchObject({
    fields: { movedCount: 1, failedCount: 4 },
  });
});

test('a user who may only describe some topics sees those, and hears what is denied', async () => {
  const acls = [{ user: '*', topic: 'orders', allow: 'describe' } as const];
  const { call, cluster } = await consoleForTest({ topics: ['orders', 'secrets'], acls });
  const denied = (operation: string) => failure('TOPIC_AUTHORIZATION_FAILED', `${operation} on the topic`);
  await expect
    .poll(() => call('listTopics', ALL))
    .toMatchObject({
      rows: [{ topic: 'orders', sizeBytes: null }],
      gaps: expect.arrayContaining([expect.stringContaining('Sizes')]),
    });
  await expect(call('describeTopic', { topic: 'secrets' })).rejects.toMatchObject(denied('Describe'));
  await expect(call('listTopicSettings', { topic: 'orders' })).rejects.toMatchObject(denied('DescribeConfigs'));
  const orders = await seen(call, 'orders');
  await expect(call('deleteTopic', orders)).rejects.toMatchObject(denied('Delete'));

  await cluster.setAcls([{ user: '*', topic: 'orders', allow: 'all' }]);
  await call('changeTopicSetting', { ...orders, name: 'retention.ms', value: '-1', acceptsDataLoss: false });
  expect(await settingOf(call, 'orders', 'retention.ms')).toMatchObject({ value: '-1', defaultValue: null });
});
