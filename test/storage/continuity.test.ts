import { expect, test } from 'vitest';
import { continues } from '../../src/base/continuity-id';
import { repairLog } from '../../src/storage/repair';
import type { FakeDisk } from '../support/fake-disk';
import { seededRandom } from '../support/seeded-random';
import {
  appendNumbered,
  flipByte,
  NUMBERED_BYTES,
  offsetsOf,
  openLog,
  openStore,
  ORDERS,
  ORDERS_PATH,
  segmentPath,
  storageHost,
} from '../support/storage-rig';

const paths = ['/data', '/more'];
const idOn = async (disk: FakeDisk, folders = paths) => (await openStore({ disk, paths: folders })).store.continuityId;

/** With a log in each folder. */
async function runningBroker() {
  const rig = await openLog({ paths });
  const other = rig.store.create({ ...ORDERS, partition: 1 }, rig.config);
  for (const log of [rig.log, other]) appendNumbered(log, 3);
  return { ...rig, id: rig.store.continuityId };
}

async function stoppedBroker() {
  const rig = await runningBroker();
  await rig.close();
  return rig;
}

test('the continuity lasts through clean stops, with a power cut after each', async () => {
  const { disk, id, reopen } = await stoppedBroker();
  const second = await reopen(disk.afterPowerLoss());
  second.store.create({ ...ORDERS, partition: 2 }, second.config);
  await second.store.remove(second.log);
  await second.close();
  const [secondId, thirdId] = [second.store.continuityId, await idOn(second.disk.afterPowerLoss())];
  expect([continues(secondId, id), continues(thirdId, secondId)]).toEqual([true, true]);
});

test('it lasts through 15 runs that nobody saw, and stays short', async () => {
  const { disk, id } = await stoppedBroker();
  const ids = [];
  for (let run = 0; run < 30; run++) {
    const { store, close } = await openStore({ disk, paths });
    ids.push(store.continuityId);
    await close();
  }
  expect(ids.filter((each) => continues(each, id))).toEqual(ids.slice(0, 15));
  expect(ids.at(-1)).toHaveLength(ids[15].length);
});

test('it breaks when every folder is restored from the backup of an earlier clean stop', async () => {
  const { disk, reopen } = await stoppedBroker();
  const backup = disk.afterPowerLoss();
  const later = await reopen(disk);
  appendNumbered(later.log, 1);
  await later.close();
  expect(continues(await idOn(backup), later.store.continuityId)).toBe(false);
});

test('among peers, a start finds an older segment that became shorter, and breaks the continuity', async () => {
  const options = { config: { segmentBytes: NUMBERED_BYTES }, store: { hasPeers: true } };
  const { log, store, disk, close, reopen } = await openLog(options);
  appendNumbered(log, 3);
  await close();
  disk.put(segmentPath(1), disk.contentOf(segmentPath(1)).subarray(0, -1));
  const next = await reopen(disk);
  expect([next.log.isDamaged, continues(next.store.continuityId, store.continuityId)]).toEqual([true, false]);
});

test.each(['afterKill', 'afterPowerLoss'])('it breaks %s, however soon after the start', async (crash) => {
  const { disk, id, reopen } = await stoppedBroker();
  appendNumbered((await reopen(disk)).log, 1);
  expect(continues(await idOn(disk[crash]()), id)).toBe(false);
});

test('after a power cut at any step of a stop, it lasts only with every record there', async () => {
  const { disk, id, close, reopen } = await runningBroker();
  const random = seededRandom(1);
  const cuts = [];
  disk.onOperation = () => cuts.push(disk.afterPowerLoss(random), disk.afterPowerLoss(random));
  await close();
  const keptEnds = [];
  for (const cut of [...cuts, disk.afterPowerLoss()]) {
    const { store } = await reopen(cut);
    if (continues(store.continuityId, id))
      keptEnds.push(
        store
          .logs()
          .map((log) => log.logEndOffset)
          .join(),
      );
  }
  expect(new Set(keptEnds)).toEqual(new Set(['3,3']));
});

test.each<[string, (disk: FakeDisk) => unknown]>([
  ['a wiped data folder', (disk) => disk.erase('/more')],
  ['a missing partition folder', (disk) => disk.erase(ORDERS_PATH)],
  ['a damaged log', (disk) => disk.erase(segmentPath(0))],
  ['a damaged marker', (disk) => flipByte(disk, '/more/clean-stop', 3)],
  ['a marker of any size', (disk) => disk.put('/more/clean-stop', Buffer.alloc(5000))],
  [
    'a repair',
    (disk) => {
      flipByte(disk, segmentPath(0), 190);
      return repairLog(ORDERS_PATH, 'repair', storageHost(disk));
    },
  ],
])('it breaks after %s', async (_, harm) => {
  const { disk, id } = await stoppedBroker();
  await harm(disk);
  expect(continues(await idOn(disk.afterPowerLoss()), id)).toBe(false);
});

test('it breaks when a folder is left out, and again when that is added back', async () => {
  const { disk, id } = await stoppedBroker();
  const without = await openStore({ disk, paths: ['/data'] });
  await without.close();
  const [withoutId, backId] = [without.store.continuityId, await idOn(disk)];
  expect([continues(withoutId, id), continues(backId, withoutId), continues(backId, id)]).not.toContain(true);
});

test('it breaks after a stop that could not sync a log', async () => {
  const { disk, id, close } = await runningBroker();
  disk.fail({ operation: 'syncFolder', path: ORDERS_PATH, fault: 'exhausted' });
  await close();
  expect(continues(await idOn(disk), id)).toBe(false);
});

test('a damaged log is set aside with its bytes and replaced by an empty one, which ends the continuity', async () => {
  const stopped = await stoppedBroker();
  flipByte(stopped.disk, segmentPath(0), 8);
  const damagedBytes = stopped.disk.contentOf(segmentPath(0));
  const { log, store, config, disk, logger, close } = await stopped.reopen(stopped.disk);
  expect(continues(store.continuityId, stopped.id)).toBe(true);
  await log.read(0, 100, true, 'log-end');
  expect(log.isDamaged).toBe(true);
  await store.setAside(log);
  appendNumbered(store.create(ORDERS, config), 1);
  await close();

  const { keptAs } = logger.entries.find(({ message }) => message === 'Set aside a damaged log').fields;
  expect(disk.contentOf(segmentPath(0).replace(ORDERS_PATH, String(keptAs)))).toEqual(damagedBytes);
  const next = await stopped.reopen(disk);
  expect(await offsetsOf(next.log)).toEqual([0]);
  expect(continues(next.store.continuityId, store.continuityId)).toBe(false);
});
