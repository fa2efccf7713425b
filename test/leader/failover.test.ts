import { describe, expect, test } from 'vitest';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { describeTopicPartitionsApi } from '../../src/protocol/apis/describe-topic-partitions';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch, valuesIn } from '../support/batches';
import { PATIENTLY, startReplicatedCluster } from '../support/replicated-cluster';

const { NONE, NOT_LEADER_OR_FOLLOWER } = ErrorCode;
const [LATEST, EARLIEST] = [-1, -2];
const numbered = (value: string, baseSequence: number) => makeBatch([value], { producerId: 7, baseSequence });

async function withTopic(configs = {}) {
  const cluster = await startReplicatedCluster();
  await cluster.createTopic('orders', [[2, 3, 1]], configs);
  return {
    ...cluster,
    client: await cluster.broker(2).connect(),
    /** Stops the leader without warning, and connects to the next. */
    async failOver() {
      await cluster.broker(2).stop({ handOver: false });
      await cluster.untilPartition({ leader: 3 });
      return cluster.broker(3).connect();
    },
  };
}

describe('after a failover', () => {
  test('acknowledged records are there, and a retry gets its first offset', async () => {
    const { client, failOver } = await withTopic();
    for (const [sequence, value] of ['a', 'b'].entries()) await client.produce(numbered(value, sequence));
    const next = await failOver();
    expect(await next.produce(numbered('b', 1))).toMatchObject({ errorCode: NONE, baseOffset: 1 });
    expect(await next.produce(numbered('c', 2))).toMatchObject({ errorCode: NONE, baseOffset: 2 });
    expect(valuesIn((await next.fetch(0)).records)).toEqual(['a', 'b', 'c']);
  });

  test("a producer's second batch can't overtake a first that died with the leader", async () => {
    const next = await (await withTopic()).failOver();
    expect((await next.produce(numbered('b', 1))).errorCode).toBe(NOT_LEADER_OR_FOLLOWER);
    for (const [sequence, value] of ['a', 'b'].entries()) await next.produce(numbered(value, sequence));
    expect(valuesIn((await next.fetch(0)).records)).toEqual(['a', 'b']);
  });

  test('the latest offset never goes back', async () => {
    const { client, failOver } = await withTopic();
    await client.produce(makeBatch(['a', 'b']));
    const next = await failOver();
    let latest = await next.listOffset(LATEST);
    while (latest.errorCode === ErrorCode.OFFSET_NOT_AVAILABLE) latest = await next.listOffset(LATEST);
    expect(latest).toMatchObject({ errorCode: NONE, offset: 2 });
  });

  test('deleted records stay deleted', async () => {
    const { client, failOver } = await withTopic();
    for (const value of ['a', 'b', 'c']) await client.produce(makeBatch([value]));
    const topics = [{ name: 'orders', partitions: [{ offset: 2 }] }];
    expect(await client.wire.send(deleteRecordsApi, 2, { topics, timeoutMs: 30_000 })).toMatchObject({
      topics: [{ partitions: [{ errorCode: NONE, lowWatermark: 2 }] }],
    });
    expect(await (await failOver()).listOffset(EARLIEST)).toMatchObject({ errorCode: NONE, offset: 2 });
  });
});

test('a follower sends producers and consumers on to the leader', async () => {
  const { broker } = await withTopic();
  const client = await broker(1).connect();
  expect(await client.produce(makeBatch(['a']))).toMatchObject({
    errorCode: NOT_LEADER_OR_FOLLOWER,
    currentLeader: { leaderId: 2, leaderEpoch: 0 },
  });
  expect((await client.fetch(0)).errorCode).toBe(NOT_LEADER_OR_FOLLOWER);
  expect((await client.listOffset(LATEST)).errorCode).toBe(NOT_LEADER_OR_FOLLOWER);
});

test('under the minimum ISR nothing is committed, and all of it is once a follower is back', async () => {
  const { client, broker, untilPartition } = await withTopic({ 'min.insync.replicas': 3 });
  await broker(3).stop();
  await untilPartition({ isr: [1, 2], offline: [3] });
  expect((await client.produce(makeBatch(['refused']))).errorCode).toBe(ErrorCode.NOT_ENOUGH_REPLICAS);
  expect((await client.produce(makeBatch(['unseen']), { acks: 1 })).errorCode).toBe(NONE);
  expect(await client.fetch(0)).toMatchObject({ errorCode: NONE, highWatermark: 0 });
  const described = await client.wire.send(describeTopicPartitionsApi, 0, { topics: [{ name: 'orders' }] });
  expect(described.topics[0]!.partitions).toMatchObject([{ eligibleLeaderReplicas: [3], offlineReplicas: [3] }]);

  await broker(3).start();
  await expect.poll(async () => valuesIn((await client.fetch(0)).records), PATIENTLY).toEqual(['unseen']);
});

test('a partition whose replicas are all away has no leader', async () => {
  const { broker, createTopic, untilPartition } = await startReplicatedCluster({ brokers: 2 });
  await createTopic('orders', [[2]]);
  await broker(2).stop();
  await untilPartition({ leader: -1, isr: [] });
  const { wire } = await broker(1).connect();
  expect((await wire.send(metadataApi, 12, { topics: [{ name: 'orders' }] })).topics[0]!.partitions).toMatchObject([
    { errorCode: ErrorCode.LEADER_NOT_AVAILABLE, replicaNodes: [2], offlineReplicas: [2] },
  ]);
});
