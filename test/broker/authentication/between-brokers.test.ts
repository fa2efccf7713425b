import { expect, onTestFinished, test, vi } from 'vitest';
import type { Settings } from '../../../src/entry/broker-options';
import { ServerLogin } from '../../../src/rpc/sasl/server-login';
import { makeBatch } from '../../support/batches';
import { startFaultyProvider } from './faulty-provider';
import { PATIENTLY, startReplicatedCluster } from '../../support/replicated-cluster';
import { OAUTH_MODULE, PLAIN_MODULE, SCRAM_MODULE } from './sasl-rig';

const INNER = 'listener.name.inner.';
const LOGIN = 'username="broker" password="broker-secret"';

async function settingsFor(mechanism: string): Promise<Settings> {
  const jaas = `${INNER}${mechanism.toLowerCase()}.sasl.jaas.config`;
  if (mechanism === 'PLAIN') return { [jaas]: `${PLAIN_MODULE} ${LOGIN} user_broker="broker-secret";` };
  if (mechanism !== 'OAUTHBEARER') {
    const users = `${mechanism}=[name=broker,password=broker-secret]`;
    return { [jaas]: `${SCRAM_MODULE} ${LOGIN};`, 'millrace.scram.initial.users': users };
  }
  const provider = await startFaultyProvider();
  onTestFinished(() => provider.close());
  return {
    [jaas]: `${OAUTH_MODULE} clientId="broker" clientSecret="broker-secret";`,
    'sasl.oauthbearer.token.endpoint.url': provider.tokenUrl,
    'sasl.oauthbearer.jwks.endpoint.url': provider.keysUrl,
  };
}

test.each(['PLAIN', 'SCRAM-SHA-512', 'OAUTHBEARER'])(
  'brokers that log in with %s replicate, renew their sessions, and go on when their controller has left',
  async (mechanism) => {
    const handshakes = vi.spyOn(ServerLogin.prototype, 'handshake');
    onTestFinished(() => handshakes.mockRestore());
    const cluster = await startReplicatedCluster({
      settings: {
        listeners: 'PLAINTEXT://127.0.0.1:0,INNER://127.0.0.1:0',
        'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,INNER:SASL_PLAINTEXT',
        'inter.broker.listener.name': 'INNER',
        'sasl.enabled.mechanisms': mechanism,
        'connections.max.reauth.ms': 300,
        ...(await settingsFor(mechanism)),
      },
    });
    await cluster.createTopic('orders', [[1, 2, 3]], { 'min.insync.replicas': 2 });
    const write = async (id: number) => (await cluster.broker(id).connect()).produce(makeBatch(['order']));
    expect(await write(1)).toMatchObject({ errorCode: 0, baseOffset: 0 });
    const renewals = () => handshakes.mock.contexts.length - new Set(handshakes.mock.contexts).size;
    await expect.poll(renewals, PATIENTLY).toBeGreaterThan(1);

    await cluster.broker(1).stop();

    await cluster.untilPartition({ leader: 2, isr: [2, 3] });
    expect(await write(2)).toMatchObject({ errorCode: 0, baseOffset: 1 });
    expect(JSON.stringify(cluster.brokers.map(({ logger }) => logger.entries))).not.toMatch(
      /broker-secret|login failed/,
    );
  },
);
