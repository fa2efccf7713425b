import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { IndexCache } from '../../src/storage/index-cache';
import { IndexFile } from '../../src/storage/index-file';
import { LogState } from '../../src/storage/log-state';
import { Log, type ReadResult } from '../../src/storage/log';
import { SEARCH_WINDOW_BYTES } from '../../src/storage/batch-search';
import { PartitionFolder } from '../../src/storage/partition-folder';
import { recoverLog } from '../../src/storage/recovery';
import { ALL_CODECS, makeBatch, offsetsIn } from '../support/batches';
import {
  append,
  appendNumbered,
  bytesOf,
  flipByte,
  logConfig,
  NUMBERED_BYTES,
  offsetsOf,
  openLog,
  ORDERS,
  quiet,
  range,
  segmentPath,
  segmentsOn,
} from '../support/storage-rig';

const batchShape = fc.record({
  timestamps: fc.array(fc.integer({ min: 0, max: 60 }), { minLength: 1, maxLength: 4 }),
  valueBytes: fc.nat(120),
  codec: fc.constantFrom(...ALL_CODECS),
});

const logShape = fc.record({
  batches: fc.array(batchShape, { minLength: 1, maxLength: 30, size: 'max' }),
  config: fc.record({
    segmentBytes: fc.constantFrom(700, 2000, 1e6),
    indexIntervalBytes: fc.constantFrom(0, 300, 4096),
  }),
  restartAfter: fc.nat(30),
  committedCount: fc.nat(40),
  deletedShare: fc.constantFrom(0, 0, 0.2, 0.5, 0.9),
  cached: fc.boolean(),
});

/** A log of that shape, and the list of its batches as a model. */
async function build({ batches, config, restartAfter, committedCount, deletedShare, cached }) {
  let rig = await openLog({ config });
  const model = [];
  for (const [index, { timestamps, valueBytes, codec }] of batches.entries()) {
    const records = timestamps.map((timestamp) => ({ timestamp: timestamp + index, value: 'x'.repeat(valueBytes) }));
    const bytes = makeBatch(records, { codec });
    const { baseOffset, lastOffset } = rig.log.appendAsLeader(bytes, index);
    model.push({ bytes, baseOffset, lastOffset, records, segment: segmentsOn(rig.disk).at(-1) });
    if (index < committedCount) rig.log.advanceHighWatermark(lastOffset + 1);
    if (index === restartAfter) rig = await rig.restart();
  }
  await rig.log.advanceLogStart(Math.floor(rig.log.highWatermark * deletedShare));
  rig.disk.cached = cached;
  return { ...rig, model };
}

test('every read returns what a list of the batches says it should', async () => {
  const request = fc.tuple(fc.nat(900), fc.boolean(), fc.constantFrom('high-watermark', 'log-end'));
  const property = fc.asyncProperty(logShape, request, async (shape, [maxBytes, atLeastOne, upTo]) => {
    const { log, model, disk, close } = await build(shape);
    const limit = upTo === 'log-end' ? log.logEndOffset : log.highWatermark;
    for (const offset of range(-1, log.logEndOffset + 2)) {
      const result = await log.read(offset, maxBytes, atLeastOne, upTo);
      if (offset < log.logStartOffset || offset > log.logEndOffset) {
        expect(result).toMatchObject({ errorCode: ErrorCode.OFFSET_OUT_OF_RANGE, region: null });
        continue;
      }
      const readable = model.filter((batch) => batch.lastOffset >= offset && batch.lastOffset < limit);
      const [first] = readable;
      const inSegment = Buffer.concat(
        readable.filter((each) => each.segment === first.segment).map((each) => each.bytes),
      );
      const fits = first !== undefined && (atLeastOne || first.bytes.length <= maxBytes);
      const expected = inSegment.subarray(0, fits ? Math.max(maxBytes, first.bytes.length) : 0);
      expect(bytesOf(result).equals(expected)).toBe(true);
      expect(result.hasMore).toBe(readable.reduce((sum, each) => sum + each.bytes.length, 0) > expected.length);
    }
    await close();
    expect(disk.openFiles.size).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test('every look-up by time finds the record that a list of the readable ones gives', async () => {
  const property = fc.asyncProperty(logShape, async (shape) => {
    const { log, model } = await build(shape);
    const readable = model
      .flatMap(({ records, baseOffset }, leaderEpoch) =>
        records.map(({ timestamp }, index) => ({ offset: baseOffset + index, timestamp, leaderEpoch })),
      )
      .filter(({ offset }) => offset >= log.logStartOffset && offset < log.highWatermark);
    const max = Math.max(...readable.map((record) => record.timestamp));
    expect(await log.offsetOfMaxTimestamp()).toEqual(readable.find((record) => record.timestamp === max));
    for (let time = 0; time < 95; time += 7) {
      expect(await log.offsetForTimestamp(time)).toEqual(readable.find((record) => record.timestamp >= time));
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 80 });
});

test('a reader that keeps up is answered without touching the disk', async () => {
  const { log, disk } = await openLog();
  disk.cached = false;
  for (const offset of range(100, 1100)) {
    appendNumbered(log, offset - log.logEndOffset);
    disk.resetCounts();
    const result = log.read(offset - 100, NUMBERED_BYTES, true, 'high-watermark') as ReadResult;
    expect([disk.operationCount, result.region.position]).toEqual([0, (offset - 100) * NUMBERED_BYTES]);
  }
});

test('a read costs one small look at the disk, however long the log is', async () => {
  for (const count of [500, 20_000]) {
    const { log, disk } = await openLog({ config: { segmentBytes: 5000 * NUMBERED_BYTES } });
    appendNumbered(log, count);
    await quiet(disk);
    for (const offset of [0, 77, count / 2]) {
      disk.resetCounts();
      const result = log.read(offset, 1, true, 'log-end') as ReadResult;
      expect(disk.counts).toEqual({ readSync: 1 });
      expect(disk.bytesRead).toBeLessThan(4096 + 2 * NUMBERED_BYTES);
      expect(offsetsIn(bytesOf(result))).toEqual([offset]);
    }
  }
});

test('a read looks at few of the segments, and at few entries of the index', async () => {
  const SEGMENT_COUNT = 128;
  const RECORDS_EACH = 64;
  const { log } = await openLog({ config: { segmentBytes: RECORDS_EACH * NUMBERED_BYTES, indexIntervalBytes: 1 } });
  appendNumbered(log, SEGMENT_COUNT * RECORDS_EACH);
  const looks = { segments: 0, entries: 0 };
  const { segmentFrom } = LogState.prototype;
  const { lastWhere } = IndexFile.prototype;
  vi.spyOn(LogState.prototype, 'segmentFrom').mockImplementation(function (offset) {
    const segments = new Proxy(this.segments, { get: (all, key) => (looks.segments++, all[key]) });
    return segmentFrom.call({ segments }, offset);
  });
  vi.spyOn(IndexFile.prototype, 'lastWhere').mockImplementation(function (passes) {
    return lastWhere.call(this, (...entry) => (looks.entries++, passes(...entry)));
  });
  const middle = (SEGMENT_COUNT / 2 + 0.5) * RECORDS_EACH;

  expect(offsetsIn(bytesOf(await log.read(middle, 1, true, 'log-end')))).toEqual([middle]);

  expect(Math.min(looks.segments, looks.entries)).toBeGreaterThan(0);
  expect(looks.segments).toBeLessThan(SEGMENT_COUNT / 4);
  expect(looks.entries).toBeLessThan(RECORDS_EACH / 4);
});

test('a look-up by time reads little of a long log', async () => {
  const { log, disk } = await openLog();
  for (const timestamp of range(0, 5000)) appendNumbered(log, 1, { timestamp });
  disk.resetCounts();
  expect(await log.offsetForTimestamp(4000)).toMatchObject({ offset: 4000 });
  expect(await log.offsetOfMaxTimestamp()).toMatchObject({ offset: 4999 });
  expect(disk.bytesRead).toBeLessThan(40_000);
});

test('bytes that are not cached are never read on the event loop', async () => {
  const rig = await openLog();
  appendNumbered(rig.log, 200);
  const { log, disk } = await rig.restart();
  disk.cached = false;
  disk.resetCounts();
  const result = await log.read(150, 1, true, 'log-end');
  expect(disk.counts.readSync).toBeUndefined();
  expect(offsetsIn(bytesOf(result))).toEqual([150]);
});

test('batches far larger than a read-ahead are found and recovered', async () => {
  const rig = await openLog();
  for (const bytes of [10, 3_000_000, 10, 40_000, 10]) append(rig.log, ['x'.repeat(bytes)]);
  const { log } = await rig.reopen(rig.disk.afterKill());
  for (const offset of range(0, 5))
    expect(offsetsIn(bytesOf(await log.read(offset, 1, true, 'log-end')))).toEqual([offset]);
});

const indexFaults = {
  missing: (disk, path) => disk.erase(path),
  'cut short': (disk, path) => disk.put(path, disk.contentOf(path).subarray(0, 24)),
  'wrong in one bit': (disk, path) => flipByte(disk, path, 23),
};

test.each(Object.keys(indexFaults))('an index that is %s is rebuilt, rolled or active', async (fault) => {
  const first = await openLog({ config: { segmentBytes: 20 * NUMBERED_BYTES, indexIntervalBytes: 150 } });
  for (const timestamp of range(0, 35)) appendNumbered(first.log, 1, { timestamp });
  await first.close();
  const paths = [segmentPath(0, 'index'), segmentPath(20, 'timeindex')];
  const sound = first.disk.contentOf(paths[0]);
  for (const path of paths) indexFaults[fault](first.disk, path);

  const rig = await first.reopen(first.disk);
  appendNumbered(rig.log, 3, { timestamp: 35 });
  for (const offset of range(0, 36)) {
    expect(offsetsIn(bytesOf(await rig.log.read(offset, 1, true, 'log-end')))).toEqual([offset]);
    expect(await rig.log.offsetForTimestamp(offset)).toMatchObject({ offset });
  }
  expect(rig.logger.entries.filter((entry) => entry.message.startsWith('Rebuilding'))).toHaveLength(2);
  const { log, logger, disk } = await rig.restart();
  expect(await offsetsOf(log)).toEqual(range(0, 38));
  expect([logger.entries, disk.contentOf(paths[0])]).toEqual([[], sound]);
});

test('the index cache unloads the least recently used when it is over its bound', () => {
  const cache = new IndexCache(25);
  const unloaded = [];
  const [a, b, c, d] = [...'abcd'].map((name) => ({ memoryBytes: 10, unload: () => unloaded.push(name) }));
  cache.add(a);
  cache.add(b);
  cache.touch(a);
  cache.add(c);
  cache.forget(c);
  cache.add(d);
  expect(unloaded).toEqual(['b']);
});

test('an index that the cache dropped is read from its file again', async () => {
  const rig = await openLog({ config: { segmentBytes: 10 * NUMBERED_BYTES, indexIntervalBytes: 1 } });
  appendNumbered(rig.log, 25);
  await rig.close();
  const folder = new PartitionFolder(rig, rig.folders.reserves[0], 'orders-0');
  const context = { host: rig, folder, indexCache: new IndexCache(1), config: rig.config, revision: 0 };
  const owner = { searchWindow: Buffer.alloc(SEARCH_WINDOW_BYTES), onOffline: () => undefined };
  const log = new Log(ORDERS, await recoverLog(context, folder.list(), owner.searchWindow), owner);
  const loaded = [];
  rig.disk.onOperation = (operation, path) => operation === 'open' && path.endsWith('.index') && loaded.push(path);
  for (const offset of [3, 4, 15, 5]) {
    expect(offsetsIn(bytesOf(await log.read(offset, 1, true, 'log-end')))).toEqual([offset]);
  }
  expect(loaded).toEqual([0, 10, 0].map((offset) => segmentPath(offset, 'index')));
});

test('a region stays readable after its segment is deleted, and a read under way sees it gone', async () => {
  const first = await openLog({ config: { segmentBytes: 2 * NUMBERED_BYTES } });
  appendNumbered(first.log, 5);
  const { log, disk, store } = await first.restart();
  const held = await log.read(0, 1000, true, 'log-end');
  log.config = logConfig({ retentionBytes: 1 });
  await log.upkeep.applyRetention();
  expect(segmentsOn(disk)).toEqual([4]);
  expect(offsetsIn(bytesOf(held))).toEqual([0, 1]);

  const underWay = [log.read(4, 1000, true, 'log-end'), log.offsetForTimestamp(0)];
  await store.remove(log);
  expect(await Promise.all(underWay)).toMatchObject([
    { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER },
    ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ]);
  expect(disk.openFiles.size).toBe(0);
});

test('a failed read takes the log offline, unless only descriptors ran out', async () => {
  const { log, disk } = await openLog();
  appendNumbered(log, 1000);
  for (const [fault, isOffline] of [['exhausted', false] as const, ['failed', true] as const]) {
    disk.fail({ operation: 'read', fault });
    expect((await log.read(0, 100, true, 'log-end')).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
    expect(log.isOffline).toBe(isOffline);
  }
});

test('a caller whose read of a region failed takes the log offline', async () => {
  const { log, wentOffline } = await openLog();
  appendNumbered(log, 1);
  const { region } = await log.read(0, 1000, true, 'log-end');
  log.readFailed(new Error('The file ended early'), region.file);
  expect([log.isOffline, wentOffline.length]).toEqual([true, 1]);
});
