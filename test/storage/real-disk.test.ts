import { appendFileSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import { offsetsIn } from '../support/batches';
import {
  append,
  appendNumbered,
  bytesOf,
  NUMBERED_BYTES,
  numberedBatches,
  offsetsOf,
  openLog,
  ORDERS,
  range,
} from '../support/storage-rig';
import { temporaryFolder } from '../support/temporary-folder';

test('a log with more segments than descriptors is written, trimmed, torn and recovered on a real disk', async () => {
  const folder = `${temporaryFolder()}/data`;
  const config = { segmentBytes: 5 * NUMBERED_BYTES, indexIntervalBytes: 150, flushMessages: 1 };
  const first = await openLog({ disk: new NodeDisk(undefined, { maxKeptFiles: 4 }), paths: [folder], config });
  const settled = new Promise<void>((resolve) => (first.log.onSettled = resolve));
  for (const index of range(0, 58))
    appendNumbered(first.log, 1, { timestamp: index, producerId: 1, baseSequence: index });
  await settled;
  first.log.advanceHighWatermark(first.log.settledOffset);
  await first.log.advanceLogStart(12);
  await first.log.upkeep.applyRetention();
  await first.close();
  appendFileSync(`${folder}/orders-0/00000000000000000055.log`, 'torn');

  const { log, logger, close } = await first.reopen(new NodeDisk(undefined, { maxKeptFiles: 4 }));
  expect(await offsetsOf(log)).toEqual(range(12, 58));
  expect(await log.offsetForTimestamp(33)).toEqual({ offset: 33, timestamp: 33, leaderEpoch: 0 });
  expect(append(log, ['retry'], { producerId: 1, baseSequence: 54 }).baseOffset).toBe(54);
  expect(logger.entries).toMatchObject([{ level: 'warn', fields: { position: 300 } }]);
  await close();
});

test('a region outlives the removal of its log on a real disk, while a new topic has the name', async () => {
  const folder = temporaryFolder();
  const { log, store, config, close } = await openLog({ disk: new NodeDisk(), paths: [folder] });
  appendNumbered(log, 3);
  const held = await log.read(1, 1000, true, 'high-watermark');
  const removed = store.remove(log);
  append(store.create({ ...ORDERS, topicId: 'recreatedAAAAAAAAAAAAA' }, config), ['new']);
  await removed;
  await close();
  expect(offsetsIn(bytesOf(held))).toEqual([1, 2]);
  expect(readdirSync(folder).sort()).toEqual(['.lock', 'clean-stop', 'meta.properties', 'orders-0']);
});

test('a log with more segments than descriptors is truncated and restarted on a real disk, under its readers', async () => {
  const options = { paths: [temporaryFolder()], config: { segmentBytes: 5 * NUMBERED_BYTES }, isReplicated: true };
  const { log, restart } = await openLog({ ...options, disk: new NodeDisk(undefined, { maxKeptFiles: 4 }) });
  log.appendAsFollower(numberedBatches(range(0, 40)));
  log.advanceHighWatermark(15);
  const [committed, uncommitted] = [
    await log.read(10, 1000, true, 'high-watermark'),
    await log.read(30, 1000, true, 'log-end'),
  ];
  await log.truncateTo(32);
  await log.truncateTo(12);
  log.appendAsFollower(numberedBatches(range(12, 40), { leaderEpoch: 1 }));
  expect([bytesOf(committed), bytesOf(uncommitted)]).toEqual([
    numberedBatches(range(10, 15)),
    numberedBatches([30, 31]),
  ]);

  const second = await restart();
  expect([await offsetsOf(second.log), second.log.highWatermark, second.log.epochAt(12)]).toEqual([
    range(0, 40),
    12,
    1,
  ]);
  await second.log.restartAt(10);
  second.log.appendAsFollower(numberedBatches([10]));
  const third = await second.restart();
  expect(await offsetsOf(third.log)).toEqual([10]);
  await third.close();
});
