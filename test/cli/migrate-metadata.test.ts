import { existsSync } from 'node:fs';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildBundles, millrace } from './command-line';

beforeAll(buildBundles);

test.each([
  ['no address', () => [], 'Say where the metadata goes'],
  ['a bad chroot', (address) => ['--zookeeper', `${address}/a//b`], '--zookeeper'],
  ['no metadata', (address) => ['--zookeeper', `${address}/millrace`], "holds a single broker's metadata"],
])('with %s, migrate-metadata says so before it connects or makes a folder', async (_, argsFor, problem) => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { cwd, ended } = millrace([
    'migrate-metadata',
    ...argsFor(`127.0.0.1:${(server.address() as AddressInfo).port}`),
  ]);
  expect(await ended).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(problem) });
  expect([existsSync(join(cwd, 'millrace-data')), connections]).toEqual([false, 0]);
});
