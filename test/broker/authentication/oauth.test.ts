import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Settings } from '../../../src/entry/broker-options';
import type { ClientMechanism } from '../../../src/rpc/sasl/client-mechanism';
import { configuredMechanism } from '../../../src/rpc/sasl/configured-mechanism';
import { oauthBearerMechanism } from '../../../src/rpc/sasl/oauth-client';
import { brokerSettings } from '../../support/broker-settings';
import { newAuthority } from '../../support/certificates';
import { jwtPartOf, signingKey, startFaultyProvider } from './faulty-provider';
import { temporaryFolder } from '../../support/temporary-folder';
import { fakeTimeHost, OAUTH_MODULE, OWN, refusedWith, saslRig, SOON } from './sasl-rig';

const INVALID = refusedWith('{"status":"invalid_token"}');
const ONLY_OAUTH = { 'sasl.enabled.mechanisms': 'OAUTHBEARER' };
const bearer = (token: string) => oauthBearerMechanism(() => ({ token, extensions: { traceId: 'a b' } }));

async function oauthRig(settings: Settings = {}, tls?: Parameters<typeof startFaultyProvider>[1]) {
  const host = fakeTimeHost();
  const provider = await startFaultyProvider(() => host.clock.nowMs(), tls);
  onTestFinished(() => provider.close());
  const keys = { [`${OWN}oauthbearer.sasl.oauthbearer.jwks.endpoint.url`]: provider.keysUrl };
  const rig = await saslRig({ ...ONLY_OAUTH, ...keys, ...settings }, host);
  const configured = (options: string, more: Settings = {}) => {
    const endpoint = { 'sasl.oauthbearer.token.endpoint.url': provider.tokenUrl };
    const given = brokerSettings({ ...endpoint, 'sasl.jaas.config': `${OAUTH_MODULE} ${options};`, ...more });
    return configuredMechanism('OAUTHBEARER', given, host) as ClientMechanism;
  };
  /** Lets time pass for as long as the login waits for the keys to be read again. */
  async function logInLater(token: string) {
    let outcome: unknown;
    void rig.logIn(bearer(token)).then((settled) => (outcome = settled));
    await expect.poll(async () => outcome ?? rig.clock.advance(250), { ...SOON, interval: 30 }).toBeDefined();
    return outcome;
  }
  return { ...rig, provider, configured, logInLater };
}

describe('a token', () => {
  const expecting = { 'sasl.oauthbearer.expected.issuer': 'us', 'sasl.oauthbearer.expected.audience': 'kafka,other' };
  const sound = { iss: 'us', aud: ['kafka', 'mail'] };

  test('is taken only if each of its claims is in order', async () => {
    const { provider, logIn, clock, logged } = await oauthRig(expecting);
    const now = clock.nowMs() / 1000;
    const outcomeOf = (claims: object) => logIn(bearer(provider.tokenOf('ann', { ...sound, ...claims })));

    for (const claims of [{}, { exp: now - 29 }, { nbf: now + 29 }, { aud: 'other' }]) {
      expect(await outcomeOf(claims), JSON.stringify(claims)).toBe('User:ann');
    }
    const faults = [{ exp: now - 30 }, { nbf: now + 31 }, { iss: 'them' }, { aud: 'mail' }, { sub: 7 }, { sub: ' ' }];
    const gaps = ['exp', 'iat', 'iss', 'aud', 'sub'].map((name) => ({ [name]: undefined }));
    for (const claims of [...faults, ...gaps])
      expect(await outcomeOf(claims), Object.keys(claims)[0]).toMatchObject(INVALID);
    expect(logged()).toContain('unexpected \\"iss\\" claim value');
    expect(logged()).not.toContain('eyJ');
    expect(provider.keyReads).toBe(1);
  });

  test('is refused unless one of the keys signed it', async () => {
    const { provider, logInLater } = await oauthRig();
    const claims = provider.claimsOf('ann');
    const [header, , signature] = provider.tokenOf('bob').split('.');
    const symmetric = `${jwtPartOf({ alg: 'HS256', kid: 'first' })}.${jwtPartOf(claims)}`;
    const publicKey = JSON.stringify(provider.keys[0].jwk);

    for (const token of [
      `${header}.${jwtPartOf(claims)}.${signature}`,
      signingKey('first').sign(claims),
      `${jwtPartOf({ alg: 'none' })}.${jwtPartOf(claims)}.`,
      `${symmetric}.${createHmac('sha256', publicKey).update(symmetric).digest('base64url')}`,
      'opaque',
    ]) {
      expect(await logInLater(token)).toMatchObject(INVALID);
    }
  });

  test('for some audience is refused by a broker that expects none', async () => {
    const { provider, logIn } = await oauthRig({ 'sasl.oauthbearer.sub.claim.name': 'email' });

    expect(await logIn(bearer(provider.tokenOf('1', { email: 'a@b' })))).toBe('User:a@b');
    expect(await logIn(bearer(provider.tokenOf('1', { email: 'a@b', aud: 'mail' })))).toMatchObject(INVALID);
  });

  test('ends its session when it expires, or sooner by the setting', async () => {
    const { provider, wire } = await oauthRig({ 'connections.max.reauth.ms': 150_000 });
    async function lifetimeOf(seconds: number) {
      const connection = await wire();
      await connection.shake('OAUTHBEARER');
      const token = provider.tokenOf('ann', { exp: provider.claimsOf('').iat + seconds });
      return (await connection.token(`n,,\x01auth=Bearer ${token}\x01\x01`)).sessionLifetimeMs;
    }

    expect([await lifetimeOf(100), await lifetimeOf(1e300), await lifetimeOf(-10)]).toEqual([100_000, 150_000, 20_000]);
  });
});

describe('the keys', () => {
  test('are read again for a new key, once for many logins, and a withdrawn one goes at the next refresh', async () => {
    const { provider, logIn, logInLater, clock } = await oauthRig({
      'sasl.oauthbearer.jwks.endpoint.refresh.ms': 5000,
    });
    const old = provider.tokenOf('ann');
    await logIn(bearer(old));

    provider.keys.unshift(signingKey('second', 'RS256'));
    const outcomes = await Promise.all(['a', 'b', 'c'].map((user) => logInLater(provider.tokenOf(user))));
    expect(outcomes).toEqual(['User:a', 'User:b', 'User:c']);
    expect(provider.keyReads).toBeLessThanOrEqual(1 + clock.monotonicMs() / 1000);

    provider.keys.pop();
    await clock.advance(5000);
    await expect.poll(() => logInLater(old), SOON).toMatchObject(INVALID);
  });

  test('are each tried for a token that names none', async () => {
    const path = join(temporaryFolder(), 'keys.json');
    const keys = [signingKey(undefined), signingKey(undefined)];
    writeFileSync(path, JSON.stringify({ keys: keys.map(({ jwk }) => jwk) }));
    const rig = await saslRig({ ...ONLY_OAUTH, 'sasl.oauthbearer.jwks.endpoint.url': pathToFileURL(path).href });

    expect(await rig.logIn(bearer(keys[1].sign({ sub: 'ann', iat: 0, exp: 2e9 })))).toBe('User:ann');
  });

  test.each([
    ['an error', (response) => response.writeHead(503).end(), 'status 503'],
    ['a redirect', (response) => response.writeHead(302, { location: '/keys' }).end(), 'status 302'],
    ['a page', (response) => response.end('<html>'), 'not a JSON Web Key Set'],
    ['too much', (response) => response.end(Buffer.alloc(2 ** 20 + 1)), 'over the limit'],
    ['half a reply', (response) => response.write('{'), 'no whole reply came within 300 ms'],
  ] as [string, (response: import('node:http').ServerResponse) => unknown, string][])(
    'outlast an endpoint that sends %s, and a new key is then no failed login',
    async (_, answer, cause) => {
      const timeouts = { 'sasl.login.connect.timeout.ms': 150, 'sasl.login.read.timeout.ms': 150 };
      const { provider, logIn, logInLater, logged, clock } = await oauthRig(cause.includes('300') ? timeouts : {});
      const old = provider.tokenOf('ann');
      await expect.poll(() => logInLater(old), SOON).toBe('User:ann');
      provider.keys.unshift(signingKey('second'));
      provider.fault = (_request, response) => answer(response);
      await clock.advance(1000);

      expect(await logIn(bearer(provider.tokenOf('bob')))).toMatchObject({ wasSent: false, rejection: undefined });
      expect(await logIn(bearer(old))).toBe('User:ann');
      expect(logged()).toContain(cause);

      provider.fault = undefined;
      await expect.poll(() => logInLater(provider.tokenOf('bob')), SOON).toBe('User:bob');
    },
  );
});

describe('the client-credentials grant', () => {
  const ANN = 'clientId="ann" clientSecret="ann-secret" scope="read write"';

  test('gets one token for all connections, and a new one before it expires', async () => {
    const { provider, configured, clientWith, clock, counts, connections } = await oauthRig();
    const mechanism = configured(ANN);
    const clients = [clientWith(mechanism), clientWith(mechanism)];

    for (let seconds = 0; seconds <= 200; seconds += 10) {
      expect(await Promise.all(clients.map((ask) => ask()))).toEqual(['User:ann', 'User:ann']);
      await clock.advance(10_000);
    }

    const grant = { login: 'ann:ann-secret', body: 'grant_type=client_credentials&scope=read+write' };
    expect(provider.grants).toEqual([grant, grant, grant]);
    expect([connections(), counts]).toMatchObject([2, { renewed: 4, expired: 0 }]);
  });

  test('keeps to the old token while the endpoint is down, and pauses between tries', async () => {
    const { provider, configured, logIn, clock } = await oauthRig();
    const mechanism = configured(ANN);
    await logIn(mechanism);
    provider.fault = (_, response) => response.writeHead(503).end();

    await clock.advance(90_000);
    expect([await logIn(mechanism), await logIn(mechanism)]).toEqual(['User:ann', 'User:ann']);
    expect(provider.grants).toHaveLength(2);

    await clock.advance(10_000);
    expect(await logIn(mechanism)).toMatchObject({ rejection: { code: 'CREDENTIALS_UNAVAILABLE' } });
    provider.fault = undefined;
    await clock.advance(200);
    expect(await logIn(mechanism)).toBe('User:ann');
  });

  test('replaces a token that the broker refuses', async () => {
    const { provider, configured, logIn, clock } = await oauthRig({ 'sasl.oauthbearer.expected.issuer': 'us' });
    const mechanism = configured(ANN);
    expect([await logIn(mechanism), await logIn(mechanism)]).toMatchObject([INVALID, INVALID]);
    expect(provider.grants).toHaveLength(1);

    const token = provider.tokenOf('ann', { iss: 'us' });
    provider.fault = (_, response) => response.end(JSON.stringify({ access_token: token }));
    await clock.advance(10_000);

    expect(await logIn(mechanism)).toBe('User:ann');
  });

  test('fails for good with a wrong secret, which it shows nowhere', async () => {
    const { configured, logIn, logged } = await oauthRig();

    const failure = await logIn(configured(ANN, { 'sasl.oauthbearer.client.credentials.client.secret': 'hunter2' }));

    expect(failure).toMatchObject(refusedWith('status 401 (invalid_client)'));
    expect(JSON.stringify(failure) + logged()).not.toContain('hunter2');
  });

  test("trusts a provider's certificate by the login module's trust store, and not otherwise", async () => {
    const authority = newAuthority();
    const { chain, privateKey } = authority.issue();
    const path = join(temporaryFolder(), 'trust.p12');
    writeFileSync(path, authority.trustStore('store-secret'));
    const trust = `ssl.truststore.location=${JSON.stringify(path)} ssl.truststore.password="store-secret"`;
    const { configured, logIn } = await oauthRig(
      { [`${OWN}oauthbearer.sasl.jaas.config`]: `${OAUTH_MODULE} ${trust};` },
      { cert: chain, key: privateKey.export({ format: 'pem', type: 'pkcs8' }) },
    );

    expect(await logIn(configured(`${ANN} ${trust}`))).toBe('User:ann');
    expect(await logIn(configured(ANN))).toMatchObject({ reason: expect.stringContaining('certificate') as string });
  });
});

test('a token file is read at every login', async () => {
  const { provider, configured, logIn } = await oauthRig();
  const path = join(temporaryFolder(), 'token');
  const mechanism = configured('', { 'sasl.oauthbearer.token.endpoint.url': pathToFileURL(path).href });

  for (const user of ['ann', 'bob']) {
    writeFileSync(path, `${provider.tokenOf(user)}\n`);
    expect(await logIn(mechanism)).toBe(`User:${user}`);
  }
});

test('unsigned tokens are taken only where they are asked for and there are no keys, with a warning', async () => {
  const module = { [`${OWN}oauthbearer.sasl.jaas.config`]: `${OAUTH_MODULE} unsecuredValidatorRequiredScope="kafka";` };
  const [withKeys, unsecured] = [await oauthRig(module), await saslRig({ ...ONLY_OAUTH, ...module })];
  const unsigned = (options: string) =>
    withKeys.configured(`unsecuredLoginStringClaim_sub="ann" ${options}`, {
      'sasl.oauthbearer.token.endpoint.url': '',
    });
  const scoped = unsigned('unsecuredLoginListClaim_scope="|mail|kafka"');

  expect(await unsecured.logIn(scoped)).toBe('User:ann');
  expect(await unsecured.logIn(unsigned(''))).toMatchObject(refusedWith('insufficient_scope'));
  const odd = { sub: 'ann', exp: 2e9, scope: 'kafka', iat: { toString: null, valueOf: null } };
  expect(await unsecured.logIn(bearer(`${jwtPartOf({ alg: 'none' })}.${jwtPartOf(odd)}.`))).toMatchObject(INVALID);
  expect(unsecured.logged()).toContain('anyone can log in as anyone');
  expect(await withKeys.logIn(scoped)).toMatchObject(INVALID);
});
