import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NodeDisk } from '../../../src/platform/disk/node-disk';
import { repairLog } from '../../../src/storage/repair';
import { appendNumbered, NUMBERED_BYTES, openLog, range, storageHost } from '../../support/storage-rig';
import { temporaryFolder } from '../../support/temporary-folder';
import { runKafkaTool } from '../peers/kafka';
import { dump, fieldIn } from './dump-log-segments';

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
  const { stdout, stderr } = await runKafkaTool('kafka.tools.DumpLogSegments', ['--files', snapshot]);
  const entries = [...stdout.matchAll(/producerId: (\d+) .* lastSequence: (\d+) lastOffset: (\d+)/g)];
  expect(stderr).toBe('');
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
