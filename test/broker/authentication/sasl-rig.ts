import { expect, onTestFinished } from 'vitest';
import { openSasl } from '../../../src/broker/authentication/broker-sasl';
import type { Settings } from '../../../src/entry/broker-options';
import { EMPTY_ACCESS, type ScramCredential } from '../../../src/metadata/access-image';
import type { ImageSource } from '../../../src/metadata/cluster-image';
import { systemCrypto } from '../../../src/platform/crypto';
import { nodeHost } from '../../../src/platform/node-host';
import { handleSaslAuthenticate } from '../../../src/broker/handlers/sasl-authenticate';
import { handleSaslHandshake } from '../../../src/broker/handlers/sasl-handshake';
import { saslAuthenticateApi } from '../../../src/protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../../src/protocol/apis/sasl-handshake';
import { defineApi } from '../../../src/protocol/schema/api';
import { boolean, string } from '../../../src/protocol/schema/fields';
import type { Route } from '../../../src/rpc/route';
import { RpcClient, RpcFailure } from '../../../src/rpc/rpc-client';
import { RpcServer } from '../../../src/rpc/rpc-server';
import type { ClientMechanism } from '../../../src/rpc/sasl/client-mechanism';
import { saltPassword, scramKeys, type ScramMechanism } from '../../../src/rpc/sasl/scram-keys';
import { brokerSettings } from '../../support/broker-settings';
import { FakeClock } from '../../support/fake-clock';
import { recordingLogger } from '../../support/recording-logger';
import { WireClient } from '../../support/wire-client';

export const PLAIN_MODULE = 'org.apache.kafka.common.security.plain.PlainLoginModule required';
export const SCRAM_MODULE = 'org.apache.kafka.common.security.scram.ScramLoginModule required';
export const OAUTH_MODULE = 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required';
export const OWN = 'listener.name.sasl_plaintext.';
export const TIMEOUT_MS = 3_600_000;
export const SOON = { interval: 2, timeout: 10_000 };

const whoAmIApi = defineApi({
  key: 1,
  name: 'WhoAmI',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: Infinity,
  request: { parks: boolean() },
  response: { principal: string() },
});

/** A wait of no time needs no `advance`. */
class PromptClock extends FakeClock {
  override after(delayMs: number, callback: () => void) {
    if (delayMs === 0) setImmediate(() => void this.advance(0));
    return super.after(delayMs, callback);
  }

  override async advance(durationMs: number) {
    this.turn = this.turn.then(() => super.advance(durationMs));
    await this.turn;
  }

  private turn = Promise.resolve();
}

export function fakeTimeHost() {
  const logger = recordingLogger();
  return { ...nodeHost({ logger, dataPath: 'portable' }), clock: new PromptClock(), logger };
}

export async function scramCredential(
  mechanism: ScramMechanism,
  password: string,
  salt = systemCrypto.secretBytes(20),
) {
  const salted = await saltPassword(systemCrypto, mechanism, password, salt, 4097);
  const { storedKey, serverKey } = scramKeys(systemCrypto, mechanism, salted);
  return { mechanism, iterations: 4097, salt, storedKey, serverKey };
}

/** A broker's SASL in front of one route, on loopback and a fake clock. PLAIN knows ann and bob. */
export async function saslRig(changes: Settings = {}, host = fakeTimeHost()) {
  const settings = brokerSettings({
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
    'inter.broker.listener.name': 'SASL_PLAINTEXT',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'connection.failed.authentication.delay.ms': 0,
    [`${OWN}plain.sasl.jaas.config`]: `${PLAIN_MODULE} user_ann="ann-secret" user_bob="bob-secret";`,
    ...changes,
  });
  const sasl = await openSasl(settings, host, settings.zookeeperConnect !== null);
  onTestFinished(() => sasl.close());
  const cluster = { image: { access: EMPTY_ACCESS } };
  const parked: (() => void)[] = [];
  const whoAmI: Route<typeof whoAmIApi> = {
    api: whoAmIApi,
    handle({ parks }, exchange) {
      const reply = () => exchange.reply({ principal: exchange.principal });
      if (parks) parked.push(reply);
      else reply();
    },
  };
  const routes: Route[] = [
    whoAmI,
    { api: saslHandshakeApi, handle: handleSaslHandshake },
    { api: saslAuthenticateApi, handle: handleSaslAuthenticate },
  ];
  const server = new RpcServer(routes, { maxRequestBytes: 1024 * 1024, maxIdleMs: Infinity }, host, {
    authenticate: (channel) => sasl.authenticate(channel, cluster as ImageSource, () => 'User:nobody'),
  });
  server.serve();
  let accepted = 0;
  const listener = await host.network.listen(
    { host: '127.0.0.1', port: 0, sendBufferBytes: -1, receiveBufferBytes: -1 },
    (socket) => (accepted++, server.accept(socket, settings.interBrokerListenerName)),
  );
  onTestFinished(() => {
    server.close();
    return listener.close();
  });

  function clientWith(login: ClientMechanism) {
    const network = { login, connect: host.network.connect.bind(host.network), listen: host.network.listen };
    const options = { clientId: 'rig', maxResponseBytes: 1024 * 1024 };
    const client = new RpcClient({ host: '127.0.0.1', port: listener.port }, options, { ...host, network });
    onTestFinished(() => client.close());
    return async (parks = false) => {
      const outcome = await client.request(whoAmIApi, 0, { parks }, TIMEOUT_MS);
      return outcome instanceof RpcFailure ? outcome : outcome.principal;
    };
  }

  return {
    host,
    clock: host.clock,
    port: listener.port,
    counts: sasl.logins.get('SASL_PLAINTEXT'),
    connections: () => accepted,
    logged: () => JSON.stringify(host.logger.entries),
    /** A function that asks who it is. */
    clientWith,
    logIn: (login: ClientMechanism) => clientWith(login)(),
    setScramUsers(users: Record<string, ScramCredential[]>) {
      cluster.image = { access: { ...EMPTY_ACCESS, scramCredentials: new Map(Object.entries(users)) } };
    },
    async untilParked() {
      await expect.poll(() => parked.length, SOON).toBe(1);
      return parked.shift()!;
    },
    /** A connection that does only what it is told. */
    async wire() {
      const wire = await WireClient.connect(listener.port);
      onTestFinished(() => wire.close());
      return Object.assign(wire, {
        shake: (mechanism: string, version = 1) => wire.send(saslHandshakeApi, version, { mechanism }),
        token: (token: string) => wire.send(saslAuthenticateApi, 2, { authBytes: Buffer.from(token) }),
        whoAmI: async () => (await wire.send(whoAmIApi, 0, {})).principal,
      });
    },
  };
}

export const refusedWith = (reason: string) => ({
  reason: expect.stringContaining(reason) as string,
  wasSent: false,
  rejection: { code: 'SASL_AUTHENTICATION_FAILED' },
});
