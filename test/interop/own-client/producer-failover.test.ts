import { expect, onTestFinished, test } from 'vitest';
import { Client, serdes } from '../../../src/entry/client';
import { DEPLOYMENTS, QUICK_DEATH_SETTINGS } from '../peers/broker-under-test';

const CALLERS = 500;
const RECORDS = 200_000;
const PARTITIONS = 3;
const topic = 'orders';

test('each record is stored once and in order while a leader is killed and restarted', async () => {
  const cluster = await DEPLOYMENTS[1].start(QUICK_DEATH_SETTINGS);
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  onTestFinished(() => client.close({ timeoutMs: 0 }).finally(() => cluster.close()));
  await cluster.createTopic(topic, { partitions: PARTITIONS });
  const leader = await cluster.leaderOf(topic);

  const producer = client.producer({ value: serdes.int32 });
  const toldOffsets = new Array<number>(RECORDS);
  let callCount = 0;
  let outage: Promise<unknown> = Promise.resolve();
  const caller = async () => {
    while (callCount < RECORDS) {
      const value = callCount++;
      if (value === RECORDS / 4) outage = leader.kill();
      if (value === RECORDS / 2) outage = outage.then(() => leader.start());
      // The last quarter is sent while the restarted broker catches up.
      const pause = value >= (3 * RECORDS) / 4 ? outage : undefined;
      toldOffsets[value] = (await producer.send({ topic, partition: value % PARTITIONS, value })).offset;
      await pause;
    }
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));

  let storedCount = 0;
  for await (const { partition, offset, value } of client.read({ topic, value: serdes.int32 })) {
    if (value !== offset * PARTITIONS + partition || toldOffsets[value] !== offset) {
      expect.fail(`Record ${value} is at offset ${offset} of partition ${partition}.`);
    }
    storedCount++;
  }
  expect(storedCount).toBe(RECORDS);

  const hasty = client.producer({ deliveryTimeoutMs: 2000 });
  await expect.poll(() => hasty.send({ topic, value: 'while it is up' })).toBeDefined();
  await Promise.all(cluster.brokers.map((broker) => broker.kill()));
  const sends = [topic, 'unheard-of'].map((topic) => hasty.send({ topic, value: 'while it is down' }));
  const timedOut = { reason: { code: 'TIMED_OUT' } };
  expect(await Promise.allSettled(sends)).toMatchObject([timedOut, timedOut]);
});
