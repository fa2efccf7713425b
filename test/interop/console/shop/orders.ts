import type { Client } from '../../../../src/client/api/client';
import type { ProducerRecord } from '../../../../src/client/api/producer';

export const ORDERS = 'orders';
const CUSTOMER_COUNT = 2000;

const SKUS = ['KETTLE-1L', 'MUG-BLUE', 'TEA-ASSAM', 'FILTER-04', 'GRINDER-S', 'TRAY-OAK', 'SCALE-2KG'];
const COUNTRIES = ['DE', 'FR', 'NL', 'SE', 'PL'];
const RECORDS_PER_SEND = 5000;
const HISTORY_MS = 3_600_000;

/** Of 19 digits, so that a thousand neighbours are the same number to `JSON.parse`. */
export const orderIdOf = (index: number): string => `7203958112${String(index).padStart(9, '0')}`;

export const centsOf = (index: number): number => 490 + ((index * 7717) % 24_000);

export function orderAt(index: number): ProducerRecord {
  const customerId = 10_000 + ((index * 919) % CUSTOMER_COUNT);
  const customer = `{"id":${customerId},"country":"${COUNTRIES[customerId % COUNTRIES.length]}"}`;
  const item = `{"sku":"${SKUS[index % SKUS.length]}","quantity":${1 + (index % 3)}}`;
  const order = `{"id":${orderIdOf(index)},"cents":${centsOf(index)},"currency":"EUR"}`;
  return {
    topic: ORDERS,
    key: `customer-${customerId}`,
    value: `{"customer":${customer},"items":[${item}],"order":${order}}`,
  };
}

/** The first `count` orders, spread over the last hour. */
export async function writeOrders(client: Client, count: number): Promise<void> {
  const producer = client.producer({ compressionType: 'lz4', batchSize: 256 * 1024 });
  const firstMs = Date.now() - HISTORY_MS;
  const dated = (index: number) => ({
    ...orderAt(index),
    timestamp: firstMs + Math.floor((index / count) * HISTORY_MS),
  });
  for (let first = 0; first < count; first += RECORDS_PER_SEND) {
    const length = Math.min(RECORDS_PER_SEND, count - first);
    await producer.sendBatch(Array.from({ length }, (_, index) => dated(first + index)));
  }
  await producer.close();
}
