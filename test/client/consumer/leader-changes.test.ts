import { expect, onTestFinished, test } from 'vitest';
import { Client, serdes } from '../../../src/entry/client';
import { recordingLogger } from '../../support/recording-logger';
import { startReplicatedCluster } from '../../support/replicated-cluster';
import { take } from '../suite/consumer/scenery';

async function twoReplicas() {
  const cluster = await startReplicatedCluster({ brokers: 3, settings: { 'unclean.leader.election.enable': true } });
  await cluster.createTopic('orders', [[2, 3]]);
  const logger = recordingLogger();
  const client = new Client({ bootstrapServers: [`127.0.0.1:${cluster.broker(1).port}`], retryBackoffMs: 20, logger });
  onTestFinished(() => client.close({ timeoutMs: 1000 }));
  const consumer = client.consumer({ topics: ['orders'], autoOffsetReset: 'earliest', value: serdes.string });
  return {
    cluster,
    consumer,
    send: (...values: string[]) => client.producer().sendBatch(values.map((value) => ({ topic: 'orders', value }))),
    read: async (count: number) => (await take(consumer, count)).map(({ offset, value }) => `${offset}${value}`),
    complaints: () => logger.entries.filter(({ level }) => level !== 'debug'),
  };
}

test('a consumer follows the leader, and reads again from where an unclean election cut the log', async () => {
  const { cluster, consumer, send, read, complaints } = await twoReplicas();
  await send('a');
  expect(await read(1)).toEqual(['0a']);
  await cluster.broker(2).stop();
  await send('b', 'c');
  expect(await read(2)).toEqual(['1b', '2c']);
  expect(complaints()).toEqual([]);

  // By the time that it looks again, the new log has grown past its position, so only the epochs tell.
  consumer.pause();
  await cluster.broker(3).stop();
  await cluster.broker(2).start();
  await cluster.untilPartition({ leader: 2 });
  await send('x', 'y', 'z');
  consumer.resume();
  expect(await read(3)).toEqual(['1x', '2y', '3z']);
  expect(complaints()).toMatchObject([{ level: 'warn', fields: { from: 3, to: 1 } }]);
});
