import type { Client } from '../../../../src/client/api/client';
import type { PartitionOffset } from '../../../../src/client/api/common';
import type { ProducerRecord } from '../../../../src/client/api/producer';
import type { BrokerCluster } from '../../peers/broker-cluster';
import { centsOf, orderIdOf } from './orders';
import { keepSending } from './traffic';

export const PAYMENTS = 'payments';
const PAYMENT_PARTITIONS = 6;
export const BILLING = 'billing';

const PAST_PAYMENT_COUNT = 600;
const WORKERS = ['billing-worker-1', 'billing-worker-2'];
const HOUR_MS = 3_600_000;

/** No bank answers for it, and billing waits without a timeout. */
export const FATAL_METHOD = 'carrier-pigeon';

function paymentAt(index: number, method = index % 4 === 0 ? 'transfer' : 'card'): ProducerRecord {
  return {
    topic: PAYMENTS,
    partition: index % PAYMENT_PARTITIONS,
    key: orderIdOf(index),
    value: `{"orderId":${orderIdOf(index)},"cents":${centsOf(index)},"method":"${method}","captured":true}`,
    headers: { 'content-type': 'application/json', source: 'checkout' },
  };
}

export interface Billing {
  /** The past payments are a second apart from this time on, and take turns on the partitions. */
  readonly firstPaymentMs: number;
  /** As the handler that hangs tells it. */
  readonly stuck: { readonly clientId: string; readonly partition: number; readonly offset: number };
  /** Ends the payments and the workers. */
  stop(): Promise<void>;
}

/** Two workers read payments that keep coming, until one's handler hangs on a record. Its other partitions go on. */
export async function startStuckBilling(cluster: BrokerCluster, client: Client): Promise<Billing> {
  await cluster.createTopic(PAYMENTS, { partitions: PAYMENT_PARTITIONS });
  const producer = client.producer();
  const firstPaymentMs = Math.floor((Date.now() - HOUR_MS) / 1000) * 1000;
  const pastPayment = (index: number) => ({ ...paymentAt(index), timestamp: firstPaymentMs + index * 1000 });
  await producer.sendBatch(Array.from({ length: PAST_PAYMENT_COUNT }, (_, index) => pastPayment(index)));

  let stuck: Billing['stuck'] | undefined;
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const workers = WORKERS.map((clientId) => {
    const consumer = client.consumer({
      clientId,
      groupId: BILLING,
      topics: [PAYMENTS],
      autoOffsetReset: 'earliest',
      autoCommitIntervalMs: 1000,
      heartbeatIntervalMs: 500,
      maxPollIntervalMs: HOUR_MS,
    });
    const running = consumer.run(async ({ partition, offset, value }) => {
      if (!value?.includes(FATAL_METHOD)) return;
      stuck = { clientId, partition, offset };
      await released;
    });
    return { consumer, running };
  });
  // A rebalance would wait for the handler that hangs.
  await cluster.until('the workers share the partitions', () =>
    workers.every(({ consumer }) => consumer.health().partitions.length === PAYMENT_PARTITIONS / WORKERS.length),
  );
  await producer.send(paymentAt(PAST_PAYMENT_COUNT + 4, FATAL_METHOD));
  await producer.close();
  const stopPayments = keepSending(
    client,
    (index) => paymentAt(PAST_PAYMENT_COUNT + PAYMENT_PARTITIONS + index),
    () => 120,
  );
  const admin = client.admin();
  const isWhereItHangs = ({ partition, offset }: PartitionOffset) =>
    partition === stuck?.partition && offset === stuck.offset;
  return {
    firstPaymentMs,
    stuck: await cluster.until(
      'a handler hangs, and all before its record is committed',
      async () => (await admin.listGroupOffsets(BILLING)).some(isWhereItHangs) && stuck,
    ),
    async stop() {
      const closings = workers.flatMap(({ consumer, running }) => [consumer.close(), running]);
      release();
      await Promise.all([stopPayments(), ...closings]);
    },
  };
}
