import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../../src/entry/client';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { startTestBroker } from '../../support/test-broker';
import { KafkaProxy } from '../support/kafka-proxy';

test('far from the end of a session, requests do not wait for each other', async () => {
  const broker = await startTestBroker({
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
    'sasl.enabled.mechanisms': 'PLAIN',
    'sasl.jaas.config': 'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="secret";',
    'connections.max.reauth.ms': 3_600_000,
  });
  const proxy = await KafkaProxy.before(broker.bootstrapServers);
  const sasl = { mechanism: 'PLAIN', username: 'ann', password: 'secret' } as const;
  const client = new Client({ bootstrapServers: proxy.bootstrapServers, sasl });
  onTestFinished(async () => void (await Promise.all([client.close({ timeoutMs: 0 }), proxy.close()])));
  let release!: (reply: undefined) => void;
  const released = new Promise<undefined>((resolve) => (release = resolve));
  proxy.intercept(listGroupsApi, () => released);
  const admin = client.admin();

  const calls = Promise.all([admin.listGroups(), admin.listGroups()]);

  await expect.poll(() => proxy.seen(listGroupsApi), { interval: 2, timeout: 5000 }).toHaveLength(2);
  expect(new Set(proxy.seen(listGroupsApi).map(({ connection }) => connection)).size).toBe(1);
  release(undefined);
  expect(await calls).toEqual([[], []]);
});
