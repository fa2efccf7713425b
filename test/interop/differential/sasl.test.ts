import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { systemCrypto } from '../../../src/platform/crypto';
import { alterUserScramCredentialsApi } from '../../../src/protocol/apis/alter-user-scram-credentials';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { saslAuthenticateApi } from '../../../src/protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../../src/protocol/apis/sasl-handshake';
import { errorNameOf } from '../../../src/protocol/error-codes';
import { scramMechanism } from '../../../src/rpc/sasl/scram-client';
import { saltPassword } from '../../../src/rpc/sasl/scram-keys';
import { jwtPartOf, startFaultyProvider } from '../../broker/authentication/faulty-provider';
import { ConnectionClosedError, WireClient } from '../../support/wire-client';
import type { BrokerProcess } from '../peers/broker-process';
import { quickKafkaFlags, startKafka } from '../peers/kafka';
import { freePort, LOOPBACK } from '../peers/loopback';
import { startMillrace } from '../peers/millrace';

const SECURITY = 'org.apache.kafka.common.security';
const SCRAM = 'SCRAM-SHA-256';
const ANN = '\0ann\0ann-secret';
/** ENDLESS has every mechanism. RENEWED has long sessions and unsigned tokens, and BRIEF has sessions of 1 ms. */
type Listener = 'ENDLESS' | 'RENEWED' | 'BRIEF';

const provider = await startFaultyProvider();
const brokers: BrokerProcess[] = [];
let kafka: Record<Listener, number>;
let millrace: Record<Listener, number>;

async function start(launch: (settings: Parameters<typeof startKafka>[0]) => Promise<BrokerProcess>) {
  const ports = { ENDLESS: await freePort(), RENEWED: await freePort(), BRIEF: await freePort() };
  const names = Object.keys(ports);
  const modules = names.flatMap((name) =>
    Object.entries({
      plain: 'plain.PlainLoginModule required user_ann="ann-secret" user_bob="bob-secret"',
      'scram-sha-256': 'scram.ScramLoginModule required',
      oauthbearer: 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker"',
    }).map(([kind, module]) => [
      `listener.name.${name.toLowerCase()}.${kind}.sasl.jaas.config`,
      `${SECURITY}.${module};`,
    ]),
  );
  const broker = await launch((plaintext) => {
    const listeners = [
      plaintext,
      ...Object.entries(ports).map(([name, port]) => `${name}://${LOOPBACK}:${port}`),
    ].join();
    return {
      listeners,
      'advertised.listeners': listeners,
      'listener.security.protocol.map': `PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,${names.map((name) => `${name}:SASL_PLAINTEXT`).join()}`,
      'sasl.enabled.mechanisms': `PLAIN,${SCRAM},OAUTHBEARER`,
      'connection.failed.authentication.delay.ms': 0,
      ...Object.fromEntries(modules),
      'listener.name.endless.oauthbearer.sasl.server.callback.handler.class': `${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler`,
      'listener.name.endless.oauthbearer.sasl.oauthbearer.jwks.endpoint.url': provider.keysUrl,
      'listener.name.renewed.plain.connections.max.reauth.ms': 600_000,
      'listener.name.brief.plain.connections.max.reauth.ms': 1,
    };
  });
  brokers.push(broker);
  const salt = Buffer.from('salt');
  const saltedPassword = await saltPassword(systemCrypto, SCRAM, 'ann-secret', salt, 4096);
  const admin = await WireClient.connect(broker.port);
  const upsertions = [{ name: 'ann', mechanism: 1, iterations: 4096, salt, saltedPassword }];
  await admin.send(alterUserScramCredentialsApi, 0, { upsertions }).finally(() => admin.close());
  const lastOfLogin = async () => (await observe(ports.ENDLESS, (c) => c.scram('ann', 'ann-secret'))).at(-1);
  await vi.waitFor(async () => expect(await lastOfLogin()).toBe('served'), 30_000);
  return ports;
}

beforeAll(async () => {
  millrace = await start(startMillrace);
  const allowed = `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${provider.keysUrl}`;
  kafka = await start(async (settings) => startKafka(settings, [...(await quickKafkaFlags()), allowed]));
});

afterAll(async () => {
  await Promise.all(brokers.map((broker) => broker.close()));
  provider.close();
});

function callerOn(wire: WireClient, seen: unknown[]) {
  async function shake(mechanism: string, version = 1) {
    const { errorCode, mechanisms } = await wire.send(saslHandshakeApi, version, { mechanism });
    seen.push({ error: errorNameOf(errorCode), mechanisms: mechanisms.sort() });
  }
  async function token(text: string | Buffer, { version = 2, isRandom = false } = {}) {
    const reply = await wire.send(saslAuthenticateApi, version, { authBytes: Buffer.from(text) });
    seen.push({
      error: errorNameOf(reply.errorCode),
      message: reply.errorMessage,
      token: isRandom ? reply.authBytes.length > 0 : reply.authBytes.toString(),
      sessionMinutes: Math.ceil(reply.sessionLifetimeMs / 60_000),
    });
    return reply;
  }
  return {
    shake,
    token,
    versions: async () => seen.push((await wire.send(apiVersionsApi, 0, {})).errorCode),
    plain: (text: string, version = 2) => shake('PLAIN').then(() => token(text, { version })),
    async bare(text: string) {
      const bytes = Buffer.from(`size${text}`);
      bytes.writeInt32BE(bytes.length - 4);
      wire.writeRaw(bytes);
      seen.push((await wire.nextFrame()).toString());
    },
    async scram(username: string, password: string) {
      await shake(SCRAM);
      const steps = scramMechanism(SCRAM, () => ({ username, password }), systemCrypto).start({
        host: LOOPBACK,
        port: 0,
      });
      for (let next = await steps.step(Buffer.alloc(0)); next !== undefined;) {
        const { errorCode, authBytes } = await token(next, { isRandom: true });
        next = errorCode === 0 ? await steps.step(authBytes) : undefined;
      }
    },
    async bearer(jwt: string, identity = '') {
      await shake('OAUTHBEARER');
      const { authBytes } = await token(`n,${identity},\x01auth=Bearer ${jwt}\x01trace=1\x01\x01`);
      if (authBytes.length > 0) await token('\x01');
    },
  };
}

type Script = (caller: ReturnType<typeof callerOn>) => Promise<unknown>;

/** Each reply, and at last whether the connection is served. */
async function observe(port: number, script: Script): Promise<unknown[]> {
  const wire = await WireClient.connect(port);
  const seen: unknown[] = [];
  try {
    await script(callerOn(wire, seen));
    // Kafka answers some requests with an error just before it closes.
    for (let count = 0; count < 2; count++) await wire.send(metadataApi, 1, { topics: [] });
    return [...seen, 'served'];
  } catch (error) {
    if (!(error instanceof ConnectionClosedError)) throw error;
    return [...seen, 'closed'];
  } finally {
    await wire.close();
  }
}

const unsigned = (claims: object) =>
  `${jwtPartOf({ alg: 'none' })}.${jwtPartOf({ ...provider.claimsOf('ann'), ...claims })}.`;
const signed = (claims: object = {}) => provider.tokenOf('ann', claims);

const SCRIPTS: Record<Listener, Record<string, Script>> = {
  ENDLESS: {
    'no login': (c) => c.versions(),
    'a token before a handshake': (c) => c.token(ANN),
    'a handshake alone': (c) => c.shake('PLAIN'),
    'two handshakes': (c) => c.shake('PLAIN').then(() => c.shake('PLAIN')),
    'a mechanism that is not offered': (c) => c.shake('SCRAM-SHA-512'),
    'a mechanism in small letters': (c) => c.shake('plain', 0),
    'PLAIN in version 0': (c) => c.plain(ANN, 0),
    'PLAIN in version 1': (c) => c.versions().then(() => c.plain(ANN, 1)),
    'PLAIN as oneself': (c) => c.plain(`ann${ANN}`),
    'PLAIN as another': (c) => c.plain(`bob${ANN}`),
    'PLAIN with a wrong password': (c) => c.plain('\0ann\0wrong'),
    'PLAIN as an unknown user': (c) => c.plain('\0eve\0wrong'),
    'PLAIN with no name': (c) => c.plain('\0\0wrong'),
    'PLAIN with no password': (c) => c.plain('\0ann\0'),
    'PLAIN with too few fields': (c) => c.plain(''),
    'PLAIN with too many fields': (c) => c.plain(`${ANN}\0\0\0`),
    'a bare token': (c) => c.shake('PLAIN', 0).then(() => c.bare(ANN)),
    'a wrong bare token': (c) => c.shake('PLAIN', 0).then(() => c.bare('\0ann\0wrong')),
    'a second login': (c) => c.plain(ANN).then(() => c.plain(ANN)),
    SCRAM: (c) => c.scram('ann', 'ann-secret'),
    'SCRAM with a wrong password': (c) => c.scram('ann', 'wrong'),
    'SCRAM that is garbled': (c) => c.shake(SCRAM).then(() => c.token('hello')),
    'a signed token': (c) => c.bearer(signed()),
    'a bare signed token': (c) =>
      c.shake('OAUTHBEARER', 0).then(() => c.bare(`n,,\x01auth=Bearer ${signed()}\x01\x01`)),
    'a token for another identity': (c) => c.bearer(signed(), 'a=bob'),
    'an expired token': (c) => c.bearer(signed({ exp: 1 })),
    'a token with no time of issue': (c) => c.bearer(signed({ iat: undefined })),
    'a token with no subject': (c) => c.bearer(signed({ sub: undefined })),
    'a token with an audience that nobody expects': (c) => c.bearer(signed({ aud: 'mail' })),
    'an unsigned token where there are keys': (c) => c.bearer(unsigned({})),
    'OAUTHBEARER that is garbled': (c) => c.shake('OAUTHBEARER').then(() => c.token('hello')),
  },
  RENEWED: {
    'a renewal': (c) => c.plain(ANN).then(() => c.plain(ANN)),
    'a renewal as another user': (c) => c.plain(ANN).then(() => c.plain('\0bob\0bob-secret')),
    'a renewal with a wrong password': (c) => c.plain(ANN).then(() => c.plain('\0ann\0wrong')),
    'a renewal with another mechanism': (c) => c.plain(ANN).then(() => c.scram('ann', 'ann-secret')),
    'an unsigned token': (c) => c.bearer(unsigned({})),
    'an unsigned token that has expired': (c) => c.bearer(unsigned({ iat: 0, exp: 1 })),
  },
  BRIEF: { 'a request in an expired session': (c) => c.plain(ANN).then(() => delay(5)) },
};

for (const [listener, scripts] of Object.entries(SCRIPTS) as [Listener, Record<string, Script>][]) {
  test.each(Object.entries(scripts))('%s is answered as Kafka answers it, word for word', async (_, script) => {
    expect(await observe(millrace[listener], script)).toEqual(await observe(kafka[listener], script));
  });
}

test('an unknown SCRAM user gets the same refusal as from Kafka, but only after a challenge', async () => {
  const script: Script = (c) => c.scram('eve', 'wrong');
  const [handshake, ...refusal] = await observe(kafka.ENDLESS, script);

  const challenge = { error: 'NONE', message: '', token: true, sessionMinutes: 0 };
  expect(await observe(millrace.ENDLESS, script)).toEqual([handshake, challenge, ...refusal]);
});
