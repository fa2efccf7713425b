import { describe, expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../../src/broker/broker';
import type { Settings } from '../../../src/entry/broker-options';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import { nodeHost } from '../../../src/platform/node-host';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { identifyBrokerApi } from '../../../src/protocol/internal/identify-broker';
import { makeBatch } from '../../support/batches';
import { brokerSettings } from '../../support/broker-settings';
import { FakeClock } from '../../support/fake-clock';
import { FakeDisk } from '../../support/fake-disk';
import { remove } from '../../support/metadata-store-contract';
import { connectRecordClient } from '../../support/record-client';
import { recordingLogger } from '../../support/recording-logger';
import { PATIENTLY, startReplicatedCluster } from '../../support/replicated-cluster';
import { startTestBroker } from '../../support/test-broker';
import { ConnectionClosedError } from '../../support/wire-client';
import { UnreliableStore } from './cluster-store';

const batch = (timestamp = Date.now()) => makeBatch([{ value: 'v' }], { timestamp });

/** Whole brokers on one store and real sockets, with fake disks and one fake clock. */
function onFakes() {
  const clock = new FakeClock();
  const embedded = new EmbeddedStore();
  function launch(
    id: number,
    { disk = new FakeDisk(clock), settings = {} as Settings, store = new UnreliableStore(embedded) } = {},
  ) {
    const logger = recordingLogger();
    const host = { ...nodeHost({ logger, dataPath: 'tuned' }), clock, disk };
    const own = {
      'broker.id': id,
      listeners: 'PLAINTEXT://127.0.0.1:0',
      'log.dirs': '/data',
      'connections.max.idle.ms': -1,
    };
    const aborter = new AbortController();
    const starting = Broker.start(brokerSettings({ ...own, ...settings }), host, { store }, aborter.signal);
    onTestFinished(async () => {
      aborter.abort();
      await (await starting.catch(() => undefined))?.close({ handOver: false });
    });
    const untilLogged = (text: string) =>
      expect.poll(() => logger.entries.some(({ message }) => message.includes(text)), PATIENTLY).toBe(true);
    return { starting, disk, store, logger, aborter, untilLogged };
  }
  /** The disk of broker 1 after a stop without ZooKeeper, which so still has its node. */
  async function outlived(use: (broker: Broker) => Promise<unknown> = async () => undefined) {
    const { starting, disk, store } = launch(1);
    const broker = await starting;
    await use(broker);
    store.loseSession();
    await broker.close({ handOver: false });
    return { disk: disk.afterKill(), expire: () => store.expire() };
  }
  return { clock, embedded, launch, outlived };
}

const clientOf = ({ listeners }: Broker, index = 0) => connectRecordClient(listeners[index]!.port);

describe('a start that waits', () => {
  test("doesn't apply the broker's retention to a topic whose own it hasn't heard yet", async () => {
    const { clock, launch, outlived } = onFakes();
    const { disk, expire } = await outlived(async (broker) => {
      const client = await clientOf(broker);
      await client.createTopic('orders', 1, { 'retention.ms': -1 });
      expect(await client.produce(batch(1000))).toMatchObject({ errorCode: ErrorCode.NONE });
    });
    const again = launch(1, { disk, settings: { 'log.retention.ms': 1, 'log.retention.check.interval.ms': 100 } });
    await again.untilLogged('Waiting for an earlier registration');
    await clock.advance(5000);
    await expire();
    expect(await (await clientOf(await again.starting)).listOffset(-2)).toMatchObject({
      errorCode: ErrorCode.NONE,
      offset: 0,
    });
  });

  test('ends at the signal, and leaves nothing open', async () => {
    const { clock, launch, outlived } = onFakes();
    const { disk } = await outlived();
    const again = launch(1, { disk });
    await again.untilLogged('Waiting for an earlier registration');
    again.aborter.abort(new Error('Enough'));
    await expect(again.starting).rejects.toThrow('Enough');
    expect([disk.openFiles.size, clock.pendingTimers]).toEqual([0, 0]);
  });
});

test('a broker whose cluster has gone from the store closes itself and says why', async () => {
  const { embedded, launch } = onFakes();
  const { starting, disk, logger } = launch(1);
  const broker = await starting;
  const { wire } = await clientOf(broker);
  await (await embedded.openSession()).write([remove('/cluster/id'), remove('/brokers/ids/1')]);
  expect(await broker.failure).toMatchObject({ code: 'CLUSTER_MISMATCH' });
  await wire.closed;
  expect(disk.openFiles.size).toBe(0);
  expect(logger.entries.filter(({ level }) => level === 'error')).toMatchObject([
    { fields: { cause: expect.stringContaining('holds no cluster') } },
  ]);
});

test('with the store away, a broker takes writes and gives out producer ids', async () => {
  const { clock, launch } = onFakes();
  const { starting, store, untilLogged } = launch(1);
  const client = await clientOf(await starting);
  await client.createTopic();
  store.isAway = true;
  store.loseSession();
  await untilLogged('session with the metadata store has ended');
  const noProducer = { transactionalId: null, producerId: -1, producerEpoch: -1 };
  expect(await client.wire.send(initProducerIdApi, 4, noProducer)).toMatchObject({ errorCode: ErrorCode.NONE });
  const { topics } = await client.wire.send(metadataApi, 12, {
    topics: [{ name: 'new' }],
    allowAutoTopicCreation: true,
  });
  expect(topics).toMatchObject([{ errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }]);
  expect(await client.produce(batch(clock.nowMs()))).toMatchObject({ errorCode: ErrorCode.NONE });
});

describe('internal requests', () => {
  test('are served on the inter-broker listener alone, and advertised on none', async () => {
    const settings = {
      listeners: 'PUBLIC://127.0.0.1:0,PRIVATE://127.0.0.1:0',
      'listener.security.protocol.map': 'PUBLIC:PLAINTEXT,PRIVATE:PLAINTEXT',
      'inter.broker.listener.name': 'PRIVATE',
    };
    const broker = await onFakes().launch(1, { settings }).starting;
    const [outside, inside] = [(await clientOf(broker, 0)).wire, (await clientOf(broker, 1)).wire];
    const request = { caller: { clusterId: broker.clusterId } };
    expect((await inside.send(identifyBrokerApi, 0, request)).incarnationId).toHaveLength(22);
    await expect(outside.send(identifyBrokerApi, 0, request)).rejects.toThrow(ConnectionClosedError);
    const { apiKeys } = await inside.send(apiVersionsApi, 0, {});
    expect(Math.max(...apiKeys.map(({ apiKey }) => apiKey))).toBeLessThan(identifyBrokerApi.key);
  });

  test('are not served by a lone broker', async () => {
    const broker = await startTestBroker();
    const request = { caller: { clusterId: broker.clusterId } };
    await expect((await broker.connect()).send(identifyBrokerApi, 0, request)).rejects.toThrow(ConnectionClosedError);
  });
});

test('a topic that one broker makes on demand takes a replicated write on its leader at once', async () => {
  const cluster = await startReplicatedCluster({
    settings: { 'default.replication.factor': 3, 'min.insync.replicas': 3 },
  });
  const { wire } = await cluster.broker(3).connect();
  const { topics } = await wire.send(metadataApi, 12, { topics: [{ name: 'orders' }], allowAutoTopicCreation: true });
  const leader = await cluster.broker(topics[0]!.partitions[0]!.leaderId).connect();
  expect(await leader.produce(batch())).toMatchObject({ errorCode: ErrorCode.NONE, baseOffset: 0 });
});

describe('a controlled stop', () => {
  test.each([1, 2])(
    'of broker %i answers a waiting fetch with the new leader, which takes a write at once',
    async (id) => {
      const cluster = await startReplicatedCluster();
      const topicId = await cluster.createTopic('orders', [[id, 3]]);
      const consumer = await cluster.broker(id).connect();
      await consumer.produce(batch());
      const partitions = [{ partition: 0, fetchOffset: 1, partitionMaxBytes: 1000 }];
      const fetched = consumer.wire.send(fetchApi, 16, {
        maxWaitMs: 60_000,
        minBytes: 1,
        topics: [{ topicId, partitions }],
      });
      await cluster.broker(id).metadata();
      await cluster.broker(id).stop();
      expect((await fetched).responses[0]!.partitions).toMatchObject([
        { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, currentLeader: { leaderId: 3 } },
      ]);
      expect(await (await cluster.broker(3).connect()).produce(batch())).toMatchObject({
        errorCode: ErrorCode.NONE,
        baseOffset: 1,
      });
    },
  );

  test('gives up the registration and the seat before the logs are synced', async () => {
    const { clock, embedded, launch } = onFakes();
    const { starting, disk } = launch(1);
    const broker = await starting;
    const client = await clientOf(broker);
    await client.createTopic();
    expect(await client.produce(batch(clock.nowMs()))).toMatchObject({ errorCode: ErrorCode.NONE });
    const hold = disk.holdSyncs();
    const closed = broker.close();
    await expect.poll(() => hold.waiting, PATIENTLY).toBeGreaterThan(0);
    const session = await embedded.openSession();
    const nodes = [await session.children('/brokers/ids'), await session.read('/controller')];
    hold.release();
    await closed;
    expect(nodes).toEqual([[], undefined]);
  });

  test('of all brokers at once hands over without running into the deadline', async () => {
    const cluster = await startReplicatedCluster();
    await cluster.createTopic('orders', [
      [1, 2, 3],
      [2, 3, 1],
      [3, 1, 2],
    ]);
    await Promise.all(cluster.brokers.map((broker) => broker.stop()));
    const messages = cluster.brokers.flatMap(({ logger }) => logger.entries.map(({ message }) => message));
    expect(messages.filter((message) => /handed leaderships over/i.test(message))).toEqual(
      Array(3).fill('Handed leaderships over'),
    );
  });

  test('is skipped when the setting is off', async () => {
    const cluster = await startReplicatedCluster({ brokers: 2, settings: { 'controlled.shutdown.enable': false } });
    await cluster.createTopic('orders', [[2, 1]]);
    await cluster.broker(2).stop();
    await cluster.untilPartition({ leader: 1 });
    expect(cluster.broker(2).logger.entries.map(({ message }) => message)).not.toContain('Handed leaderships over');
  });
});
