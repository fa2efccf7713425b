import { Client, type Consumer, type ProducerOptions } from '../../../src/entry/client';
import type { Job } from '../job';
import type { Driver, Sender } from './driver';

const sender =
  (options: ProducerOptions) =>
  async ({ broker, topic, action }: Job): Promise<Sender> => {
    const client = new Client({ bootstrapServers: [broker] });
    const producer = client.producer(options);
    return {
      send:
        action === 'single'
          ? ([{ key, value }]) => producer.send({ topic, key, value })
          : (messages) => producer.sendBatch(messages.map(({ key, value }) => ({ topic, key, value }))),
      close: () => client.close(),
    };
  };

const reader =
  (run: (consumer: Consumer, take: (value: Buffer) => void) => Promise<void>): Driver['consume'][string] =>
  async ({ broker, topic }, groupId, take) => {
    const client = new Client({ bootstrapServers: [broker] });
    const running = run(client.consumer({ groupId, topics: [topic], autoOffsetReset: 'earliest' }), take);
    return { close: () => Promise.all([client.close(), running]) };
  };

const senders = { defaults: sender({}), 'batchSize 256 KiB': sender({ batchSize: 256 * 1024 }) };

export const millrace: Driver = {
  single: senders,
  batched: senders,
  consume: {
    run: reader((consumer, take) => consumer.run(({ value }) => take(value!))),
    runBatches: reader((consumer, take) =>
      consumer.runBatches(({ records }) => {
        for (const { value } of records) take(value!);
      }),
    ),
  },
};
