// From topic to topic, a transaction stores the results and the consumer's offsets together, or neither.
import { Client, serdes } from 'millrace';
import { startCluster } from 'millrace/testing';

const cluster = await startCluster();
const client = new Client({ bootstrapServers: cluster.bootstrapServers });
const value = serdes.int32;
await client.producer({ value }).sendBatch([1, 2, 3].map((number) => ({ topic: 'numbers', value: number })));

// Each running instance needs an id of its own, and keeps it when it restarts.
const producer = client.producer({ transactionalId: 'squarer-1', value });
const consumer = client.consumer({
  groupId: 'squarer',
  topics: ['numbers'],
  autoOffsetReset: 'earliest',
  isolationLevel: 'read_committed',
  enableAutoCommit: false,
  value,
});

let tries = 0;
await consumer.runBatches(async (batch) => {
  await producer.transaction(async (tx) => {
    await tx.sendBatch(batch.records.map((record) => ({ topic: 'squares', value: (record.value ?? 0) ** 2 })));
    // The transaction aborts, and the batch is handled again.
    if (++tries === 1) throw new Error('a fault after the results were written');
    await tx.sendOffsets(consumer, batch);
  });
  if (batch.records.some((record) => record.value === 3)) await consumer.close();
});

// A commit is acknowledged just before readers can see it, so this follows the topic and doesn't read to its present end.
const squares: (number | null)[] = [];
for await (const record of client.consumer({
  topics: ['squares'],
  autoOffsetReset: 'earliest',
  isolationLevel: 'read_committed',
  value,
})) {
  if (squares.push(record.value) === 3) break;
}
console.log(`after ${tries} tries: ${squares.join(', ')}`);
await client.close();
await cluster.close();
