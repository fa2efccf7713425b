import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NodeDisk } from '../../../src/platform/disk/node-disk';
import { repairLog } from '../../../src/storage/repair';
import {
  clean,
  inTransaction,
  keyed,
  marker,
  openCompacted,
  put,
  putSegment,
  RETENTION_MS,
} from '../../storage/compaction-rig';
import { appendNumbered, NUMBERED_BYTES, openLog, range, storageHost } from '../../support/storage-rig';
import { temporaryFolder } from '../../support/temporary-folder';
import { filesIn } from '../peers/files-in';
import { dumpLogTool, fieldIn } from './dump-log-segments';

const dump = dumpLogTool();

/** Twelve batches of producer 7, written across a restart. */
async function stoppedPartition() {
  const folder = temporaryFolder();
  const config = { segmentBytes: 8 * NUMBERED_BYTES, indexIntervalBytes: 150 };
  for (const sequences of [range(0, 5), range(5, 12)]) {
    const { log, close } = await openLog({ disk: new NodeDisk(), paths: [folder], config });
    for (const baseSequence of sequences) {
      appendNumbered(log, 1, { producerId: 7, baseSequence, timestamp: 1000 + baseSequence });
    }
    await close();
  }
  return `${folder}/orders-0`;
}

test("Kafka's tool reads a producer's last five batches from a snapshot", async () => {
  const snapshot = `${await stoppedPartition()}/00000000000000000012.snapshot`;
  const { lines, complaints } = await dump([snapshot]);
  const stdout = lines.get(snapshot)!.join('\n');
  const entries = [...stdout.matchAll(/producerId: (\d+) .* lastSequence: (\d+) lastOffset: (\d+)/g)];
  expect(complaints).toEqual([]);
  expect(entries.map((entry) => entry.slice(1).map(Number))).toEqual(range(7, 12).map((at) => [7, at, at]));
});

test("Kafka's tool verifies the segments and indexes of a repaired log", async () => {
  const partition = await stoppedPartition();
  const damaged = `${partition}/00000000000000000000.log`;
  writeFileSync(damaged, readFileSync(damaged).fill(0, 370, 380));
  await repairLog(partition, 'repair', storageHost(new NodeDisk()));
  const files = readdirSync(partition)
    .filter((name) => /\.(log|index|timeindex)$/.test(name))
    .map((name) => `${partition}/${name}`);
  const dumped = await dump(files);
  expect(dumped.complaints).toEqual([]);
  expect(fieldIn(dumped, files, /^baseOffset: (\d+)/).map(Number)).toEqual(range(0, 12).filter((at) => at !== 3));
});

test("Kafka's tool verifies a compacted log, and reads its delete horizons and the index of aborts after it", async () => {
  const folder = temporaryFolder();
  const { log, clock, close } = await openCompacted({
    disk: new NodeDisk(),
    paths: [folder],
    config: { indexIntervalBytes: 0 },
  });
  await putSegment(log, 'a=1', inTransaction(keyed('b=1 c=1', { producerId: 7, codec: 'lz4' })), marker(7, 'commit'));
  await putSegment(log, 'a=2 b=');
  await clean(log);
  put(log, inTransaction(keyed('a=3', { producerId: 8 })), marker(8, 'abort'));
  await close();
  const pathsOf = (pattern: RegExp) =>
    readdirSync(`${folder}/orders-0`).flatMap((name) => (pattern.test(name) ? `${folder}/orders-0/${name}` : []));
  const files = pathsOf(/\.(log|index|timeindex)$/);
  const dumped = await dump(files, '--deep-iteration');
  expect(dumped.complaints).toEqual([]);
  expect(fieldIn(dumped, files, /^\| offset: (\d+)/).map(Number)).toEqual([2, 3, 4, 5, 6, 7]);
  expect(fieldIn(dumped, files, /deleteHorizonMs: OptionalLong\[(\d+)/)).toEqual([
    String(clock.nowMs() + RETENTION_MS),
  ]);
  const aborts = pathsOf(/\.txnindex$/);
  expect(fieldIn(await dump(aborts), aborts, / (producerId: .*)/)).toContain(
    'producerId: 8 firstOffset: 6 lastOffset: 7 lastStableOffset: 8',
  );
});

test("Kafka's tool reads the batches that compaction has emptied", async () => {
  const folder = temporaryFolder();
  const { log, close } = await openCompacted({ disk: new NodeDisk(), paths: [folder] });
  await putSegment(log, keyed('a=1 b=1', { producerId: 7, codec: 'gzip' }));
  await putSegment(log, 'a=2 b=2');
  await clean(log);
  await close();
  const files = await filesIn(`${folder}/orders-0`, '.log');
  const dumped = await dump(files, '--print-data-log');
  expect(dumped.complaints).toEqual([]);
  expect(fieldIn(dumped, files, / count: (\d+)/)).toEqual(['0', '2']);
});
