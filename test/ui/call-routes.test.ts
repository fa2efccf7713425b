import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import * as v from 'valibot';
import { expect, onTestFinished, test } from 'vitest';
import { CallRoutes, MAX_BODY_BYTES, MAX_BODY_BYTES_AT_ONCE, MAX_CALLS_AT_ONCE } from '../../src/ui/server/call-routes';
import { consoleApp } from '../../src/ui/server/console-app';
import type { ConsoleOptions } from '../../src/ui/server/console-options';
import { change, query } from '../../src/ui/server/handler';
import { Refusal } from '../../src/ui/server/refusal';
import { recordingLogger } from '../support/recording-logger';
import { logIn, open, send } from './raw-requests';

/** The console's routes, on calls that need no cluster. */
async function serverForTest(more: Partial<ConsoleOptions> = {}) {
  const waiting: (() => void)[] = [];
  const wait = () => new Promise<void>((resolve) => waiting.push(resolve));
  const handlers = {
    wait: query(v.unknown(), wait),
    slowChange: change(v.unknown(), () => 'slow', wait),
    crash: query(v.unknown(), () => Promise.reject(new Error('A bug.'))),
    store: change(
      v.object({ topic: v.string(), value: v.string() }),
      ({ topic }) => topic,
      async ({ topic, value }) => {
        if (topic === 'full') throw new Refusal('CONFLICT', `No room for ${value}.`);
        return value.length;
      },
      (storedCount) => ({ storedCount }),
    ),
  };
  const downloads = new Hono().get('/file', (context) => context.body('all\n'));
  const logger = recordingLogger();
  const options = { port: 0, isReadOnly: false, assetsFolder: '', ...more };
  const calls = new CallRoutes(handlers, options.isReadOnly, logger);
  const app = consoleApp({ calls: calls.routes, downloads, pages: new Hono() }, options, logger);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, logger, waiting, calls };
}

test('a change may hold 8 MiB in base64, and a larger body is refused whether or not it says its size', async () => {
  const { url } = await serverForTest();
  const value = Buffer.alloc(8 * 1024 ** 2).toString('base64');
  expect((await send(url, '/api/calls/store', { body: { topic: 'a', value } })).json).toBe(value.length);

  const declared = open(url, '/api/calls/store', {
    method: 'POST',
    headers: { 'Content-Length': `${MAX_BODY_BYTES.change + 1}` },
  });
  declared.sent.flushHeaders();
  expect(await declared.reply()).toMatchObject({ status: 413, json: { message: expect.stringContaining('12 MiB') } });
  const chunked = open(url, '/api/calls/wait', { method: 'POST' });
  chunked.sent.write(Buffer.alloc(MAX_BODY_BYTES.query + 1, ' '));
  expect(await chunked.reply()).toMatchObject({ status: 413, json: { message: expect.stringContaining('1 MiB') } });
  expect((await send(url, '/api/calls/store', { body: '{' })).json.message).toBe('The request is not JSON.');
});

test('calls over the limit are refused until others end', async () => {
  const { url, waiting } = await serverForTest();
  const store = () => send(url, '/api/calls/store', { body: { topic: 'a', value: '' } });
  const replies = Array.from({ length: MAX_CALLS_AT_ONCE }, () => send(url, '/api/calls/wait', { body: {} }));
  await expect.poll(() => waiting.length).toBe(MAX_CALLS_AT_ONCE);
  expect(await store()).toMatchObject({ status: 429 });
  for (const end of waiting) end();
  await Promise.all(replies);
  expect(await store()).toMatchObject({ status: 200 });
});

test('large bodies share a budget, and one that is abandoned gives its share back', async () => {
  const { url } = await serverForTest();
  const statusOfSmall = async () => (await send(url, '/api/calls/store', { body: { topic: 'a', value: '' } })).status;
  const headers = { 'Content-Length': `${MAX_BODY_BYTES.change}`, Expect: '100-continue' };
  const large = Array.from({ length: MAX_BODY_BYTES_AT_ONCE / MAX_BODY_BYTES.change }, () =>
    open(url, '/api/calls/store', { method: 'POST', headers }),
  );
  await Promise.all(large.map(({ sent }) => once(sent, 'continue')));
  expect(await statusOfSmall()).toBe(429);
  large[0]!.sent.destroy();
  await expect.poll(statusOfSmall).toBe(200);
});

test('each change is logged with its user and its outcome, and never with a value', async () => {
  const { url, logger } = await serverForTest({ users: [{ name: 'operator', password: 'correct horse' }] });
  const headers = await logIn(url, 'operator', 'correct horse');
  for (const topic of ['orders', 'full', 7])
    await send(url, '/api/calls/store', { headers, body: { topic, value: 'secret' } });
  const asker = { call: 'store', user: 'operator', address: '127.0.0.1' };
  expect(logger.entries.slice(1)).toEqual([
    { level: 'info', message: 'Made a change', fields: { ...asker, subject: 'orders', storedCount: 6 } },
    { level: 'warn', message: 'A change failed', fields: { ...asker, subject: 'full', code: 'CONFLICT' } },
    { level: 'warn', message: 'A change failed', fields: { ...asker, code: 'INVALID_REQUEST' } },
  ]);
});

test('a change whose page has closed is seen through, and a stop can wait for it', async () => {
  const { url, logger, waiting, calls } = await serverForTest();
  const { sent } = open(url, '/api/calls/slowChange', { method: 'POST' });
  sent.end('{}');
  await expect.poll(() => waiting.length).toBe(1);
  sent.destroy();
  const logAtEnd = calls.changesEnded().then(() => logger.entries.map(({ message }) => message));
  await send(url, '/api/session');
  waiting[0]!();
  expect(await logAtEnd).toEqual(['Made a change']);
});

test('a bug in a call is logged, and only a GET starts a download', async () => {
  const { url, logger } = await serverForTest();
  expect(await send(url, '/api/calls/crash', { body: {} })).toMatchObject({ status: 500, json: { code: 'INTERNAL' } });
  expect(logger.entries).toMatchObject([{ level: 'error', fields: { error: expect.stringContaining('A bug.') } }]);
  expect(await send(url, '/api/downloads/file')).toMatchObject({ status: 200, text: 'all\n' });
  expect(await send(url, '/api/downloads/file', { method: 'HEAD' })).toMatchObject({ status: 404 });
});
