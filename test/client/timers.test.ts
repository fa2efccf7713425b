import { expect, onTestFinished, test } from 'vitest';
import { ClientCore } from '../../src/client/client-core';
import { nodeClientHost } from '../../src/platform/node-client-host';
import { silentLogger } from '../../src/ports/logger';
import { startCluster } from '../../src/testing/start-cluster';
import { FakeClock } from '../support/fake-clock';
import { outcomeOf } from './suite/producer/watching';

/** The client's time moves only when the test moves it. The broker's is real. */
async function clientOnFakeClock() {
  const records = [{ topic: 'orders', value: 'first' }];
  const cluster = await startCluster({ records, settings: { 'offsets.topic.num.partitions': 1 } });
  const clock = new FakeClock(Date.now() - 3_600_000);
  const { bootstrapServers } = cluster;
  const client = new ClientCore({ bootstrapServers }, [], { ...nodeClientHost(silentLogger), clock });
  onTestFinished(async () => {
    await Promise.all([client.close({ timeoutMs: 0 }), clock.advance(1000)]);
    await cluster.close();
  });
  const whileTimePasses = async <Result>(call: Promise<Result>) => {
    let isSettled = false;
    const settling = call.finally(() => (isSettled = true));
    await expect.poll(() => isSettled || clock.advance(100), { interval: 5 }).toBe(true);
    return settling;
  };
  return { cluster, clock, client, whileTimePasses };
}

test.each([
  [undefined, 'TIMED_OUT'],
  [Infinity, 'ok'],
])('with a delivery.timeout.ms of %s, a send that is refused for ten minutes ends as %s', async (limitMs, outcome) => {
  const { cluster, clock, client, whileTimePasses } = await clientOnFakeClock();
  const producer = client.producer({ deliveryTimeoutMs: limitMs });
  const fault = await cluster.failRequests('Produce', 'NOT_ENOUGH_REPLICAS', { count: Infinity });
  const sending = outcomeOf(producer.send({ topic: 'orders', value: 'second' }));
  await whileTimePasses(fault.waitForHits({ count: 2, timeoutMs: Infinity }));

  await clock.advance(600_000);
  await fault.remove();

  expect(await whileTimePasses(sending)).toBe(outcome);
});

test('a finished record is committed after auto.commit.interval.ms, and not before', async () => {
  const { clock, client, whileTimePasses } = await clientOnFakeClock();
  const partitions = [{ topic: 'orders', partition: 0, from: 0 }];
  const consumer = client.consumer({ groupId: 'billing', partitions, autoCommitIntervalMs: 120_000 });
  const handled = new Promise((resolve) => void consumer.run(resolve));
  await whileTimePasses(Promise.all([handled, consumer.committed()]));
  // The timer began at some moment of this.
  const startUpMs = clock.monotonicMs();

  await clock.advance(119_999 - startUpMs);
  // It would follow a commit on the coordinator's connection.
  expect(await consumer.committed()).toEqual([]);
  await clock.advance(1 + startUpMs);

  await expect.poll(() => consumer.committed()).toMatchObject([{ offset: 1 }]);
});
