import {
  Kafka,
  logLevel,
  Partitioners,
  type ConsumerConfig,
  type ConsumerRunConfig,
  type ProducerConfig,
} from 'kafkajs';
import type { Job } from '../job';
import type { Driver, Sender } from './driver';

const connect = (broker: string) => new Kafka({ brokers: [broker], logLevel: logLevel.ERROR });

const sender =
  (config: ProducerConfig) =>
  async ({ broker, topic }: Job): Promise<Sender> => {
    const producer = connect(broker).producer({ createPartitioner: Partitioners.DefaultPartitioner, ...config });
    await producer.connect();
    return { send: (messages) => producer.send({ topic, acks: -1, messages }), close: () => producer.disconnect() };
  };

const reader =
  (
    config: Partial<ConsumerConfig>,
    runConfig: (take: (value: Buffer) => void) => ConsumerRunConfig,
  ): Driver['consume'][string] =>
  async ({ broker, topic }, groupId, take) => {
    const consumer = connect(broker).consumer({ groupId, maxWaitTimeInMs: 500, ...config });
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run(runConfig(take));
    return { close: () => consumer.disconnect() };
  };

const inBatches = (take: (value: Buffer) => void): ConsumerRunConfig => ({
  autoCommitInterval: 5000,
  partitionsConsumedConcurrently: 6,
  eachBatch: async ({ batch }) => {
    for (const { value } of batch.messages) take(value!);
  },
});

const senders = { defaults: sender({}), 'five in flight': sender({ maxInFlightRequests: 5 }) };

export const kafkajs: Driver = {
  single: senders,
  batched: senders,
  consume: {
    eachMessage: reader({}, (take) => ({
      autoCommitInterval: 5000,
      eachMessage: async ({ message }) => take(message.value!),
    })),
    eachBatch: reader({}, inBatches),
    'eachBatch, 64 KiB a partition': reader({ maxBytesPerPartition: 64 * 1024 }, inBatches),
    'eachBatch, 256 KiB a partition': reader({ maxBytesPerPartition: 256 * 1024 }, inBatches),
  },
};
