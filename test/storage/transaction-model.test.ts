import { expect, test } from 'vitest';
import { seededRandom } from '../support/seeded-random';
import { openLog, quiet, range } from '../support/storage-rig';
import { committedIn, filesOf, HARMS, writeUncommitted } from './transaction-rig';

const SEEDS = 30;
const STEPS = 120;

/** The fate of each word of a log, one offset each, judged by the markers below the watermark. */
function fatesOf(words: readonly string[], highWatermark: number) {
  return words.map((word, offset) => {
    const [id, value] = word.split(':');
    if (value === undefined) return 'commit';
    if (value === 'commit' || value === 'abort') return 'marker';
    const ending = words.slice(offset, highWatermark).find((each) => [`${id}:commit`, `${id}:abort`].includes(each));
    return ending?.split(':')[1] ?? 'open';
  });
}

test.each(range(0, SEEDS))(
  'read_committed agrees with a model through cuts, crashes and lost files (%i)',
  async (seed) => {
    const random = seededRandom(seed);
    const { below } = random;
    const between = (low: number, high: number) => low + below(high - low + 1);
    let rig = await openLog({ isReplicated: true, config: { segmentBytes: 700, indexIntervalBytes: 100 } });
    const words: string[] = [];
    const add = (word: string) => (writeUncommitted(rig.log, word), words.push(word));
    const writes = [
      (step: number) => add(`v${step}`),
      (step: number) => add(`${below(3)}:v${step}`),
      (step: number) => add(`${below(3)}:v${step}`),
      () => add(`${below(3)}:commit`),
      () => add(`${below(3)}:abort`),
      () => rig.log.advanceHighWatermark(between(rig.log.highWatermark, words.length)),
    ];
    const events = [
      () => rig.log.upkeep.checkpoint(),
      () => rig.log.truncateTo(between(rig.log.highWatermark, words.length)),
      () => rig.log.truncateTo(Math.max(rig.log.logStartOffset, rig.log.highWatermark - below(8))),
      async () => {
        await rig.log.advanceLogStart(Math.min(rig.log.highWatermark, rig.log.logStartOffset + below(12)));
        await rig.log.upkeep.applyRetention();
      },
      async () => (rig = await rig.reopen(rig.disk.afterKill())),
      async () => (rig = await rig.reopen(rig.disk.afterPowerLoss(random))),
      async () => {
        await rig.close();
        await quiet(rig.disk);
        const paths = [...filesOf(rig.disk, 'txnindex'), ...filesOf(rig.disk, 'snapshot')];
        for (const path of paths) if (below(2) === 0) Object.values(HARMS)[below(3)]!(rig.disk, path);
        rig = await rig.reopen(rig.disk);
      },
    ];

    for (let step = 0; step < STEPS; step++) {
      await (below(6) > 0 ? writes[below(writes.length)]!(step) : events[below(events.length)]!());
      words.length = rig.log.logEndOffset;
      // Reading loads the indexes, and much must also work without them.
      if (below(4) > 0) continue;
      await quiet(rig.disk);
      const { logStartOffset, lastStableOffset, highWatermark } = rig.log;
      const fates = fatesOf(words, highWatermark);
      const firstOpenFrom = (from: number) =>
        range(from, highWatermark).find((offset) => fates[offset] === 'open') ?? highWatermark;
      // A transaction that began below the log start may be known only by its later writes.
      expect(lastStableOffset).toBeGreaterThanOrEqual(Math.max(logStartOffset, firstOpenFrom(0)));
      expect(lastStableOffset).toBeLessThanOrEqual(firstOpenFrom(logStartOffset));
      const from = between(logStartOffset, lastStableOffset);
      const visible = range(from, lastStableOffset).filter((offset) => fates[offset] === 'commit');
      expect(await committedIn(rig.log, { from, maxBytes: below(600) })).toBe(
        visible.map((offset) => words[offset]!.split(':').at(-1)).join(' '),
      );
    }
  },
);
