import { Kafka, logLevel, Partitioners, type ConsumerConfig } from 'kafkajs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { createPartitionsApi } from '../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { describeGroupsApi } from '../../src/protocol/apis/describe-groups';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { joinGroupApi, type JoinGroupRequestInput } from '../../src/protocol/apis/join-group';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { offsetCommitApi, type OffsetCommitRequestInput } from '../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { syncGroupApi } from '../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../src/protocol/error-codes';
import { startTestBroker, type TestBroker } from '../support/test-broker';
import { ConnectionClosedError, type WireClient } from '../support/wire-client';

const PATIENTLY = { timeout: 30_000, interval: 20 };

async function createOrders(client: WireClient, numPartitions: number) {
  const topics = [{ name: 'orders', numPartitions, replicationFactor: 1 }];
  expect((await client.send(createTopicsApi, 7, { topics })).topics[0]!.errorCode).toBe(ErrorCode.NONE);
}

async function brokerWithOrders(partitions: number, settings: Parameters<typeof startTestBroker>[0] = {}) {
  const broker = await startTestBroker({ 'offsets.topic.num.partitions': 3, ...settings });
  const client = await broker.connect();
  await createOrders(client, partitions);
  expect((await client.send(findCoordinatorApi, 3, { key: 'billing' })).port).toBe(broker.port);
  return { broker, client };
}

describe('with kafkajs', () => {
  const kafkaAt = (broker: TestBroker) =>
    new Kafka({ brokers: broker.bootstrapServers, logLevel: logLevel.NOTHING, retry: { initialRetryTime: 20 } });

  async function produce(broker: TestBroker, ...partitions: [partition: number, value: string][]) {
    const producer = kafkaAt(broker).producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    await producer.send({ topic: 'orders', messages: partitions.map(([partition, value]) => ({ partition, value })) });
    await producer.disconnect();
  }

  async function consume(broker: TestBroker, config: Partial<ConsumerConfig> = {}) {
    const consumer = kafkaAt(broker).consumer({
      groupId: 'billing',
      heartbeatInterval: 50,
      maxWaitTimeInMs: 50,
      ...config,
    });
    const seen = {
      owned: undefined as number[] | undefined,
      values: [] as string[],
      stop: () => consumer.disconnect(),
    };
    consumer.on(consumer.events.REBALANCING, () => (seen.owned = undefined));
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => (seen.owned = payload.memberAssignment.orders ?? []));
    onTestFinished(seen.stop);
    await consumer.subscribe({ topic: 'orders', fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => void seen.values.push(String(message.value)) });
    return seen;
  }

  const ownership = (members: { owned: number[] | undefined }[]) => members.map(({ owned }) => owned?.join()).sort();

  test('each partition has one owner, a spare member idles, and it takes over from one that leaves', async () => {
    const { broker } = await brokerWithOrders(2);
    const members = await Promise.all([consume(broker), consume(broker), consume(broker)]);
    await expect.poll(() => ownership(members), PATIENTLY).toEqual(['', '0', '1']);
    await produce(broker, [0, 'a'], [1, 'b']);
    await expect.poll(() => members.map(({ values }) => values.join()).sort(), PATIENTLY).toEqual(['', 'a', 'b']);

    const leaver = members.find(({ owned }) => owned?.[0] === 0)!;
    await leaver.stop();
    await expect.poll(() => ownership(members.filter((member) => member !== leaver)), PATIENTLY).toEqual(['0', '1']);
  });

  test('each group gets every record', async () => {
    const { broker } = await brokerWithOrders(1);
    await produce(broker, [0, 'a'], [0, 'b']);
    for (const groupId of ['billing', 'audit']) {
      const { values } = await consume(broker, { groupId });
      await expect.poll(() => values, PATIENTLY).toEqual(['a', 'b']);
    }
  });

  test('added partitions get an owner at the next rebalance', async () => {
    const { broker, client } = await brokerWithOrders(1);
    const first = await consume(broker);
    await client.send(createPartitionsApi, 3, { topics: [{ name: 'orders', count: 2, assignments: null }] });
    await produce(broker, [1, 'new']);
    const second = await consume(broker);
    await expect.poll(() => ownership([first, second]), PATIENTLY).toEqual(['0', '1']);
    await expect.poll(() => [...first.values, ...second.values], PATIENTLY).toEqual(['new']);
  });

  test('after a restart of the broker, a new consumer resumes after the last record processed', async () => {
    const { broker, client } = await brokerWithOrders(1);
    await produce(broker, [0, 'a'], [0, 'b']);
    const before = await consume(broker);
    await expect.poll(() => committed(client), PATIENTLY).toBe(2n);
    await before.stop();
    await broker.restart();
    await produce(broker, [0, 'c']);
    const after = await consume(broker);
    await expect.poll(() => after.values, PATIENTLY).toEqual(['c']);
  });
});

function join(client: WireClient, changes: JoinGroupRequestInput = {}) {
  const timeouts = { sessionTimeoutMs: 60_000, rebalanceTimeoutMs: 60_000 };
  const offer = { protocolType: 'consumer', protocols: [{ name: 'range' }] };
  return client.send(joinGroupApi, 3, { groupId: 'billing', ...timeouts, ...offer, ...changes });
}

async function commit(client: WireClient, committedMetadata = '', changes: OffsetCommitRequestInput = {}) {
  const topics = [{ name: 'orders', partitions: [{ committedOffset: 7n, committedMetadata }] }];
  const reply = await client.send(offsetCommitApi, 4, { groupId: 'billing', topics, ...changes });
  return reply.topics[0]!.partitions[0]!.errorCode;
}

/** Undefined while the coordinator loads. */
async function committed(client: WireClient) {
  const topics = [{ name: 'orders', partitionIndexes: [0] }];
  return (await client.send(offsetFetchApi, 7, { groupId: 'billing', topics })).topics[0]?.partitions[0]
    ?.committedOffset;
}

const describeBilling = async (client: WireClient) =>
  (await client.send(describeGroupsApi, 5, { groups: ['billing'] })).groups[0]!;

test('a stable group keeps its generation and assignments through a restart', async () => {
  const { broker, client } = await brokerWithOrders(1);
  const { memberId, generationId } = await join(client);
  const identity = { groupId: 'billing', memberId, generationId };
  await client.send(syncGroupApi, 4, { ...identity, assignments: [{ memberId, assignment: Buffer.from('mine') }] });
  const before = await describeBilling(client);
  expect(before).toMatchObject({ groupState: 'Stable', members: [{ clientHost: '/127.0.0.1' }] });
  await broker.restart();
  const again = await broker.connect();
  await expect.poll(() => describeBilling(again), PATIENTLY).toEqual(before);
  expect((await again.send(heartbeatApi, 4, identity)).errorCode).toBe(ErrorCode.NONE);
});

test('a recreated topic starts with no offsets', async () => {
  const { client } = await brokerWithOrders(1);
  await commit(client);
  expect(await committed(client)).toBe(7n);
  await client.send(deleteTopicsApi, 5, { topicNames: ['orders'] });
  await createOrders(client, 1);
  expect(await committed(client)).toBe(-1n);
});

describe('settings', () => {
  test('offsets.topic.num.partitions sizes the internal topic', async () => {
    const { client } = await brokerWithOrders(1, { 'offsets.topic.num.partitions': 7 });
    const [topic] = (await client.send(metadataApi, 9, { topics: [{ name: OFFSETS_TOPIC }] })).topics;
    expect([topic!.isInternal, topic!.partitions.length]).toEqual([true, 7]);
  });

  test('group.min.session.timeout.ms and its maximum bound a session, and a silent member is removed', async () => {
    const bounds = { 'group.min.session.timeout.ms': 20, 'group.max.session.timeout.ms': 30 };
    const { client } = await brokerWithOrders(1, bounds);
    for (const sessionTimeoutMs of [19, 31]) {
      expect((await join(client, { sessionTimeoutMs })).errorCode).toBe(ErrorCode.INVALID_SESSION_TIMEOUT);
    }
    expect((await join(client, { sessionTimeoutMs: 20 })).errorCode).toBe(ErrorCode.NONE);
    await expect.poll(async () => (await describeBilling(client)).groupState, PATIENTLY).toBe('Empty');
  });

  test('group.max.size turns a newcomer away', async () => {
    const { client } = await brokerWithOrders(1, { 'group.max.size': 1 });
    await join(client);
    expect((await join(client)).errorCode).toBe(ErrorCode.GROUP_MAX_SIZE_REACHED);
  });

  test("group.initial.rebalance.delay.ms holds the first join, which doesn't keep the broker from stopping", async () => {
    const { broker, client } = await brokerWithOrders(1, { 'group.initial.rebalance.delay.ms': 3_600_000 });
    const joining = join(await broker.connect()).catch((error) => error);
    await expect.poll(async () => (await describeBilling(client)).groupState, PATIENTLY).toBe('PreparingRebalance');
    await broker.stop();
    expect(await joining).toBeInstanceOf(ConnectionClosedError);
  });

  test('offset.metadata.max.bytes bounds what a commit carries', async () => {
    const { client } = await brokerWithOrders(1, { 'offset.metadata.max.bytes': 2 });
    expect([await commit(client, 'ab'), await commit(client, 'abc')]).toEqual([0, ErrorCode.OFFSET_METADATA_TOO_LARGE]);
  });

  test('offsets.retention.check.interval.ms paces expiry', async () => {
    const { client } = await brokerWithOrders(1, { 'offsets.retention.check.interval.ms': 20 });
    expect(await commit(client, '', { retentionTimeMs: 1 })).toBe(ErrorCode.NONE);
    await expect.poll(() => committed(client), PATIENTLY).toBe(-1n);
  });

  test('offsets load even when offsets.load.buffer.size is smaller than a batch', async () => {
    const { broker, client } = await brokerWithOrders(1);
    await commit(client);
    await broker.restart({ 'offsets.load.buffer.size': 1 });
    const again = await broker.connect();
    await expect.poll(() => committed(again), PATIENTLY).toBe(7n);
  });
});
