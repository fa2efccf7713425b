import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Client, CLIENT_KINDS, openClient } from '../clients/client';
import { kafkaJsWith } from '../clients/kafkajs-driver';
import { kcatWith } from '../clients/kcat-driver';
import { eventually, keysOf, numberedMessages } from '../clients/stage';
import { BROKER_UNDER_TEST } from '../peers/broker-under-test';
import { javaSettings, kafkaJsConfig, librdkafkaSettings, type Pass } from './client-settings';
import { MECHANISMS } from './credentials';
import { HIDDEN_TOPIC, OPEN_PREFIX, startSecuredBroker, WAYS, type SecuredBroker, type Way } from './secured-broker';

let broker: SecuredBroker;
const opened: Client[] = [];
beforeAll(async () => {
  broker = await startSecuredBroker(BROKER_UNDER_TEST === 'kafka' ? 'kafka' : 'millrace');
});
afterAll(async () => {
  await Promise.all(opened.map((client) => client.close()));
  await broker?.close();
});

interface Library {
  readonly name: string;
  connect(pass: Pass): Promise<Client>;
  readonly ways: readonly Way[];
  readonly renews: boolean;
  /** What it says of a certificate or a login that is refused. */
  readonly refusals: readonly [tls: RegExp, password: RegExp, token?: RegExp];
}

async function open(name: string, bootstrapServers: string, driver?: Parameters<typeof openClient>[0]['open']) {
  const kind = CLIENT_KINDS.find((each) => each.name === name)!;
  const client = await openClient({ ...kind, open: driver ?? kind.open }, bootstrapServers);
  opened.push(client);
  return client;
}

/** One process serves all its passes. */
function program(name: string, settingsOf: (pass: Pass) => Record<string, string>) {
  let started: Promise<Client> | undefined;
  async function connect(pass: Pass) {
    const client = await (started ??= open(name, pass.bootstrapServers));
    await client.call('connectWith', { settings: { ...settingsOf(pass), 'client.id': name } });
    return client;
  }
  return { name, connect, ways: WAYS, renews: true };
}

const LIBRDKAFKA_REFUSALS = [
  /certificate verify failed|alert (?:unknown ca|certificate|bad certificate)/,
  /SASL authentication error/,
] as const;

const LIBRARIES: Library[] = [
  {
    ...program('kafka-clients', javaSettings),
    refusals: [/SslAuthenticationException/, /SaslAuthenticationException/],
  },
  { ...program('confluent-kafka', librdkafkaSettings), refusals: LIBRDKAFKA_REFUSALS },
  {
    name: 'kcat',
    connect: (pass) => open('kcat', pass.bootstrapServers, kcatWith(librdkafkaSettings(pass))),
    // Its librdkafka can neither ask for a token nor renew a session. It logs in only if SaslHandshake 0 is offered.
    // Kafka 4.2 refuses its SCRAM logins.
    ways: WAYS.filter((way) => way !== 'OAUTHBEARER' && !(BROKER_UNDER_TEST === 'kafka' && way.startsWith('SCRAM'))),
    renews: false,
    refusals: LIBRDKAFKA_REFUSALS,
  },
  {
    name: 'kafkajs',
    connect: (pass) =>
      open('kafkajs', pass.bootstrapServers, kafkaJsWith({ ...kafkaJsConfig(pass), clientId: 'kafkajs' })),
    ways: WAYS,
    renews: true,
    // It takes a token's refusal for success, and fails at its next request: Millrace hangs up, and Kafka names no broker.
    refusals: [
      /certificate|unknown ca/,
      /SASL .*authentication failed/,
      /Closed connection|No brokers in the broker pool/,
    ],
  },
];

describe.for(LIBRARIES)('$name', { concurrent: true }, (library) => {
  const nameFor = (what: string) => `${OPEN_PREFIX}${library.name}-${what.replace(' ', '-')}`;

  test.for(library.ways)('produces and consumes with %s, as the right user', { concurrent: false }, async (way) => {
    const topic = nameFor(way);
    await broker.cluster.createTopic(topic);
    const client = await library.connect(broker.pass(way));
    const messages = numberedMessages('record', 50);

    await client.call('produce', { topic, partition: 0, messages });
    const consumer = await client.subscribe({ group: topic, topic });

    await eventually(() => expect(consumer.keys).toEqual(keysOf(messages)));
    const topics = await client.call('listTopics', {});
    // With TLS alone it is ANONYMOUS, who may see everything.
    expect([topics.includes(topic), topics.includes(HIDDEN_TOPIC)]).toEqual([true, way === 'TLS']);
  });

  test.for(library.ways)('is refused with a wrong credential for %s', { concurrent: false }, async (way) => {
    const logIn = async () => (await library.connect(broker.pass(way, { isWrong: true }))).call('logIn', {});
    const [tls, password, token = password] = library.refusals;
    const refusal = way.endsWith('TLS') ? tls : way === 'OAUTHBEARER' ? token : password;
    // kcat tries for a fixed time, which on a busy machine may end before the answer.
    let hasGotIn = false;
    await eventually(() => expect(logIn().then(() => (hasGotIn = true))).rejects.toThrow(refusal), 20_000);
    expect(hasGotIn).toBe(false);
  });

  if (!library.renews) return;

  test(
    'goes on while it logs in again on the same connections, with each mechanism',
    { concurrent: false },
    async () => {
      const topic = nameFor('renewing');
      await broker.cluster.createTopic(topic);
      const consumers = [];
      let client!: Client;
      for (const mechanism of MECHANISMS) {
        client = await library.connect(broker.renewingPass(mechanism));
        consumers.push(await client.subscribe({ group: nameFor(`renewing-${mechanism}`), topic }));
      }
      const written: (string | null)[] = [];
      async function produceOne() {
        const messages = numberedMessages(`round-${written.length}`, 1);
        await client.call('produce', { topic, partition: 0, messages });
        written.push(...keysOf(messages));
      }

      await broker.cluster.until('a connection of each mechanism has logged in three times', async () => {
        await produceOne();
        const renewed = broker.watch.connections.filter(
          (each) => each.clientId === library.name && each.loginCount >= 3,
        );
        return new Set(renewed.map(({ mechanism }) => mechanism)).size === MECHANISMS.length;
      });
      await produceOne();

      for (const consumer of consumers) await eventually(() => expect(consumer.keys).toEqual(written));
      expect(consumers.flatMap(({ errors }) => errors)).toEqual([]);
    },
  );
});
