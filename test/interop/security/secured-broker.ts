import { Client, type NewAcl } from '../../../src/entry/client';
import { AUDIENCE, ISSUER, startIdentityProvider } from '../../support/identity-provider';
import { startLoginWatch } from '../../support/login-watch';
import { BrokerCluster } from '../peers/broker-cluster';
import type { BrokerProcess, Settings } from '../peers/broker-process';
import { quickKafkaFlags, startKafka } from '../peers/kafka';
import { freePort, LOOPBACK } from '../peers/loopback';
import { startMillrace } from '../peers/millrace';
import type { Pass } from './client-settings';
import { jaas, MECHANISMS, PASSWORD, USER, writeStores, type Mechanism } from './credentials';

export const WAYS = ['TLS', 'mutual TLS', ...MECHANISMS] as const;
export type Way = (typeof WAYS)[number];

/** The user may use the topics and groups whose names start with it. */
export const OPEN_PREFIX = 'open-';
export const HIDDEN_TOPIC = 'hidden';
/** Kafka refuses a second renewal within a second. */
const SESSION_MS = 2500;
const PROTOCOLS = { TLS: 'SSL', MUTUAL: 'SSL', LOGIN: 'SASL_SSL', RENEWING: 'SASL_PLAINTEXT' };
const VALIDATOR = 'org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler';

function loginSettings(listener: string): Settings {
  const prefix = `listener.name.${listener}`;
  return {
    [`${prefix}.plain.sasl.jaas.config`]: jaas('PLAIN', { [`user_${USER}`]: PASSWORD }),
    [`${prefix}.scram-sha-256.sasl.jaas.config`]: jaas('SCRAM-SHA-256'),
    [`${prefix}.scram-sha-512.sasl.jaas.config`]: jaas('SCRAM-SHA-512'),
    [`${prefix}.oauthbearer.sasl.jaas.config`]: jaas('OAUTHBEARER'),
    [`${prefix}.oauthbearer.sasl.server.callback.handler.class`]: VALIDATOR,
  };
}

/** One broker with a listener for each way in. Millrace and Kafka get the same settings. */
export async function startSecuredBroker(product: 'millrace' | 'kafka') {
  const stores = writeStores();
  const identity = await startIdentityProvider({ [USER]: PASSWORD });
  const ports = {
    TLS: await freePort(),
    MUTUAL: await freePort(),
    LOGIN: await freePort(),
    RENEWING: await freePort(),
  };
  const watch = await startLoginWatch(ports.RENEWING);
  const advertised = { ...ports, RENEWING: watch.port };
  const listed = (each: typeof ports) => Object.entries(each).map(([name, port]) => `${name}://${LOOPBACK}:${port}`);
  const protocols = Object.entries({ ...PROTOCOLS, PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT' });
  const settings = (listener: string): Settings => ({
    listeners: [listener, ...listed(ports)].join(),
    'advertised.listeners': [listener, ...listed(advertised)].join(),
    'listener.security.protocol.map': protocols.map((pair) => pair.join(':')).join(),
    ...stores.brokerSettings,
    'listener.name.mutual.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': MECHANISMS.join(),
    ...loginSettings('login'),
    ...loginSettings('renewing'),
    ...Object.fromEntries(
      MECHANISMS.map((each) => [`listener.name.renewing.${each.toLowerCase()}.connections.max.reauth.ms`, SESSION_MS]),
    ),
    'sasl.oauthbearer.jwks.endpoint.url': identity.keysUrl,
    'sasl.oauthbearer.expected.audience': AUDIENCE,
    'sasl.oauthbearer.expected.issuer': ISSUER,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.num.partitions': 1,
  });
  let broker: BrokerProcess | undefined;
  async function close() {
    await Promise.all([broker?.close(), watch.close(), identity.close()]);
    stores.remove();
  }

  /** A wrong pass trusts another authority, shows a stranger's certificate, or has a wrong password or a forged token. */
  function pass(way: Way, { isWrong = false } = {}): Pass {
    const at = (listener: keyof typeof ports) => ({ bootstrapServers: `${LOOPBACK}:${advertised[listener]}`, isWrong });
    const family = isWrong ? stores.strangers : stores.ours;
    if (way === 'TLS') return { ...at('TLS'), trusted: family };
    if (way === 'mutual TLS') return { ...at('MUTUAL'), trusted: stores.ours, shown: family };
    const tokenUrl = isWrong ? identity.forgedTokenUrl : identity.tokenUrl;
    const secret =
      way === 'OAUTHBEARER' ? { password: PASSWORD, tokenUrl } : { password: isWrong ? 'wrong' : PASSWORD };
    return { ...at('LOGIN'), trusted: stores.ours, login: { mechanism: way, ...secret } };
  }

  try {
    const allowed = `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${identity.keysUrl}`;
    broker = await (product === 'kafka'
      ? startKafka(settings, [...(await quickKafkaFlags()), allowed])
      : startMillrace(settings));
    await admitUser(broker);
    const cluster = new BrokerCluster([broker]);
    await cluster.createTopic(HIDDEN_TOPIC);
    const renewingPass = (mechanism: Mechanism): Pass => ({
      bootstrapServers: `${LOOPBACK}:${watch.port}`,
      login: pass(mechanism).login,
    });
    return { cluster, stores, watch, pass, renewingPass, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export type SecuredBroker = Awaited<ReturnType<typeof startSecuredBroker>>;

async function admitUser({ bootstrapServer }: BrokerProcess): Promise<void> {
  const client = new Client({ bootstrapServers: bootstrapServer });
  const acls = [`User:${USER}`, `User:CN=${USER}`].flatMap((principal) =>
    (['topic', 'group', 'transactional-id'] as const).map((resourceType): NewAcl => ({
      principal,
      resourceType,
      resourceName: OPEN_PREFIX,
      patternType: 'prefixed',
      operation: 'all',
    })),
  );
  try {
    const admin = client.admin();
    await admin.createAcls(acls);
    for (const mechanism of ['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const) {
      await admin.setScramCredentials([{ user: USER, password: PASSWORD, mechanism }]);
    }
  } finally {
    await client.close();
  }
}
