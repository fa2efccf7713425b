import { expect, test, vi } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import {
  append,
  appendNumbered,
  CHECKPOINT_MS,
  logConfig,
  NUMBERED_BYTES,
  openLog,
  ORDERS,
  pass,
  quiet,
  until,
} from '../support/storage-rig';

const durableEnd = async (rig) => (await rig.reopen(rig.disk.afterPowerLoss())).log.logEndOffset;

test('with no flush policy an append is settled at once, and synced by the next checkpoint', async () => {
  const rig = await openLog();
  appendNumbered(rig.log, 3);
  expect(rig.log.settledOffset).toBe(3);
  await pass(rig, CHECKPOINT_MS - 1);
  expect(await durableEnd(rig)).toBe(0);
  await pass(rig, 1);
  expect(await durableEnd(rig)).toBe(3);
});

test('a checkpoint interval of 0 still leaves a pause', async () => {
  const rig = await openLog({ store: { checkpointIntervalMs: 0 } });
  appendNumbered(rig.log, 1);
  await pass(rig, 99);
  expect(await durableEnd(rig)).toBe(0);
  await pass(rig, 1);
  expect(await durableEnd(rig)).toBe(1);
});

test.each([{ flushMessages: 1 }, { flushMs: 0 }])(
  'with %o a record settles only after its sync, and those that wait share the next',
  async (config) => {
    const rig = await openLog({ config });
    const { log, disk } = rig;
    log.onSettled = vi.fn();
    const syncs = disk.holdSyncs(/\.log$/);
    appendNumbered(log, 10);
    await until(() => syncs.waiting === 1);
    appendNumbered(log, 5);
    await quiet(disk);
    expect([log.settledOffset, syncs.waiting]).toEqual([0, 1]);
    expect((await log.read(0, 1000, true, 'high-watermark')).region).toBeNull();

    syncs.finishOne();
    await quiet(disk);
    expect([log.settledOffset, await durableEnd(rig)]).toEqual([10, 10]);
    syncs.finishOne();
    await quiet(disk);
    expect([log.settledOffset, await durableEnd(rig), syncs.waiting]).toEqual([15, 15, 0]);
    expect(log.onSettled).toHaveBeenCalledTimes(2);
  },
);

test('only the append that reaches flush.messages waits, with those behind it', async () => {
  const { log, disk } = await openLog({ config: { flushMessages: 3 } });
  appendNumbered(log, 2);
  expect(log.settledOffset).toBe(2);
  appendNumbered(log, 2);
  expect(log.settledOffset).toBe(2);
  await quiet(disk);
  appendNumbered(log, 2);
  expect(log.settledOffset).toBe(6);
});

test('flush.ms syncs that long after the first unsynced record, and nothing waits for it', async () => {
  const rig = await openLog({ config: { flushMs: 500 } });
  appendNumbered(rig.log, 1);
  await pass(rig, 499);
  appendNumbered(rig.log, 1);
  rig.log.config = logConfig({ flushMs: 500, retentionMs: 1e9 });
  expect([rig.log.settledOffset, await durableEnd(rig)]).toEqual([2, 0]);
  await pass(rig, 1);
  expect(await durableEnd(rig)).toBe(2);
});

test('a stricter policy syncs what is already there, without unsettling it', async () => {
  const rig = await openLog();
  appendNumbered(rig.log, 2);
  rig.log.config = logConfig({ flushMessages: 1 });
  expect(rig.log.settledOffset).toBe(2);
  await quiet(rig.disk);
  expect(await durableEnd(rig)).toBe(2);
});

test('a record in a new log or a new segment settles only once a restart could find it', async () => {
  const rig = await openLog({ config: { flushMessages: 1, segmentBytes: NUMBERED_BYTES } });
  const disks = [];
  rig.log.onSettled = () => disks.push(rig.disk.afterPowerLoss());
  for (const count of [1, 2]) {
    appendNumbered(rig.log, 1);
    await quiet(rig.disk);
    const { store } = await rig.reopen(disks[count - 1]);
    expect(store.get(ORDERS.topicId, 0).logEndOffset).toBe(count);
  }
});

test('a rolled segment is synced in the background, and is not scanned again', async () => {
  const rig = await openLog({ config: { segmentBytes: 100 * NUMBERED_BYTES } });
  appendNumbered(rig.log, 101);
  await quiet(rig.disk);
  const { log, disk } = await rig.reopen(rig.disk.afterPowerLoss());
  expect(log.logEndOffset).toBe(101);
  expect(disk.bytesRead).toBeLessThan(5 * NUMBERED_BYTES);
});

test('with flush.messages=1, what a killed broker left unsynced is synced before it is served', async () => {
  const killed = await openLog({ config: { flushMessages: 1 } });
  appendNumbered(killed.log, 3);
  const rig = await killed.reopen(killed.disk.afterKill());
  expect([rig.log.highWatermark, await durableEnd(rig)]).toEqual([3, 3]);
});

test.each([
  { operation: 'sync', fault: 'failed' },
  { operation: 'sync', fault: 'full' },
  { operation: 'sync', fault: 'exhausted' },
  { operation: 'syncFolder', fault: 'failed' },
] as const)('a $operation that ends as $fault is never retried: the log goes offline', async (fault) => {
  const rig = await openLog({ config: { flushMessages: 1 } });
  const { log, disk } = rig;
  disk.fail(fault);
  appendNumbered(log, 1);
  await pass(rig, 2000);
  expect([log.isOffline, log.settledOffset, rig.wentOffline.length]).toEqual([true, 0, 1]);
  disk.resetCounts();
  expect(append(log, ['a']).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect((await log.read(0, 100, true, 'log-end')).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  await pass(rig, CHECKPOINT_MS);
  await rig.close();
  expect([disk.operationCount, disk.openFiles.size]).toEqual([0, 0]);
});

test('a restart after a failed sync writes the doubtful records again before it trusts them', async () => {
  const failed = await openLog({ config: { flushMessages: 1 } });
  failed.disk.fail({ operation: 'sync', path: '.log' });
  appendNumbered(failed.log, 3);
  await until(() => failed.log.isOffline);
  const rig = await failed.restart();
  expect([rig.log.settledOffset, await durableEnd(rig)]).toEqual([3, 3]);
});

test('a flush that finds no free descriptor waits and tries again', async () => {
  const rig = await openLog({ config: { flushMessages: 1 } });
  rig.disk.fail({ operation: 'syncFolder', fault: 'exhausted' });
  appendNumbered(rig.log, 1);
  await quiet(rig.disk);
  expect([rig.log.isOffline, rig.log.settledOffset]).toEqual([false, 0]);
  await pass(rig, 100);
  expect([rig.log.settledOffset, await durableEnd(rig)]).toEqual([1, 1]);
});

test('a failed write takes that log offline, and no other', async () => {
  const { log, disk, store, config, wentOffline } = await openLog();
  const other = store.create({ ...ORDERS, partition: 1 }, config);
  disk.fail({ operation: 'write' });
  expect(append(log, ['a']).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect(append(other, ['a']).errorCode).toBe(ErrorCode.NONE);
  expect(wentOffline.map((each) => each.partition)).toEqual([0]);
});

test('logs that do not change cause no disk work', async () => {
  const rig = await openLog();
  appendNumbered(rig.log, 3);
  await pass(rig, 2000);
  await pass(rig, CHECKPOINT_MS);
  rig.disk.resetCounts();
  await pass(rig, 3_600_000);
  expect(rig.disk.counts).toEqual({});
});
