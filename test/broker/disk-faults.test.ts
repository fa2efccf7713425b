import { expect, onTestFinished, test, vi } from 'vitest';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { PartitionCatalog } from '../../src/storage/partition-catalog';
import { makeBatch, offsetsIn, valuesIn } from '../support/batches';
import type { FakeDisk } from '../support/fake-disk';
import { startFaultyBroker } from '../support/faulty-broker';
import type { RecordClient } from '../support/record-client';
import { seededRandom } from '../support/seeded-random';
import { ConnectionClosedError } from '../support/wire-client';

const MIB = 1024 * 1024;
const STORAGE_ERROR = ErrorCode.KAFKA_STORAGE_ERROR;

async function leadersOf({ wire }: RecordClient) {
  const { topics } = await wire.send(metadataApi, 12, { topics: [{ name: 'orders' }] });
  return topics[0]!.partitions.map(({ leaderId }) => leaderId);
}

const foldersOf = (disk: FakeDisk) => disk.namesIn('/data').filter((name) => name.startsWith('orders'));

test('a failed fsync takes that log offline with its write unacknowledged, and the others go on', async () => {
  const { client, disk, connect } = await startFaultyBroker();
  await client.createTopic('orders', 2, { 'flush.messages': 1 });
  await client.produce(makeBatch(['safe']));
  const waiting = (await connect()).fetch(1, { maxWaitMs: 60_000, minBytes: 1 });
  disk.fail({ operation: 'sync', path: /orders-0.*\.log$/ });
  expect(await client.produce(makeBatch(['lost']))).toMatchObject({ errorCode: STORAGE_ERROR, baseOffset: -1 });
  expect((await waiting).errorCode).toBe(STORAGE_ERROR);
  expect((await client.produce(makeBatch(['again']))).errorCode).toBe(STORAGE_ERROR);
  expect((await client.produce(makeBatch(['other']), { partition: 1 })).errorCode).toBe(ErrorCode.NONE);
  expect(await leadersOf(client)).toEqual([-1, 1]);

  expect((await client.produce(makeBatch(['old']), { version: 3 })).errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  expect((await client.fetch(0, { version: 5 })).errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  const restarted = await startFaultyBroker({}, disk.afterPowerLoss());
  expect(valuesIn((await restarted.client.fetch(0)).records)).toEqual(['safe']);
});

test.each([
  ['copied into the reply', 10],
  ['sent from the file', 100_000],
])('a failed read of records that are %s takes the log offline', async (_, size) => {
  const { client, disk, connect } = await startFaultyBroker();
  await client.createTopic();
  await client.produce(makeBatch([Buffer.alloc(size)]));
  disk.fail({ operation: 'read', path: /\.log$/ });
  await client.fetch(0).catch(() => undefined);
  const next = await connect();
  expect((await next.fetch(0)).errorCode).toBe(STORAGE_ERROR);
  expect(await leadersOf(next)).toEqual([-1]);
});

async function filledBroker() {
  const broker = await startFaultyBroker();
  const { client, disk, clock } = broker;
  disk.capacityBytes = 8 * MIB;
  await client.createTopic('orders', 1, { 'segment.bytes': MIB, 'file.delete.delay.ms': 0 });
  await clock.advance(2000);
  await vi.waitFor(() => expect(disk.usedBytes).toBeGreaterThan(MIB / 2), 30_000);
  let written = 0;
  while ((await client.produce(makeBatch([Buffer.alloc(300_000)]))).errorCode === ErrorCode.NONE) written++;
  return { ...broker, written };
}

async function untilWritable({ client, clock }: Awaited<ReturnType<typeof startFaultyBroker>>, topic: string) {
  await vi.waitFor(async () => {
    await clock.advance(1000);
    expect((await client.produce(makeBatch(['room again']), { topic })).errorCode).toBe(ErrorCode.NONE);
  }, 30_000);
}

test('on a full disk writes are refused and reads go on, and deleting records brings writes back', async () => {
  const broker = await filledBroker();
  const { client, written, clock } = broker;
  expect((await client.produce(makeBatch(['small']))).errorCode).toBe(STORAGE_ERROR);
  expect(offsetsIn((await client.fetch(written - 1)).records)).toEqual([written - 1]);
  expect(await leadersOf(client)).toEqual([1]);
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, offset: written - 1 }] }];
  await client.wire.send(deleteRecordsApi, 2, { topics });
  await clock.advance(300_000);
  await untilWritable(broker, 'orders');
  expect(valuesIn((await client.fetch(written)).records)).toEqual(['room again']);
});

test('a broker that was killed on a full disk starts, serves reads, and resumes once a topic is deleted', async () => {
  const { disk, written } = await filledBroker();
  const left = disk.afterKill();
  left.capacityBytes = disk.capacityBytes;
  const broker = await startFaultyBroker({}, left, 2);
  expect((await broker.client.listOffset(-1)).offset).toBe(written);
  expect((await broker.client.createTopic('next')).errorCode).toBe(ErrorCode.NONE);
  expect((await broker.client.deleteTopic()).errorCode).toBe(ErrorCode.NONE);
  await untilWritable(broker, 'next');
});

test('a log that could not be created is created once the disk allows', async () => {
  const { client, disk, clock, logger } = await startFaultyBroker();
  disk.fail({ operation: 'makeFolder', path: 'orders-', times: Infinity });
  await client.createTopic('orders', 2);
  expect((await client.produce(makeBatch(['a']))).errorCode).toBe(STORAGE_ERROR);
  expect(logger.entries.filter(({ level }) => level === 'error')).toHaveLength(1);
  disk.heal();
  await clock.advance(1000);
  expect(foldersOf(disk)).toEqual(['orders-0', 'orders-1']);
  expect((await client.produce(makeBatch(['a']))).baseOffset).toBe(0);
});

test('the last partition of a large new topic takes a write at once, and all get their folders', async () => {
  const { client, disk } = await startFaultyBroker();
  await client.createTopic('orders', 1000);
  expect((await client.produce(makeBatch(['a']), { partition: 999 })).errorCode).toBe(ErrorCode.NONE);
  await vi.waitFor(() => expect(foldersOf(disk)).toHaveLength(1000), 30_000);
});

test('wherever the power fails in a deletion, the topic is whole or gone, and a new one of its name starts empty', async () => {
  const { client, disk } = await startFaultyBroker();
  await client.createTopic('orders', 2, { 'flush.messages': 1 });
  for (const partition of [0, 1]) await client.produce(makeBatch(['old']), { partition });
  const cuts: FakeDisk[] = [];
  disk.onOperation = () => void cuts.push(disk.afterPowerLoss(seededRandom(cuts.length)));
  await client.deleteTopic();
  await vi.waitFor(() => expect(foldersOf(disk)).toEqual([]), 30_000);
  disk.onOperation = () => undefined;

  const outcomes = new Set();
  for (const cut of cuts) {
    const restarted = await startFaultyBroker({}, cut, 2);
    const survived = (await restarted.client.createTopic('orders', 2)).errorCode === ErrorCode.TOPIC_ALREADY_EXISTS;
    outcomes.add(survived);
    for (const partition of [0, 1]) {
      expect(valuesIn((await restarted.client.fetch(0, { partition })).records)).toEqual(survived ? ['old'] : []);
    }
    await vi.waitFor(() => expect(foldersOf(cut)).toEqual(['orders-0', 'orders-1']), 30_000);
    await restarted.stop();
  }
  expect(outcomes).toEqual(new Set([true, false]));
});

test('a log that older metadata does not know is kept, and set aside when its name is needed', async () => {
  const { client, disk, stop } = await startFaultyBroker();
  const [journal] = disk.namesIn('/data/metadata').map((name) => `/data/metadata/${name}`);
  const backup = disk.contentOf(journal!);
  await client.createTopic();
  await client.produce(makeBatch(['precious']));
  await stop();
  expect([...disk.openFiles]).toEqual([]);
  disk.put(journal!, backup);

  const restarted = await startFaultyBroker({}, disk, 2);
  expect(restarted.logger.entries).toContainEqual(
    expect.objectContaining({ level: 'warn', fields: expect.objectContaining({ topic: 'orders' }) }),
  );
  await restarted.client.createTopic();
  expect((await restarted.client.listOffset(-1)).offset).toBe(0);
  const kept = foldersOf(disk).find((name) => name !== 'orders-0');
  expect(valuesIn(disk.contentOf(`/data/${kept}/00000000000000000000.log`))).toEqual(['precious']);
});

test('without its metadata a broker refuses to start, removes nothing, and leaves the folder unlocked', async () => {
  const { client, disk, stop } = await startFaultyBroker();
  await client.createTopic();
  await stop();
  disk.erase('/data/metadata');
  await expect(startFaultyBroker({}, disk)).rejects.toMatchObject({ code: 'METADATA_UNUSABLE' });
  expect(foldersOf(disk)).toEqual(['orders-0']);
  expect(disk.tryLock('/data')).toBeDefined();
});

test("a read that fails while one client's reply is being sent leaves another client's reply intact", async () => {
  const { client, disk, connect } = await startFaultyBroker();
  await client.createTopic('orders', 1, { 'flush.messages': 1 });
  await client.produce(makeBatch([Buffer.alloc(100_000)]));
  const sizeBefore = disk.usedBytes;
  const syncs = disk.holdSyncs();
  const waiting = client.produce(makeBatch(['waits for its fsync']));
  await vi.waitFor(() => expect(disk.usedBytes).toBeGreaterThan(sizeBefore), 30_000);
  disk.fail({ operation: 'read', path: /\.log$/ });
  await expect((await connect()).fetch(0)).rejects.toThrow(ConnectionClosedError);
  expect((await waiting).errorCode).toBe(STORAGE_ERROR);
  syncs.release();
});

test('a start warns of partitions whose folders have vanished, and of no others', async () => {
  const { client, disk, stop } = await startFaultyBroker({ 'log.dirs': '/one,/two' });
  await client.createTopic('orders', 4);
  await stop();
  const intact = await startFaultyBroker({ 'log.dirs': '/one,/two' }, disk, 2);
  expect(intact.logger.entries.filter(({ level }) => level === 'warn')).toEqual([]);
  await intact.stop();
  const { logger } = await startFaultyBroker({ 'log.dirs': '/one' }, disk, 3);
  expect(logger.entries.filter(({ level }) => level === 'warn')).toMatchObject([
    { message: expect.stringContaining('may have lost records') },
    { fields: { topic: 'orders', partitions: '1,3' } },
  ]);
});

test('of many logs that cannot be created only a few are tried at a time, and those behind them get a turn', async () => {
  const { client, disk, clock } = await startFaultyBroker();
  const makeFolder = vi.spyOn(disk, 'makeFolder');
  disk.fail({ operation: 'makeFolder', path: 'broken-', times: Infinity });
  await client.createTopic('broken', 1000);
  await client.createTopic('orders');
  await clock.advance(2000);
  expect(foldersOf(disk)).toEqual(['orders-0']);
  expect(makeFolder.mock.calls.length).toBeLessThan(1000);
});

test('a stop does not wait for all the folders of a deleted topic to go, and the next start removes the rest', async () => {
  const { client, disk, stop } = await startFaultyBroker();
  await client.createTopic('orders', 10);
  const remove = disk.remove.bind(disk);
  let proceed!: () => void;
  const held = new Promise<void>((resolve) => (proceed = resolve));
  const removing = vi.spyOn(disk, 'remove').mockImplementation((path) => held.then(() => remove(path)));
  await client.deleteTopic();
  await vi.waitFor(() => expect(removing).toHaveBeenCalled(), 30_000);
  const stopRemovals = vi.spyOn(PartitionCatalog.prototype, 'stopRemovals');
  onTestFinished(() => stopRemovals.mockRestore());
  const stopped = stop();
  await vi.waitFor(() => expect(stopRemovals).toHaveBeenCalled(), 30_000);
  proceed();
  await stopped;
  expect(foldersOf(disk)).toHaveLength(8);
  await startFaultyBroker({}, disk, 2);
  await vi.waitFor(() => expect(foldersOf(disk)).toEqual([]), 30_000);
});
