// A record can be lost in three places: before it is acknowledged, on the brokers, and after it is committed.
import { Client, ClientError, serdes } from 'millrace';
import { startCluster } from 'millrace/testing';

// On the brokers: three copies, and no acknowledgement until two have it.
const cluster = await startCluster({
  brokers: 3,
  settings: { 'default.replication.factor': 3, 'min.insync.replicas': 2 },
});
const client = new Client({ bootstrapServers: cluster.bootstrapServers });

// In the producer: keep acks at 'all', and count a record as sent only once its promise has resolved.
const producer = client.producer({ value: serdes.string });
for (const value of ['first', 'second', 'third']) await producer.send({ topic: 'payments', value });

// In the consumer: await the work inside the handler. A record is committed only after its handler has resolved.
const options = { groupId: 'ledger', topics: ['payments'], autoOffsetReset: 'earliest', value: serdes.string } as const;
try {
  await client.consumer({ ...options, onFailure: { retries: 0 } }).run(({ value }) => {
    if (value === 'second') throw new Error('the database is down');
    console.log(`booked ${value}`);
  });
} catch (error) {
  if (!(error instanceof ClientError)) throw error;
  console.log(`stopped at offset ${error.offset}`);
}

// The next consumer of the group begins with the record that failed.
const successor = client.consumer(options);
await successor.run(async ({ value }) => {
  console.log(`booked ${value}`);
  if (value === 'third') await successor.close();
});

await client.close();
await cluster.close();
