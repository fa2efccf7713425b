import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { partitionForKey, serdes } from '../../src/entry/client';
import { startCluster, type ClusterOptions } from '../../src/testing/start-cluster';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';
import { clientOf, clusterForTest, failure, metadataOf, recordsFor, REPLICATED, valuesOf } from './kit-rig';

test('clusters run side by side, take settings, and write no file', async () => {
  const root = temporaryFolder();
  vi.stubEnv('TMPDIR', root).stubEnv('TEMP', root);
  onTestFinished(() => void vi.unstubAllEnvs());
  const settings = { 'num.partitions': 3, 'log.retention.ms': Infinity };
  const [first, second] = await Promise.all([startCluster({ brokers: 1, settings }), startCluster()]);
  await metadataOf(first.bootstrapServers, 'orders');
  await expect.poll(async () => (await metadataOf(first.bootstrapServers)).topics[0]?.partitions).toHaveLength(3);
  expect((await metadataOf(second.bootstrapServers)).topics).toEqual([]);
  expect(readdirSync(root)).toEqual([]);
  expect(await clientOf(first).admin().describeLogDirs()).toMatchObject([{ totalBytes: 512 * 2 ** 20 }]);
  await Promise.all([first.close(), first.close(), second[Symbol.asyncDispose]()]);
  await expect(metadataOf(first.bootstrapServers)).rejects.toThrow('ECONNREFUSED');
  await expect(first.read('orders')).rejects.toMatchObject(failure('CLOSED', 'The cluster is closed.'));
});

test.each([3, 16])('%i brokers all know each other as soon as it resolves', async (brokers) => {
  await using cluster = await startCluster({ brokers });
  const views = await Promise.all(cluster.bootstrapServers.map((address) => metadataOf([address])));
  const expected = cluster.bootstrapServers.map((address, index) => `${index + 1} at ${address}`);
  expect(expected).toHaveLength(brokers);
  for (const view of views) {
    expect(new Set(view.brokers.map(({ nodeId, host, port }) => `${nodeId} at ${host}:${port}`))).toEqual(
      new Set(expected),
    );
  }
});

test('with two brokers, groups get by with two replicas of their offsets', async () => {
  await using cluster = await startCluster({ brokers: 2, settings: { 'offsets.topic.num.partitions': 1 } });
  const { topics } = await metadataOf(cluster.bootstrapServers, '__consumer_offsets');
  expect(topics[0]!.partitions[0]!.replicaNodes).toHaveLength(2);
});

test('topics and records are there as soon as it resolves', async () => {
  const cluster = await clusterForTest({
    brokers: 2,
    settings: { 'auto.create.topics.enable': false },
    topics: [
      'empty',
      { topic: 'orders', partitionCount: 5, replicationFactor: 2, configs: { 'retention.ms': -1 } },
      { topic: 'placed', replicaAssignment: [[2]] },
    ],
    records: [
      { topic: 'orders', key: 'a', value: 'é', headers: { trace: 't', none: null }, timestamp: 7 },
      { topic: 'orders', key: 'a', value: null },
      { topic: 'implied', value: Uint8Array.of(0, 255), partition: 0 },
    ],
  });
  const partition = partitionForKey('a', 5);
  expect(await cluster.read('orders')).toEqual([
    { topic: 'orders', partition, offset: 0, timestamp: 7, key: 'a', value: 'é', headers: { trace: 't', none: null } },
    { topic: 'orders', partition, offset: 1, timestamp: expect.any(Number), key: 'a', value: null, headers: {} },
  ]);
  expect(await cluster.read('implied', { value: serdes.bytes })).toMatchObject([{ value: Buffer.of(0, 255) }]);
  expect(await valuesOf(cluster, 'empty')).toEqual([]);
  expect(await cluster.leaderOf({ topic: 'placed', partition: 0 })).toBe(2);
  const [described] = await clientOf(cluster)
    .admin()
    .describeConfigs([{ type: 'topic', name: 'orders' }]);
  expect(described!.configs['retention.ms']).toMatchObject({ value: '-1', source: 'topic' });
});

test("more records than a producer's buffer holds are written in order", async () => {
  const large = 'x'.repeat(900_000);
  const values = Array.from({ length: 12_000 }, (_, index) => (index < 80 ? `${index}${large}` : String(index)));
  const cluster = await clusterForTest({ records: values.map((value) => ({ topic: 'bulk', value })) });
  const read = await valuesOf(cluster, 'bulk');
  expect(read).toHaveLength(values.length);
  expect(read.every((value, index) => value === values[index])).toBe(true);
});

describe('in a folder', () => {
  test('three brokers each store a write, log under their names, and stop without a complaint', async () => {
    const [folder, logger] = [temporaryFolder(), recordingLogger()];
    const cluster = await clusterForTest({ brokers: 3, settings: REPLICATED, folder, logger });
    await cluster.send(recordsFor('orders', 'a parcel'));
    for (const broker of ['broker-1', 'broker-2', 'broker-3']) {
      expect(readFileSync(join(folder, broker, 'orders-0/00000000000000000000.log'), 'latin1')).toContain('a parcel');
      expect(logger.entries).toContainEqual(
        expect.objectContaining({ message: 'Listening', fields: expect.objectContaining({ on: broker }) }),
      );
    }
    await cluster.close();
    expect(logger.entries.filter(({ level }) => level === 'warn' || level === 'error')).toEqual([]);
  });

  test('a later start finds the brokers and the records, and seeds only new topics', async () => {
    const folder = temporaryFolder();
    const options = {
      folder,
      topics: [{ topic: 'orders', replicationFactor: 2 }],
      records: recordsFor('orders', 'seed'),
    };
    const first = await clusterForTest({ ...options, brokers: 2 });
    await first.send(recordsFor('orders', 'later'));
    await expect(startCluster({ folder })).rejects.toMatchObject({ code: 'DATA_FOLDER_LOCKED' });
    await first.crashBroker(2);
    await first.close();
    await expect(startCluster({ folder, brokers: 1 })).rejects.toMatchObject(
      failure('INVALID_SETTING', 'needs 2 brokers'),
    );

    const second = await clusterForTest({ ...options, records: [...options.records, ...recordsFor('new', 'fresh')] });
    expect(second.bootstrapServers).toHaveLength(2);
    expect([await valuesOf(second, 'orders'), await valuesOf(second, 'new')]).toEqual([['seed', 'later'], ['fresh']]);
  });

  test('a seeding that fails is undone, so the next start does it whole', async () => {
    const folder = temporaryFolder();
    const records = recordsFor('orders', 'small', 'x'.repeat(2_000_000));
    await expect(startCluster({ folder, records })).rejects.toMatchObject(
      failure('INVALID_SETTING', 'max.message.bytes'),
    );
    const cluster = await clusterForTest({ folder, records, settings: { 'message.max.bytes': 3_000_000 } });
    expect(await valuesOf(cluster, 'orders')).toHaveLength(2);
  });

  test('a file is no folder', async () => {
    const folder = join(temporaryFolder(), 'file');
    writeFileSync(folder, '');
    await expect(startCluster({ folder })).rejects.toMatchObject(failure('DATA_FOLDER_UNUSABLE', folder));
  });
});

test.each([
  [{ brokers: 17 }, 'brokers must be a whole number from 1 to 16'],
  [{ brokers: 0 }, 'brokers must be a whole number from 1 to 16'],
  [{ settings: { 'zookeeper.connect': 'localhost' } }, 'the cluster chooses zookeeper.connect'],
  [{ brokers: 3, settings: { 'num.partitions': 0 } }, 'num.partitions must be at least 1'],
  [{ brokers: '1' }, 'brokers must be a whole number'],
  [{ broker: 1 }, 'Did you mean brokers?'],
  [3, 'the options must be an object'],
  [{ settings: new Map() }, 'settings must be an object'],
  [{ settings: { 'log.dirs': 'mine' } }, 'the cluster chooses log.dirs'],
  [{ settings: { 'num.partitions': 0 } }, 'startCluster: num.partitions must be at least 1'],
  [{ worker: 'yes' }, 'worker must be true or false'],
  [{ waitTimeoutMs: NaN }, 'waitTimeoutMs must be a number of 0 or more'],
  [{ folder: ' ' }, 'folder must be a path'],
  [{ folder: 'a,b' }, "can't hold a comma"],
  [{ topics: 'orders' }, 'topics must be an array'],
  [{ topics: ['a b'] }, 'topics[0]: "a b" is no topic name'],
  [{ topics: ['a', { topic: 'a' }] }, 'topics[1]: a is named twice'],
  [{ topics: [{ topic: 'a', partitions: 2 }] }, 'topics[0]: there is no option "partitions"'],
  [{ topics: [{ topic: 'a', replicationFactor: 2 }] }, 'INVALID_REPLICATION_FACTOR'],
  [{ topics: [{ topic: 'a', configs: { 'retention.m': 1 } }] }, 'retention.m'],
  [
    { records: [{ topic: 'a', value: {} }] },
    'records[0]: value must be a string, bytes or null, got an object. For JSON',
  ],
  [{ records: [{ topic: 'a' }] }, 'value must be a string, bytes or null, got undefined'],
  [{ records: [{ topic: 'a', value: '', headers: new Map() }] }, 'headers must be a plain object'],
  [{ records: [{ topic: 'a', value: '', partition: 1 }] }, 'a has no partition 1: its last is 0'],
])('%j is refused', async (options, message) => {
  await expect(startCluster(options as ClusterOptions)).rejects.toMatchObject(failure('INVALID_SETTING', message));
});

test('without a worker, fake timers are refused rather than left to hang the test', async () => {
  const cluster = await clusterForTest();
  vi.useFakeTimers();
  try {
    await expect(startCluster()).rejects.toMatchObject(failure('INVALID_SETTING', 'worker: true'));
    await expect(cluster.read('orders')).rejects.toMatchObject(failure('INVALID_STATE', 'worker: true'));
    await cluster.close();
  } finally {
    vi.useRealTimers();
  }
});
