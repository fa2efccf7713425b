import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../../src/client/api/client';
import { PAYMENTS, startStuckBilling } from '../../test/interop/console/shop/billing';
import { leaveDeadLetters } from '../../test/interop/console/shop/dead-letters';
import { orderAt, orderIdOf, ORDERS, writeOrders } from '../../test/interop/console/shop/orders';
import { keepSending } from '../../test/interop/console/shop/traffic';
import type { BrokerCluster, TopicPlan } from '../../test/interop/peers/broker-cluster';

const PAST_ORDER_COUNT = 200_000;

const DAY_MS = 86_400_000;
const COMPACTED = { 'cleanup.policy': 'compact' };
const PATHS = ['/', '/tea', '/kettles', '/basket', '/checkout'];

const TOPICS: Readonly<Record<string, TopicPlan>> = {
  [ORDERS]: { partitions: 6, configs: { 'retention.ms': 30 * DAY_MS, 'max.message.bytes': 2 ** 21 } },
  'page-views': { partitions: 12, configs: { 'retention.ms': DAY_MS } },
  'stock-levels': { partitions: 3, configs: COMPACTED },
  customers: { partitions: 3, configs: COMPACTED },
  refunds: { partitions: 3 },
  'emails.outbox': { partitions: 2, replicationFactor: 2, configs: { 'min.insync.replicas': 1 } },
};

const pageViewAt = (index: number) => ({
  topic: 'page-views',
  key: `visit-${(index * 31) % 5000}`,
  value: JSON.stringify({ path: PATHS[index % PATHS.length], loadMs: 80 + ((index * 37) % 400) }),
});

const stockLevelAt = (index: number) => ({
  topic: 'stock-levels',
  key: `shelf-${index % 90}`,
  value: JSON.stringify({ left: (index * 13) % 250, afterOrder: orderIdOf(index) }),
});

/** Two waves, so that a chart doesn't look drawn with a ruler. */
const around = (mean: number, periodSeconds: number) => (seconds: number) =>
  mean * (1 + 0.3 * Math.sin((seconds / periodSeconds) * 2 * Math.PI) + 0.1 * Math.sin(seconds / 2.3));

/** The incident's shop, with more topics, live traffic, groups that keep up, and `analytics`, which doesn't. */
export async function openBusyShop(cluster: BrokerCluster, client: Client) {
  for (const [topic, plan] of Object.entries(TOPICS)) await cluster.createTopic(topic, plan);
  await Promise.all([writeOrders(client, PAST_ORDER_COUNT), leaveDeadLetters(cluster, client)]);
  const billing = await startStuckBilling(cluster, client);

  function read(groupId: string, memberCount: number, topics: string[], msPerRecord = 0) {
    return Array.from({ length: memberCount }, (_, index) => {
      const clientId = `${groupId}-${index + 1}`;
      const options = { clientId, groupId, topics, autoCommitIntervalMs: 1000, maxPollRecords: 50 };
      const consumer = client.consumer({ ...options, groupProtocol: 'consumer' });
      return { consumer, running: consumer.runBatches(({ records }) => delay(records.length * msPerRecord)) };
    });
  }
  const members = [
    ...read('fulfilment', 3, [ORDERS, 'stock-levels']),
    ...read('fraud-check', 1, [ORDERS, PAYMENTS]),
    ...read('analytics', 2, ['page-views'], 14),
  ];
  await Promise.all(members.map(({ consumer }) => consumer.ready()));
  const stops = [
    keepSending(client, (index) => orderAt(PAST_ORDER_COUNT + index), around(300, 47)),
    keepSending(client, pageViewAt, around(900, 71)),
    keepSending(client, stockLevelAt, around(60, 29)),
  ];
  return {
    stuck: billing.stuck,
    async close() {
      const closings = members.flatMap(({ consumer, running }) => [consumer.close(), running]);
      await Promise.all([billing.stop(), ...stops.map((stop) => stop()), ...closings]);
    },
  };
}
