import { expect, test } from 'vitest';
import { repairLog } from '../../src/storage/repair';
import { valuesIn, withRecordBytes } from '../support/batches';
import { FakeDisk, type DiskOperation } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import {
  bytesOf,
  flipByte,
  ORDERS_PATH,
  pass,
  quiet,
  readAll,
  segmentPath,
  segmentsOn,
  storageHost,
} from '../support/storage-rig';
import { clean, contentOf, inTransaction, keyed, marker, openCompacted, put, putSegment } from './compaction-rig';

const BEFORE = '0:a=1 1:b=1 2:b=aborted 3:marker 4:a=2 5:c=1 6:a=3';
const AFTER = '1:b=1 3:marker 5:c=1 6:a=3';

async function dirtyLog(disk = new FakeDisk()) {
  const rig = await openCompacted({ disk, config: { indexIntervalBytes: 0 } });
  await putSegment(rig.log, 'a=1', 'b=1', inTransaction(keyed('b=aborted', { producerId: 1 })), marker(1, 'abort'));
  await putSegment(rig.log, 'a=2');
  await putSegment(rig.log, 'c=1', 'a=3');
  await rig.log.upkeep.checkpoint();
  return rig;
}

const leftoversOn = (disk: FakeDisk) => disk.namesIn(ORDERS_PATH).filter((name) => /swap|deleted|txnindex/.test(name));

/** What a kill, and three power cuts, would leave before each step. */
async function crashesDuring(disk: FakeDisk, work: () => Promise<unknown>) {
  const disks: FakeDisk[] = [];
  const random = seededRandom(1);
  disk.onOperation = () =>
    void disks.push(disk.afterKill(), disk.afterPowerLoss(), disk.afterPowerLoss(random), disk.afterPowerLoss(random));
  await work();
  disk.onOperation = () => undefined;
  return disks;
}

test('a crash at any step leaves the old segments or the cleaned one, and the next pass finishes', async () => {
  const rig = await dirtyLog();
  const contents = new Set<string>();
  for (const disk of await crashesDuring(rig.disk, () => clean(rig.log))) {
    const { log } = await rig.reopen(disk);
    contents.add(await contentOf(log));
    await clean(log);
    await quiet(disk);
    expect([await contentOf(log), segmentsOn(disk), leftoversOn(disk)]).toEqual([AFTER, [0, 7], []]);
  }
  expect(contents).toEqual(new Set([BEFORE, AFTER]));
});

async function killedInSwap() {
  const rig = await dirtyLog();
  const disks = await crashesDuring(rig.disk, () => clean(rig.log));
  const isMidway = (disk: FakeDisk) => disk.exists(segmentPath(1, 'swap')) && segmentsOn(disk).join() === '4,5,7';
  return { ...rig, disk: disks.find(isMidway)! };
}

test('so does a crash in the start that finishes a swap', async () => {
  const { disk, reopen } = await killedInSwap();
  for (const again of await crashesDuring(disk, () => reopen(disk))) {
    expect(await contentOf((await reopen(again)).log)).toBe(AFTER);
  }
});

test.each(['dry-run', 'repair'] as const)('a %s takes an unfinished swap for no damage', async (mode) => {
  const { disk, reopen } = await killedInSwap();
  const report = await repairLog(ORDERS_PATH, mode, storageHost(disk));
  expect(report).toEqual({ wasDamaged: false, damagedBytes: [], lostOffsets: [], logEndOffset: 7 });
  expect(disk.exists(segmentPath(1, 'swap'))).toBe(mode === 'dry-run');
  expect(await contentOf((await reopen(disk)).log)).toBe(AFTER);
});

test('a repair without the checkpoint keeps the cleaned file aside', async () => {
  const { disk } = await killedInSwap();
  flipByte(disk, `${ORDERS_PATH}/recovery-checkpoint`, 30);
  await repairLog(ORDERS_PATH, 'repair', storageHost(disk));
  expect(disk.namesIn(ORDERS_PATH)).toContainEqual(expect.stringMatching(/1\.swap\.\d+\.damaged$/));
});

test('reads at every step of a swap get one log or the other, and a region from before stays readable', async () => {
  const { log, disk } = await dirtyLog();
  disk.cached = false;
  const early = await log.read(4, 1, true, 'high-watermark');
  let isOver = false;
  const cleaning = clean(log).finally(() => (isOver = true));
  while (!isOver) {
    const latest = new Map((await readAll(log)).map(({ key, value }) => [key, value]));
    expect([latest.get('a'), latest.get('c')]).toEqual(['3', '1']);
    await new Promise((resolve) => setImmediate(resolve));
  }
  expect([await cleaning, valuesIn(bytesOf(early))]).toEqual([true, ['2']]);
  put(log, 'd=1');
  expect(await contentOf(log)).toBe(`${AFTER} 7:d=1`);
});

test('a full disk puts the pass off, and the log takes writes meanwhile', async () => {
  const { log, disk, logger } = await dirtyLog();
  disk.fail({ operation: 'write', path: '.swap', fault: 'full' });
  expect([await clean(log), await contentOf(log)]).toEqual([false, BEFORE]);
  expect(logger.entries.at(-1)).toMatchObject({ level: 'warn', message: "Can't compact a log now" });
  put(log, 'd=1');
  expect([await clean(log), await contentOf(log)]).toEqual([true, `${AFTER} 7:d=1`]);
});

test.each(['full', 'exhausted'] as const)(
  'a disk that is %s for a while, from any step on, loses nothing',
  async (fault) => {
    for (let steps = 0, isDone = false; !isDone; steps++) {
      // A small disk has a small reserve to fill.
      const rig = await dirtyLog(Object.assign(new FakeDisk(), { capacityBytes: 160_000 }));
      const { log, disk } = rig;
      const operations: DiskOperation[] = fault === 'full' ? ['write', 'rename'] : ['open', 'syncFolder'];
      let stepsLeft = steps;
      disk.onOperation = (step) => {
        if (!operations.includes(step) || stepsLeft-- !== 0) return;
        for (const operation of operations) disk.fail({ operation, fault, times: Infinity });
      };
      const cleaning = clean(log);
      await quiet(disk);
      isDone = stepsLeft >= 0;
      stepsLeft = -1;
      await pass(rig, 300);
      disk.heal();
      expect([BEFORE, AFTER]).toContain(await contentOf(log));
      await pass(rig, 1000);
      await cleaning;
      await clean(log);
      const again = await rig.reopen(disk.afterKill());
      expect([await contentOf(log), await contentOf(again.log)]).toEqual([AFTER, AFTER]);
    }
  },
);

test('a failed sync of the cleaned file takes the log offline, with its old segments', async () => {
  const { log, disk, reopen } = await dirtyLog();
  disk.fail({ operation: 'sync', path: '.swap' });
  expect([await clean(log), log.isOffline]).toEqual([false, true]);
  expect(await contentOf((await reopen(disk.afterKill())).log)).toBe(BEFORE);
});

test.each([
  ['a flipped bit', keyed('a=1'), 'fails its checksum'],
  ['records that make no sense', withRecordBytes(keyed('a=1'), Buffer.of(0xff, 0xff)), 'are corrupt'],
])('%s stops the cleaning of that log, once, and nothing is removed', async (name, batch, cause) => {
  const rig = await openCompacted();
  await putSegment(rig.log, batch, 'a=2');
  await rig.log.upkeep.checkpoint();
  if (name === 'a flipped bit') flipByte(rig.disk, segmentPath(0), 66);
  const stored = rig.disk.contentOf(segmentPath(0));
  const { log, disk, logger } = await rig.restart();
  expect([await clean(log), await clean(log), log.isOffline]).toEqual([false, false, false]);
  expect(logger.entries.filter(({ level }) => level === 'error')).toMatchObject([
    { fields: { cause: expect.stringContaining(cause) } },
  ]);
  expect(disk.contentOf(segmentPath(0))).toEqual(stored);
});

test('a topic that is deleted at any step of a pass leaves no error and no open file', async () => {
  for (let steps = 0, isDone = false; !isDone; steps++) {
    const { log, disk, store, logger, close } = await dirtyLog();
    let removal: Promise<void> | undefined;
    let stepsLeft = steps;
    disk.onOperation = () => void (stepsLeft-- === 0 && queueMicrotask(() => (removal = store.remove(log))));
    await clean(log);
    isDone = stepsLeft >= 0;
    stepsLeft = -1;
    await removal;
    await close();
    expect([logger.entries.filter(({ level }) => level === 'error'), disk.openFiles.size]).toEqual([[], 0]);
  }
});
