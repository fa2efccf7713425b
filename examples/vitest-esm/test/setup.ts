import kafkajs, { type Kafka } from 'kafkajs';
import { startCluster, type ClusterOptions, type RecordToSend, type TestCluster } from 'millrace/testing';
import { onTestFinished } from 'vitest';
import type { Service } from '../src/stock-keeper.js';

/** A cluster of its own for one test, and the service running against it. */
export async function setUp(
  start: (kafka: Kafka) => Service | Promise<Service>,
  options?: ClusterOptions,
): Promise<TestCluster> {
  const cluster = await startCluster({
    topics: ['counts', 'reminders', { topic: 'stock', configs: { 'cleanup.policy': 'compact' } }],
    waitTimeoutMs: 30_000,
    ...options,
  });
  onTestFinished(cluster.close);
  const service = await start(
    new kafkajs.Kafka({
      brokers: cluster.bootstrapServers,
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 10_000,
      retry: { initialRetryTime: 10, maxRetryTime: 200, retries: 50 },
    }),
  );
  onTestFinished(service.stop);
  return cluster;
}

export function count(item: string, quantity: number): RecordToSend {
  return { topic: 'counts', key: item, value: String(quantity) };
}

export async function stockList(cluster: TestCluster): Promise<string[]> {
  return (await cluster.read('stock')).map(({ key, value }) => `${key}: ${value}`);
}
