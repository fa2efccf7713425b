import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { alterPartitionReassignmentsApi } from '../../src/protocol/apis/alter-partition-reassignments';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch, valuesIn, type TestRecord } from '../support/batches';
import { brokerResource, editConfigs } from '../support/config-requests';
import { PATIENTLY, startReplicatedCluster, type ClusterBroker } from '../support/replicated-cluster';

const UNCLEAN = { 'unclean.leader.election.enable': true };

const foldersOn = ({ folder }: ClusterBroker) => readdirSync(folder).filter((name) => name.startsWith('orders-'));

/** The batches in the broker's segment files. */
function storedBytes({ folder }: ClusterBroker, name = 'orders-0') {
  const names = existsSync(`${folder}/${name}`) ? readdirSync(`${folder}/${name}`) : [];
  const segments = names.filter((file) => file.endsWith('.log')).toSorted();
  return Buffer.concat(segments.map((file) => readFileSync(`${folder}/${name}/${file}`)));
}

const untilStored = (broker: ClusterBroker, values: string[]) =>
  expect.poll(() => valuesIn(storedBytes(broker)), PATIENTLY).toEqual(values);

async function write(leader: ClusterBroker, records: TestRecord[], acks = -1) {
  const client = await leader.connect();
  expect(await client.produce(makeBatch(records), { acks })).toMatchObject({ errorCode: ErrorCode.NONE });
}

async function reassign(broker: ClusterBroker, replicas: number[]) {
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, replicas }] }];
  const { wire } = await broker.connect();
  const { responses } = await wire.send(alterPartitionReassignmentsApi, 0, { topics, timeoutMs: 30_000 });
  expect(responses).toMatchObject([{ partitions: [{ errorCode: ErrorCode.NONE }] }]);
}

async function deleteRecordsBefore(leader: ClusterBroker, offset: number) {
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, offset }] }];
  const reply = await (await leader.connect()).wire.send(deleteRecordsApi, 2, { topics, timeoutMs: 30_000 });
  expect(reply.topics).toMatchObject([{ partitions: [{ errorCode: ErrorCode.NONE, lowWatermark: offset }] }]);
}

async function setFollowerRate(broker: ClusterBroker, bytesPerSecond: number) {
  const { wire } = await broker.connect();
  const resource = brokerResource(String(broker.id));
  const errorCode = await editConfigs(wire, resource, ['follower.replication.throttled.rate', String(bytesPerSecond)]);
  expect(errorCode).toBe(ErrorCode.NONE);
}

/** `orders` on brokers 2 and 3, led by 2, with one committed record. Broker 1 stays up as the controller. */
async function startPair(configs = {}) {
  const cluster = await startReplicatedCluster();
  await cluster.createTopic('orders', [[2, 3]], configs);
  const [first, second] = [cluster.broker(2), cluster.broker(3)];
  await write(first, ['both']);
  async function swap(leaving: ClusterBroker, coming: ClusterBroker) {
    await leaving.stop();
    await coming.start();
    await cluster.untilPartition({ leader: coming.id });
  }
  return { ...cluster, first, second, swap };
}

test("an old leader drops what it alone had taken, and ends with the new leader's bytes", async () => {
  const { first, second, swap, untilPartition } = await startPair({ 'min.insync.replicas': 2 });
  await second.stop();
  await write(first, ['never committed'], 1);
  await swap(first, second);
  await write(second, ['instead'], 1);
  await first.start();
  await untilPartition({ isr: [2, 3] });
  await untilStored(first, ['both', 'instead']);
  expect(storedBytes(first)).toEqual(storedBytes(second));
});

test('after a run of unclean elections in which the replicas never met, they end alike', async () => {
  const { first, second, swap, untilPartition } = await startPair(UNCLEAN);
  await second.stop();
  await write(first, ['a1']);
  await swap(first, second);
  await write(second, ['b1', 'b2']);
  await swap(second, first);
  await write(first, ['a2']);
  await swap(first, second);
  await write(second, ['b3']);
  await first.start();
  await untilPartition({ isr: [2, 3] });
  await untilStored(first, ['both', 'b1', 'b2', 'b3']);
});

test('a replica that had deleted all its records gets those that an unclean leader wrote below its end', async () => {
  const { first, second, swap, untilPartition } = await startPair(UNCLEAN);
  await second.stop();
  await write(first, ['lost', 'lost too']);
  await deleteRecordsBefore(first, 3);
  await swap(first, second);
  await write(second, ['new', 'newer']);
  await first.start();
  await untilPartition({ isr: [2, 3] });
  await second.stop();
  await untilPartition({ leader: 2 });
  expect(valuesIn((await (await first.connect()).fetch(0)).records)).toEqual(['both', 'new', 'newer']);
});

test("a replica that the leader's log start has passed begins again there, inside a batch", async () => {
  const { first, second, untilPartition } = await startPair();
  await second.stop();
  await write(first, ['gone', 'gone too', 'kept']);
  await deleteRecordsBefore(first, 3);
  await second.start();
  await untilPartition({ isr: [2, 3] });
  await first.stop();
  await untilPartition({ leader: 3 });
  const client = await second.connect();
  expect((await client.listOffset(-2)).offset).toBe(3);
  expect(valuesIn((await client.fetch(3)).records).at(-1)).toBe('kept');
});

test('a wiped broker copies everything again, batches over the fetch limit too', async () => {
  const { first, second, untilPartition } = await startPair();
  for (let count = 0; count < 3; count++) await write(first, [Buffer.alloc(500_000, count)]);
  await second.stop();
  second.wipe();
  await second.start({ 'replica.fetch.max.bytes': 1000, 'replica.fetch.response.max.bytes': 1000 });
  await untilPartition({ isr: [2, 3] });
  expect(storedBytes(second).equals(storedBytes(first))).toBe(true);
  expect(second.logger.entries.filter(({ level }) => level === 'warn' || level === 'error')).toEqual([]);
});

test('a replica that starts damaged keeps its bytes aside, copies the partition, and can lead again', async () => {
  const { first, second, untilPartition } = await startPair();
  await write(first, ['more']);
  await first.stop();
  const damaged = storedBytes(first);
  damaged[66]! ^= 0x40;
  writeFileSync(`${first.folder}/orders-0/00000000000000000000.log`, damaged);
  rmSync(`${first.folder}/orders-0/recovery-checkpoint`);
  await first.start();
  await untilPartition({ leader: 3, isr: [2, 3], offline: [] });
  const aside = foldersOn(first).filter((name) => name !== 'orders-0');
  expect(aside.map((name) => storedBytes(first, name))).toEqual([damaged]);
  await second.stop();
  await untilPartition({ leader: 2 });
  expect(valuesIn((await (await first.connect()).fetch(0)).records)).toEqual(['both', 'more']);
});

test('a new replica waits for the follower throttle, and finishes once that is raised', async () => {
  const { broker, first, partition, untilPartition } = await startPair({
    'follower.replication.throttled.replicas': '0:1',
  });
  for (let count = 0; count < 4; count++) await write(first, [Buffer.alloc(600_000)]);
  await setFollowerRate(broker(1), 1);
  await reassign(first, [2, 3, 1]);
  await expect.poll(() => storedBytes(broker(1)).length, PATIENTLY).toBeGreaterThan(0);
  // Each takes a round of fetches by the replica that isn't throttled.
  for (let count = 0; count < 20; count++) await write(first, ['meanwhile']);
  expect([storedBytes(broker(1)).length < 1_200_000, (await partition())?.isr]).toEqual([true, [2, 3]]);
  await setFollowerRate(broker(1), 1e9);
  await untilPartition({ isr: [1, 2, 3] });
});

test('a replica that is moved away is removed, and is whole again after it is moved back', async () => {
  const { broker, first, second, untilPartition } = await startPair();
  await reassign(first, [2, 1]);
  await expect.poll(() => foldersOn(second), PATIENTLY).toEqual([]);
  await write(first, ['while away']);
  await reassign(first, [3]);
  await untilPartition({ leader: 3, replicas: [3] });
  await untilStored(second, ['both', 'while away']);
  await expect.poll(() => [broker(1), first].flatMap(foldersOn), PATIENTLY).toEqual([]);
});

test('a broker that was down while its replica was moved away removes it when it starts', async () => {
  const { first, second, untilPartition } = await startPair();
  await second.stop();
  await reassign(first, [2, 1]);
  await untilPartition({ replicas: [2, 1] });
  expect(foldersOn(second)).toEqual(['orders-0']);
  await second.start();
  await expect.poll(() => foldersOn(second), PATIENTLY).toEqual([]);
});

test('a broker that was down while its topic was deleted and made anew copies only the new one', async () => {
  const { first, second, createTopic, untilPartition } = await startPair();
  await second.stop();
  await (await first.connect()).deleteTopic();
  await createTopic('orders', [[2, 3]]);
  await write(first, ['successor']);
  await second.start();
  await untilPartition({ isr: [2, 3] });
  await untilStored(second, ['successor']);
  await expect.poll(() => foldersOn(second), PATIENTLY).toEqual(['orders-0']);
});
