import { appendFile, readFile, writeFile } from 'node:fs/promises';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { offsetCommitApi } from '../../../src/protocol/apis/offset-commit';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { buildBundles, millrace } from '../../cli/command-line';
import { makeBatch, readBatches } from '../../support/batches';
import { connectRecordClient } from '../../support/record-client';
import { BrokerCluster, isInSync, partitionIn, viewFrom } from '../peers/broker-cluster';
import type { BrokerProcess, Settings } from '../peers/broker-process';
import { committedOffsets } from '../peers/committed-offsets';
import { startMillrace } from '../peers/millrace';
import { askOnce } from '../peers/one-request';
import { connectString, startZooKeeper } from '../peers/zookeeper';

beforeAll(buildBundles);

const OFFSETS_TOPIC = '__consumer_offsets';
const SHARED_SETTINGS = {
  'offsets.topic.num.partitions': 3,
  'millrace.zookeeper.username': 'millrace',
  'millrace.zookeeper.password': 'secret',
};

async function started(settings: Settings) {
  const broker = await startMillrace({ ...SHARED_SETTINGS, ...settings });
  onTestFinished(() => broker.close());
  return broker;
}

async function startedZooKeeper() {
  const zooKeeper = await startZooKeeper();
  onTestFinished(() => zooKeeper.close());
  return connectString(zooKeeper.servers, '/clusters/grown');
}

const migrate = (broker: BrokerProcess, zooKeeper: string) =>
  millrace(['migrate-metadata', broker.settingsFile, '--zookeeper', zooKeeper]).ended;

async function identityAt(broker: BrokerProcess) {
  const { clusterId, topics } = await askOnce(broker, metadataApi, 12, { topics: null });
  return { clusterId, topicIds: Object.fromEntries(topics.map(({ name, topicId }) => [name, topicId])) };
}

async function newProducerId(broker: BrokerProcess) {
  const { errorCode, producerId } = await askOnce(broker, initProducerIdApi, 4, { transactionalId: null });
  expect(errorCode).toBe(ErrorCode.NONE);
  return Number(producerId);
}

test('a single broker grows into a cluster of three, which outlives it with all that it held', async () => {
  const [zooKeeper, first] = await Promise.all([startedZooKeeper(), started({})]);
  let cluster = new BrokerCluster([first]);
  await cluster.createTopic('orders', { configs: { 'max.message.bytes': 2000 } });
  const producerId = await newProducerId(first);
  const send = async (baseSequence: number, value = `order ${baseSequence}`) => {
    const client = await connectRecordClient((await cluster.leaderOf('orders')).port);
    return client.produce(makeBatch([value], { producerId, baseSequence, timestamp: Date.now() }));
  };
  for (const sequence of [0, 1, 2]) expect(await send(sequence)).toMatchObject({ baseOffset: sequence });
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, committedOffset: 2n }] }];
  await cluster.until('the offset is committed', async () => {
    const reply = await askOnce(await cluster.coordinatorOf('billing'), offsetCommitApi, 8, {
      groupId: 'billing',
      topics,
    });
    return reply.topics[0].partitions[0].errorCode === ErrorCode.NONE;
  });
  const identity = await identityAt(first);
  const { leaderEpoch } = partitionIn(await viewFrom(first), 'orders');

  expect(await migrate(first, zooKeeper)).toMatchObject({ status: 1, stderr: expect.stringContaining('is locked') });
  await first.stop();
  const loneSettings = await readFile(first.settingsFile);
  const start = () => millrace(['start', first.settingsFile]).ended;
  await appendFile(first.settingsFile, `zookeeper.connect=${zooKeeper}\n`);
  expect(await start()).toMatchObject({ status: 1, stderr: expect.stringContaining('millrace migrate-metadata') });
  await writeFile(first.settingsFile, loneSettings);
  expect(await migrate(first, zooKeeper)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Moved cluster ${identity.clusterId} to ZooKeeper. Topics: 2, partitions: 4.`),
  });
  expect(await migrate(first, zooKeeper)).toMatchObject({ status: 0, stdout: expect.stringContaining('already') });
  expect(await start()).toMatchObject({ status: 1, stderr: expect.stringMatching(/set zookeeper.connect/i) });

  await appendFile(first.settingsFile, `zookeeper.connect=${zooKeeper}\n`);
  await first.start();
  const others = await Promise.all([2, 3].map((id) => started({ 'node.id': id, 'zookeeper.connect': zooKeeper })));
  cluster = new BrokerCluster([first, ...others]);
  const whole = await cluster.untilWhole();
  expect(partitionIn(whole, 'orders').leaderEpoch).toBeGreaterThan(leaderEpoch);
  expect(await send(3)).toMatchObject({ errorCode: ErrorCode.NONE, baseOffset: 3 });

  const onAll = (name: string, indexes: number[]) => ({
    name,
    partitions: indexes.map((partitionIndex) => ({ partitionIndex, replicas: [1, 2, 3] })),
  });
  await askOnce(others[0], alterPartitionReassignmentsApi, 0, {
    topics: [onAll('orders', [0]), onAll(OFFSETS_TOPIC, [0, 1, 2])],
  });
  await cluster.untilSeen('every partition has three replicas in sync', ({ partitions }) =>
    partitions.every((partition) => partition.replicas.length === 3 && isInSync(partition)),
  );
  await first.stop();

  expect(await identityAt(others[1])).toEqual(identity);
  expect(
    await cluster.until('the new leader takes writes', async () => {
      const reply = await send(4);
      return reply.errorCode === ErrorCode.NONE && reply;
    }),
  ).toMatchObject({ baseOffset: 4 });
  expect(await send(1)).toMatchObject({ errorCode: ErrorCode.NONE, baseOffset: 1 });
  expect(await send(5, 'x'.repeat(3000))).toMatchObject({ errorCode: ErrorCode.MESSAGE_TOO_LARGE });
  const { records } = await (await connectRecordClient((await cluster.leaderOf('orders')).port)).fetch(0);
  const values = readBatches(records).flatMap((batch) => batch.records.map(({ value }) => value));
  expect(values).toEqual([0, 1, 2, 3, 4].map((sequence) => `order ${sequence}`));
  const committed = await cluster.until('the group has a coordinator', async () =>
    committedOffsets(await cluster.coordinatorOf('billing'), 'billing', 'orders'),
  );
  expect(committed).toEqual([2]);
  expect(await newProducerId(others[0])).toBeGreaterThan(producerId);
});

test('a broker with more metadata than one ZooKeeper request holds is migrated, but not into a chroot in use', async () => {
  const [zooKeeper, broker, rival] = await Promise.all([startedZooKeeper(), started({}), started({})]);
  const topic = 't'.repeat(200);
  await new BrokerCluster([broker]).createTopic(topic, { partitions: 2000 });
  const identity = await identityAt(broker);
  await Promise.all([broker.kill(), rival.stop()]);

  expect(await migrate(broker, zooKeeper)).toMatchObject({ status: 0 });
  expect(await migrate(rival, zooKeeper)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`The chroot isn't empty: it holds cluster ${identity.clusterId}`),
  });
  await appendFile(broker.settingsFile, `zookeeper.connect=${zooKeeper}\n`);
  await Promise.all([broker.start(), rival.start()]);
  expect(await identityAt(broker)).toEqual(identity);
  expect((await new BrokerCluster([broker]).untilWhole()).partitions).toHaveLength(2000);
});
