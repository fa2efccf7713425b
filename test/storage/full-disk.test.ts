import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { FakeDisk } from '../support/fake-disk';
import {
  append,
  logConfig,
  offsetsOf,
  openLog,
  ORDERS,
  pass,
  quiet,
  range,
  RETENTION_CHECK_MS,
  segmentPath,
  segmentsOn,
} from '../support/storage-rig';

const CAPACITY_BYTES = 160_000;
const RESERVE_BYTES = 10_000;

const send = (log) => append(log, ['x'.repeat(1000)], { producerId: 1, baseSequence: log.logEndOffset });

async function filledLog(config = {}) {
  const disk = new FakeDisk();
  disk.capacityBytes = CAPACITY_BYTES;
  const rig = await openLog({ disk, config: { segmentBytes: 20_000, fileDeleteDelayMs: 60_000, ...config } });
  await pass(rig, 1000);
  expect(disk.contentOf('/data/.reserve')).toHaveLength(RESERVE_BYTES);
  while (send(rig.log).errorCode === ErrorCode.NONE) await new Promise((resolve) => setImmediate(resolve));
  await quiet(disk);
  return { ...rig, endOffset: rig.log.logEndOffset };
}

const takeAllFreeRoom = (disk: FakeDisk) => disk.put('/other', Buffer.alloc(CAPACITY_BYTES - disk.usedBytes));

test('a write that does not fit is cut back and refused, and reads go on', async () => {
  const { log, disk, endOffset } = await filledLog();
  expect(send(log)).toMatchObject({ errorCode: ErrorCode.KAFKA_STORAGE_ERROR, baseOffset: -1 });
  expect(segmentsOn(disk).reduce((sum, offset) => sum + disk.contentOf(segmentPath(offset)).length, 0)).toBe(
    log.sizeBytes,
  );
  expect([log.isOffline, await offsetsOf(log)]).toEqual([false, range(0, endOffset)]);
});

test('the reserve is given up, and records do not get its room, after a restart either', async () => {
  const full = await filledLog();
  await pass(full, 5000);
  expect(send(full.log).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  const { log, disk } = await full.restart();
  expect(disk.space('/data').usableBytes).toBeGreaterThan(RESERVE_BYTES / 2);
  expect([log.logEndOffset, send(log).errorCode]).toEqual([full.endOffset, ErrorCode.KAFKA_STORAGE_ERROR]);
});

test('a retry of a stored batch is still answered on a full disk', async () => {
  const { log, endOffset } = await filledLog();
  expect(append(log, ['a'], { producerId: 1, baseSequence: endOffset - 1 }).baseOffset).toBe(endOffset - 1);
});

const waysToMakeRoom = {
  retention: async (rig) => {
    rig.log.config = logConfig({ retentionBytes: 50_000, fileDeleteDelayMs: 60_000 });
    await pass(rig, RETENTION_CHECK_MS);
  },
  'deleting records': (rig) => rig.log.advanceLogStart(100),
  'a larger disk': (rig) => (rig.disk.capacityBytes *= 2),
};

test.each(Object.keys(waysToMakeRoom))('with not a byte free, %s lets the log resume unaided', async (way) => {
  const full = await filledLog();
  takeAllFreeRoom(full.disk);
  const rig = await full.reopen(full.disk.afterKill());
  await waysToMakeRoom[way](rig);
  await pass(rig, 1000);
  expect(send(rig.log).baseOffset).toBe(full.endOffset);
  expect(rig.disk.contentOf('/data/.reserve').length).toBeGreaterThanOrEqual(RESERVE_BYTES);
  const { log } = await rig.reopen(rig.disk.afterKill());
  expect(await offsetsOf(log)).toEqual(range(rig.log.logStartOffset, full.endOffset + 1));
});

test('with not a byte free, removing a topic lets the others resume', async () => {
  const rig = await filledLog();
  const other = rig.store.create({ ...ORDERS, partition: 1 }, rig.config);
  takeAllFreeRoom(rig.disk);
  expect(() => rig.store.create({ ...ORDERS, partition: 2 }, rig.config)).toThrow('no space');
  await rig.store.remove(rig.log);
  await pass(rig, 1000);
  expect(send(other).baseOffset).toBe(0);
  expect(send(rig.store.create({ ...ORDERS, partition: 2 }, rig.config)).baseOffset).toBe(0);
});

test('the metadata store can ask for the reserve', async () => {
  const disk = new FakeDisk();
  disk.capacityBytes = CAPACITY_BYTES;
  const rig = await openLog({ disk });
  await pass(rig, 1000);
  takeAllFreeRoom(disk);
  expect(rig.folders.releaseReserve('/database')).toBe(false);
  expect(rig.folders.releaseReserve('/data/metadata')).toBe(true);
  expect(disk.space('/data').usableBytes).toBe(RESERVE_BYTES);
  expect(send(rig.log).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect(rig.folders.releaseReserve('/data/metadata')).toBe(false);
});
