import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { deleteHorizonOf, isTransactional } from '../../src/protocol/records/batch-header';
import { ALL_CODECS, DEFAULT_TIMESTAMP, makeBatch, readBatches, valuesIn } from '../support/batches';
import { bytesOf, pass, range, readAll, RETENTION_CHECK_MS, segmentsOn, until } from '../support/storage-rig';
import {
  batchesOf,
  catchUp,
  clean,
  contentOf,
  fetchInto,
  inTransaction,
  keyed,
  marker,
  openCompacted,
  put,
  putSegment,
  RETENTION_MS,
} from './compaction-rig';

describe('a pass', () => {
  test("keeps each key's last record at its offset, merges segments, and leaves the active one", async () => {
    const { log, disk, restart } = await openCompacted();
    await putSegment(log, 'a=1 b=1', 'c=1');
    await putSegment(log, 'a=2', 'c=2 a=3');
    put(log, 'b=2', 'b=3');
    expect(await clean(log)).toBe(true);
    expect(await contentOf(log)).toBe('1:b=1 4:c=2 5:a=3 6:b=2 7:b=3');
    expect([segmentsOn(disk), log.logStartOffset, log.compaction.cleanedOffset]).toEqual([[0, 6], 0, 6]);
    expect(await clean(log)).toBe(false);
    const again = (await restart()).log;
    expect([await contentOf(again), again.compaction.cleanedOffset]).toEqual(['1:b=1 4:c=2 5:a=3 6:b=2 7:b=3', 6]);
    expect(again.sizeBytes).toBe(log.sizeBytes);
  });

  test.each(ALL_CODECS)('keeps timestamps and headers, and the codec %s, also under a horizon', async (codec) => {
    const { log } = await openCompacted();
    const records = [
      { key: 'a', value: 'old', timestamp: 9000 },
      { key: 'b', value: null, timestamp: 5, headers: [['h', 'x']] },
      { key: '', value: 'empty key', timestamp: 7000 },
      { key: null, value: 'no key', timestamp: 1 },
    ];
    await putSegment(log, makeBatch(records, { codec }), keyed('a=new', { timestamp: 6000 }));
    const before = await readAll(log);
    await clean(log);
    expect(await readAll(log)).toEqual([before[1], before[2], before[4]]);
    expect((await batchesOf(log))[0]).toMatchObject({ codec, baseOffset: 0, lastOffset: 3, maxTimestamp: 7000 });
    expect(await log.offsetForTimestamp(6500)).toMatchObject({ offset: 2, timestamp: 7000 });
  });

  test('uses nothing above the high watermark', async () => {
    const { log } = await openCompacted();
    await putSegment(log, 'a=1', 'a=2');
    log.appendAsLeader(keyed('a=3'), 0);
    await log.upkeep.roll();
    await clean(log);
    expect(await contentOf(log)).toBe('1:a=2 2:a=3');
  });

  test('with room for few keys gets there in several, and within its memory', async () => {
    const { log, logger } = await openCompacted();
    const all = (value: number) => range(0, 100).map((key) => `${key}=${value}`);
    await putSegment(log, all(1).join(' '), ...all(2));
    let passes = 0;
    while (await clean(log, { mapBytes: 400 })) passes++;
    expect(passes).toBe(13);
    expect((await readAll(log)).map(({ offset }) => offset)).toEqual(range(100, 200));
    expect(new Set(logger.entries.flatMap(({ fields }) => fields?.mapBytes ?? []))).toEqual(new Set([400, 240]));
  });

  test('makes no segment above segment.bytes, and rewrites none that stays as it is', async () => {
    const { log, disk } = await openCompacted({ config: { segmentBytes: 200 } });
    put(log, ...range(0, 9).map((key) => `${key}=1`));
    const renamed: string[] = [];
    disk.onOperation = (operation, path) =>
      void (operation === 'rename' && path.endsWith('.log') && renamed.push(path));
    expect(await clean(log)).toBe(true);
    expect([segmentsOn(disk), renamed]).toEqual([[0, 2, 4, 6, 8], []]);
  });

  test('keeps to its rate, and ends soon once it is unwanted', async () => {
    const { log, clock, disk } = await openCompacted();
    await putSegment(log, ...range(0, 10).map(() => `a=${'x'.repeat(100_000)}`));
    let outcome: boolean | undefined;
    let isWanted = true;
    const limits = { bytesPerSecond: () => 1_000_000, isWanted: () => isWanted };
    void clean(log, limits).then((isDone) => (outcome = isDone));
    for (let step = 0; step < 19; step++) await pass({ clock, disk }, 100);
    expect(outcome).toBeUndefined();
    isWanted = false;
    await pass({ clock, disk }, 100);
    expect([outcome, (await readAll(log)).length]).toEqual([false, 10]);
    expect(disk.namesIn('/data/orders-0').filter((name) => name.includes('swap'))).toEqual([]);
  });
});

describe('a pass is due', () => {
  test('once more than min.cleanable.dirty.ratio is dirty', async () => {
    const { log } = await openCompacted({ config: { minCleanableDirtyRatio: 0.5 } });
    await putSegment(log, 'a=1', 'b=1');
    expect(await clean(log)).toBe(true);
    await putSegment(log, 'c=1', 'd=1');
    expect(await clean(log)).toBe(false);
    await putSegment(log, 'e=1');
    expect(await clean(log)).toBe(true);
  });

  test('only for segments that are older than min.compaction.lag.ms', async () => {
    const rig = await openCompacted({ config: { minCompactionLagMs: 1000 } });
    await putSegment(rig.log, keyed('a=1 a=2', { timestamp: DEFAULT_TIMESTAMP - 1000 }));
    await putSegment(rig.log, 'a=3');
    await clean(rig.log);
    expect(await contentOf(rig.log)).toBe('1:a=2 2:a=3');
    await pass(rig, 1000);
    await clean(rig.log);
    expect(await contentOf(rig.log)).toBe('2:a=3');
  });

  test('after max.compaction.lag.ms, whatever the ratio, and though nobody writes', async () => {
    const rig = await openCompacted({ config: { maxCompactionLagMs: 1000, minCleanableDirtyRatio: 1 } });
    put(rig.log, 'a=secret', 'a=2');
    for (const [waitMs, content] of [
      [1000, '0:a=secret 1:a=2'],
      [1, '1:a=2'],
    ] as const) {
      await pass(rig, waitMs);
      await rig.log.compaction.rollIfOverdue();
      await clean(rig.log);
      expect(await contentOf(rig.log)).toBe(content);
    }
  });

  test('never for a topic that only deletes; and one that does both loses old segments too', async () => {
    const rig = await openCompacted({ config: { compacts: false, deletes: true, retentionMs: 1000 } });
    await putSegment(rig.log, 'a=1', 'a=2');
    expect(await clean(rig.log)).toBe(false);
    rig.log.config = { ...rig.config, compacts: true };
    expect(await clean(rig.log)).toBe(true);
    await pass(rig, RETENTION_CHECK_MS);
    expect([await contentOf(rig.log), rig.log.logStartOffset]).toEqual(['', 2]);
  });
});

describe('a tombstone', () => {
  test('stays for delete.retention.ms from its first pass, across a restart, and then goes with no new write', async () => {
    const first = await openCompacted();
    await putSegment(first.log, 'a=1 b=1', 'a=');
    await pass(first, 5 * RETENTION_MS);
    await clean(first.log);
    expect(deleteHorizonOf((await batchesOf(first.log))[1]!.bytes, 0)).toBe(first.clock.nowMs() + RETENTION_MS);
    const rig = await first.restart();
    await pass(rig, RETENTION_MS - 1);
    expect([await clean(rig.log), await contentOf(rig.log)]).toEqual([false, '1:b=1 2:a=']);
    await pass(rig, 1);
    expect([await clean(rig.log), await contentOf(rig.log), await clean(rig.log)]).toEqual([true, '1:b=1', false]);
  });

  test('stays while another replica has not cleaned past it', async () => {
    const rig = await openCompacted();
    await putSegment(rig.log, 'a=1', 'a=', 'b=');
    await clean(rig.log);
    await pass(rig, RETENTION_MS);
    expect([rig.log.compaction.awaitsClearance, await clean(rig.log, { replicasCleanedOffset: 1 })]).toEqual([
      true,
      false,
    ]);
    await putSegment(rig.log, 'c=1');
    await clean(rig.log, { replicasCleanedOffset: 2 });
    expect(await contentOf(rig.log)).toBe('2:b= 3:c=1');
  });

  test('that comes from a leader with its horizon passed first deletes the old value here', async () => {
    const [leader, follower] = await Promise.all([openCompacted(), openCompacted()]);
    await putSegment(leader.log, 'a=1');
    await catchUp(follower.log, leader.log);
    await putSegment(leader.log, 'a=');
    await clean(leader.log);
    await catchUp(follower.log, leader.log);
    await pass(follower, RETENTION_MS);
    await follower.log.upkeep.roll();
    await clean(follower.log);
    expect(await contentOf(follower.log)).toBe('1:a=');
    await clean(follower.log);
    expect(await contentOf(follower.log)).toBe('');
  });
});

describe('transactions', () => {
  const by = (producerId: number, text: string, baseSequence = 0) =>
    inTransaction(keyed(text, { producerId, baseSequence }));

  test('an aborted record goes and outdates nothing, and a committed one needs no marker afterwards', async () => {
    const { log } = await openCompacted();
    await putSegment(log, 'a=1 b=1', by(1, 'a=aborted'), by(2, 'b=2'));
    await putSegment(log, marker(1, 'abort'), marker(2, 'commit'), by(1, 'c=1', 1), marker(1, 'commit'));
    await clean(log);
    expect(await contentOf(log)).toBe('0:a=1 3:b=2 4:marker 5:marker 6:c=1 7:marker');
    const transactional = (await batchesOf(log)).filter(({ bytes }) => isTransactional(bytes, 0));
    expect(transactional.map(({ baseOffset }) => baseOffset)).toEqual([4, 5, 7]);
    const read = await log.read(0, 1 << 20, true, 'last-stable');
    expect([read.aborted, valuesIn(bytesOf(read)).length]).toEqual([[], 6]);
  });

  test('nothing is cleaned from an open transaction on', async () => {
    const { log } = await openCompacted();
    await putSegment(log, 'a=1 a=2');
    await putSegment(log, by(1, 'a=3'), 'a=4');
    await clean(log);
    expect([await contentOf(log), log.lastStableOffset]).toEqual(['1:a=2 2:a=3 3:a=4', 2]);
    const stable = await log.read(0, 1 << 20, true, 'last-stable');
    expect([valuesIn(bytesOf(stable)), stable.hasMore]).toEqual([['2'], false]);
  });

  test("a marker goes as a tombstone does, but a producer's last stays, and fences on a new replica", async () => {
    const [rig, follower] = await Promise.all([openCompacted(), openCompacted()]);
    await putSegment(rig.log, by(1, 'a=1'), marker(1, 'commit'), by(1, 'a=2', 1), marker(1, 'abort', 1));
    await clean(rig.log);
    await pass(rig, RETENTION_MS);
    expect(await clean(rig.log, { replicasCleanedOffset: 0 })).toBe(false);
    await clean(rig.log);
    expect([await contentOf(rig.log), await clean(rig.log)]).toEqual(['0:a=1 3:marker', false]);
    await catchUp(follower.log, rig.log);
    expect(follower.log.lastStableOffset).toBe(4);
    expect(follower.log.appendAsLeader(by(1, 'a=3', 2), 1).errorCode).toBe(ErrorCode.INVALID_PRODUCER_EPOCH);
  });
});

describe('removed batches', () => {
  test("leave a producer's last five, so that a new replica knows a retry", async () => {
    const [{ log }, follower] = await Promise.all([openCompacted(), openCompacted()]);
    const sent = (baseSequence: number) => keyed('a=1', { producerId: 7, baseSequence });
    await putSegment(log, ...range(0, 8).map(sent), 'a=2');
    await clean(log);
    expect((await batchesOf(log)).map(({ baseOffset }) => baseOffset)).toEqual([0, 3, 4, 5, 6, 7, 8]);
    await catchUp(follower.log, log);
    expect([3, 8].map((sequence) => follower.log.appendAsLeader(sent(sequence), 1).baseOffset)).toEqual([3, 9]);
  });

  test('leave the leader epochs, for a follower that stopped in the middle of them', async () => {
    const [{ log }, follower] = await Promise.all([openCompacted(), openCompacted()]);
    for (const epoch of [0, 0, 0, 2, 2, 5]) log.appendAsLeader(keyed(`a=${log.logEndOffset}`), epoch);
    await fetchInto(follower.log, log);
    await putSegment(log);
    await clean(log);
    await catchUp(follower.log, log);
    const copy = (await follower.restart()).log;
    expect(await contentOf(copy)).toBe('0:a=0 5:a=5');
    expect(range(0, 6).map((offset) => copy.epochAt(offset))).toEqual([0, 0, 0, 2, 2, 5]);
  });

  test.each(['high-watermark', 'last-stable'] as const)('are skipped by a read up to the %s', async (upTo) => {
    const rig = await openCompacted({ config: { segmentBytes: 150 } });
    const { log } = rig;
    for (const epoch of range(0, 6)) log.appendAsLeader(keyed('a=1'), epoch);
    await putSegment(log, 'a=');
    await clean(log);
    const firstRead = async () => readBatches(bytesOf(await log.read(1, 1, true, upTo)))[0]!;
    expect(await firstRead()).toMatchObject({ baseOffset: 6, records: [{ value: null }] });
    await pass(rig, RETENTION_MS);
    await clean(log);
    log.appendAsLeader(keyed('b=uncommitted'), 6);
    expect(await firstRead()).toMatchObject({ lastOffset: 6, records: [] });
  });
});

describe('a truncation', () => {
  test('into what outdated other records empties the log, so that those are fetched again', async () => {
    const { log, restart } = await openCompacted();
    await putSegment(log, 'a=1', 'b=1', 'a=2');
    await clean(log);
    put(log, 'c=1');
    await log.truncateTo(3);
    expect(await contentOf(log)).toBe('1:b=1 2:a=2');
    await log.truncateTo(2);
    expect([log.logEndOffset, log.compaction.cleanedOffset]).toEqual([0, 0]);
    await putSegment(log, 'a=1', 'a=3');
    await clean(log);
    expect(await contentOf((await restart()).log)).toBe('1:a=3');
  });

  test('ends the pass under way', async () => {
    const { log, disk } = await openCompacted();
    await putSegment(log, 'a=1');
    await putSegment(log, 'a=2');
    const hold = disk.holdSyncs('.swap');
    const cleaning = clean(log);
    await until(() => disk.exists('/data/orders-0/00000000000000000001.swap'));
    await log.truncateTo(1);
    hold.release();
    expect([await cleaning, await contentOf(log), log.isOffline]).toEqual([false, '0:a=1', false]);
  });
});
