import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../src/ports/logger';
import type { TestCluster } from '../../src/testing/start-cluster';
import type { Problem } from '../../src/ui/api/overview';
import { brokerRowsOf } from '../../src/ui/overview/broker-rows';
import { ClusterWatch } from '../../src/ui/overview/cluster-watch';
import { clientOf, clusterForTest, failure, recordsFor } from '../testing/kit-rig';
import { consoleForTest } from './console-rig';
import { COORDINATORS_ON_BROKER_1 } from './internal-topics';
import { PATIENT_MS } from './patient';

/** How full the disk is that the tests run on is not up to them. */
function besideDisks<Answer extends { problems: readonly Problem[] }>(answer: Answer) {
  return { ...answer, problems: answer.problems.filter(({ kind }) => kind !== 'log-dir-full') };
}

/** It samples only when it is refreshed. */
function watchOn(cluster: TestCluster, options = {}, waitMs = PATIENT_MS) {
  const client = clientOf(cluster, { clientId: 'watch', ...options });
  const pace = { watchedMs: Infinity, idleMs: Infinity };
  const watch = new ClusterWatch({ client, admin: client.admin(), logger: silentLogger }, pace, waitMs);
  onTestFinished(() => watch.close());
  const sample = () =>
    watch
      .refresh()
      .then(() => watch.survey())
      .then(besideDisks);
  return { watch, sample };
}

test('a sample has the offsets, sizes and rates, and leaves the cluster as it was', async () => {
  const cluster = await clusterForTest();
  const admin = clientOf(cluster).admin();
  await admin.createTopics([{ topic: 'orders', configs: { 'min.insync.replicas': 2 } }, { topic: 'idle' }]);
  const { watch, sample } = watchOn(cluster);
  expect(brokerRowsOf((await sample()).snapshot)).toMatchObject([{ offsetsPerSecond: null }]);
  await cluster.send(recordsFor('orders', 'a', 'b', 'c'));
  await admin.deleteRecords([{ topic: 'orders', partition: 0, beforeOffset: 1 }]);

  const { snapshot, problems } = await sample();
  const [logDir] = await admin.describeLogDirs({ partitions: ['orders'] });
  const { sizeBytes } = logDir!.replicas[0]!;
  expect(snapshot.topics.get('orders')).toMatchObject({
    minIsr: 2,
    sizeBytes,
    partitions: [{ leader: 1, startOffset: 1, endOffset: 3, replicaSizesBytes: [sizeBytes] }],
  });
  expect(snapshot).toMatchObject({ controllerId: 1, gaps: [], brokers: [{ address: cluster.bootstrapServers[0] }] });
  expect(problems).toEqual([]);
  expect(watch.throughputOf('orders').lines[0]!.values.at(-1)).toBeGreaterThan(0);
  expect(watch.throughputOf('idle').lines[0]!.values.at(-1)).toBe(0);
  expect((await admin.listTopics({ includeInternal: true })).map(({ topic }) => topic)).toEqual(['idle', 'orders']);

  await admin.alterConfigs([{ resource: { type: 'topic', name: 'orders' }, set: { 'min.insync.replicas': 1 } }]);
  await watch.refresh('orders');
  expect((await watch.current()).topics.get('orders')?.minIsr).toBe(1);
});

test('a stopped broker shows with its consequences, worst first, to a console that never saw it too', async () => {
  const { cluster, admin, call } = await consoleForTest({ brokers: 3 });
  await admin.createTopics([
    ...COORDINATORS_ON_BROKER_1,
    { topic: 'lonely', replicaAssignment: [[3]] },
    { topic: 'strict', replicaAssignment: [[1, 3]], configs: { 'min.insync.replicas': 2 } },
    {
      topic: 'roomy',
      replicaAssignment: [
        [1, 2, 3],
        [3, 2, 1],
        [1, 2, 3],
      ],
      configs: { 'min.insync.replicas': 1 },
    },
  ]);
  await expect
    .poll(() => call('overview', {}).then(besideDisks))
    .toMatchObject({ topicCount: 3, partitionCount: 11, problems: [] });

  await cluster.stopBroker(3);
  const problems = [
    { kind: 'offline', topics: [{ topic: 'lonely', partitionCount: 1 }] },
    { kind: 'under-min-isr', topics: [{ topic: 'strict', partitionCount: 1 }] },
    { kind: 'broker-down', brokerId: 3, replicaCount: 5 },
    { kind: 'under-replicated', topics: [{ topic: 'roomy', partitionCount: 3 }] },
  ];
  await expect.poll(() => call('overview', {}).then(besideDisks)).toMatchObject({ problems, ailingCount: 5 });
  expect(await call('describeBroker', { id: 3 })).toMatchObject({
    state: 'down',
    address: cluster.bootstrapServers[2],
    leaderCount: 0,
    preferredCount: 2,
    outOfSyncCount: 5,
    problems: [{ kind: 'broker-down', wasSeenToStart: true }],
    ailing: [{ topic: 'lonely' }, { topic: 'strict' }, {}, {}, {}],
  });
  await expect(call('brokerSettings', { id: 3 })).rejects.toMatchObject(failure('CONFLICT', 'is down'));
  await expect(call('forgetBroker', { id: 3 })).rejects.toMatchObject(failure('CONFLICT', 'still has replicas'));
  expect(await watchOn(cluster).sample()).toMatchObject({
    problems,
    snapshot: { brokers: [{}, {}, { address: null }] },
  });

  await cluster.restartBroker(3);
  await expect.poll(() => call('overview', {}).then(besideDisks)).toMatchObject({ problems: [], ailingCount: 0 });
});

test('a retired broker can be forgotten, and a live one cannot', async () => {
  const { cluster, admin, call } = await consoleForTest({ brokers: 2 });
  await admin.createTopics(COORDINATORS_ON_BROKER_1);
  await expect(call('forgetBroker', { id: 2 })).rejects.toMatchObject(failure('CONFLICT', 'still a part'));
  await cluster.stopBroker(2);
  await expect.poll(() => call('describeBroker', { id: 2 })).toMatchObject({ state: 'down' });

  await call('forgetBroker', { id: 2 });
  expect(await call('overview', {}).then(besideDisks)).toMatchObject({
    problems: [],
    brokers: [{ id: 1, isController: true }],
  });
  await expect(call('describeBroker', { id: 2 })).rejects.toMatchObject(failure('NOT_FOUND', 'no broker 2'));
});

test('a frozen broker is named, and after one sample is no longer waited for', async () => {
  const cluster = await clusterForTest({ brokers: 2 });
  await clientOf(cluster)
    .admin()
    .createTopics([{ topic: 'orders', replicaAssignment: [[1], [2]] }]);
  const { sample } = watchOn(cluster, { bootstrapServers: cluster.bootstrapServers[0] }, 1200);
  const endOffsets = async () =>
    (await sample()).snapshot.topics.get('orders')!.partitions.map((each) => each.endOffset);
  await expect.poll(endOffsets).toEqual([0, 0]);

  const frozen = await cluster.delayRequests('ListOffsets', Infinity, { brokerId: 2, count: Infinity });
  const first = await sample();
  expect([first.snapshot.topics.get('orders')!.partitions[1]!.endOffset, first.problems]).toEqual([null, []]);
  await expect.poll(endOffsets).toEqual([0, null]);
  await expect
    .poll(async () => (await sample()).problems)
    .toMatchObject([{ kind: 'broker-silent', brokerId: 2, leaderCount: 1 }]);
  // One for the ends and one for the starts, of the first sample.
  expect(await frozen.remove()).toBeLessThanOrEqual(2);

  await expect.poll(endOffsets).toEqual([0, 0]);
  expect((await sample()).problems).toEqual([]);
});

test('a cluster that stops answering keeps its last figures, and one that never did says why', async () => {
  const cluster = await clusterForTest({ topics: ['orders'] });
  const { watch, sample } = watchOn(cluster);
  await sample();
  await cluster.stopBroker(1);
  const late = watchOn(cluster).watch;

  const [{ snapshot, problems }] = await Promise.all([sample(), late.survey()]);
  expect(problems).toMatchObject([{ kind: 'unreachable', wasSeenToStart: true }]);
  expect(snapshot).toMatchObject({ brokers: [{ id: 1, state: 'silent' }] });
  expect((await watch.current()).topics.get('orders')).toMatchObject({ partitionCount: 1, offsetsPerSecond: null });
  await expect(late.current()).rejects.toMatchObject(failure('TIMED_OUT', cluster.bootstrapServers[0]!));
  expect((await late.survey()).problems).toMatchObject([{ kind: 'unreachable', wasSeenToStart: false }]);

  await cluster.restartBroker(1);
  await expect.poll(async () => (await sample()).problems).toEqual([]);
});

test('what the ACLs deny is named, and the rest is shown', async () => {
  const cluster = await clusterForTest({
    brokers: 2,
    users: ['viewer'],
    acls: [{ user: 'viewer', allow: 'describe', topic: '*' }],
  });
  await cluster.send(recordsFor('orders', 'a'));
  const { snapshot, problems } = await watchOn(cluster, cluster.clientOptions('viewer')).sample();
  expect(problems).toEqual([]);
  expect(snapshot.topics.get('orders')).toMatchObject({
    sizeBytes: null,
    minIsr: null,
    partitions: [{ endOffset: 1 }],
  });
  expect(snapshot.gaps).toEqual([
    expect.stringMatching(/^Sizes and disks .* Describe on the cluster/),
    expect.stringMatching(/^The minimum ISR .* DescribeConfigs on the topic/),
    expect.stringMatching(/^Reassignments .* Describe on the cluster/),
  ]);
});
