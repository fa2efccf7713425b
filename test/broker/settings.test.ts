import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { describeTopicPartitionsApi } from '../../src/protocol/apis/describe-topic-partitions';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { joinGroupApi } from '../../src/protocol/apis/join-group';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../src/protocol/error-codes';
import { valuesIn } from '../support/batches';
import { startBrokerOnFakes } from '../support/broker-on-fakes';
import { describeConfig, topicResource } from '../support/config-requests';
import { temporaryFolder } from '../support/temporary-folder';
import { startTestBroker } from '../support/test-broker';
import { ConnectionClosedError, WireClient } from '../support/wire-client';

const metadata = (client: WireClient, ...names: string[]) =>
  client.send(metadataApi, 12, { topics: names.length === 0 ? null : names.map((name) => ({ name })) });

async function createTopic(client: WireClient, name: string) {
  const topics = [{ name, numPartitions: -1, replicationFactor: -1 }];
  return (await client.send(createTopicsApi, 7, { topics })).topics[0]!;
}

async function brokersSeenAt(port: number) {
  const client = await WireClient.connect(port);
  onTestFinished(() => client.close());
  return (await metadata(client)).brokers;
}

describe('identity and listeners', () => {
  test.each(['broker.id', 'node.id'])('%s and broker.rack are what clients are told', async (name) => {
    const broker = await startTestBroker({ [name]: 7, 'broker.rack': 'east' });
    expect(await metadata(await broker.connect())).toMatchObject({
      controllerId: 7,
      brokers: [{ nodeId: 7, rack: 'east' }],
    });
  });

  test('each listener tells its clients its own advertised address', async () => {
    const { listeners } = await startTestBroker({
      listeners: 'INSIDE://127.0.0.1:0,OUTSIDE://127.0.0.1:0,NAMED://127.0.0.1:0',
      'advertised.listeners': 'OUTSIDE://kafka.example:19092,NAMED://localhost:0',
      'listener.security.protocol.map': 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,NAMED:PLAINTEXT',
    });
    expect(await Promise.all(listeners.map(({ port }) => brokersSeenAt(port)))).toMatchObject([
      [{ host: '127.0.0.1', port: listeners[0]!.port }],
      [{ host: 'kafka.example', port: 19_092 }],
      [{ host: 'localhost', port: listeners[2]!.port }],
    ]);
  });

  test('a listener on every interface advertises the address that the client came in on', async () => {
    const { port, bootstrapServers } = await startTestBroker({ listeners: 'PLAINTEXT://0.0.0.0:0' });
    expect(bootstrapServers).toEqual([`127.0.0.1:${port}`]);
    expect(await brokersSeenAt(port)).toMatchObject([{ host: '127.0.0.1', port }]);
  });
});

describe('data folders', () => {
  const partitionsIn = (folder: string) => readdirSync(folder).filter((name) => name.startsWith('orders-'));

  test.each(['log.dir', 'log.dirs'])('%s may list several, which are made and share the partitions', async (name) => {
    const root = temporaryFolder();
    const folders = [join(root, 'a/deeper'), join(root, 'zürich b')];
    const broker = await startTestBroker({ [name]: folders, 'num.partitions': 4 });
    await createTopic(await broker.connect(), 'orders');
    await expect.poll(() => folders.map((folder) => partitionsIn(folder).length)).toEqual([2, 2]);
    // The test broker's own folder is its log.dir, which log.dirs wins over.
    expect(readdirSync(broker.folder)).toEqual([]);
  });
});

describe('topics', () => {
  test('asking for metadata creates a topic with num.partitions, unless auto.create.topics.enable is off', async () => {
    const broker = await startTestBroker({ 'num.partitions': 3 });
    const client = await broker.connect();
    await expect.poll(async () => (await metadata(client, 'orders')).topics[0]!.partitions).toHaveLength(3);

    await broker.restart({ 'auto.create.topics.enable': false });
    const later = await broker.connect();
    expect((await metadata(later, 'other')).topics).toMatchObject([
      { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION },
    ]);
    expect((await metadata(later)).topics).toMatchObject([{ name: 'orders' }]);
  });

  test('a default.replication.factor above the broker count is refused', async () => {
    const { client } = await startBrokerOnFakes({ 'default.replication.factor': 2 });
    expect((await createTopic(client, 'other')).errorCode).toBe(ErrorCode.INVALID_REPLICATION_FACTOR);
  });

  test('with delete.topic.enable off, a topic stays', async () => {
    const { client } = await startBrokerOnFakes({ 'delete.topic.enable': false });
    const { responses } = await client.send(deleteTopicsApi, 5, { topicNames: ['orders'] });
    expect(responses).toMatchObject([{ errorCode: ErrorCode.TOPIC_DELETION_DISABLED }]);
    expect((await metadata(client)).topics).toMatchObject([{ name: 'orders' }]);
  });

  test('max.request.partition.size.limit cuts a description short', async () => {
    const { client } = await startBrokerOnFakes({ 'max.request.partition.size.limit': 2, 'num.partitions': 3 });
    await createTopic(client, 'wide');
    const reply = await client.send(describeTopicPartitionsApi, 0, { topics: [{ name: 'wide' }] });
    expect(reply.nextCursor).toEqual({ topicName: 'wide', partitionIndex: 2 });
  });
});

describe('connections and fetches', () => {
  test('socket.request.max.bytes closes the connection of a larger request', async () => {
    const broker = await startBrokerOnFakes({ 'socket.request.max.bytes': 1000 });
    expect((await broker.produce(['x'.repeat(500)])).errorCode).toBe(ErrorCode.NONE);
    await expect(broker.produce(['x'.repeat(1000)])).rejects.toThrow(ConnectionClosedError);
  });

  test('connections.max.idle.ms closes an idle connection', async () => {
    const { client, clock } = await startBrokerOnFakes({ 'connections.max.idle.ms': 1000 });
    await clock.advance(900);
    expect((await metadata(client)).brokers).toHaveLength(1);
    await clock.advance(2500);
    await expect(metadata(client)).rejects.toThrow(ConnectionClosedError);
  });

  test('fetch.max.bytes bounds a reply', async () => {
    const broker = await startBrokerOnFakes({ 'fetch.max.bytes': 1024 });
    for (const letter of 'abc') await broker.produce([letter.repeat(400)]);
    expect(valuesIn((await broker.fetch()).records)).toHaveLength(2);
  });

  test('max.incremental.fetch.session.cache.slots bounds the sessions', async () => {
    const { client } = await startBrokerOnFakes({ 'max.incremental.fetch.session.cache.slots': 1 });
    const request = { sessionEpoch: 0, topics: [{ topic: 'orders', partitions: [{ partition: 0 }] }] };
    expect((await client.send(fetchApi, 12, request)).sessionId).not.toBe(0);
    expect((await client.send(fetchApi, 12, request)).sessionId).toBe(0);
  });
});

describe('groups and offsets', () => {
  const groupId = 'billing';

  async function committedOffset(client: WireClient) {
    const reply = await client.send(offsetFetchApi, 7, {
      groupId,
      topics: [{ name: 'orders', partitionIndexes: [0] }],
    });
    return reply.errorCode === ErrorCode.NONE ? reply.topics[0]!.partitions[0]!.committedOffset : undefined;
  }

  async function coordinator(settings: Parameters<typeof startBrokerOnFakes>[0]) {
    const broker = await startBrokerOnFakes(settings);
    await broker.client.send(findCoordinatorApi, 3, { key: groupId });
    await expect.poll(() => committedOffset(broker.client)).toBe(-1n);
    return broker;
  }

  function join(client: WireClient, sessionTimeoutMs = 10_000) {
    const protocols = [{ name: 'range', metadata: Buffer.alloc(0) }];
    const request = { groupId, sessionTimeoutMs, rebalanceTimeoutMs: 60_000, protocolType: 'other', protocols };
    return client.send(joinGroupApi, 3, request);
  }

  async function commit(client: WireClient, committedMetadata: string) {
    const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, committedOffset: 5n, committedMetadata }] }];
    return (await client.send(offsetCommitApi, 8, { groupId, topics })).topics[0]!.partitions[0]!.errorCode;
  }

  test('the offsets topic is made as offsets.topic.* say, with the replicas that one broker allows', async () => {
    const { client } = await coordinator({
      'offsets.topic.num.partitions': 2,
      'offsets.topic.segment.bytes': 2_000_000,
    });
    const { topics } = await metadata(client, '__consumer_offsets');
    expect(topics[0]!.partitions).toMatchObject([{ replicaNodes: [1] }, { replicaNodes: [1] }]);
    expect(await describeConfig(client, topicResource('__consumer_offsets'), 'segment.bytes')).toMatchObject({
      value: '2000000',
    });
  });

  test('the session timeouts and group.max.size bound who may join', async () => {
    const settings = { 'group.min.session.timeout.ms': 100, 'group.max.session.timeout.ms': 200, 'group.max.size': 1 };
    const { client } = await coordinator(settings);
    const errorCodes = [];
    for (const timeoutMs of [99, 201, 100, 200]) errorCodes.push((await join(client, timeoutMs)).errorCode);
    const { INVALID_SESSION_TIMEOUT, NONE, GROUP_MAX_SIZE_REACHED } = ErrorCode;
    expect(errorCodes).toEqual([INVALID_SESSION_TIMEOUT, INVALID_SESSION_TIMEOUT, NONE, GROUP_MAX_SIZE_REACHED]);
  });

  test('group.initial.rebalance.delay.ms holds the first join back', async () => {
    const { client, clock } = await coordinator({ 'group.initial.rebalance.delay.ms': 3000 });
    const askedAtMs = clock.nowMs();
    let waitedMs: number | undefined;
    void join(client).then(() => (waitedMs = clock.nowMs() - askedAtMs));
    await expect.poll(() => clock.advance(1000).then(() => waitedMs), { timeout: 10_000 }).toBeDefined();
    expect(waitedMs).toBeGreaterThanOrEqual(3000);
  });

  test('offset.metadata.max.bytes bounds a commit, and offsets.retention.minutes expires it', async () => {
    const settings = {
      'offset.metadata.max.bytes': 3,
      'offsets.retention.minutes': 2,
      'offsets.retention.check.interval.ms': 1000,
    };
    const { client, clock } = await coordinator(settings);
    expect([await commit(client, 'four'), await commit(client, 'one')]).toEqual([
      ErrorCode.OFFSET_METADATA_TOO_LARGE,
      0,
    ]);
    await clock.advance(119_000);
    expect(await committedOffset(client)).toBe(5n);
    await clock.advance(3000);
    await expect.poll(() => committedOffset(client)).toBe(-1n);
  });
});
