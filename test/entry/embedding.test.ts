import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startBroker, type BrokerOptions } from '../../src/entry/broker';
import { startCluster } from '../../src/testing/start-cluster';
import { temporaryFolder } from '../support/temporary-folder';
import { metadataOf } from '../testing/kit-rig';

const onLoopback = (folder: string) => ({ listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': [folder] });
const failure = (code: string, message: string) => ({ code, message: expect.stringContaining(message) });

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
