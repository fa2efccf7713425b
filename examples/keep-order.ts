// Order holds within a partition. So give related records one key, and finish each before the next.
import { setTimeout as delay } from 'node:timers/promises';
import { Client, serdes } from 'millrace';
import { startCluster } from 'millrace/testing';

const cluster = await startCluster({ settings: { 'num.partitions': 4 } });
const client = new Client({ bootstrapServers: cluster.bootstrapServers });
const text = { key: serdes.string, value: serdes.string };

// The sends needn't be awaited one by one: a partition gets them in the order of the calls, through any retry.
const producer = client.producer(text);
const sends = ['placed', 'paid', 'shipped'].flatMap((step) =>
  ['order-1', 'order-2', 'order-3'].map((key) => producer.send({ topic: 'orders', key, value: step })),
);
await Promise.all(sends);

// Partitions are handled side by side, but each has one record in hand at a time.
const stepsByOrder = new Map<string | null, (string | null)[]>();
let handled = 0;
const consumer = client.consumer({ ...text, groupId: 'tracker', topics: ['orders'], autoOffsetReset: 'earliest' });
await consumer.run(async ({ key, value }) => {
  await delay(value === 'placed' ? 50 : 1);
  stepsByOrder.set(key, [...(stepsByOrder.get(key) ?? []), value]);
  if (++handled === sends.length) await consumer.close();
});

for (const [key, steps] of [...stepsByOrder].sort()) console.log(`${key}: ${steps.join(', ')}`);
await client.close();
await cluster.close();
