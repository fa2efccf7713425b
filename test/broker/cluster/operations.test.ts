import { expect, test } from 'vitest';
import { alterPartitionReassignmentsApi } from '../../../src/protocol/apis/alter-partition-reassignments';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { makeBatch, valuesIn } from '../../support/batches';
import { PATIENTLY, startReplicatedCluster, type ClusterBroker } from '../../support/replicated-cluster';

const MIN_2 = { 'min.insync.replicas': 2 };

async function write(leader: ClusterBroker, value: string) {
  const client = await leader.connect();
  expect(await client.produce(makeBatch([value]))).toMatchObject({ errorCode: ErrorCode.NONE });
}

async function untilServed(leader: ClusterBroker, values: string[]) {
  const client = await leader.connect();
  await expect.poll(async () => valuesIn((await client.fetch()).records!), PATIENTLY).toEqual(values);
}

async function reassign(broker: ClusterBroker, replicas: number[]) {
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0, replicas }] }];
  const { wire } = await broker.connect();
  const { responses } = await wire.send(alterPartitionReassignmentsApi, 0, { topics, timeoutMs: 30_000 });
  expect(responses).toMatchObject([{ partitions: [{ errorCode: ErrorCode.NONE }] }]);
}

test('brokers that were stopped in turn serve all their records again, without the one that stopped last', async () => {
  const { broker, brokers, createTopic, untilPartition } = await startReplicatedCluster();
  await createTopic('orders', [[1, 2, 3]], MIN_2);
  await write(broker(1), 'on three');
  await broker(1).stop();
  await untilPartition({ leader: 2, isr: [2, 3] });
  await write(broker(2), 'on two');
  for (const each of brokers) await each.stop();

  await broker(1).start();
  await untilPartition({ leader: -1 });
  await broker(2).start();
  await untilPartition({ leader: 2, isr: [1, 2] });
  await write(broker(2), 'after');
  await untilServed(broker(2), ['on three', 'on two', 'after']);
});

test('a partition with fewer replicas than min.insync.replicas takes writes while it gains more', async () => {
  const { broker, createTopic, untilPartition } = await startReplicatedCluster({ brokers: 2 });
  await createTopic('orders', [[1]], MIN_2);
  await broker(2).stop();
  await reassign(broker(1), [1, 2]);
  await write(broker(1), 'meanwhile');

  await broker(2).start();
  await untilPartition({ isr: [1, 2] });
  await broker(2).stop();
  const refused = await (await broker(1).connect()).produce(makeBatch(['too few']));
  expect(refused.errorCode).toBe(ErrorCode.NOT_ENOUGH_REPLICAS);
});

test("a topic's name can be used again though a broker that held it is gone, and that one's log never counts", async () => {
  const { broker, createTopic, untilPartition } = await startReplicatedCluster();
  await createTopic('orders', [[3, 2]]);
  await write(broker(3), 'old');
  await broker(3).stop();
  expect(await (await broker(1).connect()).deleteTopic()).toMatchObject({ errorCode: ErrorCode.NONE });
  await createTopic('orders', [[2, 3]]);
  await write(broker(2), 'new');

  await broker(3).start();
  await untilPartition({ isr: [2, 3] });
  await broker(2).stop();
  await untilPartition({ leader: 3 });
  await untilServed(broker(3), ['new']);
});
