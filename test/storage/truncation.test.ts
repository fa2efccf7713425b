import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../support/batches';
import { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import {
  append,
  appendNumbered,
  bytesOf,
  NUMBERED_BYTES,
  numberedBatches,
  offsetsOf,
  openLog,
  ORDERS,
  ORDERS_PATH,
  pass,
  quiet,
  range,
  readAll,
  segmentPath,
  segmentsOn,
  until,
} from '../support/storage-rig';

async function logOf(count: number, { config = {}, disk = new FakeDisk() } = {}) {
  const rig = await openLog({ disk, config: { segmentBytes: 4 * NUMBERED_BYTES, ...config }, isReplicated: true });
  rig.log.appendAsFollower(numberedBatches(range(0, count)));
  await quiet(rig.disk);
  return rig;
}

const CUTS = ['truncateTo', 'restartAt'] as const;

test('a truncation keeps whole batches, lowers the watermark, and goes on in a new file', async () => {
  const { log, disk } = await openLog();
  for (const leaderEpoch of [1, 2, 3]) append(log, ['a', 'b'], { leaderEpoch });
  expect(await log.truncateTo(3)).toBe(ErrorCode.NONE);
  expect([log.logEndOffset, log.highWatermark, log.lastBatchEpoch, log.latestEpoch]).toEqual([2, 2, 1, 1]);
  expect([log.committedBytes, segmentsOn(disk)]).toEqual([log.appendedBytes, [0, 2]]);
});

test('a truncation at or past the log end changes nothing, and one below the log start restarts it there', async () => {
  const { log, disk } = await logOf(6);
  disk.resetCounts();
  await log.truncateTo(6);
  expect(disk.counts).toEqual({});
  log.advanceHighWatermark(6);
  await log.advanceLogStart(5);
  await log.truncateTo(2);
  expect([log.logStartOffset, log.logEndOffset, log.highWatermark, log.lastBatchEpoch]).toEqual([2, 2, 2, -1]);
});

test.each(CUTS)('%s refuses an offset that no log can have', async (cut) => {
  const { log } = await logOf(1);
  for (const offset of [-1, 2 ** 53]) expect(await log[cut](offset)).toBe(ErrorCode.OFFSET_OUT_OF_RANGE);
  expect(await offsetsOf(log)).toEqual([0]);
});

test('a producer whose remembered batches were all cut off gets its earlier ones back, however far back', async () => {
  const { log } = await openLog({ config: { segmentBytes: 2 ** 22 } });
  for (const baseSequence of range(0, 3)) append(log, ['early'], { producerId: 1, baseSequence });
  for (let count = 0; count < 20; count++) append(log, [Buffer.alloc(2 ** 20)]);
  for (const baseSequence of range(3, 9)) append(log, ['late'], { producerId: 1, baseSequence });
  await log.truncateTo(23);
  expect(append(log, ['early'], { producerId: 1, baseSequence: 1 }).baseOffset).toBe(1);
  expect(append(log, ['late'], { producerId: 1, baseSequence: 4 }).errorCode).toBe(
    ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
  );
  expect(append(log, ['late'], { producerId: 1, baseSequence: 3 }).baseOffset).toBe(23);
});

test('a truncation reads little of a large log, and keeps a producer whose records retention took', async () => {
  const { log, disk } = await openLog({ config: { segmentBytes: 2 ** 20 } });
  append(log, ['a'], { producerId: 1 });
  for (const baseSequence of range(0, 400)) append(log, [Buffer.alloc(10_000)], { producerId: 2, baseSequence });
  await log.advanceLogStart(150);
  await log.upkeep.applyRetention();
  log.appendAsFollower(numberedBatches([401], { producerId: 2, baseSequence: 400 }));
  log.appendAsFollower(numberedBatches([402], { producerId: 3 }));
  disk.resetCounts();
  await log.truncateTo(401);
  expect(disk.bytesRead).toBeLessThan(400_000);
  expect([1, 2, 3].map((id) => log.hasProducer(id))).toEqual([true, true, false]);
});

test.each(CUTS)('during %s the log takes no append and serves no read, until it has settled', async (cut) => {
  const { log } = await logOf(6);
  expect(log.whenSettled()).toBeUndefined();
  void log[cut](3);
  const settled = log.whenSettled();
  void log[cut](2);
  expect(log.appendAsFollower(numberedBatches([6]))).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  expect(append(log, ['a']).errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  expect((await log.read(0, 100, true, 'log-end')).errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  await settled;
  expect([log.whenSettled(), append(log, ['a']).baseOffset]).toEqual([undefined, 2]);
});

test.each(CUTS)('a read or a look-up that %s overtakes gets no bytes, and finds no damage', async (cut) => {
  const { log, disk } = await (await logOf(8)).restart();
  log.advanceHighWatermark(8);
  disk.cached = false;
  const [read, lookUp] = [log.read(7, 1000, true, 'log-end'), log.offsetForTimestamp(0)];
  await log[cut](5);
  expect(await read).toMatchObject({ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, region: null });
  expect([await lookUp, log.isOffline]).toEqual([ErrorCode.NOT_LEADER_OR_FOLLOWER, false]);
});

test('a region that a truncation shortens never shows later records, and its failure leaves the log online', async () => {
  const { log } = await logOf(4);
  const read = await log.read(0, 1000, true, 'log-end');
  await log.truncateTo(2);
  log.appendAsFollower(numberedBatches([2, 3], { leaderEpoch: 1 }));
  expect(bytesOf(read)).toEqual(numberedBatches([0, 1]));
  log.readFailed(new Error('The file ended early'), read.region.file);
  expect(log.isOffline).toBe(false);
});

test.each([
  ['truncateTo', 2],
  ['truncateTo', 0],
  ['restartAt', 0],
])('a region of committed records is left whole by %s(%d)', async (cut, offset) => {
  const { log } = await logOf(4);
  log.advanceHighWatermark(4);
  const read = await log.read(0, 1000, true, 'high-watermark');
  await log[cut](offset);
  log.appendAsFollower(numberedBatches(range(offset, 4), { leaderEpoch: 1 }));
  expect(bytesOf(read)).toEqual(numberedBatches(range(0, 4)));
});

test.each([
  { cut: 204, newEpochAt: 300, isReplaced: true },
  { cut: 200, newEpochAt: 204, isReplaced: true },
  { cut: 200, newEpochAt: 205, isReplaced: false },
])('a file is copied only if zeros could change a header unseen: %o', async ({ cut, newEpochAt, isReplaced }) => {
  const { log } = await openLog({ isReplicated: true });
  // Puts the start of batch 204 ten bytes before the end of a page.
  log.appendAsFollower(makeBatch([Buffer.alloc(100)], { baseOffset: 0, leaderEpoch: 0 }));
  expect((log.appendedBytes + 203 * NUMBERED_BYTES) % 4096).toBe(4086);
  log.appendAsFollower(numberedBatches(range(1, newEpochAt)));
  log.appendAsFollower(numberedBatches(range(newEpochAt, 310), { leaderEpoch: 1 }));
  const read = await log.read(cut, NUMBERED_BYTES, true, 'log-end');
  await log.truncateTo(cut);
  expect(bytesOf(read)).toHaveLength(isReplaced ? NUMBERED_BYTES : 0);
});

test.each(CUTS)('a stop waits for %s', async (cut) => {
  const rig = await logOf(10);
  void rig.log.upkeep.checkpoint();
  void rig.log[cut](5);
  await rig.close();
  expect([rig.disk.openFiles.size, rig.clock.pendingTimers]).toEqual([0, 0]);
  expect((await rig.reopen(rig.disk.afterPowerLoss())).log.logEndOffset).toBe(5);
});

test.each(CUTS)("a removal at any step of %s leaves the successor's files alone", async (cut) => {
  for (let syncsBefore = 0, isDone = false; !isDone; syncsBefore++) {
    const { log, disk, store, config, wentOffline, close } = await logOf(10);
    log.advanceHighWatermark(10);
    const syncs = disk.holdSyncs();
    const outcome = log[cut](5).finally(() => (isDone = true));
    for (let count = 0; count <= syncsBefore; count++) {
      syncs.finishOne();
      await until(() => syncs.waiting > 0 || isDone);
    }
    const wasDone = isDone;
    const removed = store.remove(log);
    const successor = store.create({ ...ORDERS, topicId: 'recreatedAAAAAAAAAAAAA' }, config);
    appendNumbered(successor, 3);
    const names = disk.namesIn(ORDERS_PATH);
    syncs.release();
    await Promise.all([outcome, removed]);
    expect([disk.namesIn(ORDERS_PATH), await offsetsOf(successor), wentOffline]).toEqual([names, [0, 1, 2], []]);
    await close();
    expect(disk.openFiles.size).toBe(0);
    isDone = wasDone;
  }
});

test('a log start that was asked for behind a truncation stops at the lowered watermark', async () => {
  const { log } = await logOf(10);
  log.advanceHighWatermark(10);
  await Promise.all([log.truncateTo(5), log.advanceLogStart(8)]);
  expect([log.logStartOffset, log.logEndOffset]).toEqual([5, 5]);
});

test.each(CUTS)('%s works on a full disk', async (cut) => {
  const rig = await logOf(10, { disk: Object.assign(new FakeDisk(), { capacityBytes: 160_000 }) });
  await pass(rig, 1000);
  rig.log.advanceHighWatermark(10);
  rig.disk.capacityBytes = rig.disk.usedBytes;
  expect(await rig.log[cut](5)).toBe(ErrorCode.NONE);
  expect((await rig.reopen(rig.disk.afterPowerLoss())).log.logEndOffset).toBe(5);
});

test('with even the reserve gone, a truncation changes nothing and can be asked for again', async () => {
  const { log, disk } = await logOf(10, { config: { indexIntervalBytes: 1 } });
  disk.capacityBytes = 0;
  expect(await log.truncateTo(6)).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect([await offsetsOf(log), log.isOffline]).toEqual([range(0, 10), false]);
  disk.capacityBytes = Infinity;
  expect([await log.truncateTo(6), await offsetsOf(log)]).toEqual([ErrorCode.NONE, range(0, 6)]);
});

test.each(CUTS)('running out of descriptors at any step of %s leaves the old log or the new', async (cut) => {
  for (let step = 0, hasFailed = true; hasFailed; step++) {
    const rig = await logOf(10);
    const { log, disk } = rig;
    let steps = 0;
    disk.onOperation = (operation) => {
      if (['open', 'syncFolder', 'list'].includes(operation) && steps++ === step)
        disk.fail({ operation, fault: 'exhausted' });
    };
    let errorCode;
    void log[cut](5).then((outcome) => (errorCode = outcome));
    while (errorCode === undefined) await pass(rig, 100);
    disk.onOperation = () => undefined;
    hasFailed = steps > step;
    expect([log.isOffline, log.logEndOffset]).toEqual([false, errorCode === ErrorCode.NONE ? 5 : 10]);
    appendNumbered(log, 1, { leaderEpoch: 1 });
    const records = await readAll(log);
    await rig.close();
    expect(await readAll((await rig.reopen(disk.afterPowerLoss())).log)).toEqual(records);
  }
});

test.each(CUTS)('a failed sync during %s takes the log offline, though not as damaged', async (cut) => {
  const { log, disk, wentOffline } = await logOf(10);
  disk.fail({ operation: 'syncFolder' });
  expect(await log[cut](5)).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect([wentOffline, log.isDamaged, log.whenSettled(), disk.openFiles.size]).toEqual([[log], false, undefined, 0]);
});

test.each(CUTS)('%s leaks no file, however often it is repeated', async (cut) => {
  const { log, disk } = await logOf(5, { config: { fileDeleteDelayMs: 60_000 } });
  const footprints = [];
  for (const leaderEpoch of range(1, 20)) {
    log.appendAsFollower(numberedBatches([5, 6, 9, 10 + leaderEpoch], { leaderEpoch, producerId: 1 }));
    await log[cut](5);
    await quiet(disk);
    footprints.push([disk.namesIn(ORDERS_PATH), disk.openFiles.size]);
  }
  expect(footprints.at(-1)).toEqual(footprints[1]);
});

test('only some of many truncations are under way at once', async () => {
  const { store, config, disk } = await openLog();
  const logs = range(1, 41).map((partition) => store.create({ ...ORDERS, partition }, config));
  for (const log of logs) appendNumbered(log, 2);
  const syncs = disk.holdSyncs('.log');
  const outcomes = Promise.all(logs.map((log) => log.truncateTo(1)));
  await until(() => syncs.waiting >= 16);
  await quiet(disk);
  expect(syncs.waiting).toBe(16);
  syncs.release();
  expect(new Set(await outcomes)).toEqual(new Set([ErrorCode.NONE]));
});

test('the old tail stays away when a truncation is killed at any step, and the power fails after new records', async () => {
  const rig = await logOf(10);
  await rig.log.upkeep.checkpoint();
  const kills = [];
  rig.disk.onOperation = () => kills.push(rig.disk.afterKill());
  await rig.log.truncateTo(5);
  const random = seededRandom(1);
  for (const killed of kills) {
    const { log } = await rig.reopen(killed);
    const { logEndOffset } = log;
    log.appendAsFollower(numberedBatches([logEndOffset], { leaderEpoch: 1 }));
    for (const cut of range(0, 8).map(() => killed.afterPowerLoss(random))) {
      const recovered = (await rig.reopen(cut)).log;
      expect(recovered.logEndOffset).toBeLessThanOrEqual(logEndOffset + 1);
      if (recovered.logEndOffset > logEndOffset) expect(recovered.lastBatchEpoch).toBe(1);
    }
  }
});

test('a file that was cut is never written again, though the broker is killed at any step of the truncation', async () => {
  const rig = await logOf(10);
  const kills = [];
  rig.disk.onOperation = () => kills.push(rig.disk.afterKill());
  await rig.log.truncateTo(5);
  const afterTheCut = kills.filter((disk) => disk.contentOf(segmentPath(4)).length === NUMBERED_BYTES);
  expect(afterTheCut.length).toBeGreaterThan(0);
  for (const disk of afterTheCut) {
    const { log } = await rig.reopen(disk);
    log.appendAsFollower(numberedBatches([5], { leaderEpoch: 1 }));
    expect([segmentsOn(disk), await offsetsOf(log)]).toEqual([[0, 4, 5], range(0, 6)]);
  }
});
