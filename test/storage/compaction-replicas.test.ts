import { expect, test } from 'vitest';
import { crc32c } from '../../src/platform/checksum';
import { ErrorCode } from '../../src/protocol/error-codes';
import { isControl, isTransactional } from '../../src/protocol/records/batch-header';
import { buildFiller } from '../../src/protocol/records/empty-batch';
import { truncationOffset } from '../../src/replication/following/divergence';
import type { Log } from '../../src/storage/log';
import { batchesFrom, startReplicas, valuesOf } from '../replication/replica-rig';
import { readBatches } from '../support/batches';
import { FakeClock } from '../support/fake-clock';
import { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import { bytesOf, quiet, range } from '../support/storage-rig';
import { clean, fetchInto, inTransaction, keyed, marker, openCompacted, RETENTION_MS } from './compaction-rig';

test.each([
  { policy: 'compact', highWatermark: 3, cutAt: 2, fetchOffset: 0 },
  { policy: 'compact', highWatermark: 2, cutAt: 2, fetchOffset: 2 },
  { policy: 'delete', highWatermark: 3, cutAt: 2, fetchOffset: 2 },
])(
  'a follower that copied a $policy log committed to $highWatermark, and is cut at $cutAt, goes on from $fetchOffset',
  async ({ policy, highWatermark, cutAt, fetchOffset }) => {
    const { show, nextFetch } = await startReplicas({ topicConfigs: { 'cleanup.policy': policy } });
    show({ isr: [2, 3] });
    const filler = buildFiller({ baseOffset: 0, lastOffset: 0, leaderEpoch: 5 }, crc32c);
    (await nextFetch()).answer({ records: Buffer.concat([filler, batchesFrom(1, [5, 5])]), highWatermark });
    (await nextFetch()).answer({ divergingEpoch: { epoch: 5, endOffset: cutAt } });
    let fetch = await nextFetch();
    for (; fetch.wanted.length === 0; fetch = await nextFetch()) fetch.answer();
    expect(fetch.wanted).toMatchObject([{ fetchOffset }]);
  },
);

test.each([
  { policy: 'compact', state: { isr: [2, 3], adding: [1] }, kept: [] },
  { policy: 'compact', state: { isr: [2, 3] }, kept: ['0@5', '1@5'] },
  { policy: 'compact', state: { adding: [1] }, kept: ['0@5', '1@5'] },
  { policy: 'compact', state: { isr: [2], eligible: [1], adding: [1] }, kept: ['0@5', '1@5'] },
  { policy: 'compact', state: { isr: [2], lastEligible: [1], adding: [1] }, kept: ['0@5', '1@5'] },
  { policy: 'delete', state: { isr: [2, 3], adding: [1] }, kept: ['0@5', '1@5'] },
])('a follower that finds a $policy log on its disk, in $state, keeps $kept', async ({ policy, state, kept }) => {
  const { givenLog, show, nextFetch, idle } = await startReplicas({ topicConfigs: { 'cleanup.policy': policy } });
  const log = await givenLog([5, 5]);
  show(state);
  const first = await nextFetch();
  expect(first.wanted).toMatchObject([{ fetchOffset: kept.length }]);
  expect(log.logEndOffset).toBe(2);
  first.answer({ highWatermark: 2, logStartOffset: 0 });
  await idle();
  expect(await valuesOf(log)).toEqual(kept);
});

test('a follower that is being added starts a compacted log afresh only once', async () => {
  const { givenLog, show, nextFetch } = await startReplicas({ topicConfigs: { 'cleanup.policy': 'compact' } });
  const log = await givenLog([4]);
  show({ isr: [2, 3], adding: [1] });
  (await nextFetch()).answer({ highWatermark: 5, logStartOffset: 3 });
  for (const offset of [3, 4]) {
    const fetch = await nextFetch();
    expect(fetch.wanted).toMatchObject([{ fetchOffset: offset }]);
    fetch.answer({ records: batchesFrom(offset, [5]), highWatermark: 5, logStartOffset: 3 });
  }
  expect(await valuesOf(log)).toEqual(['3@5', '4@5']);
});

test.each([
  { steps: 'the next state', later: [{ leaderEpoch: 6, partitionEpoch: 11 }], fetchOffset: 2 },
  {
    steps: 'states missed within the epoch',
    later: [
      { leaderEpoch: 5, partitionEpoch: 20 },
      { leaderEpoch: 6, partitionEpoch: 21 },
    ],
    fetchOffset: 2,
  },
  {
    steps: 'a state missed, which may have lacked it',
    later: [{ leaderEpoch: 6, partitionEpoch: 12 }],
    fetchOffset: 0,
  },
  {
    steps: 'a state that lacked it',
    later: [
      { leaderEpoch: 6, partitionEpoch: 11, replicas: [2, 3], adding: [] },
      { leaderEpoch: 6, partitionEpoch: 12 },
    ],
    fetchOffset: 0,
  },
])('a compacted log that is being added goes on from $fetchOffset after $steps', async ({ later, fetchOffset }) => {
  const { show, nextFetch, idle } = await startReplicas({ topicConfigs: { 'cleanup.policy': 'compact' } });
  const moving = { isr: [2, 3], adding: [1] };
  show({ ...moving, leaderEpoch: 5, partitionEpoch: 10 });
  (await nextFetch()).answer({ records: batchesFrom(0, [5, 5]), highWatermark: 9, logStartOffset: 0 });
  const outdated = await nextFetch();
  for (const state of later) show({ ...moving, ...state });
  await idle();
  outdated.answer();
  expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset, currentLeaderEpoch: 6 }]);
});

/** What the leaders wrote at one offset. */
type Entry = { producerId?: number } & ({ key: string; value: string } | { outcome: 'commit' | 'abort' });

/** The records that a consumer may see below the offset, by their offsets. */
function committedIn(history: readonly Entry[], endOffset: number) {
  const isAborted = ({ producerId }: Entry, offset: number) => {
    const end = history.find((each, at) => at > offset && 'outcome' in each && each.producerId === producerId);
    return producerId !== undefined && !(end !== undefined && 'outcome' in end && end.outcome === 'commit');
  };
  return history
    .slice(0, endOffset)
    .flatMap((entry, offset) =>
      'key' in entry && !isAborted(entry, offset) ? `${offset}:${entry.key}=${entry.value}` : [],
    );
}

/** As a consumer with `read_committed` reads, in small fetches. */
async function consume(log: Log) {
  const seen: string[] = [];
  for (let offset = 0; offset < log.lastStableOffset;) {
    const read = await log.read(offset, 200, true, 'last-stable');
    const aborted = [...(read.aborted ?? [])];
    const batches = readBatches(bytesOf(read));
    expect(batches).not.toEqual([]);
    for (const { bytes, producerId, baseOffset, lastOffset, records } of batches) {
      const abort = aborted.findIndex((each) => each.producerId === producerId && each.firstOffset <= baseOffset);
      if (isControl(bytes, 0)) aborted.splice(abort, Number(abort >= 0));
      else if (!isTransactional(bytes, 0) || abort < 0)
        seen.push(...records.map((record) => `${record.offset}:${record.key}=${record.value ?? ''}`));
      offset = lastOffset + 1;
    }
  }
  return seen;
}

function tableOf(records: readonly string[]) {
  const latest = new Map(records.map((record) => record.split(/[:=]/).slice(1) as [string, string]));
  return new Map([...latest].filter(([, value]) => value !== ''));
}

const STEPS =
  'write write write write end fetch fetch fetch fetch roll clean clean clean read wait elect crash wipe'.split(' ');

test.each(range(0, 12))('replicas that clean at their own times all hold the same table (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const pick = <T>(items: readonly T[]) => items[random.below(items.length)]!;
  const open = (nowMs?: number) =>
    openCompacted({
      isReplicated: true,
      clock: new FakeClock(nowMs),
      // A small disk has a small reserve, which each crash copies.
      disk: Object.assign(new FakeDisk(), { capacityBytes: 160_000 }),
      config: { segmentBytes: pick([250, 600]), indexIntervalBytes: pick([0, 150]) },
    });
  const rigs = [await open(), await open(), await open()];
  const history: Entry[] = [];
  const leader = { index: 0, epoch: 0, committedOffset: 0 };
  const leaderLog = () => rigs[leader.index]!.log;
  leaderLog().beginEpoch(0);

  function write(batch: Buffer, entries: Entry[]) {
    expect(leaderLog().appendAsLeader(batch, leader.epoch)).toMatchObject({ baseOffset: history.length });
    history.push(...entries);
  }

  function writeRecords(producerId: number | undefined) {
    const entries = range(0, 1 + random.below(3)).map((at) => {
      return { producerId, key: pick([...'abcdef']), value: pick(['', `v${leader.epoch}.${history.length + at}`]) };
    });
    const text = entries.map(({ key, value }) => `${key}=${value}`).join(' ');
    const baseSequence = history.filter((entry) => 'key' in entry && entry.producerId === producerId).length;
    write(producerId ? inTransaction(keyed(text, { producerId, baseSequence })) : keyed(text), entries);
  }

  function endTransaction(producerId: number) {
    const outcome = pick(['commit', 'abort'] as const);
    write(marker(producerId, outcome), [{ producerId, outcome }]);
  }

  /** Any two replicas commit, so that one can fall far behind. */
  async function fetch(log: Log, count: number) {
    if (log === leaderLog()) return;
    for (let left = count; left > 0; left--) {
      const { leaderEpoch: epoch, endOffset } = leaderLog().endOffsetForEpoch(log.lastBatchEpoch);
      if (log.logEndOffset > 0 && (epoch < log.lastBatchEpoch || endOffset < log.logEndOffset)) {
        const offset = truncationOffset(log, { epoch, endOffset });
        expect([await log.truncateTo(offset), log.logEndOffset]).toEqual([ErrorCode.NONE, offset]);
        continue;
      }
      leader.committedOffset = Math.max(leader.committedOffset, log.logEndOffset);
      leaderLog().advanceHighWatermark(leader.committedOffset);
      const { logEndOffset } = log;
      await fetchInto(log, leaderLog(), pick([1, 300]));
      if (logEndOffset === leaderLog().logEndOffset) return;
      expect(log.logEndOffset).toBeGreaterThan(logEndOffset);
    }
  }

  const passes = new Map<Log, Promise<boolean>>();

  /** The pass goes on beside the next steps. */
  async function beginPass(log: Log) {
    await passes.get(log);
    const others = rigs.filter((rig) => rig.log !== log).map((rig) => rig.log.compaction.cleanedOffset);
    passes.set(log, clean(log, { replicasCleanedOffset: Math.min(...others), mapBytes: pick([100, 2000]) }));
    return { isCleaned: passes.get(log) };
  }

  /** One that is behind may lack a record that a later one has outdated. */
  async function check(log: Log) {
    const seen = await consume(log);
    const committed = committedIn(history, log.lastStableOffset);
    expect(committed).toEqual(expect.arrayContaining(seen));
    if (log.highWatermark === leader.committedOffset) expect(tableOf(seen)).toEqual(tableOf(committed));
    return seen;
  }

  for (let steps = 0; steps < 150; steps++) {
    const [step, index] = [pick(STEPS), random.below(3)];
    const rig = rigs[index]!;
    const { log, disk, clock } = rig;
    if (step === 'write') writeRecords(pick([undefined, undefined, 1, 2]));
    else if (step === 'end') [1, 2].slice(random.below(2)).forEach(endTransaction);
    else if (step === 'fetch') await fetch(log, pick([1, 3, 100]));
    else if (step === 'roll') await log.upkeep.roll();
    else if (step === 'clean') await beginPass(log);
    else if (step === 'read') await check(log);
    else if (step === 'wait') await Promise.all(rigs.map((each) => each.clock.advance(RETENTION_MS)));
    else if (index === leader.index) continue;
    else if (step === 'crash') rigs[index] = await rig.reopen(disk.afterPowerLoss(random));
    else if (step === 'wipe' && random.below(3) === 0) rigs[index] = await open(clock.nowMs());
    else if (step === 'elect') {
      await fetch(log, 3);
      if (log.logEndOffset < leader.committedOffset || log.lastBatchEpoch !== leader.epoch) continue;
      history.length = log.logEndOffset;
      leader.index = index;
      log.beginEpoch(++leader.epoch);
      log.advanceHighWatermark(leader.committedOffset);
      await quiet(disk);
    }
  }

  await Promise.all(passes.values());
  [1, 2].forEach(endTransaction);
  // One follower comes back only when the others have cleaned all that they may.
  for (const present of [rigs.toSpliced((leader.index + 1) % 3, 1), rigs]) {
    for (const { log } of [...present, ...present]) await fetch(log, Infinity);
    for (const { log, clock } of [...present, ...present]) {
      await clock.advance(RETENTION_MS);
      await log.upkeep.roll();
      while (await (await beginPass(log)).isCleaned);
    }
  }
  const table = tableOf(committedIn(history, history.length));
  for (const { log, logger } of rigs) {
    expect([log.lastStableOffset, (await check(log)).length]).toEqual([history.length, table.size]);
    expect(logger.entries.filter(({ level }) => level === 'error')).toEqual([]);
  }
});
