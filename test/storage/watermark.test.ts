import { expect, test } from 'vitest';
import { LogTail } from '../../src/storage/log-tail';
import { makeBatch } from '../support/batches';
import {
  bytesOf,
  CHECKPOINT_MS,
  NUMBERED_BYTES,
  numberedBatches,
  offsetsOf,
  openLog,
  pass,
  quiet,
  range,
  RETENTION_CHECK_MS,
  until,
} from '../support/storage-rig';

async function logOf(count: number, config = {}) {
  const rig = await openLog({ config: { segmentBytes: 700 * NUMBERED_BYTES, ...config }, isReplicated: true });
  rig.log.appendAsFollower(numberedBatches(range(0, count)));
  return rig;
}

async function readableBytesFrom(log, offset: number) {
  return bytesOf(await log.read(offset, 1 << 30, true, 'high-watermark')).length;
}

test('a clean stop keeps the watermark, also when nothing else has changed since the last checkpoint', async () => {
  const rig = await logOf(2000);
  await rig.log.upkeep.checkpoint();
  rig.log.advanceHighWatermark(650);
  const { log } = await rig.restart();
  expect([log.highWatermark, log.appendedBytes - log.committedBytes]).toEqual([650, 1350 * NUMBERED_BYTES]);
  expect([await readableBytesFrom(log, 600), await readableBytesFrom(log, 700)]).toEqual([50 * NUMBERED_BYTES, 0]);
});

test('after a crash the watermark is that of the last checkpoint', async () => {
  const rig = await logOf(10);
  rig.log.advanceHighWatermark(4);
  await pass(rig, CHECKPOINT_MS);
  rig.log.advanceHighWatermark(8);
  const { log } = await rig.reopen(rig.disk.afterKill());
  expect([log.highWatermark, log.logEndOffset]).toEqual([4, 10]);
});

test('the watermark opens at the log start when that has moved since the last checkpoint', async () => {
  const rig = await logOf(10);
  await rig.log.upkeep.checkpoint();
  rig.log.advanceHighWatermark(8);
  await rig.log.advanceLogStart(6);
  const { log } = await rig.reopen(rig.disk.afterPowerLoss());
  expect([log.highWatermark, log.appendedBytes - log.committedBytes]).toEqual([6, 4 * NUMBERED_BYTES]);
});

test('a watermark that stands still costs no write', async () => {
  const rig = await logOf(10);
  rig.log.advanceHighWatermark(4);
  await pass(rig, CHECKPOINT_MS);
  rig.disk.resetCounts();
  rig.log.advanceHighWatermark(4);
  await pass(rig, CHECKPOINT_MS);
  expect(rig.disk.counts).toEqual({});
});

test('far behind the log end the watermark still moves by whole batches, and counts their bytes', async () => {
  const { log } = await openLog({ config: { segmentBytes: 20_000 }, isReplicated: true });
  const batch = makeBatch(['a', 'b']);
  for (let count = 0; count < 3000; count++) log.appendAsLeader(batch, 0);
  for (const offset of [1, 3, 516, 518, 519, 2001, 5999]) {
    log.advanceHighWatermark(offset);
    const batches = Math.floor(offset / 2);
    expect([log.highWatermark, log.committedBytes]).toEqual([2 * batches, batches * batch.length]);
    if (batches > 0) expect(await readableBytesFrom(log, 2 * batches - 1)).toBe(batch.length);
  }
});

test('a watermark that must wait for the disk moves later, to the highest offset asked for, and says so', async () => {
  const { log, disk } = await (await logOf(2000)).restart();
  disk.cached = false;
  const seen = [];
  log.onSettled = () => seen.push(log.highWatermark);
  for (const offset of [10, 900, 20]) log.advanceHighWatermark(offset);
  expect(log.highWatermark).toBe(0);
  await until(() => seen.at(-1) === 900);
  expect(log.committedBytes).toBe(900 * NUMBERED_BYTES);
});

test('a late move of the watermark is dropped when a truncation comes between', async () => {
  const { log, disk } = await (await logOf(2000)).restart();
  disk.cached = false;
  log.advanceHighWatermark(900);
  await log.truncateTo(1500);
  await quiet(disk);
  expect([log.highWatermark, log.isOffline]).toEqual([0, false]);
});

test('the tail remembers a bounded number of batches while the watermark is held', () => {
  const tail = new LogTail(0, 0);
  for (let offset = 1; offset <= 100_000; offset++) tail.addBatch(offset, offset * 10);
  expect(100_000 - tail.firstOffset).toBeLessThanOrEqual(1024);
  expect(tail.commit(99_900)).toEqual({ offset: 99_900, byte: 999_000 });
});

test("a log deletes nothing until its topic's settings are known", async () => {
  const config = { segmentBytes: NUMBERED_BYTES, retentionBytes: NUMBERED_BYTES };
  const first = await logOf(3, config);
  first.log.advanceHighWatermark(3);
  await first.close();
  const rig = await openLog({ disk: first.disk, config, store: { configOf: () => undefined } });
  await pass(rig, RETENTION_CHECK_MS);
  expect(await offsetsOf(rig.log)).toEqual([0, 1, 2]);
  rig.log.config = rig.config;
  await pass(rig, RETENTION_CHECK_MS);
  expect(await offsetsOf(rig.log)).toEqual([2]);
});

test('recovered records wait for the sync that settings which come late ask for', async () => {
  const disk = (await logOf(3)).disk.afterKill();
  const options = { disk, config: { flushMessages: 1 }, isReplicated: true, store: { configOf: () => undefined } };
  const { log, config } = await openLog(options);
  log.config = config;
  expect(log.settledOffset).toBe(0);
  await until(() => log.settledOffset === 3);
  expect((await openLog({ disk: disk.afterPowerLoss() })).log.logEndOffset).toBe(3);
});

test('a log start that passes segments which no checkpoint covers keeps their producers through a crash', async () => {
  const killed = await logOf(0, { segmentBytes: NUMBERED_BYTES });
  killed.log.appendAsFollower(Buffer.concat([numberedBatches([0], { producerId: 1 }), numberedBatches([1])]));
  const rig = await killed.reopen(killed.disk.afterKill());
  rig.log.advanceHighWatermark(2);
  await rig.log.advanceLogStart(1);
  expect((await rig.reopen(rig.disk.afterKill())).log.hasProducer(1)).toBe(true);
});
