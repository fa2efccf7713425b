import { describe, expect, test } from 'vitest';
import { partitionOfKey } from '../../../src/coordinator/runtime/partition-of-key';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../../src/protocol/internal-topics';
import { addPartitionsToTxnApi } from '../../../src/protocol/apis/add-partitions-to-txn';
import { describeConfigsApi } from '../../../src/protocol/apis/describe-configs';
import { describeTransactionsApi } from '../../../src/protocol/apis/describe-transactions';
import { endTxnApi } from '../../../src/protocol/apis/end-txn';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { listTransactionsApi } from '../../../src/protocol/apis/list-transactions';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { deliverMarkersApi } from '../../../src/protocol/internal/deliver-markers';
import { INTERNAL_VERSION } from '../../../src/protocol/internal/internal-api';
import { lastOffsetOf } from '../../../src/protocol/records/batch-header';
import { markerOf, type Marker } from '../../../src/protocol/records/control-batch';
import type { Settings } from '../../../src/entry/broker-options';
import { readBatches } from '../../support/batches';
import { startFaultyBroker } from '../../support/faulty-broker';
import type { RecordClient } from '../../support/record-client';
import { startReplicatedCluster } from '../../support/replicated-cluster';
import { startTestBroker } from '../../support/test-broker';
import { findTransactionCoordinator, TransactionalProducer, untilAccepted } from '../../support/transactional-client';
import { ConnectionClosedError, WireClient } from '../../support/wire-client';

const SMALL_TOPICS = { 'transaction.state.log.num.partitions': 1, 'offsets.topic.num.partitions': 2 };

async function brokerWithProducer(settings: Settings = {}) {
  const broker = await startFaultyBroker({ ...SMALL_TOPICS, ...settings });
  await broker.client.createTopic();
  const { wire } = broker.client;
  return { ...broker, wire, producer: await TransactionalProducer.start(wire) };
}

async function markersIn(client: RecordClient, partition = 0, offset = 0): Promise<Marker[]> {
  const batches = readBatches((await client.fetch(offset, { partition })).records);
  const last = batches.at(-1);
  // A reply ends with its segment.
  const later = last ? await markersIn(client, partition, lastOffsetOf(last.bytes, 0) + 1) : [];
  return [...batches.flatMap(({ bytes }) => markerOf(bytes, 0) ?? []), ...later];
}

describe('on one broker', () => {
  test('the largest producer id is refused in offsets and in markers, even with nothing verified', async () => {
    const { wire, producer } = await brokerWithProducer({ 'transaction.partition.verification.enable': false });
    await untilAccepted(() => producer.addOffsets('billing'));
    const stranger = Object.assign(producer.frozen(), { transactionVersion: 1, producerId: 2 ** 63 });
    expect(await stranger.txnOffsetCommit('billing', 2)).toBe(ErrorCode.INVALID_PRODUCER_ID_MAPPING);
    const caller = { clusterId: (await wire.send(metadataApi, 12, { topics: [] })).clusterId! };
    const markers = [{ ...stranger.identity, topic: 'orders', partition: 0 }];
    const { errorCodes } = await wire.send(deliverMarkersApi, INTERNAL_VERSION, { caller, maxWaitMs: 1000, markers });
    expect(errorCodes).toEqual([ErrorCode.INVALID_REQUEST]);
  });

  test('the transaction log is created on demand, with its settings and the one replica that there can be', async () => {
    const { wire } = await brokerWithProducer({
      'transaction.state.log.num.partitions': 3,
      'transaction.state.log.min.isr': 4,
      'transaction.state.log.segment.bytes': 2_000_000,
    });
    const [topic] = (await wire.send(metadataApi, 12, { topics: [{ name: TRANSACTIONS_TOPIC }] })).topics;
    expect(topic?.partitions.map(({ replicaNodes }) => replicaNodes.length)).toEqual([1, 1, 1]);
    const resources = [{ resourceType: 2, resourceName: TRANSACTIONS_TOPIC, configurationKeys: null }];
    const { configs } = (await wire.send(describeConfigsApi, 4, { resources })).results[0]!;
    expect(Object.fromEntries(configs.map(({ name, value }) => [name, value]))).toMatchObject({
      'cleanup.policy': 'compact',
      'min.insync.replicas': '4',
      'segment.bytes': '2000000',
    });
  });

  test('an open transaction outlives a restart, and can then be committed', async () => {
    const broker = await startTestBroker({ ...SMALL_TOPICS });
    const wire = await broker.connect();
    await wire.send(metadataApi, 12, { topics: [{ name: 'orders' }], allowAutoTopicCreation: true });
    const producer = await TransactionalProducer.start(wire);
    await producer.send(['a']);
    await broker.restart();
    producer.wire = await broker.connect();
    await producer.commit();
    expect(await producer.describe()).toMatchObject({ transactionState: 'CompleteCommit', producerEpoch: 1 });
  });

  test('a transaction ends although its topic was deleted', async () => {
    const { client, producer } = await brokerWithProducer();
    await client.createTopic('gone');
    await producer.send(['a'], { topic: 'gone' });
    await producer.send(['b']);
    await client.deleteTopic('gone');
    await producer.commit();
    expect(await markersIn(client)).toMatchObject([{ isCommit: true }]);
  });

  test('offsets can be added before any group exists', async () => {
    const { producer } = await brokerWithProducer();
    expect(await producer.addOffsets('billing')).toBe(ErrorCode.NONE);
    expect((await producer.describe()).topics).toEqual([
      { topic: OFFSETS_TOPIC, partitions: [partitionOfKey('billing', 2)] },
    ]);
  });

  test("a marker in the transaction log itself doesn't keep it from loading", async () => {
    const broker = await startTestBroker({ ...SMALL_TOPICS });
    const producer = await TransactionalProducer.start(await broker.connect());
    expect(await producer.addPartition({ topic: TRANSACTIONS_TOPIC })).toBe(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    const topics = [{ name: TRANSACTIONS_TOPIC, partitions: [0] }];
    await producer.wire.send(addPartitionsToTxnApi, 5, { transactions: [{ ...producer.identity, topics }] });
    expect((await producer.describe()).topics).toEqual([{ topic: TRANSACTIONS_TOPIC, partitions: [0] }]);
    await producer.abort();
    await broker.restart();
    producer.wire = await broker.connect();
    expect(await untilAccepted(() => producer.describe())).toMatchObject({ transactionState: 'CompleteAbort' });
  });

  test('old versions are told of fencing in terms that they know', async () => {
    const { wire, producer } = await brokerWithProducer();
    const zombie = producer.identity;
    await producer.init();
    await producer.init();
    const ask = async (version: number) => [
      (await wire.send(endTxnApi, version, zombie)).errorCode,
      (await wire.send(initProducerIdApi, version + 2, { ...zombie, transactionTimeoutMs: 1000 })).errorCode,
    ];
    expect(await ask(1)).toEqual([ErrorCode.INVALID_PRODUCER_EPOCH, ErrorCode.INVALID_PRODUCER_EPOCH]);
    expect(await ask(2)).toEqual([ErrorCode.PRODUCER_FENCED, ErrorCode.PRODUCER_FENCED]);
  });

  test('requests that name thousands of ids are answered in full, and each id is described once', async () => {
    const { wire, producer } = await brokerWithProducer();
    const ids = Array.from({ length: 2500 }, (_, index) => `id ${index}`);
    const described = await wire.send(describeTransactionsApi, 0, { transactionalIds: [...ids, ...ids] });
    expect(described.transactionStates.map(({ transactionalId }) => transactionalId)).toEqual(ids);
    const transactions = ids.map((transactionalId) => ({ ...producer.identity, transactionalId }));
    expect((await wire.send(addPartitionsToTxnApi, 5, { transactions })).resultsByTransaction).toHaveLength(2500);
  });

  test('transactions are listed by how long they have run', async () => {
    const { wire, clock, producer } = await brokerWithProducer();
    await producer.addPartition();
    await clock.advance(1000);
    const listed = async (durationFilter: number) =>
      (await wire.send(listTransactionsApi, 2, { durationFilter })).transactionStates.length;
    expect([await listed(999), await listed(1000)]).toEqual([1, 0]);
  });

  test('a pattern may be less large when there is a very long id to match', async () => {
    const { wire } = await brokerWithProducer();
    const list = async (transactionalIdPattern: string) =>
      (await wire.send(listTransactionsApi, 2, { transactionalIdPattern })).errorCode;
    expect(await list('(a*){500}')).toBe(ErrorCode.NONE);
    await TransactionalProducer.start(wire, { transactionalId: 'a'.repeat(32_767) });
    expect([await list('(a*){500}'), await list('a*')]).toEqual([ErrorCode.INVALID_REGULAR_EXPRESSION, ErrorCode.NONE]);
  });

  test("coordinators' markers are taken only on the inter-broker listener", async () => {
    const broker = await startTestBroker({
      listeners: 'INSIDE://127.0.0.1:0,OUTSIDE://127.0.0.1:0',
      'listener.security.protocol.map': 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT',
      'inter.broker.listener.name': 'INSIDE',
    });
    const request = { caller: { clusterId: broker.clusterId } };
    expect(await (await broker.connect()).send(deliverMarkersApi, 0, request)).toEqual({
      errorCode: 0,
      errorCodes: [],
    });
    const outside = await WireClient.connect(broker.listeners[1]!.port);
    await expect(outside.send(deliverMarkersApi, 0, request)).rejects.toThrow(ConnectionClosedError);
  });
});

describe('in a cluster', () => {
  test('a commit reaches every leader, even if its coordinator stops before a marker can be written', async () => {
    const cluster = await startReplicatedCluster({ settings: { ...SMALL_TOPICS, 'transaction.state.log.min.isr': 1 } });
    const { nodeId } = await findTransactionCoordinator((await cluster.broker(1).connect()).wire, 'transfers');
    await cluster.untilPartition({ isr: [1, 2, 3] }, TRANSACTIONS_TOPIC);
    const [away, survivor] = cluster.brokers.filter(({ id }) => id !== nodeId);
    await cluster.createTopic('orders', [[away!.id], [survivor!.id]]);
    const producer = await TransactionalProducer.start((await cluster.broker(nodeId).connect()).wire);
    await producer.send(['a'], { partition: 0, via: (await away!.connect()).wire });
    await producer.send(['b'], { partition: 1, via: (await survivor!.connect()).wire });

    await away!.stop();
    const retry = producer.frozen();
    await untilAccepted(() => producer.endTxn(true));
    await cluster.broker(nodeId).stop();
    retry.wire = (await survivor!.connect()).wire;
    await retry.untilState('PrepareCommit');
    await away!.start();
    await retry.commit();
    expect(retry.identity).toEqual(producer.identity);
    const marker = { producerId: producer.producerId, producerEpoch: 1, isCommit: true };
    expect(await markersIn(await away!.connect(), 0)).toMatchObject([marker]);
    expect((await markersIn(await survivor!.connect(), 1)).at(-1)).toMatchObject(marker);
  });

  test('the transaction log has transaction.state.log.replication.factor replicas', async () => {
    const settings = { ...SMALL_TOPICS, 'transaction.state.log.replication.factor': 2 };
    const cluster = await startReplicatedCluster({ settings });
    await findTransactionCoordinator((await cluster.broker(1).connect()).wire, 'transfers');
    expect((await cluster.partition(TRANSACTIONS_TOPIC))?.replicas).toHaveLength(2);
  });
});
