import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Client, serdes, type ClientOptions, type SaslMechanism } from '../../../src/entry/client';
import { Streams, StreamsBuilder } from '../../../src/entry/streams';
import { newAuthority } from '../../support/certificates';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { fileWith } from '../../cli/run-tool';
import { recordingLogger } from '../../support/recording-logger';
import { clientOf, clusterForTest, failure } from '../../testing/kit-rig';

const PASSWORD = 'hunter2 "with" a \\ and a ,=';
const ALICE = { username: 'alice', password: PASSWORD };
const RECORD = { topic: 'orders', value: 'a' };
/** Longer than a test has, so whatever fails has failed without waiting for it. */
const PATIENT = { defaultApiTimeoutMs: Infinity };
const SENDING = { maxBlockMs: Infinity, deliveryTimeoutMs: Infinity };

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({
    securityProtocol: 'SASL_SSL',
    users: { alice: PASSWORD },
    records: [RECORD],
    settings: {
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.num.partitions': 1,
      'connection.failed.authentication.delay.ms': 0,
    },
  });
});
afterAll(() => cluster?.close());

const clientWith = (options: ClientOptions) =>
  clientOf(cluster, { ...cluster.clientOptions(), ...PATIENT, ...options });
const topicsOf = async (client: Client, timeoutMs?: number) =>
  (await client.admin().listTopics({ timeoutMs })).map(({ topic }) => topic);

function streamsWith(options: ClientOptions) {
  const builder = new StreamsBuilder();
  builder.stream('orders', { key: serdes.string, value: serdes.string }).foreach(() => undefined);
  const logger = recordingLogger();
  const streams = new Streams(builder.build(), {
    applicationId: 'app',
    logger,
    ...cluster.clientOptions(),
    ...options,
  });
  onTestFinished(() => streams.close());
  return streams;
}

test.each(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'] as const)(
  'it logs in with %s',
  async (mechanism) => {
    expect(await topicsOf(clientWith(cluster.clientOptions('alice', mechanism)))).toEqual(['orders']);
  },
);

test("a Java client's file works, and a login in code wins over the file's", async () => {
  const fileFor = (password: string) =>
    fileWith(
      [
        'security.protocol=sasl_ssl',
        `ssl.truststore.location=${fileWith(cluster.clientOptions().ssl!.ca, 'ca.pem')}`,
        'sasl.mechanism=SCRAM-SHA-256',
        'sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\',
        `  username="alice" password=${JSON.stringify(password).replaceAll('\\', '\\\\')};`,
      ].join('\n'),
      'client.properties',
    );
  const sasl = { mechanism: 'PLAIN', ...ALICE } as const;
  expect(await topicsOf(clientOf(cluster, { propertiesFile: fileFor(PASSWORD) }))).toEqual(['orders']);
  expect(await topicsOf(clientOf(cluster, { propertiesFile: fileFor('wrong'), sasl }))).toEqual(['orders']);
});

test('a mechanism of our own is told the broker, and its steps are sent', async () => {
  const start = vi.fn<SaslMechanism['start']>(() => {
    const tokens = [new TextEncoder().encode(`\0alice\0${PASSWORD}`)];
    return { step: async () => tokens.shift() };
  });

  expect(await topicsOf(clientWith({ sasl: { mechanism: 'PLAIN', start } }))).toEqual(['orders']);

  expect(start).toHaveBeenCalledWith({ host: '127.0.0.1', port: Number(cluster.bootstrapServers[0]!.split(':')[1]) });
});

const WORK: Record<string, (client: Client) => Promise<unknown>> = {
  'a send': (client) => client.producer(SENDING).send(RECORD),
  'a transaction': (client) =>
    client.producer({ ...SENDING, transactionalId: 't' }).transaction((tx) => tx.send(RECORD)),
  'a member': async (client) => {
    const consumer = client.consumer({ groupId: crypto.randomUUID(), topics: ['orders'], autoOffsetReset: 'earliest' });
    await consumer.run(() => consumer.close());
  },
  'a consumer of given partitions': async (client) => {
    const consumer = client.consumer({ partitions: [{ topic: 'orders', partition: 0, from: 'earliest' }] });
    await consumer.run(() => consumer.close());
  },
  'a read': (client) => client.read({ topic: 'orders' }).next(),
  'a fetch': (client) => client.fetch({ topic: 'orders', partition: 0, offset: 0 }),
  "an admin's change": (client) => client.admin().createTopics([{ topic: 'new' }], { validateOnly: true }),
  "an admin's list": (client) => client.admin().listGroups(),
};

describe.each(Object.entries(WORK))('%s', (_name, work) => {
  test('fails at once with a wrong password, and with a broker that it does not trust', async () => {
    await expect(work(clientWith({ sasl: { mechanism: 'PLAIN', ...ALICE, password: 'wrong' } }))).rejects.toMatchObject(
      {
        ...failure('SASL_AUTHENTICATION_FAILED', 'Check the credentials'),
        retriable: false,
      },
    );
    await expect(work(clientWith({ ssl: { ca: newAuthority().certificate } }))).rejects.toMatchObject(
      failure('SSL_AUTHENTICATION_FAILED', 'ssl.ca'),
    );
  });

  test('goes on after a provider has failed, on whichever connection', async () => {
    let callCount = 0;
    const credentials = async () => (callCount++ % 2 === 0 ? Promise.reject(new Error('the vault is busy')) : ALICE);

    await work(clientWith({ sasl: { mechanism: 'PLAIN', credentials } }));

    expect(callCount).toBeGreaterThan(1);
  });
});

test('batches whose leader refuses the login fail at once, and the producer works again with the right password', async () => {
  const passwords = [PASSWORD, PASSWORD];
  const credentials = () => ({ ...ALICE, password: passwords.shift() ?? 'revoked' });
  const producer = clientWith({ sasl: { mechanism: 'PLAIN', credentials } }).producer(SENDING);
  await producer.send(RECORD);
  await cluster.dropReplies('Produce');

  await expect(producer.send(RECORD)).rejects.toMatchObject({ code: 'SASL_AUTHENTICATION_FAILED' });

  passwords.push(PASSWORD);
  await expect(producer.send(RECORD)).resolves.toMatchObject({ topic: 'orders' });
});

test('a streams application starts with a login, and fails with a wrong one', async () => {
  await streamsWith({}).start();
  await expect(streamsWith({ sasl: { mechanism: 'OAUTHBEARER', token: 'a.b.c' } }).start()).rejects.toMatchObject({
    code: 'SASL_AUTHENTICATION_FAILED',
  });
});

test("a provider's error is the cause of the timeout", async () => {
  const cause = new Error('the vault is sealed');
  const client = clientWith({ sasl: { mechanism: 'OAUTHBEARER', token: () => Promise.reject(cause) } });
  const causeOfTimeout = () => topicsOf(client, 100).catch((error: Error) => error.cause);

  await expect.poll(causeOfTimeout).toMatchObject({ code: 'CREDENTIALS_UNAVAILABLE', cause });
});

test.each([
  ['TLS', { ssl: false, sasl: undefined }],
  ['TLS', { ssl: false }],
  ['SASL', { sasl: undefined }],
])('a client without %s is told what the listener may expect: %j', async (missing, options) => {
  const client = clientWith(options);
  await expect
    .poll(() => topicsOf(client, 100).catch((error: Error) => error.message))
    .toMatch(new RegExp(`${missing}.*security\\.protocol`));
});

test('a mechanism that the listener lacks, and a listener without SASL, each have their code', async () => {
  const sasl = { mechanism: 'OWN', start: () => ({ step: () => Buffer.alloc(1) }) };
  await expect(topicsOf(clientWith({ sasl }))).rejects.toMatchObject(failure('UNSUPPORTED_SASL_MECHANISM', 'PLAIN'));
  await expect(topicsOf(clientOf(await clusterForTest(), { sasl }))).rejects.toMatchObject(
    failure('ILLEGAL_SASL_STATE', 'Connect without SASL'),
  );
});

test("with mutual TLS, a client without a certificate or with a stranger's fails at once", async () => {
  const mutual = await clusterForTest({ securityProtocol: 'SSL', users: ['alice'], topics: ['orders'] });
  const { ssl } = mutual.clientOptions();
  const { key, certificate: cert } = newAuthority().issue({ subject: 'CN=alice' });

  expect(await topicsOf(clientOf(mutual, { ssl }))).toEqual(['orders']);
  for (const own of [{}, { key, cert }]) {
    await expect(topicsOf(clientOf(mutual, { ...PATIENT, ssl: { ca: ssl!.ca, ...own } }))).rejects.toMatchObject({
      code: 'SSL_AUTHENTICATION_FAILED',
    });
  }
});

test('a key may be encrypted or in PKCS#12, and there may be several authorities to trust', async () => {
  const authority = newAuthority();
  const settings = { 'ssl.truststore.certificates': authority.certificate };
  const mutual = await clusterForTest({ securityProtocol: 'SSL', users: ['alice'], topics: ['orders'], settings });
  const ca = [authority.certificate, Buffer.from(mutual.clientOptions().ssl!.ca)];
  const own = authority.issue({ subject: 'CN=bob' });

  for (const store of [{ pfx: own.keyStore(PASSWORD) }, { key: own.encryptedKey(PASSWORD), cert: own.certificate }]) {
    expect(await topicsOf(clientOf(mutual, { ssl: { ca, ...store, passphrase: PASSWORD } }))).toEqual(['orders']);
    expect(() => clientOf(mutual, { ssl: { ca, ...store, passphrase: 'wrong' } })).toThrow('ssl.passphrase');
  }
});

test("a broker's certificate must name its host, unless that check is turned off", async () => {
  const authority = newAuthority();
  const settings = authority.issue({ hosts: ['elsewhere.example'] }).settings();
  const misnamed = await clusterForTest({ securityProtocol: 'SSL', topics: ['orders'], settings });
  const ssl = { ca: authority.certificate };

  await expect(topicsOf(clientOf(misnamed, { ssl }))).rejects.toMatchObject(
    failure('SSL_AUTHENTICATION_FAILED', 'elsewhere.example'),
  );
  expect(await topicsOf(clientOf(misnamed, { ssl, sslEndpointIdentificationAlgorithm: '' }))).toEqual(['orders']);
});

test('no secret shows in what a client logs, publishes or throws, nor when anything of it is inspected', async () => {
  const shown: unknown[] = [];
  const note = (message: unknown) => void shown.push(message);
  for (const name of ['millrace:connection', 'millrace:request', 'millrace:batch']) {
    subscribe(name, note);
    onTestFinished(() => void unsubscribe(name, note));
  }
  const { key, certificate: cert } = newAuthority().issue({ subject: 'CN=alice' });
  const jaas = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="alice" password="hunter2";';
  const logins: ClientOptions[] = [
    { sasl: { mechanism: 'SCRAM-SHA-256', ...ALICE }, ssl: { ...cluster.clientOptions().ssl, key, cert } },
    { sasl: { mechanism: 'OAUTHBEARER', token: 'hunter2' } },
    {
      sasl: undefined,
      securityProtocol: 'SASL_SSL',
      saslMechanism: 'PLAIN',
      saslJaasConfig: jaas,
      sslKeyPassword: 'hunter2',
    },
  ];

  for (const login of logins) {
    const logger = recordingLogger();
    const client = clientWith({ ...login, logger });
    const [producer, admin, consumer] = [client.producer(), client.admin(), client.consumer({ topics: ['orders'] })];
    const outcomes = await Promise.allSettled([producer.send(RECORD), admin.listTopics()]);
    shown.push(client, producer, admin, consumer, streamsWith(login), outcomes, logger.entries);
  }

  const text = inspect(shown, { depth: Infinity, showHidden: true, maxArrayLength: null, maxStringLength: null });
  expect(text).toContain('SASL_AUTHENTICATION_FAILED');
  expect(['hunter2', key.split('\n')[1]!].filter((secret) => text.includes(secret))).toEqual([]);
});
