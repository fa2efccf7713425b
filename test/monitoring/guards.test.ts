import { X509Certificate } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../src/broker/broker';
import { NodeNetwork } from '../../src/platform/network/node-network';
import { nodeHost } from '../../src/platform/node-host';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { listPartitionReassignmentsApi } from '../../src/protocol/apis/list-partition-reassignments';
import { produceApi } from '../../src/protocol/apis/produce';
import { alterClientQuotasApi } from '../../src/protocol/apis/alter-client-quotas';
import { logIn, plainLogins, STANDARD_AUTHORIZER } from '../support/acls';
import { makeBatch } from '../support/batches';
import { brokerSettings } from '../support/broker-settings';
import { newAuthority } from '../support/certificates';
import { FakeDisk } from '../support/fake-disk';
import { connectRecordClient, produceRequest } from '../support/record-client';
import { recordingLogger } from '../support/recording-logger';
import { MONITORED, scrape } from '../support/scrapes';
import { startTestBroker } from '../support/test-broker';
import { WireClient } from '../support/wire-client';

test("a certificate's expiry, failed handshakes and logins, and denials are shown", async () => {
  const leaf = newAuthority().issue();
  const broker = await startTestBroker({
    ...MONITORED,
    ...leaf.settings(),
    ...plainLogins(['admin', 'guest']),
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0,SSL://127.0.0.1:0',
    'inter.broker.listener.name': 'SASL_PLAINTEXT',
    'authorizer.class.name': STANDARD_AUTHORIZER,
    'connection.failed.authentication.delay.ms': 0,
  });
  const guest = await logIn(broker.port, 'guest');
  onTestFinished(() => guest.close());
  await guest.send(listPartitionReassignmentsApi, 0, { topics: null });
  await expect(logIn(broker.port, 'stranger')).rejects.toThrow();
  const plain = await WireClient.connect(broker.listeners[1]!.port);
  await expect(plain.send(apiVersionsApi, 0, {})).rejects.toThrow();

  await expect
    .poll(() => scrape(broker))
    .toMatchObject({
      'certificate_expiry_timestamp_seconds{listener="SSL"}':
        Date.parse(new X509Certificate(leaf.chain).validTo) / 1000,
      'tls_handshake_failures_total{listener="SSL"}': 1,
      'logins_total{listener="SASL_PLAINTEXT",outcome="succeeded"}': 1,
      'logins_total{listener="SASL_PLAINTEXT",outcome="failed"}': 1,
      authorization_denials_total: 1,
      'request_errors_total{api="ListPartitionReassignments",error="CLUSTER_AUTHORIZATION_FAILED"}': 1,
    });
});

test('refused connections, throttling and buffered bytes are shown', async () => {
  const broker = await startTestBroker({ ...MONITORED, 'max.connections.per.ip': 2 });
  const client = await connectRecordClient(broker.port);
  await client.createTopic();
  const entity = [{ entityType: 'client-id', entityName: null }];
  await client.wire.send(alterClientQuotasApi, 1, {
    entries: [{ entity, ops: [{ key: 'producer_byte_rate', value: 100 }] }],
  });
  const stalled = await broker.connect();
  stalled.writeRaw(Buffer.concat([Buffer.of(0, 1, 0, 0), Buffer.alloc(5000)]));
  await (
    await broker.connect()
  ).closed;
  const { throttleTimeMs } = await client.wire.send(produceApi, 12, produceRequest([makeBatch(['x'.repeat(2000)])]));

  expect(throttleTimeMs).toBeGreaterThan(0);
  await expect.poll(async () => (await scrape(broker)).buffered_bytes).toBeGreaterThanOrEqual(5000);
  expect(await scrape(broker)).toMatchObject({
    'connections_refused_total{limit="max.connections.per.ip"}': 1,
    'throttled_requests_total{quota="produce"}': 1,
    'throttled_seconds_total{quota="produce"}': expect.closeTo(throttleTimeMs / 1000, 2),
  });
});

test('a connection that is refused for want of descriptors is counted too', async () => {
  const logger = recordingLogger();
  const network = new NodeNetwork({ tuned: true, systemCalls: undefined, logger, maxConnections: 1 });
  const settings = brokerSettings({ ...MONITORED, listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': '/data' });
  const host = { ...nodeHost({ logger, dataPath: 'tuned' }), disk: new FakeDisk(), network };
  const broker = await Broker.start(settings, host);
  onTestFinished(() => broker.close());
  const { port } = broker.listeners[0]!;
  await (await connectRecordClient(port)).wire.send(apiVersionsApi, 0, {});
  await (
    await WireClient.connect(port)
  ).closed;
  expect(await scrape({ logger })).toMatchObject({ 'connections_refused_total{limit="ulimit"}': 1 });
});

test('producers that a limit makes the broker forget are counted', async () => {
  const broker = await startTestBroker({ ...MONITORED, 'millrace.producer.ids.max': 2 });
  const client = await connectRecordClient(broker.port);
  await client.createTopic();
  for (const producerId of [1, 2, 3]) {
    await client.produce(makeBatch(['a'], { producerId, producerEpoch: 0, baseSequence: 0 }));
  }
  await expect.poll(() => scrape(broker)).toMatchObject({ producers_forgotten_total: 2 });
});
