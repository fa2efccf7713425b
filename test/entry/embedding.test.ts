import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startBroker, type BrokerOptions } from '../../src/entry/broker';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { startCluster, type ClusterOptions } from '../../src/testing/start-cluster';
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

  test.each([
    [{ brokers: 3 }, 'UNSUPPORTED_SETTING', 'brokers is 3, but only 1 works so far'],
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
