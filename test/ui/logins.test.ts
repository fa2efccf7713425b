import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../src/ports/logger';
import { openAreas } from '../../src/ui/areas';
import { MAX_FAILURES } from '../../src/ui/server/login-throttle';
import { LOGIN_LIFETIME_MS, Logins, MAX_LOGINS_OF_USER } from '../../src/ui/server/logins';
import { newAuthority } from '../support/certificates';
import { recordingLogger } from '../support/recording-logger';
import { clientOf, clusterForTest } from '../testing/kit-rig';
import { consoleForTest, consoleOn } from './console-rig';
import { logIn, send } from './raw-requests';

const operator = { name: 'operator', password: 'correct horse' };
const deputy = { name: 'deputy', password: 'battery staple' };
const users = [operator, deputy];

/** The real table of calls and downloads, so that a new one is tested as soon as it is there. */
async function everyRoute() {
  const cluster = await clusterForTest();
  const client = clientOf(cluster);
  const areas = openAreas({ client, admin: client.admin(), logger: silentLogger });
  onTestFinished(() => areas.close());
  const calls = Object.entries(areas.handlers).map(([name, { kind }]) => ({ name, kind }));
  return { cluster, calls, downloads: areas.downloads.routes };
}

test('a read-only console refuses every change and no query, and a download is only ever a GET', async () => {
  const { cluster, calls, downloads } = await everyRoute();
  const { url } = await consoleOn(cluster, { isReadOnly: true });
  const refused: string[] = [];
  for (const { name } of calls) {
    if ((await send(url, `/api/calls/${name}`, { body: 'null' })).json.code === 'READ_ONLY') refused.push(name);
  }
  expect(refused).toEqual(calls.filter(({ kind }) => kind === 'change').map(({ name }) => name));
  expect(refused).toContain('produce');
  expect(downloads.filter(({ method }) => method !== 'GET')).toEqual([]);
  expect((await send(url, '/api/session')).json.isReadOnly).toBe(true);
});

test('no call and no download answers without a login, and the session says nothing of the cluster', async () => {
  const { cluster, calls, downloads } = await everyRoute();
  const { url } = await consoleOn(cluster, { users });
  const own = await logIn(url, operator.name, operator.password);
  const forged = { Cookie: own.Cookie.replace(/=.*/, '=made-up') };
  const requests = [
    ...calls.map(({ name }) => ({ path: `/api/calls/${name}`, body: 'null' })),
    ...downloads.map(({ path }) => ({ path: `/api/downloads${path}`, body: undefined })),
    { path: '/%61pi/calls/produce', body: 'null' },
  ];
  for (const { path, body } of requests) {
    const [bare, withForged, withOwn] = await Promise.all(
      [{}, forged, own].map(async (headers) => (await send(url, path, { headers, body })).status),
    );
    expect({ path, bare, withForged }).toEqual({ path, bare: 401, withForged: 401 });
    expect(withOwn).not.toBe(401);
  }
  expect((await send(url, '/api/session')).json).toEqual({
    needsLogin: true,
    user: null,
    isReadOnly: true,
    clusterAddresses: [],
  });
});

test("a login is a cookie that scripts can't read, and logging out ends it on the server", async () => {
  const logger = recordingLogger();
  const { url } = await consoleOn(await clusterForTest(), { users }, logger);
  const tryLogin = (body: object) => send(url, '/api/login', { body });
  const wrong = await tryLogin({ name: 'operator', password: deputy.password });
  expect(wrong.status).toBe(403);
  expect((await tryLogin({ name: operator.password, password: '' })).json).toEqual(wrong.json);

  const [cookie] = (await tryLogin(operator)).headers['set-cookie']!;
  expect(cookie).toMatch(/^millrace-login-\d+=[\w-]{43}; Max-Age=43200; Path=\/api; HttpOnly; SameSite=Strict$/);
  const headers = { Cookie: cookie!.split(';')[0] };
  expect((await send(url, '/api/session', { headers })).json).toMatchObject({ needsLogin: false, user: 'operator' });
  await send(url, '/api/logout', { headers, body: {} });
  expect((await send(url, '/api/session', { headers })).json).toMatchObject({ needsLogin: true, user: null });

  expect(logger.entries.filter(({ message }) => /log/i.test(message))).toMatchObject([
    { message: 'Refused a login', fields: { user: 'operator' } },
    { message: 'Refused a login', fields: { user: undefined } },
    { message: 'Logged in', fields: { user: 'operator' } },
  ]);
  expect(JSON.stringify(logger.entries)).not.toMatch(/horse|staple/);
});

test('over HTTPS the cookie never travels in clear', async () => {
  const authority = newAuthority();
  const leaf = authority.issue();
  const tls = { cert: leaf.chain, key: String(leaf.privateKey.export({ format: 'pem', type: 'pkcs8' })) };
  const { url } = await consoleForTest({}, { users, tls });
  const { headers } = await send(url, '/api/login', { body: operator, ca: authority.certificate });
  expect([url, headers['set-cookie']![0]]).toEqual([
    expect.stringMatching(/^https:/),
    expect.stringContaining('; Secure'),
  ]);
});

test("a login ends with its lifetime, and a user's oldest gives way at the limit", () => {
  let nowMs = 0;
  const logins = new Logins(users, () => nowMs);
  const ofDeputy = logins.logIn(deputy, 'a')!;
  const tokens = Array.from({ length: MAX_LOGINS_OF_USER + 1 }, () => logins.logIn(operator, 'a')!);
  nowMs = LOGIN_LIFETIME_MS - 1;
  expect([ofDeputy, tokens[0]!, tokens[1]!].map((token) => logins.userOf(token))).toEqual([
    'deputy',
    undefined,
    'operator',
  ]);
  nowMs++;
  expect(logins.userOf(ofDeputy)).toBeUndefined();
});

test('wrong passwords stop a guesser for a minute, even with the right one, before they stop anyone else', () => {
  let nowMs = 0;
  const logins = new Logins(users, () => nowMs);
  const guess = (count: number, nameOf: (index: number) => string, addressOf: (index: number) => string) => {
    for (let index = 0; index < count; index++) {
      expect(logins.logIn({ name: nameOf(index), password: 'guess' }, addressOf(index))).toBeUndefined();
    }
  };
  guess(
    MAX_FAILURES.ofUserAtAddress,
    () => 'operator',
    () => 'a',
  );
  nowMs = 20_000;
  expect(() => logins.logIn(operator, 'a')).toThrow('Try again in 40 s.');
  expect([logins.logIn(operator, 'b'), logins.logIn(deputy, 'a')]).not.toContain(undefined);

  guess(MAX_FAILURES.ofAddress - MAX_FAILURES.ofUserAtAddress, String, () => 'a');
  expect(() => logins.logIn(deputy, 'a')).toThrow('Too many');
  guess(MAX_FAILURES.inAll - MAX_FAILURES.ofAddress, () => 'operator', String);
  expect(() => logins.logIn(deputy, 'b')).toThrow('Too many');
  nowMs = 60_000;
  expect(logins.logIn(operator, 'a')).toBeDefined();
});
