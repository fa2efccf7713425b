import { expect, onTestFinished } from 'vitest';
import { Client, type ClientOptions } from '../../src/entry/client';
import { silentLogger } from '../../src/ports/logger';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { startCluster, type ClusterOptions, type TestCluster } from '../../src/testing/start-cluster';
import { WireClient } from '../support/wire-client';

export const REPLICATED = { 'default.replication.factor': 3, 'min.insync.replicas': 2 };
const FEW_PARTITIONS = { 'offsets.topic.num.partitions': 3, 'transaction.state.log.num.partitions': 3 };

export const failure = (code: string, message: string) => ({ code, message: expect.stringContaining(message) });
export const recordsFor = (topic: string, ...values: string[]) => values.map((value) => ({ topic, value }));
export const portOf = (address: string) => Number(address.split(':')[1]);

export async function clusterForTest(options: ClusterOptions = {}, start = startCluster) {
  const cluster = await start({
    waitTimeoutMs: 30_000,
    ...options,
    settings: { ...FEW_PARTITIONS, ...options.settings },
  });
  onTestFinished(() => cluster.close());
  return cluster;
}

export function clientOf({ bootstrapServers }: TestCluster, options: ClientOptions = {}) {
  const client = new Client({
    bootstrapServers,
    logger: silentLogger,
    retryBackoffMs: 5,
    reconnectBackoffMs: 5,
    ...options,
  });
  onTestFinished(() => client.close({ timeoutMs: 0 }));
  return client;
}

export async function valuesOf(cluster: TestCluster, topic: string) {
  return (await cluster.read(topic)).map(({ value }) => value);
}

export async function metadataOf([address]: string[], topic?: string) {
  const client = await WireClient.connect(portOf(address!));
  const topics = topic === undefined ? null : [{ name: topic }];
  return client.send(metadataApi, 12, { topics }).finally(() => client.close());
}
