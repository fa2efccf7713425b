import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import type { Log } from '../../src/storage/log';
import { repairLog } from '../../src/storage/repair';
import { makeBatch } from '../support/batches';
import { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import {
  append,
  appendNumbered,
  bytesOf,
  flipByte,
  NUMBERED_BYTES,
  numberedBatches,
  offsetsOf,
  openLog,
  ORDERS_PATH,
  pass,
  quiet,
  range,
  segmentPath,
  segmentsOn,
  storageHost,
  until,
} from '../support/storage-rig';

const openFollower = (config = {}) => openLog({ config, isReplicated: true });

async function copy(leader: Log, follower: Log) {
  while (leader.skipLostTail(follower.logEndOffset) < leader.logEndOffset) {
    const batches = bytesOf(await leader.read(follower.logEndOffset, 1 << 20, true, 'log-end'));
    expect(batches.length).toBeGreaterThan(0);
    expect(follower.appendAsFollower(batches)).toBe(ErrorCode.NONE);
  }
}

test('many batches take one write, and a part of a batch at their end is ignored', async () => {
  const { log, disk } = await openFollower();
  disk.resetCounts();
  expect(log.appendAsFollower(numberedBatches(range(0, 501)).subarray(0, -1))).toBe(ErrorCode.NONE);
  expect(disk.counts).toEqual({ write: 1 });
  expect(log.appendAsFollower(numberedBatches([500]).subarray(0, 30))).toBe(ErrorCode.NONE);
  expect([await offsetsOf(log), log.appendedBytes, log.highWatermark]).toEqual([
    range(0, 500),
    500 * NUMBERED_BYTES,
    0,
  ]);
});

test.each([{ segmentBytes: 750 }, { segmentMs: 45 }, { segmentIndexBytes: 100, indexIntervalBytes: 150 }])(
  'a follower rolls where a leader would: %o',
  async (config) => {
    const [leader, follower] = [await openLog({ config }), await openFollower(config)];
    for (const offset of range(0, 60)) appendNumbered(leader.log, 1, { timestamp: offset * 10 });
    const segments = segmentsOn(leader.disk);
    follower.log.appendAsFollower(Buffer.concat(segments.map((offset) => leader.disk.contentOf(segmentPath(offset)))));
    expect(segments.length).toBeGreaterThan(3);
    expect(segmentsOn(follower.disk)).toEqual(segments);
  },
);

test('a follower takes a batch that is larger than its own segments may be', async () => {
  const { log } = await openFollower({ segmentBytes: 70 });
  expect(log.appendAsFollower(numberedBatches([0, 1]))).toBe(ErrorCode.NONE);
  expect(await offsetsOf(log)).toEqual([0, 1]);
});

test.each([
  ['a changed record', 90, 0x40, ErrorCode.CORRUPT_MESSAGE],
  ['a negative length', BatchField.length, 0x80, ErrorCode.CORRUPT_MESSAGE],
  ['another magic', BatchField.magic, 0x03, ErrorCode.CORRUPT_MESSAGE],
  ['an offset past 2^53', BatchField.baseOffset, 0x40, ErrorCode.CORRUPT_MESSAGE],
  ['a negative offset', BatchField.baseOffset, 0x80, ErrorCode.CORRUPT_MESSAGE],
  ['an offset that was taken', BatchField.baseOffset + 7, 0x01, ErrorCode.OFFSET_OUT_OF_RANGE],
])('a batch with %s is refused, with all that follows it', async (_, position, bits, errorCode) => {
  const { log } = await openFollower();
  const batches = numberedBatches([0, 1, 2]);
  batches[NUMBERED_BYTES + position] ^= bits;
  expect(log.appendAsFollower(batches)).toBe(errorCode);
  expect([await offsetsOf(log), log.isOffline]).toEqual([[0], false]);
});

test("a follower that becomes leader recognises a retry of the old leader's batch", async () => {
  const [leader, { log }] = [await openLog(), await openFollower()];
  for (const baseSequence of range(0, 7)) append(leader.log, ['a'], { producerId: 4, baseSequence });
  await copy(leader.log, log);
  expect(append(log, ['a'], { producerId: 4, baseSequence: 2 })).toMatchObject({ errorCode: 0, baseOffset: 2 });
  expect(append(log, ['a'], { producerId: 4, baseSequence: 8 }).errorCode).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER);
  expect(log.logEndOffset).toBe(7);
});

test('a leader that wrote nothing goes on copying the epoch before its own', async () => {
  const { log } = await openFollower();
  expect(log.lastBatchEpoch).toBe(-1);
  log.appendAsFollower(numberedBatches([0, 1], { leaderEpoch: 3 }));
  log.beginEpoch(5);
  expect(log.lastBatchEpoch).toBe(3);
  log.appendAsFollower(numberedBatches([2], { leaderEpoch: 3 }));
  expect([log.epochAt(0), log.latestEpoch, log.endOffsetForEpoch(3).endOffset]).toEqual([3, 3, 3]);
});

test('with flush.messages=1, copied records are settled only once they are synced', async () => {
  const { log, disk } = await openFollower({ flushMessages: 1 });
  const syncs = disk.holdSyncs('.log');
  log.appendAsFollower(numberedBatches([0, 1]));
  await until(() => syncs.waiting === 1);
  expect(log.settledOffset).toBe(0);
  syncs.release();
  await until(() => log.settledOffset === 2);
  expect(disk.afterPowerLoss().contentOf(segmentPath(0))).toHaveLength(2 * NUMBERED_BYTES);
});

test('a full disk refuses copied records, leaves no part of them, and takes them once there is room', async () => {
  const rig = await openLog({ disk: Object.assign(new FakeDisk(), { capacityBytes: 160_000 }), isReplicated: true });
  const { log, disk } = rig;
  await pass(rig, 1000);
  disk.capacityBytes = disk.usedBytes + 250;
  expect(log.appendAsFollower(numberedBatches([0, 1, 2]))).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect(log.appendAsFollower(numberedBatches([0]))).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect([log.logEndOffset, disk.contentOf(segmentPath(0)).length, log.isOffline]).toEqual([0, 0, false]);
  disk.capacityBytes = 160_000;
  await pass(rig, 1000);
  expect(log.appendAsFollower(numberedBatches([0, 1, 2]))).toBe(ErrorCode.NONE);
});

test('a repaired log is copied with its gaps, and a crash takes them for neither damage nor a torn tail', async () => {
  const damaged = await openLog();
  appendNumbered(damaged.log, 8);
  await damaged.close();
  for (const offset of [0, 3, 4, 7]) flipByte(damaged.disk, segmentPath(0), offset * NUMBERED_BYTES + 90);
  await repairLog(ORDERS_PATH, 'repair', storageHost(damaged.disk));
  const leader = await damaged.reopen(damaged.disk);
  const follower = await openFollower({ flushMessages: 1 });
  const random = seededRandom(1);
  const cuts = [];
  follower.disk.onOperation = () => cuts.push(follower.disk.afterPowerLoss(random));
  await copy(leader.log, follower.log);
  const killed = follower.disk.afterKill();
  await quiet(follower.disk);

  expect([follower.log.logEndOffset, leader.log.skipLostTail(7), leader.log.skipLostTail(3)]).toEqual([7, 8, 3]);
  expect(await offsetsOf((await follower.reopen(killed)).log)).toEqual([1, 2, 5, 6]);
  for (const cut of cuts.splice(0)) {
    const offsets = await offsetsOf((await follower.reopen(cut)).log);
    expect(offsets).toEqual([1, 2, 5, 6].slice(0, offsets.length));
  }
});

test('a log that starts inside a batch is copied, recovered and found sound', async () => {
  const leader = await openLog();
  append(
    leader.log,
    ['a', 'b', 'c', 'd'].map((value, timestamp) => ({ value, timestamp })),
  );
  appendNumbered(leader.log, 1);
  await leader.log.advanceLogStart(2);
  const follower = await openFollower();
  await follower.log.restartAt(2);
  await copy(leader.log, follower.log);

  for (const { log } of [await follower.reopen(follower.disk.afterKill()), await follower.restart()]) {
    log.advanceHighWatermark(5);
    expect([log.logStartOffset, await offsetsOf(log)]).toEqual([2, [2, 3, 4]]);
    expect(await log.offsetForTimestamp(0)).toMatchObject({ offset: 2 });
  }
  expect((await repairLog(ORDERS_PATH, 'dry-run', storageHost(follower.disk.afterKill()))).wasDamaged).toBe(false);
});

test('only an empty log takes a batch that begins below its end', async () => {
  const { log } = await openFollower();
  log.appendAsFollower(numberedBatches([0]));
  expect(log.appendAsFollower(makeBatch(['a', 'b'], { leaderEpoch: 0 }))).toBe(ErrorCode.OFFSET_OUT_OF_RANGE);
});

test('a batch of an older epoch than the last is believed only when a second fetch shows it', async () => {
  const { log } = await openLog({ isReplicated: true });
  const [newer, older] = [numberedBatches([0], { leaderEpoch: 3 }), numberedBatches([1], { leaderEpoch: 0 })];
  log.appendAsFollower(Buffer.concat([newer, older]));
  expect([log.logEndOffset, log.lastBatchEpoch]).toEqual([1, 3]);
  log.appendAsFollower(older);
  expect([log.logEndOffset, log.lastBatchEpoch]).toEqual([2, 0]);
});
