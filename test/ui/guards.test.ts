import { once } from 'node:events';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isExposed, sendsLoginsInClear } from '../../src/ui/server/console-options';
import { MAX_CONNECTIONS } from '../../src/ui/server/console-server';
import { isKnownHost } from '../../src/ui/server/site-check';
import { consoleForTest } from './console-rig';
import { logIn, send } from './raw-requests';

const users = [{ name: 'operator', password: 'correct horse' }];
const PUBLIC = 'https://kafka.example.com';

describe('where it listens', () => {
  test('only loopback, by its spelling, is not exposed', () => {
    const loopback = [undefined, '127.0.0.1', '127.8.9.10', '::1', '0:0:0:0:0:0:0:1', '::ffff:127.0.0.1', 'LocalHost'];
    const others = [
      '0.0.0.0',
      '::',
      '',
      '0',
      '192.0.2.1',
      '::ffff:192.0.2.1',
      '127.0.0.1.example',
      'localhost.example',
    ];
    expect(loopback.filter((host) => isExposed({ host }))).toEqual([]);
    expect(others.filter((host) => isExposed({ host }))).toEqual(others);
    expect(isExposed({ publicOrigins: [PUBLIC] })).toBe(true);
  });

  test('an exposed console refuses to start without a login', async () => {
    await expect(consoleForTest({}, { publicOrigins: [PUBLIC], users: [] })).rejects.toThrow('needs a login');
  });

  test('logins travel in clear wherever HTTP leaves the machine', () => {
    const tls = { cert: '', key: '' };
    const open = [{ host: '0.0.0.0' }, { tls, publicOrigins: ['http://kafka.example.com'] }];
    const safe = [{}, { host: '0.0.0.0', tls }, { publicOrigins: [PUBLIC] }];
    expect([...open, ...safe].filter(sendsLoginsInClear)).toEqual(open);
  });
});

describe('Host', () => {
  test('a name that another site controls gets nothing, and a tunnel from another port works', async () => {
    const { url } = await consoleForTest();
    for (const Host of ['rebound.example', 'localhost.example:8080', '127.0.0.1.example', '192.0.2.1']) {
      for (const path of ['/', '/api/session', '/assets/console.js']) {
        expect(await send(url, path, { headers: { Host } })).toMatchObject({ status: 403 });
      }
    }
    for (const Host of ['localhost:19999', '[::1]:19999', '127.0.0.1']) {
      const headers = { Host, Origin: `http://${Host}` };
      expect(await send(url, '/api/logout', { headers, body: {} })).toMatchObject({ status: 200 });
    }
  });

  test('on another address it also answers to addresses, and to the names of its machine', () => {
    const known = ['192.0.2.1', '[2001:db8::1]', 'console.example', hostname().toLowerCase(), 'localhost'];
    const options = { host: 'Console.example' };
    expect([...known, 'rebound.example'].filter((name) => isKnownHost(name, options))).toEqual(known);
  });

  test('a proxy is refused without a login, and served with one, whether or not it keeps Host', async () => {
    const forwarded = { 'X-Forwarded-For': '192.0.2.1' };
    const bare = await consoleForTest();
    expect((await send(bare.url, '/api/session', { headers: forwarded })).json.message).toContain('needs a login');

    const { url } = await consoleForTest({}, { users, publicOrigins: [PUBLIC] });
    for (const host of [{ Host: 'kafka.example.com' }, {}]) {
      const headers = { ...forwarded, ...host, Origin: PUBLIC };
      const cookie = await logIn(url, 'operator', 'correct horse', { headers });
      expect((await send(url, '/api/session', { headers: { ...headers, ...cookie } })).json.user).toBe('operator');
    }
  });
});

test("only the console's own pages may use /api, though any site may link to a page", async () => {
  const { url } = await consoleForTest();
  const statusOf = async (path: string, headers: Record<string, string | undefined>, body?: object) =>
    (await send(url, path, { headers, body })).status;
  for (const Origin of [
    undefined,
    'null',
    'http://other.example',
    'http://127.0.0.1:1',
    url.replace('http', 'https'),
  ]) {
    expect(await statusOf('/api/calls/produce', { Origin }, {})).toBe(403);
    expect(await statusOf('/api/login', { Origin }, {})).toBe(403);
  }
  expect(await statusOf('/api/session', { Origin: 'http://other.example' })).toBe(403);
  for (const site of ['cross-site', 'same-site']) {
    expect(await statusOf('/api/downloads/anything', { 'Sec-Fetch-Site': site })).toBe(403);
    expect(await statusOf('/topics', { 'Sec-Fetch-Site': site })).toBe(200);
  }
  const asForm = await send(url, '/api/calls/produce', { headers: { 'Content-Type': 'text/plain' }, body: {} });
  expect(asForm.json.message).toContain('application/json');
});

test('every reply forbids foreign scripts, frames and caches, and unknown paths of /api are JSON', async () => {
  const { url } = await consoleForTest();
  const unknown = await Promise.all([
    ...['/api', '/api/nothing', '/api/calls/produce', '/api/downloads/nothing'].map((path) => send(url, path)),
    ...['/api/nothing', '/api/calls/constructor', '/api/calls/a/b'].map((path) => send(url, path, { body: {} })),
  ]);
  for (const reply of unknown) expect(reply).toMatchObject({ status: 404, json: { code: 'NOT_FOUND' } });
  const others = await Promise.all([
    send(url, '/topics/orders'),
    send(url, '/assets/nothing.js'),
    send(url, '/', { body: {} }),
    send(url, '/', { headers: { Host: 'a@b' } }),
  ]);
  expect(others.map(({ status }) => status)).toEqual([200, 404, 404, 400]);
  for (const { headers } of [...unknown, ...others]) {
    expect(headers).toMatchObject({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    expect(headers['content-security-policy']).not.toContain('unsafe');
  }
});

test('an asset is compressed, validated, and kept for good only under the URL of its version', async () => {
  const { url } = await consoleForTest();
  const path = /src="([^"]+)"/.exec((await send(url, '/')).text)![1]!;
  const packed = await send(url, path, { headers: { 'Accept-Encoding': 'br, gzip' } });
  expect(gunzipSync(packed.bytes).toString()).toBe('/* console.js */');
  expect(packed.headers).toMatchObject({
    'content-encoding': 'gzip',
    'cache-control': 'max-age=31536000, immutable',
    vary: 'Accept-Encoding',
  });
  expect(await send(url, '/assets/console.js?v=older', { headers: { 'Accept-Encoding': 'gzip;q=0' } })).toMatchObject({
    text: '/* console.js */',
    headers: { 'cache-control': 'no-cache' },
  });
  const validated = (file: string) => send(url, file, { headers: { 'If-None-Match': packed.headers.etag } });
  expect(await validated(path)).toMatchObject({ status: 304, text: '' });
  expect(await validated('/assets/console.css')).toMatchObject({ status: 200 });
});

test('a connection over the limit is closed, and one that ends frees its place', async () => {
  const { url } = await consoleForTest();
  const sockets = Array.from({ length: MAX_CONNECTIONS }, () => connect(Number(new URL(url).port), '127.0.0.1'));
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  await expect(send(url, '/')).rejects.toThrow();
  sockets[0]!.destroy();
  await expect.poll(async () => (await send(url, '/')).status).toBe(200);
});
