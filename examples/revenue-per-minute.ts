// Sums each customer's orders by the minute in which they were placed, exactly once, with one result for each minute.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serdes } from 'millrace';
import { EmitStrategy, Streams, StreamsBuilder, TimeWindows } from 'millrace/streams';
import { startCluster } from 'millrace/testing';

interface Order {
  customer: string;
  cents: number;
  placedAt: string;
}

const builder = new StreamsBuilder();
builder
  .stream('orders', {
    value: serdes.json<Order>(),
    timestampExtractor: ({ value, timestamp }) => (value ? Date.parse(value.placedAt) : timestamp),
  })
  .groupBy((_id, order) => order.customer, { key: serdes.string, name: 'by-customer' })
  // An order may come up to 10 s after its minute's end.
  .windowedBy(TimeWindows.ofSizeAndGrace(60_000, 10_000))
  // Without the idle timeout, the last minute would stay open until a later order came.
  .emitStrategy(EmitStrategy.onWindowClose({ idleTimeoutMs: 1000 }))
  .onLate((late) => late.to('late-orders'))
  .aggregate(
    () => 0,
    (_customer, order, cents) => cents + order.cents,
    { name: 'cents_per_minute', value: serdes.json() },
  )
  .toStream(({ key, window }) => `${new Date(window.start).toISOString().slice(11, 16)} ${key}`)
  .to('revenue', { key: serdes.string });

const orders: Order[] = [
  { customer: 'customer-1', cents: 1250, placedAt: '2024-05-01T09:00:05Z' },
  { customer: 'customer-2', cents: 800, placedAt: '2024-05-01T09:00:30Z' },
  { customer: 'customer-1', cents: 200, placedAt: '2024-05-01T09:01:02Z' },
  // Out of order, but within the grace.
  { customer: 'customer-1', cents: 3000, placedAt: '2024-05-01T09:00:58Z' },
  // This one closes 09:00, so the next is late.
  { customer: 'customer-1', cents: 300, placedAt: '2024-05-01T09:01:40Z' },
  { customer: 'customer-2', cents: 9900, placedAt: '2024-05-01T09:00:45Z' },
];
const cluster = await startCluster({
  topics: ['revenue', 'late-orders'],
  records: orders.map((order) => ({ topic: 'orders', value: JSON.stringify(order) })),
  waitTimeoutMs: 30_000,
});
const stateDir = mkdtempSync(join(tmpdir(), 'revenue-'));
const app = new Streams(builder.build(), {
  applicationId: 'revenue',
  bootstrapServers: cluster.bootstrapServers,
  stateDir,
  processingGuarantee: 'exactly_once_v2',
});
await app.start();

for (const { key, value } of await cluster.waitForRecords('revenue', { count: 3 })) {
  console.log(`${key}: ${(Number(value) / 100).toFixed(2)}`);
}
for (const { key } of await cluster.waitForRecords('late-orders')) console.log(`late: ${key}`);

await app.close();
await cluster.close();
rmSync(stateDir, { recursive: true });
