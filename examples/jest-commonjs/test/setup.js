const { afterEach } = require('@jest/globals');
const { Kafka, logLevel } = require('kafkajs');
const { startCluster } = require('millrace/testing');

const cleanups = [];
afterEach(async () => {
  while (cleanups.length > 0) await cleanups.pop()();
});

/** A cluster of its own for one test, and the service running against it. */
async function setUp(startService, options) {
  const cluster = await startCluster({
    topics: ['orders', 'invoices', 'unreadable-orders'],
    waitTimeoutMs: 30_000,
    ...options,
  });
  cleanups.push(cluster.close);
  const kafka = new Kafka({
    brokers: cluster.bootstrapServers,
    logLevel: logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { initialRetryTime: 10, maxRetryTime: 200, retries: 50 },
  });
  const service = await startService(kafka);
  cleanups.push(service.stop);
  return cluster;
}

function order(key, quantity) {
  return { topic: 'orders', key, value: JSON.stringify({ quantity, priceCents: 250 }) };
}

module.exports = { order, setUp };
