import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../src/broker/broker';
import { SecureListener } from '../../src/broker/tls/secure-listener';
import type { Settings } from '../../src/entry/broker-options';
import { nodeHost } from '../../src/platform/node-host';
import { silentLogger } from '../../src/ports/logger';
import type { Network } from '../../src/ports/network';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { describeConfigsApi } from '../../src/protocol/apis/describe-configs';
import { incrementalAlterConfigsApi } from '../../src/protocol/apis/incremental-alter-configs';
import { ErrorCode } from '../../src/protocol/error-codes';
import { WARNINGS_PER_PERIOD } from '../../src/rpc/flood-proof-logger';
import { RpcClient, RpcFailure } from '../../src/rpc/rpc-client';
import { makeBatch } from '../support/batches';
import { brokerSettings } from '../support/broker-settings';
import { newAuthority, type Leaf } from '../support/certificates';
import { brokerResource, describeConfig, Operation } from '../support/config-requests';
import { recordingLogger, type LogEntry } from '../support/recording-logger';
import { PATIENTLY, startReplicatedCluster } from '../support/replicated-cluster';
import { temporaryFolder } from '../support/temporary-folder';
import { startTestBroker } from '../support/test-broker';
import { WireClient } from '../support/wire-client';

const BOTH = 'PLAINTEXT://127.0.0.1:0,SSL://127.0.0.1:0';
const LOCATION = 'listener.name.ssl.ssl.keystore.location';
const ca = newAuthority();

const fingerprintOf = ({ certificate }: Leaf) => new X509Certificate(certificate).fingerprint256;
const said = (entries: LogEntry[], level: string) => JSON.stringify(entries.filter((entry) => entry.level === level));

async function secureBroker(settings: Settings = {}) {
  const folder = temporaryFolder();
  const save = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, 'new'), content);
    renameSync(join(folder, 'new'), join(folder, name));
    return join(folder, name);
  };
  const first = ca.issue();
  const broker = await startTestBroker({
    listeners: BOTH,
    'ssl.keystore.location': save('keys', first.keyStore('hunter2')),
    'listener.name.ssl.ssl.keystore.password': 'hunter2',
    'ssl.truststore.location': save('trust', ca.certificate),
    ...settings,
  });
  const { port } = broker.listeners[1]!;
  const host = nodeHost({ logger: silentLogger, dataPath: 'portable' });
  return {
    ...broker,
    first,
    save,
    async shown() {
      const socket = connect({ host: '127.0.0.1', port, ca: ca.certificate });
      await once(socket, 'secureConnect');
      const { fingerprint256 } = socket.getPeerCertificate();
      socket.destroy();
      return fingerprint256;
    },
    /** Gives a call that tries to create a topic, and gives the error code or why the connection failed. */
    creatorAs(leaf?: Leaf) {
      const context = host.tls.load({
        keyStore: leaf && { parts: [{ setting: 'key', content: leaf.key + leaf.chain }] },
        trustStore: { parts: [{ setting: 'ca', content: ca.certificate }] },
      });
      const network: Network = {
        listen: (options, accept) => host.network.listen(options, accept),
        connect: (address, events) => host.network.connect(address, events, undefined, context),
      };
      const client = new RpcClient(
        { host: '127.0.0.1', port },
        { clientId: 'test', maxResponseBytes: 1e6 },
        { ...host, network },
      );
      onTestFinished(() => client.close());
      return async () => {
        const topics = [{ name: 'orders', numPartitions: 1, replicationFactor: 1 }];
        const reply = await client.request(createTopicsApi, 7, { topics, validateOnly: true }, 30_000);
        return reply instanceof RpcFailure ? reply.reason : reply.topics[0]!.errorCode;
      };
    },
    async alter(changes: Record<string, string | null>, { name = String(broker.id), validateOnly = false } = {}) {
      const configs = Object.entries(changes).map(([name, value]) => ({
        name,
        value,
        configOperation: value === null ? Operation.DELETE : Operation.SET,
      }));
      const request = { resources: [{ ...brokerResource(name), configs }], validateOnly };
      return (await (await broker.connect()).send(incrementalAlterConfigsApi, 1, request)).responses[0]!.errorMessage;
    },
  };
}

test("a certificate's subject, as the rules map it, is the principal that ACLs judge", async () => {
  const { creatorAs } = await secureBroker({
    'ssl.client.auth': 'requested',
    'ssl.principal.mapping.rules': 'RULE:^CN=(\\w+),OU=Ops$/$1/L,DEFAULT',
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:alice;User:CN=bob,O=Acme',
  });
  const leaves = ['CN=Alice,OU=Ops', 'CN=bob,O=Acme', 'CN=alice'].map((subject) => ca.issue({ subject }));
  const { NONE, TOPIC_AUTHORIZATION_FAILED: DENIED } = ErrorCode;
  expect(await Promise.all([...leaves, undefined].map((leaf) => creatorAs(leaf)()))).toEqual([
    NONE,
    NONE,
    DENIED,
    DENIED,
  ]);
});

test('changed files are read again, bad ones leave the old in use, and connections stay', async () => {
  const broker = await secureBroker({ 'millrace.ssl.reload.interval.ms': 5, 'ssl.client.auth': 'required' });
  const create = broker.creatorAs(ca.issue());
  expect(await create()).toBe(ErrorCode.NONE);

  const path = broker.save('keys', ca.issue().keyStore('other'));
  await expect.poll(() => said(broker.logger.entries, 'error'), PATIENTLY).toContain('needs another password');
  rmSync(path);
  await expect.poll(() => said(broker.logger.entries, 'error'), PATIENTLY).toContain('does not exist');
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));

  const renewed = ca.issue();
  broker.save('keys', renewed.keyStore('hunter2'));
  await expect.poll(broker.shown, PATIENTLY).toBe(fingerprintOf(renewed));

  const newCa = newAuthority('CN=New CA');
  const newcomer = broker.creatorAs(newCa.issue());
  expect(await newcomer()).toContain('does not trust');
  broker.save('trust', newCa.certificate);
  await expect.poll(newcomer, PATIENTLY).toBe(ErrorCode.NONE);
  expect(await broker.creatorAs(ca.issue())()).toContain('does not trust');
  expect(await create()).toBe(ErrorCode.NONE);
});

test('a live setting changes the key store, through a restart and until it is deleted', async () => {
  const broker = await secureBroker({ 'millrace.ssl.reload.interval.ms': 0 });
  const [second, third] = [ca.issue(), ca.issue()];
  const change = {
    [LOCATION]: broker.save('next', second.keyStore('hunter2')),
    'listener.name.ssl.ssl.keystore.password': 'hunter2',
  };
  expect(await broker.alter(change, { validateOnly: true })).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));
  expect(await broker.alter(change)).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(second));

  broker.save('next', third.keyStore('hunter2'));
  expect(await broker.alter(change)).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(third));
  await broker.restart();
  expect(await broker.shown()).toBe(fingerprintOf(third));
  expect(await describeConfig(await broker.connect(), brokerResource(String(broker.id)), LOCATION)).toMatchObject({
    value: change[LOCATION],
    readOnly: false,
    synonyms: [
      { name: LOCATION, source: 2 },
      { name: 'ssl.keystore.location', source: 4 },
    ],
  });

  const files = readdirSync(broker.folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join();
  expect([stored.includes(LOCATION), stored.includes('hunter2')]).toEqual([true, false]);

  expect(await broker.alter({ [LOCATION]: null })).toBeNull();
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));
});

test('a client that connects while the broker starts is judged by the live stores', async () => {
  const broker = await secureBroker();
  const newCa = newAuthority('CN=New CA');
  const change = { 'listener.name.ssl.ssl.truststore.location': broker.save('next', newCa.certificate) };
  expect(await broker.alter(change)).toBeNull();
  await broker.stop();
  const host = nodeHost({ logger: silentLogger, dataPath: 'portable' });
  let early: Promise<unknown[]> | undefined;
  const network: Network = {
    connect: (...parts) => host.network.connect(...parts),
    async listen(options, accept) {
      const listener = await host.network.listen(options, accept);
      early = Promise.all([ca, newCa].map((authority) => broker.creatorAs(authority.issue())()));
      // Connections are accepted in order, so those two are in once this one is.
      const last = await WireClient.connect(listener.port);
      onTestFinished(() => last.close());
      await new Promise(setImmediate);
      return listener;
    },
  };
  const settings = brokerSettings({
    listeners: `SSL://127.0.0.1:${broker.listeners[1]!.port}`,
    'log.dir': broker.folder,
    ...ca.issue().settings(),
    'ssl.truststore.certificates': '',
    'ssl.truststore.location': broker.save('trust', ca.certificate),
    'ssl.client.auth': 'required',
  });

  const restarted = await Broker.start(settings, { ...host, network });
  onTestFinished(() => restarted.close());

  expect(await early).toEqual([expect.stringContaining('does not trust'), ErrorCode.NONE]);
});

test("a live setting that can't work is refused with the reason", async () => {
  const broker = await secureBroker();
  const other = broker.save('other', ca.issue({ subject: 'CN=other' }).keyStore('hunter2'));
  for (const [changes, says] of [
    [{ [LOCATION]: '/no/such.p12' }, `${LOCATION} ("/no/such.p12") does not exist`],
    [{ [LOCATION]: other }, 'ssl.allow.dn.changes'],
    [{ 'ssl.keystore.location': other }, 'for one listener of one broker'],
    [{ 'listener.name.plaintext.ssl.keystore.location': other }, 'no listener named PLAINTEXT that uses TLS'],
    [{ 'listener.name.ssl.ssl.keystore.password': 'new' }, 'stored in clear'],
    [{ 'listener.name.ssl.ssl.keystore.key': broker.first.key }, 'stored in clear'],
    [{ 'listener.name.ssl.ssl.truststore.certificates': broker.first.key + ca.certificate }, 'holds a private key'],
    [{ 'listener.name.ssl.ssl.client.auth': 'required' }, "can't change while the broker runs"],
  ] as const) {
    expect(await broker.alter(changes)).toContain(says);
  }
  expect(await broker.alter({ [LOCATION]: other }, { name: '' })).toContain('for one listener of one broker');
  expect(await broker.shown()).toBe(fingerprintOf(broker.first));
});

test("no answer tells whether a live password is the store's", async () => {
  const broker = await secureBroker();
  const name = 'listener.name.ssl.ssl.keystore.password';
  const same = broker.save('same', ca.issue().keyStore('hunter2'));
  const other = broker.save('other', ca.issue().keyStore('guess'));
  const answersTo = async (password: string) => [
    await broker.alter({ [name]: password }, { validateOnly: true }),
    await broker.alter({ [name]: password, [LOCATION]: same }, { validateOnly: true }),
    await broker.alter({ [name]: password, [LOCATION]: other }, { validateOnly: true }),
  ];
  const answers = await answersTo('guess');
  expect(answers).toEqual([
    expect.stringContaining('stored in clear'),
    null,
    expect.stringContaining('those of the start'),
  ]);
  expect(await answersTo('hunter2')).toEqual(answers);
});

test('a live setting that would leave client certificates to the public authorities is refused', async () => {
  const broker = await secureBroker({ 'ssl.client.auth': 'required' });
  const emptied = { 'listener.name.ssl.ssl.truststore.location': '' };
  expect(await broker.alter(emptied)).toContain('any public authority');
  expect(await broker.creatorAs(ca.issue())()).toBe(ErrorCode.NONE);

  const newCa = newAuthority('CN=New CA');
  const inline = { 'listener.name.ssl.ssl.truststore.certificates': newCa.certificate };
  expect(await broker.alter({ ...emptied, ...inline })).toBeNull();
  expect(await broker.creatorAs(newCa.issue())()).toBe(ErrorCode.NONE);
  expect(await broker.alter({ 'listener.name.ssl.ssl.truststore.certificates': null })).toContain(
    'any public authority',
  );
});

test('a listener that goes back to the public authorities of its start warns again', async () => {
  const broker = await secureBroker({ 'ssl.client.auth': 'required', 'ssl.truststore.location': '' });
  const name = 'listener.name.ssl.ssl.truststore.certificates';
  const warnings = () => broker.logger.entries.filter(({ message }) => message.includes('any public authority')).length;
  expect([await broker.alter({ [name]: ca.certificate }), warnings()]).toEqual([null, 1]);
  expect([await broker.alter({ [name]: null }), warnings()]).toEqual([null, 2]);
});

test("stored live settings that don't fit those of the start count as a failed reload until they change", async () => {
  const settings = brokerSettings({
    listeners: 'SSL://127.0.0.1:0',
    ...ca.issue().settings(),
    'ssl.truststore.certificates': ca.certificate,
    'ssl.client.auth': 'required',
  });
  const logger = recordingLogger();
  const host = nodeHost({ logger, dataPath: 'portable' });
  const listener = await SecureListener.open('SSL', settings.listenerSettings.get('SSL')!, settings, host);

  listener.follow(new Map([['listener.name.ssl.ssl.truststore.certificates', '']]), false);
  listener.reload();
  expect([listener.hasFailedReload, listener.context.trusted.length]).toEqual([true, 1]);
  expect(said(logger.entries, 'error')).toContain('any public authority');

  listener.follow(new Map(), true);
  expect(listener.hasFailedReload).toBe(false);
});

test('no secret is described or logged, with a prefix or without', async () => {
  const leaf = ca.issue();
  const key = leaf.encryptedKey('hunter2');
  const broker = await startTestBroker({
    listeners: BOTH,
    ...leaf.settings(),
    'ssl.key.password': 'hunter2',
    'listener.name.ssl.ssl.key.password': 'hunter2',
    'listener.name.ssl.ssl.keystore.key': key,
    'sasl.jaas.config': 'org.apache.kafka.common.security.plain.PlainLoginModule required user_a="hunter2";',
  });
  const request = {
    resources: [{ ...brokerResource(String(broker.id)), configurationKeys: null }],
    includeSynonyms: true,
  };
  const { configs } = (await (await broker.connect()).send(describeConfigsApi, 4, request)).results[0]!;
  expect(configs.filter(({ name }) => name.startsWith('listener.name.'))).toMatchObject([
    { name: 'listener.name.ssl.ssl.key.password', value: null, isSensitive: true, configSource: 4 },
    { name: 'listener.name.ssl.ssl.keystore.key', value: null, isSensitive: true, configSource: 4 },
  ]);
  expect(configs.find(({ name }) => name === 'sasl.jaas.config')).toMatchObject({ value: null, configSource: 4 });
  expect(JSON.stringify([configs, broker.logger.entries])).not.toMatch(/hunter2|-----BEGIN/);
});

test('a flood of failed handshakes gets few warnings', async () => {
  const broker = await secureBroker();
  const attempt = async () => {
    const client = await WireClient.connect(broker.listeners[1]!.port);
    client.sendWithoutReply(describeConfigsApi, 4, {});
    await client.closed;
  };
  await Promise.all(Array.from({ length: WARNINGS_PER_PERIOD + 5 }, attempt));
  expect(broker.logger.entries.filter(({ level }) => level === 'warn')).toMatchObject(
    Array(WARNINGS_PER_PERIOD).fill({
      fields: { listener: 'SSL', cause: expect.stringContaining('does not speak TLS') },
    }),
  );
});

test('a store that is unusable stops the start, and an expired certificate is an error in the log', async () => {
  await expect(secureBroker({ 'listener.name.ssl.ssl.keystore.password': 'wrong' })).rejects.toMatchObject({
    code: 'INVALID_SETTING',
    message: expect.stringContaining('another password than listener.name.ssl.ssl.keystore.password'),
  });
  const expired = ca.issue({ expiresAtMs: Date.now() - 2000 });
  expect(said((await startTestBroker({ listeners: BOTH, ...expired.settings() })).logger.entries, 'error')).toContain(
    'expired at',
  );
});

test('brokers replicate over mutual TLS, and one with a foreign certificate is told why it may not join', async () => {
  const settings = { listeners: BOTH, 'security.inter.broker.protocol': 'SSL', 'ssl.client.auth': 'required' };
  const cluster = await startReplicatedCluster({ brokers: 2, settings, settingsOf: () => ca.issue().settings() });
  const [one, two] = [cluster.broker(1), cluster.broker(2)];
  const client = await one.connect();
  await cluster.createTopic('orders', [[1, 2]], { 'min.insync.replicas': 2 });
  const batch = makeBatch(['x'.repeat(900_000)]);
  expect((await client.produce(batch)).errorCode).toBe(ErrorCode.NONE);
  await cluster.untilPartition({ leader: 1, isr: [1, 2] });

  await two.stop({ handOver: false });
  const starting = two.start({
    ...newAuthority('CN=Stranger').issue().settings(),
    'ssl.truststore.certificates': ca.certificate,
  });
  await expect.poll(() => said(one.logger.entries, 'warn'), PATIENTLY).toContain('not from a trusted authority');
  await expect.poll(() => said(two.logger.entries, 'warn'), PATIENTLY).toContain('does not trust the authority');
  await one.stop({ handOver: false });
  await starting;
});
