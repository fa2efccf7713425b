import { expect, onTestFinished, test } from 'vitest';
import { Client, outcomesOf } from '../../../src/entry/client';
import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { describeTopicPartitionsApi } from '../../../src/protocol/apis/describe-topic-partitions';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { deferred } from '../../../src/client/thenable';
import { startReplicatedCluster } from '../../support/replicated-cluster';
import { codesOf, loseNextReply } from '../suite/admin/admin-steps';
import { KafkaProxy } from '../support/kafka-proxy';

const orders = { topic: 'orders', partition: 0 };
/** One for each partition of the offsets topic, and so for each broker. */
const GROUPS = ['a', 'b', 'c'];

async function start(replicaAssignment: number[][]) {
  const cluster = await startReplicatedCluster();
  const proxy = await KafkaProxy.before(cluster.brokers.map(({ port }) => `127.0.0.1:${port}`));
  const client = new Client({ bootstrapServers: proxy.bootstrapServers, retryBackoffMs: 5 });
  onTestFinished(async () => {
    await client.close({ timeoutMs: 0 });
    await proxy.close();
  });
  const admin = client.admin();
  await admin.createTopics([{ topic: 'orders', replicaAssignment }]);
  const described = async () => (await admin.describeTopics(['orders']))[0].partitions[0];
  const makeGroups = () => Promise.all(GROUPS.map((id) => admin.alterGroupOffsets(id, [{ ...orders, offset: 0 }])));
  return { cluster, proxy, client, admin, described, makeGroups };
}

test('a partition moves to other brokers, and its preferred leader is elected', async () => {
  const { admin, described } = await start([[1, 2]]);
  const narrower = admin.alterReassignments([{ ...orders, replicas: [3] }], { allowReplicationFactorChange: false });
  expect(await codesOf(narrower)).toEqual(['INVALID_REPLICATION_FACTOR']);
  expect(await admin.alterReassignments([{ ...orders, replicas: [3, 1] }])).toEqual([orders]);
  await expect.poll(described).toMatchObject({ replicas: [3, 1], leader: 1 });
  expect(await admin.listReassignments()).toEqual([]);
  expect(await admin.electLeaders('preferred')).toEqual([{ ...orders, wasNeeded: true }]);
  expect(await described()).toMatchObject({ leader: 3 });
  const [folder] = await admin.describeLogDirs({ brokerIds: [3] });
  expect(folder).toMatchObject({ brokerId: 3, isOnline: true, replicas: [orders] });
});

test('a follower tells of its own producers, and a broker without a replica refuses', async () => {
  const { client, admin } = await start([[1, 2]]);
  await client.producer().send({ ...orders, value: 'v' });
  const atLeader = await admin.describeProducers([orders]);
  expect(atLeader).toMatchObject([{ producers: [{ lastSequence: 0 }] }]);
  expect(await admin.describeProducers([orders], { brokerId: 2 })).toEqual(atLeader);
  const [atOutsider] = await outcomesOf(admin.describeProducers([orders], { brokerId: 3, timeoutMs: 100 }));
  expect(atOutsider).toMatchObject({ ok: false, error: { code: 'TIMED_OUT' } });
});

test("a fence asks for time to be replicated in, within the broker's limit", async () => {
  const { proxy, admin } = await start([[1]]);
  proxy.intercept(initProducerIdApi, ({ request }) =>
    request.transactionTimeoutMs > 10_000 ? { errorCode: ErrorCode.INVALID_TRANSACTION_TIMEOUT } : undefined,
  );
  await admin.fenceProducers(['transfers']);
  expect(await admin.describeTransactions(['transfers'])).toMatchObject([{ timeoutMs: 7500 }]);
});

test('a move that lasts is listed, and is cancelled though the reply is lost', async () => {
  const { proxy, client, admin, described } = await start([[1]]);
  const producer = client.producer();
  for (let count = 0; count < 4; count++) await producer.send({ ...orders, value: Buffer.alloc(900_000) });
  await admin.alterConfigs([
    { resource: { type: 'cluster' }, set: { 'leader.replication.throttled.rate': 1 } },
    { resource: { type: 'topic', name: 'orders' }, set: { 'leader.replication.throttled.replicas': '*' } },
  ]);
  await admin.alterReassignments([{ ...orders, replicas: [2] }]);
  expect(await admin.listReassignments()).toEqual([
    { ...orders, replicas: [2, 1], addingReplicas: [2], removingReplicas: [1] },
  ]);
  loseNextReply(proxy, alterPartitionReassignmentsApi);
  expect(await admin.cancelReassignments([orders])).toEqual([orders]);
  await expect.poll(described).toMatchObject({ replicas: [1] });
});

test('an election that has no candidate fails at once, and an unclean one takes a stale replica', async () => {
  const { cluster, admin, described } = await start([[2, 3]]);
  await cluster.broker(3).stop();
  await cluster.untilPartition({ isr: [2] });
  await cluster.broker(2).stop();
  await cluster.untilPartition({ leader: -1 });
  expect(await described()).toMatchObject({ leader: null, elr: [2], offlineReplicas: [2, 3] });
  expect(await codesOf(admin.electLeaders('preferred'))).toEqual(['PREFERRED_LEADER_NOT_AVAILABLE']);
  expect(await codesOf(admin.electLeaders('unclean'))).toEqual(['ELIGIBLE_LEADERS_NOT_AVAILABLE']);
  await cluster.broker(3).start();
  await cluster.untilAcquainted();
  expect(await admin.electLeaders('unclean')).toEqual([{ ...orders, wasNeeded: true }]);
  expect(await described()).toMatchObject({ leader: 3 });
});

test('calls go on when the broker that they reached stops', async () => {
  const { cluster, proxy, admin, makeGroups } = await start([[1, 2]]);
  await makeGroups();
  const [allHeld, stopped] = [deferred(), deferred()];
  let heldCount = 0;
  const holdAtBroker1 = async ({ brokerPort }: { brokerPort: number }) => {
    if (brokerPort !== cluster.broker(1).port) return undefined;
    if (++heldCount === 2) allHeld.resolve();
    await stopped.promise;
    return 'hang-up' as const;
  };
  proxy.intercept(createTopicsApi, holdAtBroker1);
  proxy.intercept(listGroupsApi, holdAtBroker1);
  const calls = Promise.all([admin.listGroups(), admin.createTopics([{ topic: 'later' }])]);
  await allHeld.promise;
  await cluster.broker(1).stop();
  stopped.resolve();
  const [groups, created] = await calls;
  expect(groups.map(({ groupId }) => groupId)).toEqual(GROUPS);
  expect(created).toMatchObject([{ topic: 'later' }]);
  expect(await codesOf(admin.describeGroups(GROUPS))).toEqual(['ok', 'ok', 'ok']);
  expect(await admin.listOffsets([orders], 'latest')).toMatchObject([{ offset: 0 }]);
});

test("a listing that one broker refuses has the others' groups, and names that broker", async () => {
  const { cluster, proxy, admin, makeGroups } = await start([[1]]);
  await makeGroups();
  const others = (await admin.listGroups()).filter(({ coordinatorId }) => coordinatorId !== 2);
  expect(others).toHaveLength(2);
  proxy.intercept(listGroupsApi, ({ brokerPort }) =>
    brokerPort === cluster.broker(2).port ? { errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED } : undefined,
  );
  expect(await outcomesOf(admin.listGroups())).toMatchObject([
    ...others.map((value) => ({ ok: true, value })),
    { ok: false, item: 'broker 2', error: { code: 'CLUSTER_AUTHORIZATION_FAILED' } },
  ]);
});

test("a silent broker doesn't hold up the retries at another", async () => {
  const { cluster, proxy, admin } = await start([[1], [2]]);
  const retried = deferred();
  let triesAt2 = 0;
  proxy.intercept(listOffsetsApi, async ({ brokerPort }) => {
    if (brokerPort === cluster.broker(1).port) await retried.promise;
    else if (++triesAt2 === 1) return 'hang-up';
    else retried.resolve();
    return undefined;
  });
  expect(await codesOf(admin.listOffsets(['orders'], 'latest', { timeoutMs: 20_000 }))).toEqual(['ok', 'ok']);
});

test('many items are split over requests, and keep their order', async () => {
  const { proxy, admin } = await start([[1]]);
  const names = Array.from({ length: 2500 }, (_, index) => (index === 1500 ? 'orders' : `missing-${index}`));
  const outcomes = await outcomesOf(admin.describeTopics(names));
  expect(outcomes.map((each) => (each.ok ? each.value.topic : each.item))).toEqual(names);
  expect(outcomes.filter(({ ok }) => ok)).toHaveLength(1);
  expect(proxy.seen(describeTopicPartitionsApi).map(({ request }) => request.topics.length)).toEqual([1000, 1000, 500]);
});
