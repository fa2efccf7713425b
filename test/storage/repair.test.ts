import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BatchField } from '../../src/protocol/records/batch-header';
import { repairLog } from '../../src/storage/repair';
import { seededRandom } from '../support/seeded-random';
import {
  append,
  appendNumbered,
  flipByte,
  NUMBERED_BYTES,
  offsetsOf,
  openLog,
  ORDERS_PATH,
  quiet,
  range,
  readAll,
  segmentPath,
  storageHost,
} from '../support/storage-rig';

const repair = (disk, mode: 'repair' | 'dry-run' = 'repair') => repairLog(ORDERS_PATH, mode, storageHost(disk));
const filesOf = (disk) => disk.namesIn(ORDERS_PATH).map((name) => [name, disk.contentOf(`${ORDERS_PATH}/${name}`)]);

/** Offsets 0 to 11, in three segments. */
async function stoppedLog() {
  const rig = await openLog({ config: { segmentBytes: 4 * NUMBERED_BYTES, indexIntervalBytes: 1 } });
  for (const baseSequence of range(0, 12)) appendNumbered(rig.log, 1, { producerId: 1, baseSequence });
  await rig.close();
  return rig;
}

test('damage at any byte costs at most its own batch, whose bytes are kept and whose offset is not reused', async () => {
  const sound = await stoppedLog();
  const property = fc.asyncProperty(fc.nat(11), fc.nat(NUMBERED_BYTES - 1), async (lost, byte) => {
    // Nothing can tell that a leader epoch is wrong.
    fc.pre(byte < BatchField.leaderEpoch || byte >= BatchField.magic);
    const disk = sound.disk.afterKill();
    const path = segmentPath(lost - (lost % 4));
    const position = (lost % 4) * NUMBERED_BYTES;
    flipByte(disk, path, position + byte);
    const damaged = disk.contentOf(path).subarray(position, position + NUMBERED_BYTES);

    const report = await repair(disk);
    expect(report).toMatchObject({ lostOffsets: [{ from: lost, to: lost + 1 }], damagedBytes: [{ from: position }] });
    const rig = await sound.reopen(disk.afterPowerLoss());
    expect(rig.disk.contentOf(`${ORDERS_PATH}/${report.damagedBytes[0].keptAs}`)).toEqual(damaged);
    appendNumbered(rig.log, 1);
    const kept = range(0, 13).filter((offset) => offset !== lost);
    const records = await readAll((await rig.reopen(rig.disk.afterKill())).log);
    expect(records.map(({ offset, value }) => [offset, Number(value)])).toEqual(kept.map((offset) => [offset, offset]));
    expect((await rig.log.read(lost, 1, true, 'log-end')).region).not.toBeNull();
  });
  await fc.assert(property, { seed: 6, numRuns: 100 });
});

const losses = [
  { what: 'its first segment', lost: [[0, 4]], harm: (disk) => disk.erase(segmentPath(0)) },
  { what: 'a middle segment', lost: [[4, 8]], harm: (disk) => disk.erase(segmentPath(4)) },
  { what: 'its last segment', lost: [[8, 12]], harm: (disk) => disk.erase(segmentPath(8)) },
  { what: 'every segment', lost: [[0, 12]], harm: (disk) => [0, 4, 8].map((at) => disk.erase(segmentPath(at))) },
  { what: 'all the bytes of a segment', lost: [[4, 8]], harm: (disk) => disk.put(segmentPath(4), Buffer.alloc(400)) },
  {
    what: 'its end',
    lost: [[10, 12]],
    harm: (disk) => disk.put(segmentPath(8), disk.contentOf(segmentPath(8)).subarray(0, 200)),
  },
  { what: 'its checkpoint', lost: [], harm: (disk) => disk.put(`${ORDERS_PATH}/recovery-checkpoint`, 'junk') },
];

test.each(losses)('a log that lost $what is repaired, once', async ({ lost, harm }) => {
  const { disk, reopen } = await stoppedLog();
  harm(disk);
  const lostOffsets = lost.map(([from, to]) => ({ from, to }));
  expect(await repair(disk)).toMatchObject({ wasDamaged: true, lostOffsets, logEndOffset: 12 });
  expect((await repair(disk)).wasDamaged).toBe(false);
  const { log } = await reopen(disk.afterPowerLoss());
  appendNumbered(log, 1);
  expect(await offsetsOf(log)).toEqual(range(0, 13).filter((at) => !lost.some(([from, to]) => at >= from && at < to)));
});

test('acknowledged records beyond the checkpoint keep their offsets, and their producer is still known', async () => {
  const killed = await openLog({ config: { flushMessages: 1 } });
  for (const baseSequence of range(0, 4)) appendNumbered(killed.log, 1, { producerId: 1, baseSequence });
  await quiet(killed.disk);
  const disk = killed.disk.afterKill();
  for (const position of [180, 380]) flipByte(disk, segmentPath(0), position);
  await repair(disk);
  const { log } = await killed.reopen(disk);
  expect([await offsetsOf(log), log.logEndOffset]).toEqual([[0, 2], 4]);
  expect(append(log, ['retry'], { producerId: 1, baseSequence: 2 }).baseOffset).toBe(2);
});

test('a batch whose offset was damaged upwards does not push out those after it', async () => {
  const killed = await openLog({ config: { flushMessages: 1 } });
  appendNumbered(killed.log, 4);
  await quiet(killed.disk);
  const disk = killed.disk.afterKill();
  flipByte(disk, segmentPath(0), NUMBERED_BYTES + BatchField.baseOffset + 7);
  expect(await repair(disk)).toMatchObject({ lostOffsets: [{ from: 1, to: 2 }], logEndOffset: 4 });
});

test('a dry run reports the same and changes nothing, and neither does the repair of a sound log', async () => {
  const { disk } = await stoppedLog();
  const sound = filesOf(disk);
  expect(await repair(disk)).toEqual({ wasDamaged: false, damagedBytes: [], lostOffsets: [], logEndOffset: 12 });
  expect(filesOf(disk)).toEqual(sound);
  flipByte(disk, segmentPath(4), 190);
  const damaged = filesOf(disk);
  const report = await repair(disk, 'dry-run');
  expect(filesOf(disk)).toEqual(damaged);
  expect(await repair(disk)).toEqual(report);
  expect(disk.openFiles.size).toBe(0);
});

test('a repair that the power interrupts at any step can be run again', async () => {
  const { disk, reopen } = await stoppedLog();
  for (const offset of [4, 8]) flipByte(disk, segmentPath(offset), 390);
  const random = seededRandom(7);
  const cuts = [];
  disk.onOperation = () => cuts.push(disk.afterPowerLoss(random));
  await repair(disk);
  for (const cut of cuts) {
    await repair(cut);
    const { log } = await reopen(cut);
    expect([await offsetsOf(log), log.logEndOffset]).toEqual([[0, 1, 2, 3, 4, 5, 6, 8, 9, 10], 12]);
    expect(cut.namesIn(ORDERS_PATH).filter((name) => name.endsWith('.damaged'))).toHaveLength(2);
  }
});

test('a repair is refused while the broker runs, and on what is no partition', async () => {
  const { disk } = await openLog();
  await expect(repair(disk)).rejects.toMatchObject({ code: 'DATA_FOLDER_LOCKED' });
  disk.put('/photos/trip-1/a', '');
  await expect(repairLog('/photos/trip-1', 'repair', storageHost(disk))).rejects.toThrow('no meta.properties');
  for (const path of ['/data', '/data/orders-1']) {
    await expect(repairLog(path, 'repair', storageHost(disk))).rejects.toThrow("is not a partition's folder");
  }
});
