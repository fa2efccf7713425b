import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { zooKeeperStoreOf } from '../../src/entry/settings-on-node';
import { brokerSettings } from '../support/broker-settings';

/** In ZooKeeper's first request it follows the frame's size, the protocol's version and the last zxid. */
const TIMEOUT_POSITION = 16;

test.each([
  [undefined, 6000],
  [45_000, 45_000],
])('with a zookeeper.session.timeout.ms of %s, ZooKeeper is asked for a session of %i ms', async (given, askedMs) => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const store = await zooKeeperStoreOf(
    brokerSettings({ 'zookeeper.connect': address, 'zookeeper.session.timeout.ms': given }),
  );
  onTestFinished(() => store!.close());

  const request = new Promise<Buffer>((resolve) =>
    server.on('connection', (socket) => socket.on('data', resolve).on('error', () => undefined)),
  );
  store!.openSession().catch(() => undefined);

  expect((await request).readInt32BE(TIMEOUT_POSITION)).toBe(askedMs);
});
