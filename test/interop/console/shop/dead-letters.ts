import type { Client } from '../../../../src/client/api/client';
import type { BrokerCluster } from '../../peers/broker-cluster';
import { orderIdOf } from './orders';

export const SHIPMENTS = 'shipments';
export const DEAD_SHIPMENTS = 'shipments.dead';

const PARTITIONS = 3;
const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, index) => 255 - index));

const labelOf = (index: number, carrier: string) =>
  `{"orderId": ${orderIdOf(index)}, "carrier": "${carrier}", "kg": 1.50}`;

/** What a detour through text, JSON, a preview or a map of headers would change. */
const AWKWARD_PARTS = [
  { key: EVERY_BYTE.subarray(0, 8), value: Buffer.concat(Array<Buffer>(40).fill(EVERY_BYTE)) },
  { key: null, value: Buffer.from('Größe: 大\r\n\0') },
  { key: Buffer.alloc(0), value: Buffer.alloc(0) },
  { key: Buffer.from('cancelled'), value: null },
  ...Array.from({ length: 8 }, (_, index) => ({
    key: Buffer.from(orderIdOf(index)),
    value: Buffer.from(labelOf(index, 'barge')),
  })),
];

/** Those that the dispatcher fails on. Each one's first header is its place in this list. */
export const FAILING_SHIPMENTS = AWKWARD_PARTS.map((parts, index) => ({
  ...parts,
  partition: index % PARTITIONS,
  headers: [
    { key: 'parcel', value: Buffer.from(`${index}`) },
    { key: 'via', value: Buffer.from('checkout') },
    { key: 'signature', value: EVERY_BYTE.subarray(index, index + 12) },
    { key: 'via', value: Buffer.from('warehouse') },
    { key: 'insurance', value: null },
    { key: 'note', value: Buffer.alloc(0) },
  ],
}));

/** A consumer reads shipments, moves those that it fails on to the dead letters, and stops. */
export async function leaveDeadLetters(cluster: BrokerCluster, client: Client): Promise<void> {
  await Promise.all([
    cluster.createTopic(SHIPMENTS, { partitions: PARTITIONS }),
    cluster.createTopic(DEAD_SHIPMENTS, { partitions: 2 }),
  ]);
  const producer = client.producer();
  const usual = Array.from({ length: 60 }, (_, index) => ({
    key: orderIdOf(100 + index),
    value: labelOf(100 + index, 'van'),
  }));
  await producer.sendBatch([...usual, ...FAILING_SHIPMENTS].map((parts) => ({ topic: SHIPMENTS, ...parts })));
  await producer.close();

  const consumer = client.consumer({
    groupId: 'dispatch',
    topics: [SHIPMENTS],
    autoOffsetReset: 'earliest',
    onFailure: { retries: 0, deadLetterTopic: DEAD_SHIPMENTS },
  });
  const running = consumer.run(({ value }) => {
    if (!value?.includes('"van"')) throw new Error('No such carrier.');
  });
  await cluster.until('the dispatcher has read every shipment', () => {
    const { partitions } = consumer.health();
    return partitions.length === PARTITIONS && partitions.every(({ lag }) => lag === 0);
  });
  await Promise.all([consumer.close(), running]);
}
