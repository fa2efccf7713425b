import { createHash } from 'node:crypto';
import { cp, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder';
import { filesIn } from '../peers/files-in';
import { uniqueName, type Stage } from './stage';
import type { Part } from './suite';

const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
const FIRST = '0'.repeat(20);

const noise = (seed: string, outputLength: number) => createHash('shake256', { outputLength }).update(seed).digest();

/** A running broker may write its files between the two tools' runs. */
async function copyOf({ cluster }: Stage, topic: string, partition = 0) {
  const folder = temporaryFolder();
  const leader = await cluster.leaderOf(topic, partition);
  await cp(join(leader.dataFolder, `${topic}-${partition}`), folder, { recursive: true });
  return folder;
}

/** A rolled segment with every codec and both markers, and an active one. */
async function writePartition(stage: Stage) {
  const { cluster, client } = stage;
  const topic = uniqueName('dumped');
  await cluster.createTopic(topic, { configs: { 'index.interval.bytes': 1, 'segment.bytes': 2 ** 20 } });
  const headers = [
    { key: 'größe', value: 'x' },
    { key: 'none', value: null },
  ];
  for (const compressionType of CODECS) {
    await using producer = client.producer({ compressionType, lingerMs: 5 });
    await producer.sendBatch([
      { topic, key: 'text', value: 'two\nlines, \x1b[1m and 😀'.repeat(20), headers },
      { topic, key: 'tombstone', value: null },
      { topic, key: '', value: noise(compressionType, 3000) },
      { topic, value: Buffer.from('eda080 eda041 edbf f09080 c0af f4908080 e080 ed'.replaceAll(' ', ''), 'hex') },
    ]);
  }
  await using producer = client.producer({ transactionalId: topic });
  const abort = producer.transaction(async (transaction) => {
    await transaction.send({ topic, value: 'aborted' });
    throw new Error('on purpose');
  });
  await expect(abort).rejects.toThrow('on purpose');
  await producer.transaction((transaction) => transaction.send({ topic, value: 'committed' }));
  // The next transaction begins after the last one's marker, and is open when the segment rolls.
  await producer.transaction(async (transaction) => {
    for (const size of [10, 1_035_000, 10]) await transaction.send({ topic, value: 'x'.repeat(size) });
  });
  return cluster.until('the rolled segment has all its files', async () => {
    const folder = await copyOf(stage, topic);
    const sizes = await Promise.all(
      ['index', 'timeindex', 'txnindex'].map((kind) => stat(join(folder, `${FIRST}.${kind}`))),
    );
    return (
      sizes.every(({ size }) => size > 0 && size < 1000) && (await filesIn(folder, '.snapshot')).length > 0 && folder
    );
  });
}

async function logsOfInternalTopic(stage: Stage, topic: string) {
  const folders = await Promise.all([0, 1, 2].map((partition) => copyOf(stage, topic, partition)));
  return (await Promise.all(folders.map((folder) => filesIn(folder, '.log')))).flat().join();
}

export default ((stage) => {
  test('prints the same for every kind of file, sound and damaged', async () => {
    const folder = await writePartition(stage());
    const same = async (kinds: string[], ...flags: string[]) => {
      const args = ['--files', (await filesIn(folder, ...kinds)).join(), ...flags];
      return stage().same('dump-log', args);
    };

    const records = await same(['.log'], '--print-data-log');
    expect(new Set(records.match(/(?<=compresscodec: )\w+/g))).toEqual(new Set(CODECS));
    expect(records).toMatch(/endTxnMarker: ABORT.*endTxnMarker: COMMIT/s);
    await same(['.log']);
    await same(['.log'], '--deep-iteration', '--max-bytes', '5000');
    await same(['.log'], '--deep-iteration', '--skip-record-metadata');
    await same(['.log'], '--key-decoder-class', 'org.apache.kafka.tools.api.StringDecoder', '--skip-record-metadata');
    expect(await same(['.index', '.timeindex'])).toMatch(/position: [1-9].*timestamp: [1-9]/s);
    await same(['.index', '.timeindex'], '--verify-index-only', '--max-message-size', '2000000');
    expect(await same([`${FIRST}.index`, `${FIRST}.timeindex`], '--index-sanity-check')).toContain('passed');
    expect(await same(['.txnindex', '.snapshot'])).toMatch(/lastStableOffset: .*OptionalLong\[/s);

    const flipped = (at: number) => (bytes: Buffer) => Buffer.from(bytes).fill(bytes.at(at)! ^ 1, at, at + 1);
    const damages = [
      ['log', flipped(100), /isvalid: false/, /position 0, .*checksum/],
      ['log', (bytes: Buffer) => bytes.subarray(0, -9), /Found \d+ invalid bytes/, /a batch claims/],
      ['log', flipped(8), /Found \d+ invalid bytes/, /position 0, a batch claims/],
      ['index', flipped(3), /Mismatches in/, /position 0, the entry puts/],
      ['timeindex', flipped(7), /timestamp mismatch/, /position 0, the entry has timestamp/],
      ['snapshot', flipped(20), /Snapshot is corrupt/, /checksum/],
    ] as const;
    for (const [kind, damage, kafkasComplaint, ourComplaint] of damages) {
      const [file = ''] = await filesIn(folder, `.${kind}`);
      const sound = await readFile(file);
      await writeFile(file, damage(sound));
      const args = ['--files', file, '--print-data-log'];
      const [kafkas, ours] = [await stage().kafkas('dump-log', args), await stage().ours('dump-log', args)];
      expect(kafkas.stdout + kafkas.stderr).toMatch(kafkasComplaint);
      expect(ours).toEqual({ exitCode: 1, stdout: kafkas.stdout, stderr: expect.stringMatching(ourComplaint) });
      await writeFile(file, sound);
    }
  });

  test('decodes the same groups, offsets and transactions', async () => {
    const { cluster, client, admin } = stage();
    const topic = uniqueName('decoded');
    await cluster.createTopic(topic, { partitions: 2 });
    await using producer = client.producer({ transactionalId: topic });
    await producer.transaction(async (transaction) => {
      await transaction.send({ topic, value: 'x' });
      await transaction.sendOffsets(`${topic}-alone`, [{ topic, partition: 0, offset: 1, metadata: '"é"\x1b' }]);
    });
    // The second member turns the classic group into one of the consumer protocol.
    const classic = client.consumer({
      groupId: topic,
      topics: [topic],
      heartbeatIntervalMs: 100,
      groupInstanceId: 'fixed',
    });
    await classic.ready();
    const modern = client.consumer({ groupId: topic, topics: [new RegExp(topic)], groupProtocol: 'consumer' });
    const runs = [classic.run(() => undefined), modern.run(() => undefined)];
    await cluster.until('both are members', async () => (await admin.describeGroups([topic]))[0]?.members.length === 2);
    await classic.close();
    await Promise.all([modern.close(), ...runs]);
    await cluster.until('the group is deleted', () => admin.deleteGroups([`${topic}-alone`]));

    const offsets = await stage().same('dump-log', [
      '--offsets-decoder',
      '--files',
      await logsOfInternalTopic(stage(), '__consumer_offsets'),
    ]);
    const types = offsets.match(new RegExp(`(?<="type":")\\d+(?=","data":\\{"group(Id)?":"${topic})`, 'g'));
    expect(types).toEqual(expect.arrayContaining(['1', '2', '3', '5', '6', '7', '8']));
    for (const text of ['"subscription":{"topics":', '"supportedProtocols":', '\\u001B', '<DELETE>'])
      expect(offsets).toContain(text);
    const transactions = await stage().same('dump-log', [
      '--transaction-log-decoder',
      '--files',
      await logsOfInternalTopic(stage(), '__transaction_state'),
    ]);
    expect(transactions).toContain(`{"topic":"${topic}","partitionIds":[`);
  });
}) satisfies Part;
