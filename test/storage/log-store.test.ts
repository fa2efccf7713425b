import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import {
  append,
  appendNumbered,
  openLog,
  openStore,
  ORDERS,
  ORDERS_PATH,
  pass,
  quiet,
  range,
  readAll,
  RETENTION_CHECK_MS,
  segmentPath,
  until,
} from '../support/storage-rig';

const RECREATED = { ...ORDERS, topicId: 'recreatedAAAAAAAAAAAAA' };
const foldersIn = (disk: FakeDisk) => disk.list('/data').flatMap((entry) => (entry.isFolder ? entry.name : []));

test('new logs go to the folder with the fewest, wait for no sync, and are found again', async () => {
  const paths = ['/a', '/b'];
  const { store, config, disk, close } = await openStore({ paths });
  disk.resetCounts();
  const logs = range(0, 4).map((partition) => store.create({ ...ORDERS, partition }, config));
  await quiet(disk);
  expect([disk.counts.sync, disk.counts.syncFolder]).toEqual([undefined, undefined]);
  await store.remove(logs[1]);
  expect(store.create({ ...ORDERS, partition: 4 }, config).folder).toBe('/b');
  await close();
  const usage = (await openStore({ disk, paths })).store.describeFolders();
  const partitions = usage.map(({ path, logs }) => [path, ...logs.map((log) => log.partition).sort()]);
  expect(partitions).toEqual([
    ['/a', 0, 2],
    ['/b', 3, 4],
  ]);
  expect(usage[0].space.usableBytes).toBe(disk.space('/a').usableBytes);
});

test('the same partition in two folders stops the start', async () => {
  const paths = ['/data', '/more'];
  const { disk, close } = await openLog({ paths });
  await close();
  disk.put('/more/orders-0/partition.metadata', disk.contentOf(`${ORDERS_PATH}/partition.metadata`));
  await expect(openStore({ disk, paths })).rejects.toThrow('/data/orders-0 and /more/orders-0 hold the same partition');
  expect(disk.openFiles.size).toBe(0);
});

test("a deleted topic's log that came back in another folder is listed beside its successor", async () => {
  const paths = ['/data', '/more'];
  const { disk, close } = await openLog({ paths });
  await close();
  disk.put('/more/orders-0/partition.metadata', `version: 0\ntopic_id: ${RECREATED.topicId}`);
  const { store } = await openStore({ disk, paths });
  expect(store.named('orders', 0).map((log) => log.topicId)).toEqual([ORDERS.topicId, RECREATED.topicId]);
});

test("a removed log's name is free at once, and its unfinished work does not touch the new log", async () => {
  const rig = await openLog();
  const { log, store, disk, config } = rig;
  append(log, ['old'], { producerId: 1 });
  const syncs = disk.holdSyncs('recovery-checkpoint.tmp');
  const checkpointed = log.upkeep.checkpoint();
  await until(() => syncs.waiting === 1);

  const removed = store.remove(log);
  const successor = store.create(RECREATED, config);
  append(successor, ['new']);
  const successorCheckpointed = successor.upkeep.checkpoint();
  await until(() => syncs.waiting === 2);
  syncs.release();
  await removed;
  expect([await checkpointed, await successorCheckpointed]).toEqual([ErrorCode.NOT_LEADER_OR_FOLLOWER, ErrorCode.NONE]);
  expect(append(log, ['late']).errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  await rig.close();
  expect([foldersIn(disk), rig.wentOffline]).toEqual([['orders-0'], []]);
  const [found] = (await openStore({ disk: disk.afterPowerLoss() })).store.logs();
  expect([found.topicId, await readAll(found)]).toMatchObject([RECREATED.topicId, [{ value: 'new' }]]);
});

test('a power cut during a removal leaves the whole log or none, and the next start finishes the job', async () => {
  const first = await openLog();
  appendNumbered(first.log, 3);
  const { log, store, disk } = await first.restart();
  const random = seededRandom(5);
  const cuts = [];
  let isRemoved = false;
  disk.onOperation = () => cuts.push(...range(0, 10).map(() => ({ disk: disk.afterPowerLoss(random), isRemoved })));
  await store.remove(log);
  isRemoved = true;
  await quiet(disk);
  disk.stat('/data');
  for (const cut of cuts) {
    const rig = await openStore({ disk: cut.disk });
    const survivors = await Promise.all(rig.store.logs().map(async (each) => (await readAll(each)).length));
    await rig.close();
    expect(cut.isRemoved ? [[]] : [[], [3]]).toContainEqual(survivors);
    expect(foldersIn(cut.disk)).toHaveLength(survivors.length);
  }
});

test('a start makes the removal that a killed broker began durable, before it removes any file', async () => {
  const first = await openLog();
  appendNumbered(first.log, 3);
  const { log, store, disk } = await first.restart();
  disk.holdSyncs();
  void store.remove(log);
  const killed = disk.afterKill();
  await (await openStore({ disk: killed })).close();
  expect([foldersIn(killed), killed.afterPowerLoss().exists(ORDERS_PATH)]).toEqual([[], false]);
});

test('a topic with the longest name can be removed or set aside', async () => {
  const { store, config, disk, close } = await openStore();
  const [removed, kept] = [10_000, 10_001].map((partition) =>
    store.create({ ...ORDERS, topic: 't'.repeat(249), partition }, config),
  );
  await Promise.all([store.remove(removed), store.setAside(kept)]);
  await close();
  expect(foldersIn(disk)).toEqual([expect.stringMatching(/^t+\.\w+-stray$/)]);
});

test('a log that is set aside keeps its bytes, is reported, and is not loaded again', async () => {
  const { log, store, disk, logger, close } = await openLog();
  appendNumbered(log, 1);
  await store.setAside(log);
  await close();
  const reopened = await openStore({ disk });
  await pass(reopened, RETENTION_CHECK_MS);
  expect(reopened.store.logs()).toEqual([]);
  expect(disk.contentOf(segmentPath(0).replace(ORDERS_PATH, String(logger.entries[0].fields.keptAs)))).toHaveLength(
    100,
  );
});

test('records that were never synced and lost their topic id are set aside, not deleted', async () => {
  const killed = await openLog();
  appendNumbered(killed.log, 1);
  const disk = killed.disk.afterKill();
  disk.put(`${ORDERS_PATH}/partition.metadata`, 'vers');
  expect((await openStore({ disk })).store.logs()).toEqual([]);
  expect(foldersIn(disk)).toEqual([expect.stringMatching(/^orders-0\.\w+-stray$/)]);
});

test.each([
  ['00000000000000000001.swap.deleted', []],
  ['00000000000000000000.log.deleted', []],
  ['00000000000000000000.log.tmp', []],
  ['00000000000000000000.log.tmp.deleted', []],
  ['00000000000000000007.snapshot.tmp', []],
  ['3-7.gap.deleted', []],
  ['leader-epoch-checkpoint', []],
  ['recovery-checkpoint.tmp', []],
  ['flush-mark.deleted', []],
  ['truncating', []],
  ['00000000000000000000.log.1700000000000.damaged', [expect.stringMatching(/^orders-0\.\w+-stray$/)]],
])('a new log of which a power cut left only %s can be made again', async (name, kept) => {
  const { disk, close } = await openStore();
  await close();
  disk.put(`${ORDERS_PATH}/${name}`, 'left over');
  const rig = await openStore({ disk });
  rig.store.create(ORDERS, rig.config);
  await pass(rig, RETENTION_CHECK_MS);
  await rig.close();
  expect(foldersIn(disk).filter((folder) => folder !== 'orders-0')).toEqual(kept);
});

test('synced records that lost their topic id stop the start', async () => {
  const { log, disk, close } = await openLog();
  appendNumbered(log, 1);
  await close();
  disk.erase(`${ORDERS_PATH}/partition.metadata`);
  await expect(openStore({ disk })).rejects.toThrow('/data/orders-0/partition.metadata is missing or damaged');
});

test('whatever is not a partition is left alone, and never taken over', async () => {
  const { disk, close } = await openStore();
  await close();
  const paths = [
    '/data/metadata/journal',
    '/data/lost+found/x',
    '/data/backup-2024/notes',
    '/data/file-1',
    '/data/to-delete/x',
  ];
  for (const path of paths) disk.put(path, 'mine');
  const rig = await openStore({ disk });
  expect(() => rig.store.create({ ...ORDERS, topic: 'backup', partition: 2024 }, rig.config)).toThrow('it exists');
  await rig.close();
  expect([rig.store.logs(), paths.filter((path) => !disk.exists(path))]).toEqual([[], []]);
});

test('a closed store leaves no timer and no open file', async () => {
  const rig = await openLog({ config: { flushMs: 50, retentionMs: 1, fileDeleteDelayMs: 1e9 } });
  appendNumbered(rig.log, 1);
  await pass(rig, RETENTION_CHECK_MS);
  appendNumbered(rig.log, 1);
  await rig.close();
  await rig.close();
  expect([rig.clock.pendingTimers, rig.disk.openFiles.size]).toEqual([0, 0]);
});
