import { describe, expect, test } from 'vitest';
import { setDeleteHorizon } from '../../src/protocol/records/batch-header';
import { Cleaner } from '../../src/storage/compaction/cleaner';
import { Pacer } from '../../src/storage/compaction/pacer';
import { repairLog } from '../../src/storage/repair';
import { DEFAULT_TIMESTAMP, editBatch } from '../support/batches';
import { FakeClock } from '../support/fake-clock';
import { FakeDisk } from '../support/fake-disk';
import {
  flipByte,
  ORDERS_PATH,
  pass,
  quiet,
  range,
  segmentPath,
  segmentsOn,
  storageHost,
} from '../support/storage-rig';
import { clean, contentOf, keyed, openCompacted, put, putSegment, RETENTION_MS } from './compaction-rig';

test('a segment that a repair has emptied is merged away with its file', async () => {
  const first = await openCompacted();
  await putSegment(first.log, 'a=1', 'a=2');
  await putSegment(first.log, 'b=lost');
  await putSegment(first.log, 'c=1');
  await first.close();
  flipByte(first.disk, segmentPath(2), 66);
  await repairLog(ORDERS_PATH, 'repair', storageHost(first.disk));
  const rig = await first.reopen(first.disk);
  expect(await clean(rig.log)).toBe(true);
  const { log, disk } = await rig.restart();
  expect([log.isOffline, segmentsOn(disk), await contentOf(log)]).toEqual([false, [0, 3, 4], '1:a=2 3:c=1']);
});

test('a pass goes on when retention takes segments that it has yet to read', async () => {
  const rig = await openCompacted();
  const { log } = rig;
  await putSegment(log, 'a=1');
  await putSegment(log, `b=${'x'.repeat(100_000)}`, 'b=2');
  const cleaning = clean(log, { bytesPerSecond: () => 1_000_000 });
  await quiet(rig.disk);
  await log.advanceLogStart(1);
  await log.upkeep.applyRetention();
  for (let step = 0; step < 4; step++) await pass(rig, 100);
  expect([await cleaning, await contentOf(log)]).toEqual([true, '2:b=2']);
});

describe('a tombstone goes at its horizon, though an earlier one has a later horizon', () => {
  test('since delete.retention.ms was lowered', async () => {
    const first = await openCompacted({ config: { segmentBytes: 100, deleteRetentionMs: 3 * RETENTION_MS } });
    await putSegment(first.log, 'a=');
    await clean(first.log);
    first.log.config = { ...first.config, deleteRetentionMs: RETENTION_MS };
    await putSegment(first.log, 'b=');
    await clean(first.log);
    const rig = await first.restart();
    await pass(rig, RETENTION_MS);
    expect([await clean(rig.log), await contentOf(rig.log), await clean(rig.log)]).toEqual([true, '0:a=', false]);
    await pass(rig, 2 * RETENTION_MS);
    expect([await clean(rig.log), await contentOf(rig.log)]).toEqual([true, '']);
  });

  test('since its producer wrote one into the batch', async () => {
    const rig = await openCompacted();
    const forever = editBatch(keyed('a='), (copy) => setDeleteHorizon(copy, 0, 2 ** 62));
    await putSegment(rig.log, forever, 'b=');
    await clean(rig.log);
    await pass(rig, RETENTION_MS);
    expect([await clean(rig.log), await contentOf(rig.log), await clean(rig.log)]).toEqual([true, '0:a=', false]);
  });
});

test('max.compaction.lag.ms holds behind a segment whose records are from the future', async () => {
  const { log } = await openCompacted({ config: { maxCompactionLagMs: 1000, minCleanableDirtyRatio: 1 } });
  await putSegment(log, keyed('a=1', { timestamp: DEFAULT_TIMESTAMP + 3_600_000 }));
  await putSegment(log, keyed('b=secret b=2', { timestamp: DEFAULT_TIMESTAMP - 2000 }));
  await clean(log);
  expect(await contentOf(log)).toBe('0:a=1 2:b=2');
});

test('max.compaction.lag.ms holds for an idle log while another keeps the cleaner busy', async () => {
  const idle = await openCompacted({ config: { maxCompactionLagMs: 1000 } });
  put(idle.log, 'a=secret', 'a=2');
  const compaction = { rollIfOverdue: async () => undefined, urgency: () => 1 };
  const slowPass = () => new Promise((resolve) => idle.clock.after(100, () => resolve(true)));
  const busy = { config: idle.config, compaction: { ...compaction, clean: slowPass } };
  const limits = () => ({ backoffMs: 100, memoryBytes: 2 ** 20, maxBytesPerSecond: Infinity });
  const logs = () => [busy as never, idle.log];
  const cleaner = new Cleaner({ limits, logs, replicasCleanedOffsets: async () => [] }, idle.clock);
  cleaner.applyLimits();
  for (let step = 0; step < 15; step++) await pass(idle, 100);
  expect(await contentOf(idle.log)).toBe('1:a=2');
});

test('a rate holds though a slice takes less than a millisecond of it', async () => {
  const clock = new FakeClock();
  const pacer = new Pacer(
    clock,
    () => 1000 * 2 ** 17,
    () => true,
  );
  let slices = 0;
  void (async () => {
    for (; slices < 100; slices++) if (pacer.spend(2 ** 16)) await pacer.rest();
  })();
  for (let turns = 0; turns < 100; turns++) await clock.advance(turns % 10 === 9 ? 1 : 0);
  expect(slices).toBeGreaterThanOrEqual(18);
  expect(slices).toBeLessThanOrEqual(22);
});

describe('on a disk that is nearly full', () => {
  const CAPACITY_BYTES = 16 * 2 ** 20;

  async function largeLog() {
    const disk = Object.assign(new FakeDisk(), { capacityBytes: CAPACITY_BYTES });
    const rig = await openCompacted({ disk });
    await putSegment(rig.log, 'a=1', 'a=2', ...range(0, 20).map((key) => `${key}=${'x'.repeat(100_000)}`));
    await pass(rig, 1000);
    return rig;
  }

  test("a pass never takes the producers' last room", async () => {
    const { log, disk, logger } = await largeLog();
    disk.put('/other', Buffer.alloc(disk.space('/data').usableBytes - 1_500_000));
    let mostBytes = 0;
    disk.onOperation = () => void (mostBytes = Math.max(mostBytes, disk.usedBytes));
    expect(await clean(log)).toBe(false);
    expect(CAPACITY_BYTES - mostBytes).toBeGreaterThanOrEqual(750_000);
    expect(logger.entries.at(-1)).toMatchObject({ level: 'warn', message: "Can't compact a log now" });
    disk.erase('/other');
    expect(await clean(log)).toBe(true);
  });

  test('a pass ends once the reserve is given up', async () => {
    const { log, disk, folders } = await largeLog();
    disk.onOperation = (operation, path) =>
      void (operation === 'write' && path.endsWith('.swap') && queueMicrotask(() => folders.releaseReserve('/data/x')));
    expect([await clean(log), log.compaction.cleanedOffset]).toEqual([false, 0]);
  });
});
