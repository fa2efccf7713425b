import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import type { Log } from '../../src/storage/log';
import { makeBatch } from '../support/batches';
import { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import { bytesOf, openLog, quiet, readAll } from '../support/storage-rig';

interface ModelBatch {
  base: number;
  end: number;
  epoch: number;
  timestamp: number;
  producerId: number;
  sequence: number;
  /** No two batches have the same, so an old one can't pass for its successor. */
  value: string;
}

/** A log's content, and how much of it no crash may take. */
interface Model {
  batches: ModelBatch[];
  start: number;
  end: number;
  durableEnd: number;
  watermark: number;
}

const READS = ['stat', 'size', 'read', 'readSync', 'list', 'space'];

function encode({ base, end, epoch, timestamp, producerId, sequence, value }: ModelBatch) {
  const options = { baseOffset: base, leaderEpoch: epoch, timestamp, producerId, baseSequence: sequence };
  return makeBatch(Array(end - base).fill(value), options);
}

function recordsOf({ batches }: Model, start: number, end: number) {
  return batches
    .flatMap((batch) =>
      Array.from({ length: batch.end - batch.base }, (_, index) => ({ ...batch, offset: batch.base + index })),
    )
    .filter(({ offset }) => offset >= start && offset < end);
}

function restarted(offset: number): Model {
  return { batches: [], start: offset, end: offset, durableEnd: offset, watermark: offset };
}

/** What is left when the log ends at `end`. */
function endingAt(model: Model, end: number): Model {
  const batches = model.batches.filter((batch) => batch.end <= end);
  return {
    ...model,
    batches,
    end,
    durableEnd: Math.min(model.durableEnd, end),
    watermark: Math.min(model.watermark, end),
  };
}

/** After a gap, a log may end anywhere between its last batch and the next. */
function truncations(model: Model, offset: number): Model[] {
  if (offset >= model.end) return [model];
  const lowest = model.batches.findLast((batch) => batch.end <= offset)?.end ?? 0;
  const ends = Array.from({ length: offset - lowest + 1 }, (_, index) => lowest + index).filter(
    (end) => end >= model.start && !model.batches.some((batch) => batch.base < end && end < batch.end),
  );
  const shorter = ends.map((end) => ({ ...endingAt(model, end), durableEnd: end }));
  return lowest < model.start || offset < model.start
    ? [...shorter, restarted(Math.min(offset, model.start))]
    : shorter;
}

async function matching(log: Log, models: Model[]) {
  const values = (await readAll(log)).map(({ offset, value }) => `${offset} ${value}`).join();
  const { logStartOffset: start, logEndOffset: end, highWatermark } = log;
  const model = models.find(
    (each) =>
      each.start === start &&
      each.durableEnd <= end &&
      end <= each.end &&
      highWatermark <= each.watermark &&
      // Tells a log that was emptied from one whose records are all below its start.
      each.batches.some((batch) => batch.end <= end) === (log.hasProducer(1) || log.hasProducer(2)) &&
      recordsOf(each, start, end)
        .map(({ offset, value }) => `${offset} ${value}`)
        .join() === values,
  );
  expect(model, JSON.stringify({ start, end, highWatermark, values, models })).toBeDefined();
  return endingAt(model, end);
}

/** All that follows from the batches: epochs, producers, the watermark's place, and both indexes. */
async function expectDerivedState(log: Log, model: Model) {
  const records = recordsOf(model, model.start, model.end);
  expect(records.map(({ offset }) => log.epochAt(offset))).toEqual(records.map(({ epoch }) => epoch));
  if (records.length > 0) expect(log.lastBatchEpoch).toBe(records.at(-1).epoch);
  expect(log.highWatermark).toBeGreaterThanOrEqual(model.start);
  const uncommitted = model.batches.filter((batch) => batch.end > log.highWatermark);
  expect(log.appendedBytes - log.committedBytes).toBe(Buffer.concat(uncommitted.map(encode)).length);

  for (const batch of model.batches.filter(({ end }) => end > model.start)) {
    expect(bytesOf(await log.read(batch.end - 1, 1, true, 'log-end')).equals(encode(batch))).toBe(true);
  }
  for (const producerId of [1, 2]) {
    const remembered = model.batches.filter((batch) => batch.producerId === producerId).slice(-5);
    expect(log.hasProducer(producerId)).toBe(remembered.length > 0);
    for (const batch of remembered) expect(log.appendAsLeader(encode(batch), 0).baseOffset).toBe(batch.base);
  }
  const readable = records.filter(({ offset }) => offset < log.highWatermark);
  for (const timestamp of [0, 3, 6, 9]) {
    const found = (await log.offsetForTimestamp(timestamp)) as { offset: number } | undefined;
    expect(found?.offset).toBe(readable.find((record) => record.timestamp >= timestamp)?.offset);
  }
}

const settings = fc.record({
  flushMessages: fc.constantFrom(1, Infinity),
  segmentBytes: fc.constantFrom(250, 700),
  indexIntervalBytes: fc.constantFrom(1, 150),
});
const ACTIONS =
  'copy copy copy copy commit commit checkpoint trim truncate truncate restart kill cut stop die-truncating';
const scripts = fc.array(fc.constantFrom(...ACTIONS.split(' ')), { minLength: 6, maxLength: 16, size: 'max' });

test('a replica that is appended to, truncated and restarted matches its model after a crash at any step', async () => {
  const property = fc.asyncProperty(settings, scripts, fc.nat(), async (config, script, seed) => {
    const random = seededRandom(seed);
    const crashes: { disk: FakeDisk; models: Model[] }[] = [];
    let [epoch, serial] = [0, 0];
    /** More than one while a step is under way. */
    let models = [restarted(0)];
    let kills: FakeDisk[] | undefined;
    // A small disk has a small reserve, which each crash copies.
    let rig = await openLog({
      config,
      isReplicated: true,
      disk: Object.assign(new FakeDisk(), { capacityBytes: 160_000 }),
    });

    const watch = (disk: FakeDisk) => {
      disk.onOperation = (operation) => {
        if (READS.includes(operation)) return;
        if (random.below(2) === 0) crashes.push({ disk: disk.afterPowerLoss(random), models });
        kills?.push(disk.afterKill());
      };
      return disk;
    };
    const reopen = async (disk: FakeDisk) => {
      rig.disk.onOperation = () => undefined;
      rig = await rig.reopen(watch(disk));
      models = [await matching(rig.log, models)];
    };
    const copy = () => {
      const model = { ...models[0], batches: [...models[0].batches] };
      const added = Array.from({ length: 1 + random.below(5) }, () => {
        const isFirst = model.batches.length === 0 && model.end === model.start && model.start > 0;
        const base = model.end + (random.below(10) === 0 ? 2 : isFirst && random.below(2) ? -1 : 0);
        const producerId = 1 + random.below(2);
        const last = model.batches.findLast((batch) => batch.producerId === producerId);
        const sequence = last === undefined ? 0 : last.sequence + last.end - last.base;
        epoch += Number(random.below(3) === 0);
        model.end = Math.max(base, model.end) + 1 + random.below(3);
        const batch = {
          base,
          end: model.end,
          epoch,
          timestamp: random.below(10),
          producerId,
          sequence,
          value: `v${serial++}`,
        };
        model.batches.push(batch);
        return encode(batch);
      });
      models = [model];
      expect(rig.log.appendAsFollower(Buffer.concat(added))).toBe(ErrorCode.NONE);
      // A last batch that follows a gap is left for the next fetch.
      if (rig.log.logEndOffset < model.end) expect(rig.log.appendAsFollower(added.at(-1)!)).toBe(ErrorCode.NONE);
    };
    const change = async (outcomes: Model[], action: Promise<ErrorCode>) => {
      // A truncation that a crash interrupts may leave any part of the tail.
      const lowestEnd = Math.min(...outcomes.filter(({ start }) => start === models[0].start).map(({ end }) => end));
      const before = models.map((model) => ({ ...model, durableEnd: Math.min(model.durableEnd, lowestEnd) }));
      models = [...before, ...outcomes];
      expect(await action).toBe(ErrorCode.NONE);
      models = [
        await matching(
          rig.log,
          outcomes.filter(({ end }) => end === rig.log.logEndOffset),
        ),
      ];
      return [...before, ...outcomes];
    };
    const cut = (kind: string) => {
      const offset = random.below(models[0].end + 3);
      if (kind === 'restart') return change([restarted(offset)], rig.log.restartAt(offset));
      return change(truncations(models[0], offset), rig.log.truncateTo(offset));
    };

    watch(rig.disk);
    for (const action of ['copy', ...script]) {
      const { log, disk } = rig;
      const [model] = models;
      if (action === 'copy') copy();
      else if (action === 'commit') {
        const offset = model.batches[random.below(model.batches.length + 1)]?.end ?? model.end;
        models = [{ ...model, watermark: Math.max(model.watermark, offset) }];
        log.advanceHighWatermark(offset);
        await quiet(disk);
        expect(log.highWatermark).toBeGreaterThanOrEqual(offset);
      } else if (action === 'checkpoint') await change([{ ...model, durableEnd: model.end }], log.upkeep.checkpoint());
      else if (action === 'trim') {
        const start = Math.max(model.start, log.highWatermark - random.below(3));
        await change([{ ...model, start }], log.advanceLogStart(start));
      } else if (action === 'truncate' || action === 'restart') await cut(action);
      else if (action === 'kill') await reopen(disk.afterKill());
      else if (action === 'cut') await reopen(disk.afterPowerLoss(random));
      else if (action === 'stop') {
        await rig.close();
        models = [{ ...model, durableEnd: model.end }];
        await reopen(disk);
        expect(rig.log.highWatermark).toBe(log.highWatermark);
      } else {
        kills = [disk.afterKill()];
        models = await cut(random.below(4) === 0 ? 'restart' : 'truncate');
        const killed = kills[random.below(kills.length)];
        kills = undefined;
        await reopen(killed);
      }
      await expectDerivedState(rig.log, models[0]);
    }
    await quiet(rig.disk);
    rig.disk.onOperation = () => undefined;

    for (const crash of crashes) {
      const { log, logger } = await rig.reopen(crash.disk);
      expect(logger.entries.filter(({ level, message }) => level === 'error' || /whole log/.test(message))).toEqual([]);
      await expectDerivedState(log, await matching(log, crash.models));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40, endOnFailure: true });
}, 120_000);
