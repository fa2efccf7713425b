import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { DEFAULT_TIMESTAMP, makeBatch } from '../support/batches';
import {
  append,
  appendNumbered,
  NUMBERED_BYTES,
  numberedBatches,
  offsetsOf,
  openLog,
  ORDERS_PATH,
  pass,
  range,
  RETENTION_CHECK_MS,
  segmentsOn,
} from '../support/storage-rig';

const segmentBytes = 2 * NUMBERED_BYTES;

test('whole segments go once their newest record is older than retention.ms, oldest first', async () => {
  const rig = await openLog({ config: { segmentBytes, retentionMs: RETENTION_CHECK_MS } });
  for (const ageMs of [9, 1, 9, 0, 9, 9, 0]) appendNumbered(rig.log, 1, { timestamp: DEFAULT_TIMESTAMP - ageMs });
  await pass(rig, RETENTION_CHECK_MS - 1);
  expect(rig.log.logStartOffset).toBe(0);
  await pass(rig, 1);
  expect([segmentsOn(rig.disk), rig.log.sizeBytes]).toEqual([[2, 4, 6], 5 * NUMBERED_BYTES]);
  expect(await offsetsOf(rig.log)).toEqual(range(2, 7));
  expect((await rig.log.read(1, 100, true, 'log-end')).errorCode).toBe(ErrorCode.OFFSET_OUT_OF_RANGE);
});

test('when every record has expired the log is empty, and its offsets go on after a power cut', async () => {
  const rig = await openLog({ config: { retentionMs: 1 } });
  appendNumbered(rig.log, 3);
  await pass(rig, RETENTION_CHECK_MS);
  const { log, disk } = await rig.reopen(rig.disk.afterPowerLoss());
  expect([segmentsOn(disk), log.logStartOffset, log.sizeBytes]).toEqual([[3], 3, 0]);
  expect(append(log, ['a']).baseOffset).toBe(3);
});

test('records with no timestamp expire by when their file was written', async () => {
  const rig = await openLog({ config: { retentionMs: RETENTION_CHECK_MS } });
  appendNumbered(rig.log, 1, { timestamp: -1 });
  await pass(rig, RETENTION_CHECK_MS);
  expect(rig.log.logStartOffset).toBe(0);
  await pass(rig, RETENTION_CHECK_MS);
  expect(rig.log.logStartOffset).toBe(1);
});

test.each([
  { retentionBytes: 300, segments: [4, 6] },
  { retentionBytes: 301, segments: [2, 4, 6] },
])('a segment goes only if $retentionBytes bytes are left without it', async ({ retentionBytes, segments }) => {
  const rig = await openLog({ config: { segmentBytes, retentionBytes } });
  appendNumbered(rig.log, 7);
  await pass(rig, RETENTION_CHECK_MS);
  expect(segmentsOn(rig.disk)).toEqual(segments);
});

test('retention stops at the watermark', async () => {
  const rig = await openLog({ config: { segmentBytes, retentionMs: 1 } });
  appendNumbered(rig.log, 3);
  for (let count = 0; count < 3; count++) rig.log.appendAsLeader(makeBatch(['a']), 0);
  await pass(rig, RETENTION_CHECK_MS);
  expect(rig.log.logStartOffset).toBe(2);
});

test.each([{ compacts: true, deletes: false }, { deletes: false }])(
  'with %o only the log start deletes',
  async (policy) => {
    const rig = await openLog({ config: { segmentBytes, retentionMs: 1, retentionBytes: 1, ...policy } });
    appendNumbered(rig.log, 7);
    await pass(rig, RETENTION_CHECK_MS);
    expect(segmentsOn(rig.disk)).toEqual([0, 2, 4, 6]);
    await rig.log.advanceLogStart(5);
    await pass(rig, RETENTION_CHECK_MS);
    expect([segmentsOn(rig.disk), rig.log.logStartOffset]).toEqual([[4, 6], 5]);
  },
);

test('a new log start is durable when it is answered, never goes back, and never passes the watermark', async () => {
  const rig = await openLog();
  append(rig.log, ['a', 'b', 'c']);
  rig.log.appendAsLeader(makeBatch(['d']), 0);
  const answers = await Promise.all([2, 1, 4].map((offset) => rig.log.advanceLogStart(offset)));
  expect(answers).toEqual([ErrorCode.NONE, ErrorCode.NONE, ErrorCode.OFFSET_OUT_OF_RANGE]);
  expect(await offsetsOf((await rig.reopen(rig.disk.afterPowerLoss())).log)).toEqual([2, 3]);
});

test('the files of a deleted segment stay for file.delete.delay.ms, or until the next start', async () => {
  const rig = await openLog({ config: { retentionMs: 1, fileDeleteDelayMs: 5000 } });
  const deletedIn = (disk) => disk.namesIn(ORDERS_PATH).filter((name) => name.endsWith('.deleted')).length;
  appendNumbered(rig.log, 1);
  await pass(rig, RETENTION_CHECK_MS);
  await pass(rig, 4999);
  const restarted = await rig.reopen(rig.disk.afterKill());
  expect([deletedIn(rig.disk), deletedIn(restarted.disk)]).toEqual([3, 0]);
  await pass(rig, 1);
  expect(deletedIn(rig.disk)).toBe(0);
});

test('a gap in the offsets does not carry the log start past the watermark', async () => {
  const { log } = await openLog({ config: { retentionBytes: 0 }, isReplicated: true });
  for (const offsets of [[0, 1], [9]]) log.appendAsFollower(numberedBatches(offsets));
  log.advanceHighWatermark(2);
  await log.upkeep.applyRetention();
  expect(log.logStartOffset).toBeLessThanOrEqual(log.highWatermark);
  log.advanceHighWatermark(10);
  await log.upkeep.applyRetention();
  expect(log.logStartOffset).toBe(10);
});
