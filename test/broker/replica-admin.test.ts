import { describe, expect, test } from 'vitest';
import { alterPartitionReassignmentsApi } from '../../src/protocol/apis/alter-partition-reassignments';
import { describeClusterApi } from '../../src/protocol/apis/describe-cluster';
import { describeConfigsApi } from '../../src/protocol/apis/describe-configs';
import { electLeadersApi } from '../../src/protocol/apis/elect-leaders';
import { listPartitionReassignmentsApi } from '../../src/protocol/apis/list-partition-reassignments';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch, valuesIn } from '../support/batches';
import { brokerResource, describeConfig, editConfigs } from '../support/config-requests';
import { startReplicatedCluster } from '../support/replicated-cluster';
import type { WireClient } from '../support/wire-client';

// Broker 1 is the controller, so what is sent to broker 2 has to be passed on.

async function reassign(wire: WireClient, ...targets: (number[] | null)[]) {
  const partitions = targets.map((replicas, partitionIndex) => ({ partitionIndex, replicas }));
  const { responses } = await wire.send(alterPartitionReassignmentsApi, 1, {
    topics: [{ name: 'orders', partitions }],
  });
  return responses[0]!.partitions.map(({ errorCode }) => errorCode);
}

const listMoves = async (wire: WireClient, topics: { name: string; partitionIndexes: number[] }[] | null = null) =>
  (await wire.send(listPartitionReassignmentsApi, 0, { topics })).topics;

describe('reassignment', () => {
  test('a partition moves with its records, and one bad target does not hold up the others', async () => {
    const cluster = await startReplicatedCluster();
    await cluster.createTopic('orders', [[1], [1]]);
    await (await cluster.broker(1).connect()).produce(makeBatch(['moved']), { partition: 1 });
    const { wire } = await cluster.broker(2).connect();
    expect(await reassign(wire, [9], [3, 2])).toEqual([ErrorCode.INVALID_REPLICA_ASSIGNMENT, ErrorCode.NONE]);
    await cluster.untilPartition({ leader: 3, replicas: [3, 2], isr: [2, 3] }, 'orders', 1);
    const reader = await cluster.broker(3).connect();
    await expect.poll(async () => valuesIn((await reader.fetch(0, { partition: 1 })).records)).toEqual(['moved']);
    expect(await listMoves(wire)).toEqual([]);
  });

  test('a move is listed from the reply on, until it is cancelled', async () => {
    const cluster = await startReplicatedCluster();
    await cluster.createTopic('orders', [
      [1, 2],
      [1, 2],
    ]);
    await cluster.broker(3).stop();
    const { wire } = await cluster.broker(2).connect();
    expect(await reassign(wire, [3, 2])).toEqual([ErrorCode.NONE]);
    const moves = [
      {
        name: 'orders',
        partitions: [{ partitionIndex: 0, replicas: [3, 2, 1], addingReplicas: [3], removingReplicas: [1] }],
      },
    ];
    expect(await listMoves(wire)).toEqual(moves);
    expect(await listMoves(wire, [{ name: 'orders', partitionIndexes: [-1, 0, 1, 2] }])).toEqual(moves);
    expect(await listMoves(wire, [{ name: 'orders', partitionIndexes: [1] }])).toEqual([]);

    expect(await reassign(wire, null, null)).toEqual([ErrorCode.NONE, ErrorCode.NO_REASSIGNMENT_IN_PROGRESS]);
    expect(await listMoves(wire)).toEqual([]);
  });
});

test('an election for all partitions reports only those that needed one', async () => {
  const cluster = await startReplicatedCluster();
  await cluster.createTopic('orders', [
    [1, 2],
    [3, 2],
  ]);
  await cluster.broker(3).restart();
  await cluster.untilPartition({ leader: 2, isr: [2, 3] }, 'orders', 1);
  const { wire } = await cluster.broker(2).connect();
  expect((await wire.send(electLeadersApi, 2, { topicPartitions: null })).replicaElectionResults).toEqual([
    { topic: 'orders', partitionResult: [{ partitionId: 1, errorCode: ErrorCode.NONE, errorMessage: null }] },
  ]);
  await cluster.untilPartition({ leader: 3 }, 'orders', 1);
});

test('every broker describes the whole cluster, with its racks and its controller', async () => {
  const cluster = await startReplicatedCluster({ settingsOf: (id) => ({ 'broker.rack': `rack-${id}` }) });
  const { wire } = await cluster.broker(3).connect();
  const { controllerId, brokers } = await wire.send(describeClusterApi, 2, {});
  expect(controllerId).toBe(1);
  expect(brokers.toSorted((left, right) => left.brokerId - right.brokerId)).toMatchObject(
    cluster.brokers.map(({ id, port }) => ({ brokerId: id, port, rack: `rack-${id}` })),
  );
});

test("a default for all brokers reaches each, and a broker's own setting only that broker", async () => {
  const cluster = await startReplicatedCluster();
  const wires = await Promise.all(cluster.brokers.map(async (broker) => (await broker.connect()).wire));
  expect(await editConfigs(wires[2]!, brokerResource(''), ['log.retention.ms', '1000'])).toBe(ErrorCode.NONE);
  expect(await editConfigs(wires[1]!, brokerResource('2'), ['log.retention.ms', '2000'])).toBe(ErrorCode.NONE);
  const inForce = () =>
    Promise.all(
      wires.map(
        async (wire, index) =>
          (await describeConfig(wire, brokerResource(String(index + 1)), 'log.retention.ms'))?.value,
      ),
    );
  await expect.poll(inForce).toEqual(['1000', '2000', '1000']);

  const { results } = await wires[0]!.send(describeConfigsApi, 4, { resources: [brokerResource('2')] });
  expect(results).toMatchObject([
    { errorCode: ErrorCode.INVALID_REQUEST, errorMessage: expect.stringContaining('Ask that broker') },
  ]);
});
