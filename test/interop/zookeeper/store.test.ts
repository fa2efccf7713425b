import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MAX_REQUEST_BYTES } from '../../../src/platform/zookeeper/request-size';
import { ZooKeeperStore } from '../../../src/platform/zookeeper/zookeeper-store';
import { create, describeMetadataStoreContract, remove, set } from '../../support/metadata-store-contract';
import { LOOPBACK } from '../peers/loopback';
import { startZooKeeper, type ZooKeeperEnsemble } from '../peers/zookeeper';
import { FaultProxy } from './fault-proxy';
import { LONG_SESSION_MS, newChroot, openSession } from './test-stores';

let zooKeeper: ZooKeeperEnsemble | undefined;
let port: number;
let address: string;

beforeAll(async () => {
  zooKeeper = await startZooKeeper();
  port = zooKeeper.servers[0]!.port;
  address = `${LOOPBACK}:${port}`;
});
afterAll(() => zooKeeper?.close());

describeMetadataStoreContract(
  'on ZooKeeper',
  async () => new ZooKeeperStore({ connectString: address + newChroot(), sessionTimeoutMs: LONG_SESSION_MS }),
);

describe('the connect string', () => {
  test('one that is malformed is refused', () => {
    const open = () => new ZooKeeperStore({ connectString: 'zk:port', sessionTimeoutMs: LONG_SESSION_MS });
    expect(open).toThrow(expect.objectContaining({ fault: 'refused', message: expect.stringContaining('zk:port') }));
  });

  test('a missing chroot is created, by several at once, and no path leads out of it', async () => {
    const chroot = `${newChroot()}/deep/er`;
    const [inside] = await Promise.all([openSession(address + chroot), openSession(address + chroot)]);
    await expect(inside.write([remove('/')])).rejects.toMatchObject({ fault: 'conflict' });
    await expect(inside.write([create('-beside')])).rejects.toMatchObject({ fault: 'conflict' });
    await inside.write([create('/a', 'inside')]);
    expect(await inside.read('/..')).toBeUndefined();
    expect(await inside.children('/')).toEqual(['a']);

    const outside = await openSession(address);
    expect(await outside.read(`${chroot}/a`)).toMatchObject({ data: 'inside' });
    expect(await outside.children('/')).toEqual(['tests']);
  });
});

test('a delete at version 0 is conditional', async () => {
  const session = await openSession(address + newChroot());
  await session.write([create('/a'), set('/a', 'changed')]);
  await expect(session.write([remove('/a', 0)])).rejects.toMatchObject({ fault: 'conflict' });
});

test('a write at the request limit is stored, and one byte more is refused unsent', async () => {
  const proxy = await FaultProxy.before(port);
  const session = await openSession(proxy.address + newChroot());
  const write = (name: string, dataBytes: number) =>
    session.write([create(`/${name}`, 'é'), set(`/${name}`, 'x'.repeat(dataBytes), 0), create('/é'), remove('/é')]);

  proxy.requestBytes = 0;
  await write('a', 0);
  const lengthPrefixBytes = 4;
  const roomBytes = MAX_REQUEST_BYTES - (proxy.requestBytes - lengthPrefixBytes);
  await write('b', roomBytes);
  expect((await session.read('/b'))!.data).toHaveLength(roomBytes);

  proxy.requestBytes = 0;
  await expect(write('c', roomBytes + 1)).rejects.toMatchObject({
    fault: 'refused',
    message: expect.stringContaining("1048576 bytes is over ZooKeeper's limit of 1048575"),
  });
  expect(proxy.requestBytes).toBe(0);
  expect(await session.read('/c')).toBeUndefined();
});

test('closing waits for the writes under way', async () => {
  const connectString = address + newChroot();
  const session = await openSession(connectString);
  const writes = Array.from({ length: 20 }, (_, index) => session.write([create(`/${index}`, 'x'.repeat(200_000))]));
  await session.close();
  await Promise.all(writes);
  expect(await (await openSession(connectString)).children('/')).toHaveLength(20);
});

describe('digest authentication', () => {
  const credentials = { username: 'millrace', password: 'right' };

  test("a user's nodes are closed to everyone else", async () => {
    const connectString = address + newChroot();
    const anonymous = await openSession(connectString);
    const mistaken = await openSession(connectString, { credentials: { ...credentials, password: 'wrong' } });
    const owner = await openSession(connectString, { credentials });
    await owner.write([create('/a', 'secret'), create('/a/x')]);

    for (const other of [anonymous, mistaken]) {
      const calls = [
        () => other.read('/a'),
        () => other.children('/a'),
        () => other.watch('/a', () => undefined),
        ...[set('/a', ''), create('/a/y'), remove('/a/x')].map((operation) => () => other.write([operation])),
      ];
      for (const call of calls) await expect(call()).rejects.toMatchObject({ fault: 'refused' });
    }
    expect(await (await openSession(connectString, { credentials })).read('/a')).toMatchObject({ data: 'secret' });
  });

  test('a chroot that a user created does not open without the password', async () => {
    const parent = newChroot();
    await openSession(address + parent);
    await openSession(`${address}${parent}/private`, { credentials });
    for (const chroot of [`${parent}/private`, `${parent}/private/missing`]) {
      await expect(openSession(address + chroot)).rejects.toMatchObject({
        fault: 'refused',
        message: expect.stringContaining('Check the user name and password'),
      });
    }
  });

  test('a write that waited for a new connection is still made as the user', async () => {
    const chroot = newChroot();
    await openSession(address + chroot);
    const proxy = await FaultProxy.before(port);
    const session = await openSession(proxy.address + chroot, { credentials });
    await session.write([create('/a')]);
    proxy.hangsUpAtOnce = true;
    proxy.cut();
    await expect.poll(() => proxy.connectionCount).toBeGreaterThan(1);
    const write = session.write([set('/a', 'later', 0)]);
    proxy.heal();
    await write;
    expect(await session.read('/a')).toMatchObject({ data: 'later' });
  });
});
