import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import type { TestCluster } from '../../src/testing/start-cluster';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';
import { WireClient } from '../support/wire-client';
import { clientOf, clusterForTest, failure, metadataOf, portOf, recordsFor, REPLICATED, valuesOf } from './kit-rig';

const ORDERS = { topic: 'orders', partition: 0 };
const threeBrokers = (options = {}) =>
  clusterForTest({ brokers: 3, settings: REPLICATED, records: recordsFor('orders', 'first'), ...options });

async function partitionAt(cluster: TestCluster, brokerId: number) {
  return (await metadataOf([cluster.bootstrapServers[brokerId - 1]!], 'orders')).topics[0]!.partitions[0]!;
}

describe.each(['memory', 'a folder'])('in %s', (place) => {
  const storage = () => (place === 'memory' ? {} : { folder: temporaryFolder() });

  test('a producer loses and repeats nothing while each leader in turn is stopped, crashed or cut off', async () => {
    const cluster = await threeBrokers(storage());
    const producer = clientOf(cluster, { requestTimeoutMs: 300 }).producer();
    const sent = ['first'];
    let isOver = false;
    const sending = (async () => {
      while (!isOver) {
        await producer.send({ topic: 'orders', value: String(sent.length) });
        sent.push(String(sent.length));
      }
    })();
    for (const [harm, mend] of [
      [cluster.stopBroker, cluster.restartBroker],
      [cluster.crashBroker, cluster.restartBroker],
      [cluster.isolateBroker, cluster.reconnectBroker],
      [cluster.isolateBroker, cluster.restartBroker],
    ]) {
      const leader = await cluster.leaderOf(ORDERS);
      await harm!(leader);
      expect(await cluster.leaderOf(ORDERS)).not.toBe(leader);
      await cluster.waitForRecords('orders', { count: sent.length + 2 });
      await mend!(leader);
      for (const id of [1, 2, 3]) expect((await partitionAt(cluster, id)).isrNodes).toHaveLength(3);
    }
    isOver = true;
    await sending;
    expect(await valuesOf(cluster, 'orders')).toEqual(sent);
  });

  test('a cluster whose brokers have all crashed returns with its records and offsets', async () => {
    const cluster = await threeBrokers(storage());
    await clientOf(cluster)
      .admin()
      .alterGroupOffsets('billing', [{ ...ORDERS, offset: 1 }]);
    await Promise.all([1, 2, 3].map(cluster.crashBroker));
    await expect(cluster.read('orders')).rejects.toMatchObject(failure('INVALID_STATE', 'Every broker is down'));
    await Promise.all([1, 2, 3].map(cluster.restartBroker));
    expect((await partitionAt(cluster, 1)).isrNodes).toHaveLength(3);
    expect(await valuesOf(cluster, 'orders')).toEqual(['first']);
    await cluster.waitForZeroLag('billing');
  });
});

test('a stop hands over, and a crash does nothing more', async () => {
  const logger = recordingLogger();
  const cluster = await threeBrokers({ logger });
  const saidBy = (broker: string) =>
    logger.entries.filter(({ fields }) => fields?.on === broker).map(({ message }) => message);
  await cluster.stopBroker(1);
  expect(saidBy('broker-1')).toContain('Handed leaderships over');
  const before = saidBy('broker-2');
  await cluster.crashBroker(2);
  await cluster.advanceClock(3_600_000);
  await cluster.close();
  expect(saidBy('broker-2')).toEqual(before);
});

test('only a stop leaves the mark of a clean stop', async () => {
  const folder = temporaryFolder();
  const cluster = await clusterForTest({ brokers: 2, folder });
  const [stopped, crashed] = [1, 2].map(
    (id) => () => readdirSync(`${folder}/broker-${id}`).filter((name) => name.includes('clean')),
  );
  await Promise.all([cluster.stopBroker(1), cluster.crashBroker(2)]);
  expect([stopped!().length, crashed!().length]).toEqual([1, 0]);
});

test('a lone broker that is down keeps its port and hangs up, and a client carries on after the restart', async () => {
  const cluster = await clusterForTest({ records: recordsFor('orders', 'first') });
  const producer = clientOf(cluster).producer();
  await producer.send({ topic: 'orders', value: 'second' });
  await cluster.crashBroker(1);
  const socket = connect(portOf(cluster.bootstrapServers[0]!), '127.0.0.1').resume();
  await Promise.all([once(socket, 'connect'), once(socket, 'close')]);
  const sending = producer.send({ topic: 'orders', value: 'third' });
  await cluster.restartBroker(1);
  await sending;
  await cluster.restartBroker(1);
  expect(await valuesOf(cluster, 'orders')).toEqual(['first', 'second', 'third']);
});

test('a broker that is cut off answers nobody, and its silent connections close when it is back', async () => {
  const cluster = await threeBrokers();
  const { controllerId } = await metadataOf(cluster.bootstrapServers);
  const port = portOf(cluster.bootstrapServers[controllerId - 1]!);
  const earlier = await WireClient.connect(port);
  await cluster.isolateBroker(controllerId);
  const later = await WireClient.connect(port);
  const outcomes: string[] = [];
  const asking = [earlier, later].map((client) =>
    client.send(metadataApi, 12, {}).then(
      () => outcomes.push('answered'),
      () => outcomes.push('closed'),
    ),
  );
  await cluster.send(recordsFor('orders', 'meanwhile'));
  expect(await valuesOf(cluster, 'orders')).toEqual(['first', 'meanwhile']);
  expect(outcomes).toEqual([]);
  await cluster.reconnectBroker(controllerId);
  await Promise.all(asking);
  expect(outcomes).toEqual(['closed', 'closed']);
  await cluster.moveLeader({ ...ORDERS, to: controllerId });
  expect(await valuesOf(cluster, 'orders')).toEqual(['first', 'meanwhile']);
});

test.each(['stopBroker', 'crashBroker', 'isolateBroker'] as const)(
  'the first group and the first transaction can begin after %s',
  async (harm) => {
    const cluster = await threeBrokers();
    await cluster[harm](3);
    const bootstrapServers = cluster.bootstrapServers.slice(0, 2);
    await clientOf(cluster, { bootstrapServers })
      .producer({ transactionalId: 'till' })
      .transaction((transaction) => transaction.sendOffsets('billing', [{ ...ORDERS, offset: 1 }]));
    await cluster.waitForZeroLag('billing');
  },
);

test('a coordinator with much to load answers as soon as its restart has resolved', async () => {
  const cluster = await clusterForTest({ topics: [{ topic: 'orders', partitionCount: 200 }] });
  const offsets = Array.from({ length: 200 }, (_, partition) => ({
    topic: 'orders',
    partition,
    offset: 0,
    metadata: 'x'.repeat(1000),
  }));
  const admin = clientOf(cluster).admin();
  for (let round = 0; round < 100; round++) await admin.alterGroupOffsets('billing', offsets);
  await cluster.restartBroker(1);
  const client = await WireClient.connect(portOf(cluster.bootstrapServers[0]!));
  const reply = await client.send(offsetFetchApi, 7, { groupId: 'billing' }).finally(() => client.close());
  expect(reply.errorCode).toBe(0);
});

test('a call that the state of a broker rules out says so', async () => {
  const cluster = await clusterForTest({ brokers: 2, topics: [{ topic: 'orders', replicaAssignment: [[1], [2]] }] });
  const refusal = (message: string) => failure('INVALID_STATE', message);
  await expect(cluster.reconnectBroker(2)).rejects.toMatchObject(refusal("Can't reconnect broker 2: it is running."));
  await cluster.stopBroker(2);
  await expect(cluster.crashBroker(2)).rejects.toMatchObject(refusal("Can't crash broker 2: it is down."));
  await expect(cluster.moveLeader({ ...ORDERS, to: 2 })).rejects.toMatchObject(
    refusal("Can't move orders-0 to broker 2: it is down."),
  );
  await expect(cluster.moveLeader(ORDERS)).rejects.toMatchObject(refusal('no broker runs but its leader'));
  await expect(cluster.leaderOf({ ...ORDERS, partition: 1 })).rejects.toMatchObject(
    failure('LEADER_NOT_AVAILABLE', 'on the brokers 2'),
  );
  await expect(cluster.waitForRecords('orders', { timeoutMs: 0 })).rejects.toThrow('partition 1 has no leader');
});

test('a leader moves among the replicas, or with its records to a broker that had none', async () => {
  const cluster = await threeBrokers({ topics: [{ topic: 'orders', replicaAssignment: [[1, 2]] }] });
  expect(await cluster.moveLeader(ORDERS)).toBe(2);
  expect(await partitionAt(cluster, 3)).toMatchObject({ leaderId: 2, replicaNodes: [2, 1] });
  expect(await cluster.moveLeader({ ...ORDERS, to: 2 })).toBe(2);
  expect(await cluster.moveLeader({ ...ORDERS, to: 3 })).toBe(3);
  expect(await partitionAt(cluster, 1)).toMatchObject({ leaderId: 3 });
  await expect.poll(() => partitionAt(cluster, 1)).toMatchObject({ replicaNodes: [3, 1] });
  expect(await valuesOf(cluster, 'orders')).toEqual(['first']);
});

test("a group's coordinator and a transaction's move with what they know", async () => {
  const cluster = await threeBrokers();
  const client = clientOf(cluster);
  const admin = client.admin();
  const first = await cluster.coordinatorOf({ groupId: 'billing' });
  await admin.alterGroupOffsets('billing', [{ ...ORDERS, offset: 1 }]);
  expect(await admin.describeGroups(['billing'])).toMatchObject([{ coordinatorId: first }]);
  const second = await cluster.moveCoordinator({ groupId: 'billing' });
  expect(second).not.toBe(first);
  expect(await admin.describeGroups(['billing'])).toMatchObject([{ coordinatorId: second }]);
  expect(await admin.listGroupOffsets('billing')).toMatchObject([{ offset: 1 }]);

  await client.producer({ transactionalId: 'till' }).transaction(async (transaction) => {
    await transaction.send({ topic: 'orders', value: 'second' });
    const to = ((await cluster.coordinatorOf({ transactionalId: 'till' })) % 3) + 1;
    await cluster.moveCoordinator({ transactionalId: 'till', to });
    expect(await admin.describeTransactions(['till'])).toMatchObject([{ coordinatorId: to, state: 'Ongoing' }]);
  });
  await cluster.waitForRecords('orders', { count: 2 });
});
