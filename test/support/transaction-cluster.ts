import { expect } from 'vitest';
import type { Settings } from '../../src/entry/broker-options';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../src/protocol/internal-topics';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../src/protocol/error-codes';
import { lastOffsetOf } from '../../src/protocol/records/batch-header';
import { markerOf } from '../../src/protocol/records/control-batch';
import { readBatches } from './batches';
import { wantedPartitions } from './record-client';
import { PATIENTLY, startReplicatedCluster } from './replicated-cluster';
import { type ProducerOptions, TransactionalProducer, untilAccepted, type Wire } from './transactional-client';
import { WireClient } from './wire-client';

const READ_COMMITTED = 1;
const GROUP_ID = 'billing';

/** Partition n is led by broker n + 1. */
const ORDERS = [
  [1, 2, 3],
  [2, 3, 1],
  [3, 1, 2],
];

/**
 * Three brokers with three partitions of `orders`. At first broker 1 is the controller, 2 coordinates all transactions
 * and 3 all groups. Each request goes to whoever leads at that moment.
 */
export async function startTransactionCluster(settingsOf?: (brokerId: number) => Settings) {
  const cluster = await startReplicatedCluster(settingsOf && { settingsOf });
  await Promise.all([
    cluster.createTopic(TRANSACTIONS_TOPIC, [[2, 1, 3]]),
    cluster.createTopic(OFFSETS_TOPIC, [[3, 1, 2]]),
    cluster.createTopic('orders', ORDERS),
  ]);

  const leaderOf = (topic: string, partition = 0): Wire => ({
    async send(api, version, request) {
      const leader = async () => cluster.broker((await cluster.partition(topic, partition))!.leader);
      await expect.poll(async () => (await leader())?.isRunning, PATIENTLY).toBe(true);
      const client = await WireClient.connect((await leader()).port);
      return client.send(api, version, request).finally(() => client.close());
    },
  });
  const coordinator = leaderOf(TRANSACTIONS_TOPIC);
  const groupCoordinator = leaderOf(OFFSETS_TOPIC);
  const place = (partition: number, topic = 'orders') => ({ topic, partition, via: leaderOf(topic, partition) });

  /** What a read_committed consumer gets, once no transaction is open in the partition. */
  async function committedValues(partition: number, topic = 'orders', fetchOffset = 0): Promise<(string | null)[]> {
    const request = { isolationLevel: READ_COMMITTED, topics: wantedPartitions([{ partition, fetchOffset }], topic) };
    const { records, abortedTransactions } = await untilAccepted(async () => {
      const answer = (await leaderOf(topic, partition).send(fetchApi, 12, request)).responses[0]!.partitions[0]!;
      const isOpen = answer.lastStableOffset < answer.highWatermark;
      return isOpen ? { ...answer, errorCode: ErrorCode.OFFSET_NOT_AVAILABLE } : answer;
    });
    const aborting = new Set<number>();
    const waiting = [...(abortedTransactions ?? [])].sort((left, right) => left.firstOffset - right.firstOffset);
    const batches = readBatches(records);
    const values = batches.flatMap(({ bytes, baseOffset, producerId, records: batchRecords }) => {
      while (waiting[0] && waiting[0].firstOffset <= baseOffset) aborting.add(Number(waiting.shift()!.producerId));
      if (markerOf(bytes, 0) === undefined)
        return aborting.has(producerId) ? [] : batchRecords.map(({ value }) => value);
      aborting.delete(producerId);
      return [];
    });
    // A reply ends with its segment.
    const last = batches.at(-1);
    return last ? [...values, ...(await committedValues(partition, topic, lastOffsetOf(last.bytes, 0) + 1))] : values;
  }

  async function stableOffset() {
    const groups = [{ groupId: GROUP_ID, topics: [{ name: 'orders', partitionIndexes: [0] }] }];
    const { committedOffset } = await untilAccepted(async () => {
      const [group] = (await groupCoordinator.send(offsetFetchApi, 8, { groups, requireStable: true })).groups;
      return group!.topics[0]?.partitions[0] ?? { ...group!, committedOffset: -1n };
    });
    return Number(committedOffset);
  }

  return {
    ...cluster,
    coordinator,
    groupCoordinator,
    place,
    committedValues,
    async producer(options?: ProducerOptions) {
      const producer = new TransactionalProducer(coordinator, options);
      await producer.init();
      return producer;
    },
    /** Puts the number into each partition of `orders`, and into the group's offset. */
    async write(producer: TransactionalProducer, number: number) {
      for (const partition of ORDERS.keys()) await producer.send([String(number)], place(partition));
      await producer.sendOffset(GROUP_ID, number, { via: groupCoordinator });
    },
    /** That of all that `write` was given, exactly these numbers count, and that nothing is left open. */
    async expectCommitted(...numbers: number[]) {
      for (const partition of ORDERS.keys()) {
        await expect.poll(() => committedValues(partition), PATIENTLY).toEqual(numbers.map(String));
      }
      expect(await stableOffset()).toBe(numbers.at(-1) ?? -1);
    },
    /** Without a hand-over. */
    crash: (brokerId: number) => cluster.broker(brokerId).stop({ handOver: false }),
  };
}

export type TransactionCluster = Awaited<ReturnType<typeof startTransactionCluster>>;
