import { expect, test } from 'vitest';
import { crc32c } from '../../src/platform/checksum';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField, renewCrc, setMaxTimestamp } from '../../src/protocol/records/batch-header';
import { DEFAULT_TIMESTAMP, editBatch, makeBatch, readBatches } from '../support/batches';
import {
  append,
  appendNumbered,
  NUMBERED_BYTES,
  offsetsOf,
  openLog,
  ORDERS,
  ORDERS_PATH,
  quiet,
  range,
  segmentPath,
  segmentsOn,
} from '../support/storage-rig';

test('each record gets the next offset, and the batch is stored as it came, with offset and epoch', async () => {
  const { log, disk } = await openLog();
  append(log, ['a', 'b']);
  const result = append(log, ['c', 'd', 'e'], { codec: 'lz4', leaderEpoch: 4 });
  expect(result).toEqual({ errorCode: 0, errorMessage: null, baseOffset: 2, lastOffset: 4, logAppendTimeMs: -1 });
  const stored = readBatches(disk.contentOf(segmentPath(0)))[1].bytes;
  expect(stored).toEqual(makeBatch(['c', 'd', 'e'], { codec: 'lz4', baseOffset: 2, leaderEpoch: 4 }));
  expect([log.logEndOffset, log.sizeBytes]).toEqual([5, disk.contentOf(segmentPath(0)).length]);
});

test('a new partition is a folder with a segment named by its base offset', async () => {
  const { disk } = await openLog();
  const segment = ['index', 'log', 'timeindex'].map((kind) => `00000000000000000000.${kind}`);
  expect(disk.namesIn('/data/orders-0')).toEqual([...segment, 'partition.metadata']);
});

test('a batch whose time the broker set reports that time', async () => {
  const { log } = await openLog();
  const batch = makeBatch(['a']);
  setMaxTimestamp(batch, 0, 1234, true);
  renewCrc(batch, 0, crc32c);
  expect(log.appendAsLeader(batch, 0).logAppendTimeMs).toBe(1234);
});

test('an append costs one write and nothing else', async () => {
  const { log, disk } = await openLog({ config: { indexIntervalBytes: 1 } });
  disk.resetCounts();
  for (const baseSequence of range(0, 500)) append(log, ['a'], { producerId: 1, baseSequence });
  await quiet(disk);
  expect(disk.counts).toEqual({ write: 500 });
});

test('the indexes have an entry for each interval, and reach their files at a stop', async () => {
  const { log, disk, close } = await openLog({ config: { indexIntervalBytes: 250 } });
  for (const offset of range(0, 8)) appendNumbered(log, 1, { timestamp: 1000 + offset });
  await close();
  const int32s = (kind: string) => {
    const bytes = disk.contentOf(segmentPath(0, kind));
    return range(0, bytes.length / 4).map((index) => bytes.readInt32BE(index * 4));
  };
  expect(int32s('index')).toEqual([3, 300, 6, 600]);
  expect(int32s('timeindex')).toEqual([0, 1003, 3, 0, 1006, 6, 0, 1007, 7]);
});

test('a segment rolls before it would pass segment.bytes', async () => {
  const { log, disk } = await openLog({ config: { segmentBytes: 3 * NUMBERED_BYTES } });
  appendNumbered(log, 7);
  expect(segmentsOn(disk)).toEqual([0, 3, 6]);
  expect(await offsetsOf(log)).toEqual(range(0, 7));
});

test('a batch larger than a segment is refused', async () => {
  const { log } = await openLog({ config: { segmentBytes: 100 } });
  expect(append(log, ['x'.repeat(33)])).toMatchObject({ errorCode: ErrorCode.RECORD_LIST_TOO_LARGE, baseOffset: -1 });
  expect(log.logEndOffset).toBe(0);
});

test("a segment rolls by its records' time, across a restart too", async () => {
  const first = await openLog({ config: { segmentMs: 1000 } });
  append(first.log, ['a'], { timestamp: 5000 });
  const { log, disk } = await first.restart();
  append(log, ['b'], { timestamp: 6000 });
  append(log, ['c'], { timestamp: 6001 });
  expect(segmentsOn(disk)).toEqual([0, 2]);
});

test("a segment of records with no timestamps rolls by the broker's time", async () => {
  const { log, disk, clock } = await openLog({ config: { segmentMs: 1000 } });
  append(log, ['a'], { timestamp: -1 });
  append(log, ['b'], { timestamp: -1 });
  await clock.advance(1001);
  append(log, ['c'], { timestamp: -1 });
  expect(segmentsOn(disk)).toEqual([0, 2]);
});

test('jitter shortens each segment by an amount of its own', async () => {
  const { log, disk } = await openLog({ config: { segmentMs: 20, segmentJitterMs: 10 } });
  for (const offset of range(0, 300)) append(log, ['a'], { timestamp: DEFAULT_TIMESTAMP + offset });
  const lengths = segmentsOn(disk).flatMap((offset, index, all) => (index === 0 ? [] : offset - all[index - 1]));
  expect(new Set(lengths).size).toBeGreaterThan(2);
  expect(lengths.filter((length) => length < 11 || length > 21)).toEqual([]);
});

test.each([
  { index: 'offset', timestampStep: 0, segments: [0, 7] },
  { index: 'time', timestampStep: 1, segments: [0, 4, 8] },
])('a segment rolls when its $index index is full', async ({ timestampStep, segments }) => {
  const { log, disk } = await openLog({ config: { indexIntervalBytes: 1, segmentIndexBytes: 48 } });
  for (const offset of range(0, 9)) append(log, ['a'], { timestamp: 1000 + offset * timestampStep });
  expect(segmentsOn(disk)).toEqual(segments);
});

test('a segment rolls before an offset would not fit its index', async () => {
  const { log, disk } = await openLog();
  const wide = editBatch(makeBatch(['a']), (batch) => batch.writeInt32BE(2 ** 31 - 2, BatchField.lastOffsetDelta));
  log.appendAsLeader(wide, 0);
  append(log, ['fits']);
  append(log, ['does not']);
  expect(segmentsOn(disk)).toEqual([0, 2 ** 31]);
});

test.each([2 ** 31, 2 ** 32])('a log that starts just below %d is written, read and recovered', async (edge) => {
  const empty = await openLog({ config: { segmentBytes: 500, indexIntervalBytes: 1 } });
  await empty.log.restartAt(edge - 7);
  await empty.close();
  const rig = await empty.reopen(empty.disk);
  for (const index of range(0, 14))
    appendNumbered(rig.log, 1, { timestamp: index, producerId: 1, baseSequence: index });
  for (const { log } of [await rig.reopen(rig.disk.afterKill()), await rig.restart()]) {
    expect(await offsetsOf(log)).toEqual(range(edge - 7, edge + 7));
    expect(await log.offsetForTimestamp(8)).toMatchObject({ offset: edge + 1 });
    expect(append(log, ['retry'], { producerId: 1, baseSequence: 12 }).baseOffset).toBe(edge + 5);
  }
});

test('the largest timestamp and producer id that a client can send survive a restart', async () => {
  const rig = await openLog();
  const batch = editBatch(makeBatch(['a'], { producerId: 1 }), (copy) => {
    for (const field of [BatchField.baseTimestamp, BatchField.maxTimestamp, BatchField.producerId]) {
      copy.writeBigInt64BE(2n ** 63n - 1n, field);
    }
  });
  rig.log.appendAsLeader(batch, 0);
  const { log } = await rig.restart();
  expect(await log.offsetOfMaxTimestamp()).toMatchObject({ offset: 0 });
});

test('the watermark moves by whole batches, never back, and counts the bytes that it passes', async () => {
  const { log, disk } = await openLog();
  const batch = makeBatch(['a', 'b']);
  for (let count = 0; count < 1000; count++) log.appendAsLeader(batch, 0);
  const before = log.committedBytes;
  disk.resetCounts();
  log.advanceHighWatermark(5);
  log.advanceHighWatermark(2);
  expect([log.highWatermark, log.committedBytes - before]).toEqual([4, 2 * batch.length]);
  log.advanceHighWatermark(2000);
  expect([log.highWatermark, log.committedBytes - before]).toEqual([2000, 1000 * batch.length]);
  expect(disk.operationCount).toBe(0);
});

test('epochs end where the next begins, and are kept in the format of Kafka', async () => {
  const rig = await openLog();
  append(rig.log, ['a', 'b'], { leaderEpoch: 2 });
  rig.log.beginEpoch(3);
  rig.log.beginEpoch(5);
  append(rig.log, ['c'], { leaderEpoch: 5 });
  for (const { log } of [await rig.reopen(rig.disk.afterKill()), await rig.restart()]) {
    const ends = [-1, 1, 2, 3, 5, 6].map((epoch) => Object.values(log.endOffsetForEpoch(epoch)).join(' '));
    expect(ends).toEqual(['-1 -1', '1 0', '2 2', '2 2', '5 3', '-1 -1']);
    expect([log.epochAt(1), log.epochAt(2), log.epochAt(3), log.latestEpoch]).toEqual([2, 5, 5, 5]);
  }
  expect(rig.disk.contentOf(`${ORDERS_PATH}/leader-epoch-checkpoint`).toString()).toBe('0\n2\n2 0\n5 2\n');
  expect(rig.disk.contentOf(`${ORDERS_PATH}/partition.metadata`).toString()).toContain(`topic_id: ${ORDERS.topicId}`);
});

test('epochs below the log start are forgotten', async () => {
  const { log } = await openLog();
  for (const leaderEpoch of [1, 2, 3]) append(log, ['a', 'b'], { leaderEpoch });
  await log.advanceLogStart(3);
  expect([log.epochAt(1), log.epochAt(3)]).toEqual([-1, 2]);
  expect(log.endOffsetForEpoch(1)).toEqual({ leaderEpoch: 1, endOffset: 3 });
});
