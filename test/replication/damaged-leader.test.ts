import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { electLeadersApi } from '../../src/protocol/apis/elect-leaders';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import { makeBatch, valuesIn } from '../support/batches';
import { PATIENTLY, startReplicatedCluster, type ClusterBroker } from '../support/replicated-cluster';

const VALUES = ['a', 'b', 'c', 'd', 'e', 'f'];
const BATCH_BYTES = makeBatch(['a']).length;

const segmentOf = ({ folder }: ClusterBroker, topic = 'orders') => `${folder}/${topic}-0/00000000000000000000.log`;
const errorsOf = ({ logger }: ClusterBroker) => logger.entries.filter(({ level }) => level === 'error');

/** After a clean stop, so that the start reads none of it. */
async function restartWithFlippedBit(broker: ClusterBroker, position: number, topic = 'orders') {
  await broker.stop();
  const bytes = readFileSync(segmentOf(broker, topic));
  bytes[position]! ^= 2;
  writeFileSync(segmentOf(broker, topic), bytes);
  await broker.start();
}

async function electPreferred(broker: ClusterBroker, topic = 'orders') {
  const { wire } = await broker.connect();
  await wire.send(electLeadersApi, 2, { topicPartitions: [{ topic, partitions: [0] }], timeoutMs: 30_000 });
}

async function startFilled(replicas: number[]) {
  const cluster = await startReplicatedCluster();
  await cluster.createTopic('orders', [replicas]);
  const client = await cluster.broker(replicas[0]!).connect();
  for (const value of VALUES) await client.produce(makeBatch([value]), { acks: -1 });
  return cluster;
}

test.each([
  ['a record', BATCH_BYTES - 2],
  ["a batch's offset", BatchField.baseOffset + 7],
  ["a batch's length", BatchField.length + 3],
])('a leader with a flipped bit in %s hands over, and every replica ends whole', async (_, position) => {
  const { broker, brokers, untilPartition } = await startFilled([2, 1, 3]);
  const whole = readFileSync(segmentOf(broker(1)));
  await broker(3).stop();
  await restartWithFlippedBit(broker(2), BATCH_BYTES + position);
  await untilPartition({ isr: [1, 2] });
  await electPreferred(broker(1));
  await untilPartition({ leader: 2 });
  broker(3).wipe();
  await broker(3).start();

  await untilPartition({ leader: 1, isr: [1, 2, 3], offline: [] });
  for (const each of brokers) expect(readFileSync(segmentOf(each))).toEqual(whole);
  expect(errorsOf(broker(2))).toMatchObject([{ fields: { file: segmentOf(broker(2)) } }]);
  expect(readdirSync(broker(2).folder).filter((name) => name.endsWith('-damaged'))).toHaveLength(1);
});

test('the only replica in sync goes on serving what is sound, and its follower recovers once that is all', async () => {
  const { broker, untilPartition } = await startFilled([2, 3]);
  await broker(3).stop();
  await restartWithFlippedBit(broker(2), 2 * BATCH_BYTES - 2);
  broker(3).wipe();
  await broker(3).start();
  await expect.poll(() => errorsOf(broker(2)), PATIENTLY).toMatchObject([{ fields: { position: BATCH_BYTES } }]);

  const client = await broker(2).connect();
  expect(await client.produce(makeBatch(['g']), { acks: -1 })).toMatchObject({ errorCode: ErrorCode.NONE });
  expect(valuesIn((await client.fetch(2)).records)).toEqual([...VALUES.slice(2), 'g']);
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, offset: 2 }] }];
  await client.wire.send(deleteRecordsApi, 2, { topics, timeoutMs: 30_000 });
  await untilPartition({ leader: 2, isr: [2, 3] });
});

test("a coordinator that can't load its damaged log hands its groups to a sound replica", async () => {
  const cluster = await startReplicatedCluster({ settings: { 'offsets.topic.num.partitions': 1 } });
  const groupId = 'billing';
  await cluster.createTopic();
  await (await cluster.broker(1).connect()).wire.send(findCoordinatorApi, 3, { key: groupId });
  await cluster.untilPartition({ isr: [1, 2, 3] }, OFFSETS_TOPIC);
  const coordinator = async () => cluster.broker((await cluster.partition(OFFSETS_TOPIC))!.leader);
  const first = await coordinator();
  const { wire } = await first.connect();
  const commit = { groupId, topics: [{ name: 'orders', partitions: [{ committedOffset: 7n }] }] };
  await expect
    .poll(() => wire.send(offsetCommitApi, 8, commit), PATIENTLY)
    .toMatchObject({ topics: [{ partitions: [{ errorCode: ErrorCode.NONE }] }] });
  await restartWithFlippedBit(first, 70, OFFSETS_TOPIC);
  await cluster.untilPartition({ isr: [1, 2, 3] }, OFFSETS_TOPIC);
  await electPreferred(first, OFFSETS_TOPIC);

  await expect.poll(() => readdirSync(first.folder).some((name) => name.endsWith('-damaged')), PATIENTLY).toBe(true);
  await cluster.untilPartition({ isr: [1, 2, 3], offline: [] }, OFFSETS_TOPIC);
  const { wire: next } = await (await coordinator()).connect();
  await expect
    .poll(() => next.send(offsetFetchApi, 7, { groupId, topics: null }), PATIENTLY)
    .toMatchObject({ topics: [{ partitions: [{ committedOffset: 7n }] }] });
});
