import kafkajs, { type Kafka, type KafkaMessage } from 'kafkajs';

export interface Service {
  stop(): Promise<void>;
}

/** Publishes each item's latest count to the compacted topic `stock`, in one transaction with the count's offset. */
export async function startStockKeeper(kafka: Kafka): Promise<Service> {
  const groupId = 'stock-keeper';
  const producer = kafka.producer({
    transactionalId: 'stock-keeper',
    maxInFlightRequests: 1,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  // kafkajs waits for the fetch under way when it disconnects.
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100, heartbeatInterval: 100 });

  async function publish(topic: string, partition: number, { key, value, offset }: KafkaMessage): Promise<void> {
    const transaction = await producer.transaction();
    try {
      // An item that has run out leaves the list.
      await transaction.send({ topic: 'stock', messages: [{ key, value: Number(value) > 0 ? value : null }] });
      const partitions = [{ partition, offset: String(Number(offset) + 1) }];
      await transaction.sendOffsets({ consumerGroupId: groupId, topics: [{ topic, partitions }] });
    } catch (error) {
      await transaction.abort();
      throw error;
    }
    await transaction.commit();
  }

  await producer.connect();
  await consumer.connect();
  await consumer.subscribe({ topics: ['counts'], fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    eachMessage: ({ topic, partition, message }) => publish(topic, partition, message),
  });
  return {
    async stop() {
      await consumer.disconnect();
      await producer.disconnect();
    },
  };
}
