import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crc32c } from '../../src/platform/checksum';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import { decodeCheckpoint, encodeCheckpoint, type Checkpoint } from '../../src/storage/checkpoint';
import type { SegmentSummary } from '../../src/storage/segment';
import { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import {
  append,
  appendNumbered,
  flipByte,
  NUMBERED_BYTES,
  offsetsOf,
  openLog,
  ORDERS_PATH,
  pass,
  quiet,
  range,
  readAll,
  segmentPath,
  segmentsOn,
} from '../support/storage-rig';

const filesOf = (disk) => disk.namesIn(ORDERS_PATH).map((name) => [name, disk.contentOf(`${ORDERS_PATH}/${name}`)]);

function expectDamage({ log, logger }, file: string, position: number) {
  expect(log.isOffline).toBe(true);
  expect(logger.entries.filter((entry) => entry.level === 'error')).toMatchObject([{ fields: { file, position } }]);
}

test('an unsynced tail that is cut at any byte keeps exactly its whole batches', async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 2, maxLength: 4 });
  const property = fc.asyncProperty(sizes, fc.nat(1), fc.boolean(), async (counts, syncedCount, isZeroFilled) => {
    const rig = await openLog({ config: { indexIntervalBytes: 1 } });
    const ends = [{ bytes: 0, offset: 0 }];
    for (const count of counts) {
      append(rig.log, Array(count).fill('v'), { producerId: 1, baseSequence: rig.log.logEndOffset });
      ends.push({ bytes: rig.log.sizeBytes, offset: rig.log.logEndOffset });
      if (ends.length === syncedCount + 1) await rig.log.upkeep.checkpoint();
    }
    const content = rig.disk.contentOf(segmentPath(0));
    for (const cut of range(ends[syncedCount].bytes, content.length + 1)) {
      const disk = rig.disk.afterKill();
      const torn = Buffer.concat([content.subarray(0, cut)], isZeroFilled ? content.length : cut);
      disk.put(segmentPath(0), torn);
      const { log } = await rig.reopen(disk);
      const end = ends.findLast(({ bytes }) => content.subarray(0, bytes).equals(torn.subarray(0, bytes)));
      expect(disk.contentOf(segmentPath(0))).toHaveLength(end.bytes);
      expect(append(log, ['next'], { producerId: 1, baseSequence: end.offset }).baseOffset).toBe(end.offset);
      expect(await offsetsOf(log)).toEqual(range(0, end.offset + 1));
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 5 });
});

test('a power cut at any step loses nothing that was promised, and is never taken for damage', async () => {
  const step = fc.constantFrom(
    ...'append append append append turn wait checkpoint trim expire kill cut stop'.split(' '),
  );
  const settings = fc.record({
    flushMessages: fc.constantFrom(1, Infinity),
    segmentBytes: fc.constantFrom(160, 400),
    indexIntervalBytes: fc.constant(1),
    retentionBytes: fc.constant(200),
  });
  const steps = fc.array(step, { minLength: 6, maxLength: 22, size: 'max' });
  const property = fc.asyncProperty(settings, steps, fc.nat(), async (config, script, seed) => {
    const random = seededRandom(seed);
    const promised = { start: 0, end: 0 };
    const values: string[] = [];
    const cuts = [];
    let rig;
    const watch = (disk) => {
      disk.onOperation = (operation) => {
        if (disk !== watched || ['stat', 'size', 'read', 'readSync', 'list'].includes(operation)) return;
        cuts.push({ disk: disk.afterPowerLoss(random), ...promised, values: [...values] });
      };
      return (watched = disk);
    };
    const adopt = (next) => {
      rig = next;
      values.length = rig.log.logEndOffset;
      const { log, disk } = rig;
      if (config.flushMessages === 1) promised.end = log.settledOffset;
      log.onSettled = () => {
        log.advanceHighWatermark(log.settledOffset);
        if (disk === watched) promised.end = Math.max(promised.end, log.settledOffset);
      };
    };
    let watched;
    // A small disk has a small reserve, which each cut copies.
    adopt(await openLog({ config, disk: Object.assign(new FakeDisk(), { capacityBytes: 160_000 }) }));
    watch(rig.disk);

    for (const [index, action] of script.entries()) {
      const { log, disk } = rig;
      if (action === 'append') {
        values.push(`value ${index}`);
        append(log, [`value ${index}`], { producerId: 1, baseSequence: log.logEndOffset, leaderEpoch: index });
      } else if (action === 'turn') await new Promise((resolve) => setImmediate(resolve));
      else if (action === 'wait') await pass(rig, 1000);
      else if (action === 'expire') await log.upkeep.applyRetention();
      else if (action === 'trim') await log.advanceLogStart(log.highWatermark - 1);
      else if (action === 'kill') adopt(await rig.reopen(watch(disk.afterKill())));
      else if (action === 'cut') adopt(await rig.reopen(watch(disk.afterPowerLoss(random))));
      else await (action === 'stop' ? rig.close() : log.upkeep.checkpoint());
      if (action === 'stop' || action === 'checkpoint') promised.end = log.logEndOffset;
      if (action === 'trim' || action === 'expire') promised.start = Math.max(promised.start, log.logStartOffset);
      if (action === 'stop') adopt(await rig.reopen(disk));
      expect(rig.log.isOffline).toBe(false);
    }
    await quiet(rig.disk);
    watched = undefined;

    for (const cut of cuts) {
      const { log, logger } = await rig.reopen(cut.disk);
      expect(logger.entries.filter(({ level, message }) => level === 'error' || /whole log/.test(message))).toEqual([]);
      expect(log.logEndOffset).toBeGreaterThanOrEqual(cut.end);
      expect(log.logStartOffset).toBeGreaterThanOrEqual(cut.start);
      const records = await readAll(log);
      expect(records.map(({ value }) => value)).toEqual(cut.values.slice(log.logStartOffset, log.logEndOffset));
      if (records.length === 0) continue;
      const last = records.at(-1);
      expect(log.epochAt(last.offset)).toBe(Number(last.value.slice('value '.length)));
      expect(append(log, ['retry'], { producerId: 1, baseSequence: last.offset }).baseOffset).toBe(last.offset);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 25, endOnFailure: true });
});

test('a power cut during a start that finishes a killed retention is not taken for damage', async () => {
  const rig = await openLog({ config: { segmentBytes: NUMBERED_BYTES, retentionBytes: NUMBERED_BYTES } });
  appendNumbered(rig.log, 3);
  let killed;
  rig.disk.onOperation = (operation) => {
    if (operation === 'syncFolder' && rig.disk.exists(segmentPath(2, 'start'))) killed ??= rig.disk.afterKill();
  };
  await rig.log.upkeep.applyRetention();
  const random = seededRandom(8);
  const cuts = [];
  killed.onOperation = () => cuts.push(killed.afterPowerLoss(random), killed.afterPowerLoss(random));
  await rig.reopen(killed);
  for (const cut of cuts) expect([[0, 1, 2], [2]]).toContainEqual(await offsetsOf((await rig.reopen(cut)).log));
});

test('a torn segment takes the later ones with it, durably', async () => {
  const killed = await openLog({ config: { segmentBytes: 2 * NUMBERED_BYTES } });
  appendNumbered(killed.log, 6);
  const disk = killed.disk.afterKill();
  for (const offset of [0, 2, 4]) disk.put(segmentPath(offset), disk.contentOf(segmentPath(offset)));
  flipByte(disk, segmentPath(2), 150);
  const { log, logger } = await killed.reopen(disk);
  expect(await offsetsOf(log)).toEqual([0, 1, 2]);
  expect(logger.entries).toMatchObject([{ level: 'warn', fields: { file: segmentPath(2), position: 100 } }]);
  expect(segmentsOn(disk.afterPowerLoss())).toEqual([0, 2]);
  expect(disk.afterPowerLoss().contentOf(segmentPath(2))).toHaveLength(100);
});

test('a log that lost its first segment before any sync starts empty, not at the next, whose bytes are kept', async () => {
  const killed = await openLog({ config: { segmentBytes: NUMBERED_BYTES } });
  appendNumbered(killed.log, 2);
  const disk = killed.disk.afterKill();
  disk.erase(segmentPath(0));
  const { log } = await killed.reopen(disk);
  expect([log.logStartOffset, log.highWatermark, log.logEndOffset]).toEqual([0, 0, 0]);
  expect(disk.namesIn(ORDERS_PATH)).toContainEqual(expect.stringMatching(/^0+1\.log\.\d+\.damaged$/));
});

test('a batch with a wrong offset ends the tail, though its checksum is right', async () => {
  const killed = await openLog();
  appendNumbered(killed.log, 3);
  const disk = killed.disk.afterKill();
  flipByte(disk, segmentPath(0), NUMBERED_BYTES + BatchField.baseOffset + 7);
  expect(await offsetsOf((await killed.reopen(disk)).log)).toEqual([0]);
});

test('a start after a clean stop does the same few things, however many segments and bytes there are', async () => {
  const countsFor = async (batches: number) => {
    const rig = await openLog({ config: { segmentBytes: 50 * NUMBERED_BYTES, indexIntervalBytes: 1 } });
    appendNumbered(rig.log, batches);
    await rig.close();
    const disk = rig.disk.afterPowerLoss();
    const touched = new Set();
    disk.onOperation = (operation, path) => operation.startsWith('read') && touched.add(path.split('.').at(-1));
    const { log } = await rig.reopen(disk);
    log.beginEpoch(9);
    expect([log.logEndOffset, log.sizeBytes]).toEqual([batches, batches * NUMBERED_BYTES]);
    expect(['log', 'index', 'timeindex'].filter((kind) => touched.has(kind))).toEqual([]);
    return disk.counts;
  };
  const counts = await countsFor(10);
  expect(await countsFor(5000)).toEqual(counts);
  // The one sync is for the removal of the clean stop's marker.
  expect([counts.sync, counts.syncFolder, counts.write]).toEqual([undefined, 1, undefined]);
});

test('what one crash made a start scan is not scanned after the next', async () => {
  const killed = await openLog();
  appendNumbered(killed.log, 100);
  const rig = await killed.reopen(killed.disk.afterKill());
  await pass(rig, 1000);
  expect((await rig.reopen(rig.disk.afterKill())).disk.bytesRead).toBeLessThan(5 * NUMBERED_BYTES);
});

test.each([
  { crash: 'afterKill', waitMs: 0, position: 150, damagedAt: 100 },
  { crash: 'afterKill', waitMs: 0, position: 290, damagedAt: 200 },
  { crash: 'afterPowerLoss', waitMs: 1000, position: 150, damagedAt: 100 },
])('damage in acknowledged records that no checkpoint covers is not cut off: %o', async (each) => {
  const crashed = await openLog({ config: { flushMessages: 1 } });
  appendNumbered(crashed.log, 3);
  await quiet(crashed.disk);
  await pass(crashed, each.waitMs);
  const disk = crashed.disk[each.crash]();
  flipByte(disk, segmentPath(0), each.position);
  const before = filesOf(disk);
  const rig = await crashed.reopen(disk);
  expectDamage(rig, segmentPath(0), each.damagedAt);
  await rig.close();
  expect(filesOf(disk)).toEqual(before);
});

async function stoppedLog() {
  const rig = await openLog({ config: { segmentBytes: 3 * NUMBERED_BYTES } });
  appendNumbered(rig.log, 9);
  await rig.close();
  return rig;
}

test.each([0, 3, 6])('a log that lost its synced segment %d is offline', async (offset) => {
  const { disk, reopen } = await stoppedLog();
  disk.erase(segmentPath(offset));
  expectDamage(await reopen(disk), segmentPath(offset), 0);
});

test.each([3, 6])('a log whose synced segment %d became shorter goes offline unasked', async (offset) => {
  const { disk, reopen } = await stoppedLog();
  disk.put(segmentPath(offset), disk.contentOf(segmentPath(offset)).subarray(0, 200));
  const rig = await reopen(disk);
  await pass(rig, 1000);
  expectDamage(rig, segmentPath(offset), 200);
});

test('a damaged checkpoint takes the log offline', async () => {
  const { disk, reopen } = await stoppedLog();
  flipByte(disk, `${ORDERS_PATH}/recovery-checkpoint`, 30);
  expectDamage(await reopen(disk), `${ORDERS_PATH}/recovery-checkpoint`, 0);
});

function rewriteCheckpoint(disk: FakeDisk, change: (checkpoint: Checkpoint) => Partial<Checkpoint>) {
  const path = `${ORDERS_PATH}/recovery-checkpoint`;
  const checkpoint = decodeCheckpoint(disk.contentOf(path), crc32c)!;
  disk.put(path, encodeCheckpoint({ ...checkpoint, ...change(checkpoint) }, crc32c));
}

const inFirstSegment = (columns: Partial<SegmentSummary>) => (checkpoint: Checkpoint) => ({
  segments: checkpoint.segments.with(0, { ...checkpoint.segments[0]!, ...columns }),
});

test.each([
  ['a column that is no number', inFirstSegment({ maxTimestamp: NaN })],
  ['a negative size', inFirstSegment({ sizeBytes: -1 })],
  ['segments that overlap', inFirstSegment({ endOffset: 4 })],
  ['a watermark past the end', () => ({ highWatermark: 10 })],
])('so does a checkpoint with the right checksum and %s', async (_what, change) => {
  const { disk, reopen } = await stoppedLog();
  rewriteCheckpoint(disk, change);
  expectDamage(await reopen(disk), `${ORDERS_PATH}/recovery-checkpoint`, 0);
});

test('an index that ends inside an entry is rebuilt, though the checkpoint vouches for it', async () => {
  const { disk, reopen } = await stoppedLog();
  const index = Buffer.alloc(3);
  disk.put(segmentPath(0, 'index'), index);
  rewriteCheckpoint(disk, inFirstSegment({ offsetIndexBytes: index.length, offsetIndexCrc: crc32c(index) }));
  expect(await offsetsOf((await reopen(disk)).log)).toEqual(range(0, 9));
});

test('without its checkpoint a log is read in full, and damage is still told from a torn tail', async () => {
  const { disk, reopen } = await stoppedLog();
  disk.erase(`${ORDERS_PATH}/recovery-checkpoint`);
  expect(await offsetsOf((await reopen(disk.afterKill())).log)).toEqual(range(0, 9));
  flipByte(disk, segmentPath(3), 150);
  expectDamage(await reopen(disk), segmentPath(3), 100);
});

test('a read that meets a broken header in synced data takes the log offline', async () => {
  const { disk, reopen } = await stoppedLog();
  flipByte(disk, segmentPath(3), NUMBERED_BYTES + BatchField.length);
  const rig = await reopen(disk);
  expect((await rig.log.read(5, 100, true, 'log-end')).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expectDamage(rig, segmentPath(3), 100);
  expect(rig.wentOffline).toHaveLength(1);
});

test.each(['0\n2\n1 0\n', '0\n2\n1 0\n2147483648 1\n'])(
  'the epoch file %j is rebuilt from the batches',
  async (text) => {
    const rig = await openLog();
    for (const leaderEpoch of [1, 4]) append(rig.log, ['a'], { leaderEpoch });
    await rig.close();
    rig.disk.put(`${ORDERS_PATH}/leader-epoch-checkpoint`, text);
    const { log } = await rig.reopen(rig.disk);
    expect([log.endOffsetForEpoch(1), log.latestEpoch]).toEqual([{ leaderEpoch: 1, endOffset: 1 }, 4]);
  },
);
