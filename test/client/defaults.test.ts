import { expect, test } from 'vitest';
import { readConsumerSettings } from '../../src/client/settings/consumer-settings';
import { readProducerSettings } from '../../src/client/settings/producer-settings';

const NO_SETTINGS = { caller: 'test', inherited: [], options: { bootstrapServers: '127.0.0.1:9' }, otherNames: [] };

const OF_BOTH = {
  clientId: 'millrace',
  requestTimeoutMs: 30_000,
  metadataMaxAgeMs: 300_000,
  connectionsMaxIdleMs: 540_000,
  reconnectBackoffMs: 50,
  retryBackoffMs: 100,
  sendBufferBytes: -1,
  receiveBufferBytes: -1,
};

test('by default a producer is idempotent, waits for all replicas and does not linger', () => {
  expect(readProducerSettings(NO_SETTINGS)).toMatchObject({
    ...OF_BOTH,
    acks: -1,
    enableIdempotence: true,
    maxRequestSize: 2 ** 20,
    maxInFlightRequestsPerConnection: 5,
    retries: Infinity,
    deliveryTimeoutMs: 120_000,
    compressionType: 'none',
    lingerMs: 0,
    batchSize: 16_384,
    batchNumMessages: 10_000,
    bufferMemory: 32 * 2 ** 20,
    maxBlockMs: 60_000,
  });
});

test('by default a consumer starts at the end, reads uncommitted records and commits by itself', () => {
  expect(readConsumerSettings(NO_SETTINGS).settings).toMatchObject({
    ...OF_BOTH,
    groupId: null,
    enableAutoCommit: true,
    autoCommitIntervalMs: 5000,
    autoOffsetReset: 'latest',
    fetchMinBytes: 1,
    fetchMaxWaitMs: 500,
    fetchMaxBytes: 50 * 2 ** 20,
    maxPartitionFetchBytes: 2 ** 20,
    maxPollRecords: 500,
    excludeInternalTopics: true,
    isolationLevel: 'read_uncommitted',
  });
});
