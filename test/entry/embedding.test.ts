import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startBroker, type BrokerOptions } from '../../src/entry/broker';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { startCluster, type ClusterOptions } from '../../src/testing/start-cluster';
import { makeBatch } from '../support/batches';
import { connectRecordClient } from '../support/record-client';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';
import { WireClient } from '../support/wire-client';

const onLoopback = (folder: string) => ({ listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': [folder] });
const failure = (code: string, message: string) => ({ code, message: expect.stringContaining(message) });

async function metadataOf([address]: string[], topic?: string) {
  const client = await WireClient.connect(Number(address!.split(':')[1]));
  const topics = topic === undefined ? null : [{ name: topic }];
  return client.send(metadataApi, 12, { topics }).finally(() => client.close());
}

/** Where startCluster will make its folder. */
function ownTemporaryRoot() {
  const root = temporaryFolder();
  vi.stubEnv('TMPDIR', root).stubEnv('TEMP', root);
  onTestFinished(() => void vi.unstubAllEnvs());
  return root;
}

describe('startBroker', () => {
  test('settings win over the properties file, and the broker says where it is', async () => {
    const folder = temporaryFolder();
    const propertiesFile = join(folder, 'server.properties');
    writeFileSync(propertiesFile, 'broker.id=5\nbroker.rack=east\n');
    const settings = { ...onLoopback(join(folder, 'data')), 'broker.id': 6, 'broker.rack': undefined };
    await using broker = await startBroker({ propertiesFile, settings });
    const { port } = broker.listeners[0]!;
    expect(broker).toMatchObject({
      id: 6,
      bootstrapServers: [`127.0.0.1:${port}`],
      listeners: [{ name: 'PLAINTEXT' }],
    });
    expect(await metadataOf(broker.bootstrapServers)).toMatchObject({
      clusterId: broker.clusterId,
      brokers: [{ nodeId: 6, port, rack: 'east' }],
    });
  });

  test('closing, in any way and any number of times, frees the port and the folder', async () => {
    const settings = onLoopback(temporaryFolder());
    const first = await startBroker({ settings });
    await Promise.all([first.close(), first[Symbol.asyncDispose]()]);
    await first.close();
    await using second = await startBroker({
      settings: { ...settings, listeners: `PLAINTEXT://${first.bootstrapServers[0]}` },
    });
    expect(second.clusterId).toBe(first.clusterId);
  });

  test('a start that fails on its port leaves the folder unlocked', async () => {
    await using cluster = await startCluster();
    const settings = onLoopback(temporaryFolder());
    const taken = startBroker({ settings: { ...settings, listeners: `PLAINTEXT://${cluster.bootstrapServers[0]}` } });
    await expect(taken).rejects.toMatchObject({ code: 'LISTEN_FAILED' });
    await using broker = await startBroker({ settings });
    await expect(startBroker({ settings })).rejects.toMatchObject({ code: 'DATA_FOLDER_LOCKED' });
    expect(broker.id).toBe(1);
  });

  test.each([
    [{ setings: {} }, 'there is no option "setings". Did you mean settings?'],
    [{ numPartitions: 3 }, "Did you mean settings: { 'num.partitions': … }?"],
    [{ settings: { logDirs: '/x' } }, 'there is no setting "logDirs". Did you mean log.dirs?'],
    [{ settings: { 'num.partitions': 1.5 } }, 'startBroker: num.partitions must be a whole number, got "1.5".'],
    [{ settings: { 'broker.rack': null } }, 'broker.rack must be a string'],
    [{ settings: { 'log.dirs': ['/a,b'] } }, "can't hold a comma"],
    [{ logger: { info() {} } }, 'logger must have the methods'],
    [{ propertiesFile: 3 }, 'propertiesFile must be a path'],
    [{ propertiesFile: 'missing.properties' }, '"missing.properties": there is no such file'],
  ])('the wrong option in %j fails by name, and nothing is made', async (wrong: BrokerOptions | object, message) => {
    const folder = temporaryFolder();
    const options = { ...wrong, settings: { ...onLoopback(folder), ...(wrong as BrokerOptions).settings } };
    await expect(startBroker(options)).rejects.toMatchObject(failure('INVALID_SETTING', message));
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe('startCluster', () => {
  test('clusters run side by side, take settings, and leave nothing behind', async () => {
    const root = ownTemporaryRoot();
    const settings = { 'num.partitions': 3, 'log.retention.ms': Infinity };
    const [first, second] = await Promise.all([startCluster({ brokers: 1, settings }), startCluster()]);
    await metadataOf(first.bootstrapServers, 'orders');
    await expect.poll(async () => (await metadataOf(first.bootstrapServers)).topics[0]?.partitions).toHaveLength(3);
    expect((await metadataOf(second.bootstrapServers)).topics).toEqual([]);
    expect(readdirSync(root)).toHaveLength(2);
    await Promise.all([first.close(), first.close(), second[Symbol.asyncDispose]()]);
    expect(readdirSync(root)).toEqual([]);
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

  test('three brokers each store an acknowledged write, log under their names, and stop without a complaint', async () => {
    const root = ownTemporaryRoot();
    const logger = recordingLogger();
    const settings = { 'default.replication.factor': 3, 'min.insync.replicas': 3 };
    await using cluster = await startCluster({ brokers: 3, settings, logger });
    const { topics } = await metadataOf(cluster.bootstrapServers, 'orders');
    const leaderAddress = cluster.bootstrapServers[topics[0]!.partitions[0]!.leaderId - 1]!;
    const client = await connectRecordClient(Number(leaderAddress.split(':')[1]));
    await expect.poll(() => client.produce(makeBatch(['a parcel']))).toMatchObject({ errorCode: ErrorCode.NONE });

    const [folder] = readdirSync(root);
    for (const broker of ['broker-1', 'broker-2', 'broker-3']) {
      expect(readFileSync(join(root, folder!, broker, 'orders-0/00000000000000000000.log'), 'latin1')).toContain(
        'a parcel',
      );
      expect(logger.entries).toContainEqual(
        expect.objectContaining({ message: 'Listening', fields: expect.objectContaining({ on: broker }) }),
      );
    }
    await cluster.close();
    expect(logger.entries.filter(({ level }) => level === 'warn' || level === 'error')).toEqual([]);
    expect(readdirSync(root)).toEqual([]);
  });

  test('with two brokers, groups get by with two replicas of their offsets', async () => {
    await using cluster = await startCluster({ brokers: 2, settings: { 'offsets.topic.num.partitions': 1 } });
    const { topics } = await metadataOf(cluster.bootstrapServers, '__consumer_offsets');
    expect(topics[0]!.partitions[0]!.replicaNodes).toHaveLength(2);
  });

  test.each([
    [{ brokers: 17 }, 'INVALID_SETTING', 'brokers must be a whole number from 1 to 16'],
    [{ brokers: 0 }, 'INVALID_SETTING', 'brokers must be a whole number from 1 to 16'],
    [{ settings: { 'zookeeper.connect': 'localhost' } }, 'INVALID_SETTING', 'the cluster chooses zookeeper.connect'],
    [{ brokers: 3, settings: { 'num.partitions': 0 } }, 'INVALID_SETTING', 'num.partitions must be at least 1'],
    [{ brokers: '1' }, 'INVALID_SETTING', 'brokers must be a whole number'],
    [{ broker: 1 }, 'INVALID_SETTING', 'Did you mean brokers?'],
    [3, 'INVALID_SETTING', 'the options must be an object'],
    [{ settings: new Map() }, 'INVALID_SETTING', 'settings must be an object'],
    [{ settings: { 'log.dirs': 'mine' } }, 'INVALID_SETTING', 'the cluster chooses log.dirs'],
    [{ settings: { 'num.partitions': 0 } }, 'INVALID_SETTING', 'startCluster: num.partitions must be at least 1'],
  ])('%j is refused, and leaves no folder', async (options, code, message) => {
    const root = ownTemporaryRoot();
    await expect(startCluster(options as ClusterOptions)).rejects.toMatchObject(failure(code, message));
    expect(readdirSync(root)).toEqual([]);
  });
});
