import { createRequire } from 'node:module';
import type * as Kit from '../../src/testing/start-cluster';
import { watchHandles } from './open-handles';

// Given the built kit's path, it breaks and closes clusters of each kind, and prints what is left of them.

const { startCluster } = createRequire(import.meta.url)(process.argv[2]!) as typeof Kit;
const SEEDED_BYTES = 5e6;

async function breakAndClose(options: Kit.ClusterOptions) {
  const settings = { 'default.replication.factor': 3, 'offsets.topic.num.partitions': 1 };
  const records = Array.from({ length: 10 }, () => ({ topic: 'orders', value: Buffer.alloc(SEEDED_BYTES / 10) }));
  const cluster = await startCluster({ ...options, brokers: 3, settings, records });
  await cluster.coordinatorOf({ groupId: 'billing' });
  await cluster.crashBroker(1);
  await cluster.restartBroker(1);
  await cluster.isolateBroker(2);
  await cluster.crashBroker(3);
  await Promise.allSettled([cluster.waitForRecords('orders', { count: 99, timeoutMs: Infinity }), cluster.close()]);
  await Promise.allSettled([startCluster({ ...options, topics: [{ topic: 'wide', replicationFactor: 9 }] })]);
  return cluster;
}

// Node opens a few descriptors of its own at the first use of a socket.
await (await startCluster({ topics: ['orders'] })).close();
const openHandles = watchHandles();
const closed: Kit.TestCluster[] = [];
for (const options of [{}, { folder: 'data' }, { worker: true }]) closed.push(await breakAndClose(options));
const handles = await openHandles();
const keepsRecords = process.memoryUsage().arrayBuffers >= SEEDED_BYTES;
console.log(JSON.stringify({ handles, keepsRecords, clusters: closed.length }));
