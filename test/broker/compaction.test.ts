import { describe, expect, test } from 'vitest';
import { pollCleanedOffsets } from '../../src/broker/compaction/replica-poll';
import { ErrorCode } from '../../src/protocol/error-codes';
import { MAX_CLEANED_OFFSETS_PER_REQUEST } from '../../src/protocol/internal/cleaned-offsets';
import { RpcFailure } from '../../src/rpc/rpc-client';
import { partitionImage } from '../replication/replica-rig';
import { keyed } from '../storage/compaction-rig';
import { readBatches } from '../support/batches';
import { brokerResource, editConfigs } from '../support/config-requests';
import { startFaultyBroker } from '../support/faulty-broker';
import type { RecordClient } from '../support/record-client';
import { PATIENTLY, startReplicatedCluster } from '../support/replicated-cluster';
import { ORDERS_PATH, pass, range } from '../support/storage-rig';

/** The records of these tests are old, so the cleaner rolls for them at once. */
const EAGER = { 'cleanup.policy': 'compact', 'max.compaction.lag.ms': 1, 'delete.retention.ms': 0 };

async function produce(client: RecordClient, ...texts: string[]) {
  for (const text of texts) expect((await client.produce(keyed(text))).errorCode).toBe(ErrorCode.NONE);
}

async function contentOf(client: RecordClient) {
  const words: string[] = [];
  for (let offset = 0; ;) {
    const { errorCode, records } = await client.fetch(offset);
    if (errorCode !== ErrorCode.NONE) return `error ${errorCode}`;
    const batches = readBatches(records);
    if (batches.length === 0) return words.join(' ');
    words.push(...batches.flatMap((batch) => batch.records).map(({ key, value }) => `${key}=${value ?? ''}`));
    offset = batches.at(-1)!.lastOffset + 1;
  }
}

test('a replica that is away keeps a tombstone on the others, and it goes once that one is back', async () => {
  const cluster = await startReplicatedCluster({ settings: { 'log.cleaner.backoff.ms': 0 } });
  await cluster.createTopic('orders', [[1, 3, 2]], EAGER);
  const client = await cluster.broker(1).connect();
  await produce(client, 'a=1');
  await cluster.broker(3).stop();
  await cluster.untilPartition({ isr: [1, 2] });
  // Each of these passes could take the tombstone, but the first.
  for (const value of range(0, 3)) {
    await produce(client, `${value === 0 ? 'a= ' : ''}b=old b=${value}`);
    await expect.poll(() => contentOf(client), PATIENTLY).toBe(`a= b=${value}`);
  }

  await cluster.broker(3).start();
  await expect.poll(() => contentOf(client), PATIENTLY).toBe('b=2');
  await cluster.untilPartition({ isr: [1, 2, 3] });
  await cluster.broker(1).stop();
  await cluster.untilPartition({ leader: 3 });
  expect(await contentOf(await cluster.broker(3).connect())).toMatch(/^(a= )?b=2$/);
});

describe('one broker', () => {
  const LARGE = `a=${'x'.repeat(100_000)}`;
  const RATE = 'log.cleaner.io.max.bytes.per.second';

  async function dirtyBroker(settings: Parameters<typeof startFaultyBroker>[0], ...texts: string[]) {
    const broker = await startFaultyBroker({ 'log.cleaner.backoff.ms': 100, ...settings });
    await broker.client.createTopic('orders', 1, EAGER);
    await produce(broker.client, ...texts);
    const change = async (name: string, value: number) =>
      expect(await editConfigs(broker.client.wire, brokerResource(''), [name, String(value)])).toBe(ErrorCode.NONE);
    const passes = () => broker.logger.entries.filter(({ message }) => message === 'Compacted a log');
    return { ...broker, change, passes };
  }

  test('takes a new backoff and memory limit at once, and asks nobody before a tombstone goes', async () => {
    const keys = range(0, 50).map((key) => `${key}=`);
    const broker = await dirtyBroker({ 'log.cleaner.backoff.ms': 3_600_000 }, keys.join(' '), 'a=1');
    await pass(broker, 500);
    expect(broker.passes()).toEqual([]);
    await broker.change('log.cleaner.dedupe.buffer.size', 1024);
    await broker.change('log.cleaner.backoff.ms', 100);
    await pass(broker, 100);
    await expect.poll(() => contentOf(broker.client), PATIENTLY).toBe('a=1');
    expect(broker.passes()[0]!.fields).toMatchObject({ keys: 35, mapBytes: 880 });
  });

  test('cleans a log soon after it rolls, however long the backoff', async () => {
    const broker = await dirtyBroker({ 'log.cleaner.backoff.ms': 3_600_000 });
    await broker.client.createTopic('busy', 1, { 'cleanup.policy': 'compact', 'internal.segment.bytes': 150 });
    for (const text of ['a=1', 'a=2', 'a=3']) await broker.client.produce(keyed(text), { topic: 'busy' });
    await pass(broker, 500);
    await expect.poll(broker.passes, PATIENTLY).toMatchObject([{ fields: { cleanedOffset: 2 } }]);
  });

  test('takes a new rate in the middle of a pass', async () => {
    const broker = await dirtyBroker({ [RATE]: 1 }, LARGE, 'a=2');
    for (let step = 0; step < 5; step++) await pass(broker, 100);
    expect(broker.passes()).toEqual([]);
    await broker.change(RATE, 1e12);
    await pass(broker, 100);
    await expect.poll(() => contentOf(broker.client), PATIENTLY).toBe('a=2');
  });

  test('stops cleanly in the middle of a pass, and cleans after the next start', async () => {
    const broker = await dirtyBroker({ [RATE]: 200_000 }, LARGE, 'a=2');
    const { disk, logger } = broker;
    const swapFiles = () => disk.namesIn(ORDERS_PATH).filter((name) => name.endsWith('.swap'));
    for (let step = 0; step < 7; step++) await pass(broker, 100);
    expect(swapFiles()).toHaveLength(1);
    const stopping = broker.stop();
    await pass(broker, 100);
    await stopping;
    expect([swapFiles(), disk.exists('/data/clean-stop'), disk.openFiles.size]).toEqual([[], true, 0]);
    expect([broker.passes(), logger.entries.filter(({ level }) => level === 'error')]).toEqual([[], []]);

    const again = await startFaultyBroker({ 'log.cleaner.backoff.ms': 100 }, disk);
    await pass(again, 100);
    await expect.poll(() => contentOf(again.client), PATIENTLY).toBe('a=2');
  });

  test('with log.cleaner.enable=false removes nothing', async () => {
    const broker = await dirtyBroker({ 'log.cleaner.enable': false }, 'a=1', 'a=2');
    for (let step = 0; step < 3; step++) await pass(broker, 100);
    expect(await contentOf(broker.client)).toBe('a=1 a=2');
  });
});

describe('how far the other replicas have cleaned', () => {
  type Answer = (brokerId: number, partition: number, round: number) => number | undefined;

  /** Broker 1 asks, and brokers 1 to 3 are registered. */
  function poll(assignment: number[][], answer: Answer) {
    const topic = { partitions: assignment.map((replicas) => partitionImage({ replicas })) };
    const image = { brokers: new Map([1, 2, 3].map((id) => [id, {}])), topicsById: new Map([['id', topic]]) };
    const asked = new Set<string>();
    const request = async (brokerId: number, _api: unknown, _version: number, body: { partitions: typeof places }) => {
      expect(body.partitions.length).toBeLessThanOrEqual(MAX_CLEANED_OFFSETS_PER_REQUEST);
      const offsets = body.partitions.map(({ partition }) => {
        const round = Number(asked.has(`${brokerId} ${partition}`));
        asked.add(`${brokerId} ${partition}`);
        return answer(brokerId, partition, round);
      });
      return offsets.includes(undefined) ? new RpcFailure('timed out', false) : { offsets };
    };
    const places = assignment.map((_, partition) => ({ topicId: 'id', partition }));
    return {
      topic,
      offsets: pollCleanedOffsets({ brokerId: 1, cluster: { image }, peers: { request } } as never, places),
    };
  }

  test('is the lowest answer, or 0 with a replica that is unregistered, or where we are none', async () => {
    const assignment = [[1, 2, 3], [3, 1], [1], [1, 2, 4], [2, 3]];
    expect(await poll(assignment, (id) => 10 * id).offsets).toEqual([20, 30, Infinity, 0, 0]);
  });

  test('is 0 for the partitions of a broker that fails to answer, and for no others', async () => {
    const assignment = range(0, 2).map((partition) => [1, 2 + partition]);
    expect(await poll(assignment, (id) => (id === 2 ? undefined : 7)).offsets).toEqual([0, 7]);
  });

  test('heeds a replica that has lost its log between the two rounds, and a change of the partition', async () => {
    expect(await poll([[1, 2]], (_id, _partition, round) => (round === 0 ? 7 : 0)).offsets).toEqual([0]);
    const { topic, offsets } = poll([[1, 2]], () => 7);
    topic.partitions[0] = partitionImage({ replicas: [1, 2], partitionEpoch: 6 });
    expect(await offsets).toEqual([0]);
  });

  test('takes several requests for many partitions', async () => {
    const partitions = range(0, MAX_CLEANED_OFFSETS_PER_REQUEST + 2);
    const assignment = partitions.map(() => [1, 2]);
    expect(await poll(assignment, (_id, partition) => partition).offsets).toEqual(partitions);
  });
});
