import { describe, expect, test } from 'vitest';
import type { Settings } from '../../src/entry/broker-options';
import { alterPartitionReassignmentsApi } from '../../src/protocol/apis/alter-partition-reassignments';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { startReplicas } from '../replication/replica-rig';
import { makeBatch } from '../support/batches';
import { brokerResource, editConfigs, Operation } from '../support/config-requests';
import { startReplicatedCluster, type ReplicatedCluster } from '../support/replicated-cluster';

/** The targets are those of partitions 0, 1 and so on of `orders`. */
async function reassign(cluster: ReplicatedCluster, ...targets: number[][]) {
  const { wire } = await cluster.broker(1).connect();
  const partitions = targets.map((replicas, partitionIndex) => ({ partitionIndex, replicas }));
  const { responses } = await wire.send(alterPartitionReassignmentsApi, 0, {
    topics: [{ name: 'orders', partitions }],
  });
  expect(responses[0]!.partitions.filter(({ errorCode }) => errorCode !== ErrorCode.NONE)).toEqual([]);
}

describe("a follower's fetches", () => {
  test('carry the replica.fetch.* limits', async () => {
    const { show, nextFetch } = await startReplicas({
      settings: {
        'replica.fetch.wait.max.ms': 3,
        'replica.fetch.min.bytes': 70,
        'replica.fetch.max.bytes': 800,
        'replica.fetch.response.max.bytes': 9000,
      },
    });
    show({});
    expect(await nextFetch()).toMatchObject({
      request: { maxWaitMs: 3, minBytes: 70, maxBytes: 9000 },
      wanted: [{ partitionMaxBytes: 800 }],
    });
  });

  test('are given up after replica.socket.timeout.ms', async () => {
    const { show, nextFetch, clock } = await startReplicas({
      settings: { 'replica.fetch.wait.max.ms': 0, 'replica.socket.timeout.ms': 700 },
    });
    show({});
    const fetch = await nextFetch();
    await clock.advance(699);
    expect(fetch.isConnected).toBe(true);
    await clock.advance(1);
    expect(fetch.isConnected).toBe(false);
  });

  test.each([100, 5000])(
    'are repeated every %i ms, as replica.fetch.backoff.ms says, while they keep failing',
    async (backoffMs) => {
      const { show, network, clock, idle } = await startReplicas({
        settings: { 'replica.fetch.backoff.ms': backoffMs },
      });
      network.refusesConnections = true;
      show({});
      await idle();
      await clock.advance(5 * backoffMs);
      const earlierCount = network.connectionCount;
      await clock.advance(10 * backoffMs);
      expect(network.connectionCount - earlierCount).toBe(10);
    },
  );
});

test('replica.lag.time.max.ms drops a follower that the default would wait for', async () => {
  const sluggish = { 'replica.fetch.min.bytes': 1_000_000, 'replica.fetch.wait.max.ms': 8000 };
  const impatient = { 'replica.lag.time.max.ms': 200, 'replica.fetch.wait.max.ms': 100 };
  const cluster = await startReplicatedCluster({ brokers: 2, settingsOf: (id) => (id === 1 ? impatient : sluggish) });
  await cluster.createTopic();
  const leader = await cluster.broker(1).connect();
  const isrAfterAWrite = () =>
    leader.produce(makeBatch(['a']), { acks: 1 }).then(async () => (await cluster.partition())?.isr);
  await expect.poll(isrAfterAWrite).toEqual([1]);
});

test('leader.replication.throttled.rate holds a new replica back until it is lifted', async () => {
  const cluster = await startReplicatedCluster({ brokers: 2, settings: { 'replica.fetch.max.bytes': 1000 } });
  await cluster.createTopic('orders', [[1], [1]], { 'leader.replication.throttled.replicas': '0:1' });
  const leader = await cluster.broker(1).connect();
  for (const partition of [0, 1, 0, 1, 0, 1]) await leader.produce(makeBatch(['x'.repeat(100_000)]), { partition });
  await editConfigs(leader.wire, brokerResource('1'), ['leader.replication.throttled.rate', '10']);

  await reassign(cluster, [1, 2], [1, 2]);
  await cluster.untilPartition({ isr: [1, 2] }, 'orders', 1);
  expect(await cluster.partition()).toMatchObject({ isr: [1] });
  await editConfigs(leader.wire, brokerResource('1'), ['leader.replication.throttled.rate', null, Operation.DELETE]);
  await cluster.untilPartition({ isr: [1, 2] });
});

describe('automatic leader rebalancing', () => {
  /** Broker 1 leads the only partition that prefers broker 2, and one of the two that prefer broker 3. */
  async function unbalancedCluster(settings: Settings) {
    const cluster = await startReplicatedCluster({
      settings: { 'leader.imbalance.check.interval.seconds': 1, ...settings },
    });
    await cluster.createTopic('orders', [
      [1, 2],
      [1, 3],
      [3, 1],
    ]);
    await reassign(cluster, [2, 1], [3, 1]);
    return cluster;
  }

  test('gives a broker its partitions back only past leader.imbalance.per.broker.percentage', async () => {
    const cluster = await unbalancedCluster({ 'leader.imbalance.per.broker.percentage': 50 });
    await cluster.untilPartition({ leader: 2 });
    expect(await cluster.partition('orders', 1)).toMatchObject({ leader: 1 });
  });

  test('does not happen with auto.leader.rebalance.enable off', async () => {
    const off = await unbalancedCluster({ 'auto.leader.rebalance.enable': false });
    const on = await unbalancedCluster({});
    await on.untilPartition({ leader: 3 }, 'orders', 1);
    expect(await off.partition()).toMatchObject({ leader: 1, replicas: [2, 1] });
  });
});

test('turning on unclean.leader.election.enable for all brokers gives a stranded partition a leader', async () => {
  const cluster = await startReplicatedCluster();
  await cluster.createTopic('orders', [[2, 3]]);
  await cluster.broker(3).stop();
  await cluster.broker(2).stop();
  await cluster.broker(3).start();
  await cluster.untilAcquainted();
  await cluster.untilPartition({ leader: -1 });
  const { wire } = await cluster.broker(1).connect();
  await editConfigs(wire, brokerResource(''), ['unclean.leader.election.enable', 'true']);
  await cluster.untilPartition({ leader: 3 });
});

test("the brokers' min.insync.replicas guards a topic that sets none", async () => {
  const cluster = await startReplicatedCluster({ brokers: 2, settings: { 'min.insync.replicas': 2 } });
  await cluster.createTopic();
  await cluster.broker(2).stop();
  await cluster.untilPartition({ isr: [1] });
  const leader = await cluster.broker(1).connect();
  expect(await leader.produce(makeBatch(['a']))).toMatchObject({ errorCode: ErrorCode.NOT_ENOUGH_REPLICAS });
});

test('broker.rack keeps the default.replication.factor replicas of each partition in different racks', async () => {
  const rackOf = (id: number) => (id <= 2 ? 'east' : 'west');
  const settings = { 'default.replication.factor': 2, 'num.partitions': 12 };
  const cluster = await startReplicatedCluster({
    brokers: 4,
    settings,
    settingsOf: (id) => ({ 'broker.rack': rackOf(id) }),
  });
  const { wire } = await cluster.broker(2).connect();
  const { topics } = await wire.send(metadataApi, 12, { topics: [{ name: 'orders' }] });
  expect(topics[0]!.partitions.map(({ replicaNodes }) => replicaNodes.map(rackOf).sort())).toEqual(
    Array(12).fill(['east', 'west']),
  );
});
