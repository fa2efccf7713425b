import { expect, test } from 'vitest';
import { describeConfigsApi } from '../../../src/protocol/apis/describe-configs';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { WARNINGS_PER_PERIOD } from '../../../src/rpc/flood-proof-logger';
import { makeBatch } from '../../support/batches';
import { newAuthority } from '../../support/certificates';
import { brokerResource } from '../../support/config-requests';
import { PATIENTLY, startReplicatedCluster } from '../../support/replicated-cluster';
import { startTestBroker } from '../../support/test-broker';
import { WireClient } from '../../support/wire-client';
import { BOTH, ca, said, secureBroker } from './tls-rig';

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
