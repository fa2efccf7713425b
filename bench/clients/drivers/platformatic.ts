import { Consumer, Producer } from '@platformatic/kafka';
import type { Job } from '../job';
import type { Driver, Sender } from './driver';

const producerFor = (broker: string, maxInflights: number) =>
  new Producer({ clientId: 'bench', bootstrapBrokers: [broker], acks: -1, maxInflights, timeout: 30_000 });

const sender =
  (maxInflights: number) =>
  async ({ broker, topic }: Job): Promise<Sender> => {
    const producer = producerFor(broker, maxInflights);
    return {
      send: (messages) => producer.send({ messages: messages.map(({ key, value }) => ({ topic, key, value })) }),
      close: () => producer.close(),
    };
  };

/** Its `send` makes a request of each call. Only its stream batches, so this gives each write a promise. */
const streamSender =
  (shareOfCallers: number) =>
  async ({ broker, topic, callers }: Job): Promise<Sender> => {
    const producer = producerFor(broker, 5);
    const stream = producer.asStream({ batchSize: callers * shareOfCallers, batchTime: 1, highWaterMark: 2 * callers });
    const waiting: (() => void)[] = [];
    stream.on('flush', ({ count }: { count: number }) => {
      for (const resolve of waiting.splice(0, count)) resolve();
    });
    return {
      send: ([{ key, value }]) =>
        new Promise<void>((resolve) => {
          waiting.push(resolve);
          stream.write({ topic, key, value });
        }),
      close: () => stream.close().then(() => producer.close()),
    };
  };

const reader =
  (options: { maxBytesPerPartition?: number; highWaterMark?: number }): Driver['consume'][string] =>
  async ({ broker, topic }, groupId, take) => {
    const consumer = new Consumer({ clientId: 'bench', bootstrapBrokers: [broker], groupId });
    const stream = await consumer.consume({
      topics: [topic],
      mode: 'earliest',
      autocommit: 5000,
      maxWaitTime: 500,
      ...options,
    });
    stream.on('data', ({ value }: { value: Buffer }) => take(value));
    return { close: () => stream.close().then(() => consumer.close()) };
  };

const senders = { defaults: sender(5), '100 in flight': sender(100) };

export const platformatic: Driver = {
  single: {
    ...senders,
    'a stream, flushed by all callers': streamSender(1),
    'a stream, flushed by half': streamSender(0.5),
  },
  batched: senders,
  consume: {
    '64 KiB a partition': reader({ maxBytesPerPartition: 64 * 1024 }),
    '256 KiB a partition': reader({ maxBytesPerPartition: 256 * 1024, highWaterMark: 16_384 }),
    '1 MiB a partition': reader({ maxBytesPerPartition: 1024 * 1024 }),
  },
};
