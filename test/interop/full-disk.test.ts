import { once } from 'node:events';
import { appendFileSync, existsSync, rmSync, statSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch, valuesIn } from '../support/batches';
import { topicResource } from '../support/config-requests';
import { connectRecordClient, type RecordClient } from '../support/record-client';
import { temporaryFolder } from '../support/temporary-folder';
import { BrokerCluster } from './peers/broker-cluster';
import { startMillraceThrough } from './peers/millrace';
import { Program } from './peers/program';

const DISK_BYTES = 16 * 2 ** 20;
/** No whole number of pages, so that the write which fills the disk is a short one. */
const valueAt = (offset: number) => `${offset} `.padEnd(100_001, '.');

/** A broker on a small file system, mounted in a namespace of its own, which needs no privilege. */
async function startOnSmallDisk() {
  const folder = temporaryFolder();
  const script = `mount -t tmpfs -o size=${DISK_BYTES} tmpfs "$1" && echo mounted && exec cat`;
  const holder = new Program('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', folder]);
  onTestFinished(async () => void (await holder.end('SIGKILL')));
  const failure = await Promise.race([once(holder.child.stdout, 'data').then(() => undefined), holder.failure()]);
  if (failure) throw new Error('This test needs a Linux that allows user namespaces.', { cause: failure });
  const pid = String(holder.child.pid);
  const broker = await startMillraceThrough(
    ['nsenter', '--target', pid, '--user', '--mount', '--preserve-credentials'],
    {
      'log.dirs': `${folder}/data`,
      'log.retention.check.interval.ms': 200,
      'log.retention.ms': -1,
    },
  );
  onTestFinished(() => broker.close());
  const client = await connectRecordClient(broker.port);
  for (const topic of ['orders', 'other']) await client.createTopic(topic, 1, { 'segment.bytes': 2 ** 20 });
  const fromOutside = `/proc/${pid}/root${folder}`;
  await expect
    .poll(() => existsSync(`${fromOutside}/data/.reserve`) && statSync(`${fromOutside}/data/.reserve`).size)
    .toBe(DISK_BYTES / 16);
  return { broker, client, strangersFile: `${fromOutside}/strangers-file` };
}

/** Gives the values that were acknowledged. */
async function writeUntilRefused(client: RecordClient, topic = 'orders') {
  const written: string[] = [];
  while (written.length * valueAt(0).length < 2 * DISK_BYTES) {
    const { errorCode } = await client.produce(makeBatch([valueAt(written.length)]), { topic });
    if (errorCode === ErrorCode.KAFKA_STORAGE_ERROR) return written;
    expect(errorCode).toBe(ErrorCode.NONE);
    written.push(valueAt(written.length));
  }
  throw new Error('The disk took more than it holds.');
}

async function expectRecords(client: RecordClient, expected: string[], from = 0) {
  const values: unknown[] = [];
  for (;;) {
    const { errorCode, records } = await client.fetch(from + values.length);
    expect(errorCode).toBe(ErrorCode.NONE);
    if (!records?.length) break;
    values.push(...valuesIn(records));
  }
  expect(values.length).toBe(expected.length);
  expect(values.findIndex((value, index) => value !== expected[index])).toBe(-1);
}

const untilWritten = (client: RecordClient, value: string) =>
  expect.poll(async () => (await client.produce(makeBatch([value]))).errorCode).toBe(ErrorCode.NONE);

test('a full disk refuses writes, serves all it took through a kill and a stop, and resumes after DeleteRecords', async () => {
  const { broker, client } = await startOnSmallDisk();
  const written = await writeUntilRefused(client);
  expect(written.length).toBeGreaterThan(100);
  expect((await client.produce(makeBatch(['a']), { topic: 'other' })).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  await expectRecords(client, written);

  let later = client;
  for (const end of ['kill', 'stop'] as const) {
    await broker[end]();
    await broker.start();
    later = await connectRecordClient(broker.port);
    await expectRecords(later, written);
  }

  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, offset: 100 }] }];
  const deletion = await later.wire.send(deleteRecordsApi, 2, { topics, timeoutMs: 30_000 });
  expect(deletion.topics[0].partitions[0]).toMatchObject({ errorCode: ErrorCode.NONE, lowWatermark: 100 });
  await untilWritten(later, 'resumed');
  await expectRecords(later, [...written.slice(100), 'resumed'], 100);
});

test('on a full disk retention can be lowered and a topic deleted, and each brings writes back', async () => {
  const { broker, client } = await startOnSmallDisk();
  await writeUntilRefused(client, 'other');
  await new BrokerCluster([broker]).setConfigs(topicResource('other'), { 'retention.bytes': 2 ** 20 });
  await untilWritten(client, 'after retention');

  await client.createTopic('doomed');
  await writeUntilRefused(client, 'doomed');
  expect((await client.deleteTopic('doomed')).errorCode).toBe(ErrorCode.NONE);
  await untilWritten(client, 'after the deletion');
  await expectRecords(client, ['after retention', 'after the deletion']);
});

test('a broker starts on a disk that another program filled while it was down, and resumes when that file goes', async () => {
  const { broker, client, strangersFile } = await startOnSmallDisk();
  await untilWritten(client, 'before');
  await broker.kill();
  expect(() => appendFileSync(strangersFile, Buffer.alloc(DISK_BYTES, 1))).toThrow(/ENOSPC/);

  await broker.start();
  const later = await connectRecordClient(broker.port);
  await expectRecords(later, ['before']);
  const written = await writeUntilRefused(later);
  rmSync(strangersFile);
  await untilWritten(later, 'after');
  await expectRecords(later, ['before', ...written, 'after']);
});
