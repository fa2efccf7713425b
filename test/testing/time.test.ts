import { describe, expect, test } from 'vitest';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';
import { clientOf, clusterForTest, failure, metadataOf, recordsFor, REPLICATED, valuesOf } from './kit-rig';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

describe('advanceClock', () => {
  test.each(['memory', 'a folder'])(
    'in %s, records go when their retention has passed, and not before',
    async (place) => {
      const cluster = await clusterForTest({
        folder: place === 'memory' ? undefined : temporaryFolder(),
        topics: [{ topic: 'brief', configs: { 'retention.ms': 2 * MINUTE_MS } }],
        records: [...recordsFor('brief', 'a'), ...recordsFor('weekly', 'b')],
      });
      const afterJump = async (ms: number) => {
        await cluster.advanceClock(ms);
        return [...(await valuesOf(cluster, 'brief')), ...(await valuesOf(cluster, 'weekly'))];
      };
      expect(await afterJump(MINUTE_MS)).toEqual(['a', 'b']);
      expect(await afterJump(MINUTE_MS)).toEqual(['b']);
      await cluster.restartBroker(1);
      expect(await afterJump(7 * DAY_MS)).toEqual([]);
      await cluster.send(recordsFor('weekly', 'c'));
      expect(await afterJump(DAY_MS)).toEqual(['c']);
    },
  );

  test('three brokers under load stay healthy through a year of jumps, and stamp records by the new time', async () => {
    const logger = recordingLogger();
    const configs = { 'retention.ms': -1, 'message.timestamp.type': 'LogAppendTime' };
    const cluster = await clusterForTest({
      brokers: 3,
      settings: REPLICATED,
      topics: [{ topic: 'orders', partitionCount: 3, configs }],
      logger,
    });
    const producer = clientOf(cluster).producer({ enableIdempotence: false, retries: 0 });
    const before = await metadataOf(cluster.bootstrapServers);
    const startMs = Date.now();
    for (let month = 0; month < 12; month++) {
      await Promise.all([
        producer.send({ topic: 'orders', value: '', partition: month % 3 }),
        cluster.advanceClock(31 * DAY_MS),
      ]);
    }
    const { timestamp } = await producer.send({ topic: 'orders', value: '' });
    expect(Math.floor((timestamp - startMs) / DAY_MS)).toBe(12 * 31);
    expect(await metadataOf(cluster.bootstrapServers)).toEqual(before);
    expect(logger.entries.filter(({ level }) => level === 'warn' || level === 'error')).toEqual([]);
  });

  test('offsets that take many turns to sweep are all gone when it resolves', async () => {
    const topics = [{ topic: 'orders', partitionCount: 200 }];
    const cluster = await clusterForTest({ topics, settings: { 'offsets.topic.num.partitions': 1 } });
    const admin = clientOf(cluster).admin();
    const offsets = Array.from({ length: 200 }, (_, partition) => ({ topic: 'orders', partition, offset: 0 }));
    for (let group = 0; group < 100; group++) await admin.alterGroupOffsets(`group-${group}`, offsets);
    expect(await admin.listGroupOffsets('group-99')).toHaveLength(200);
    await cluster.advanceClock(8 * DAY_MS);
    expect(await admin.listGroupOffsets('group-99')).toEqual([]);
  });

  test.each(['classic', 'consumer'] as const)(
    'a silent %s member loses its place, and in time the group its offsets',
    async (groupProtocol) => {
      const cluster = await clusterForTest({ records: recordsFor('orders', 'a') });
      const admin = clientOf(cluster).admin();
      await admin.alterGroupOffsets('billing', [{ topic: 'orders', partition: 0, offset: 1 }]);
      await clientOf(cluster)
        .consumer({ groupId: 'billing', topics: ['orders'], groupProtocol, enableAutoCommit: false })
        .ready();
      for (const api of ['Heartbeat', 'ConsumerGroupHeartbeat'] as const)
        await cluster.delayRequests(api, Infinity, { count: Infinity });
      const membersAfter = async (ms: number) => {
        await cluster.advanceClock(ms);
        return (await admin.describeGroups(['billing']))[0]!.members.length;
      };
      expect([await membersAfter(10_000), await membersAfter(35_000)]).toEqual([1, 0]);
      expect(await admin.listGroupOffsets('billing')).toHaveLength(1);
      await cluster.advanceClock(8 * DAY_MS);
      expect(await admin.listGroupOffsets('billing')).toEqual([]);
    },
  );

  test('a transaction that times out is aborted by the time that it resolves', async () => {
    const cluster = await clusterForTest({ brokers: 3, settings: REPLICATED, topics: ['orders'] });
    const producer = clientOf(cluster).producer({ transactionalId: 'till', transactionTimeoutMs: MINUTE_MS });
    const seen: unknown[] = [];
    const transaction = producer.transaction(async ({ send }) => {
      await send({ topic: 'orders', value: 'too slow' });
      await cluster.send(recordsFor('orders', 'behind it'));
      for (const ms of [MINUTE_MS / 2, MINUTE_MS / 2 + 1]) {
        await cluster.advanceClock(ms);
        seen.push(await valuesOf(cluster, 'orders'));
      }
    });
    await expect(transaction).rejects.toThrow();
    expect(seen).toEqual([[], ['behind it']]);
  });

  test('it resolves in a cluster too broken to finish an abort', async () => {
    const cluster = await clusterForTest({ brokers: 3, topics: [{ topic: 'orders', replicaAssignment: [[1]] }] });
    await cluster.moveCoordinator({ transactionalId: 'till', to: 2 });
    const transaction = clientOf(cluster)
      .producer({ transactionalId: 'till' })
      .transaction(async ({ send }) => {
        await send({ topic: 'orders', value: 'stranded' });
        await cluster.crashBroker(1);
        await cluster.advanceClock(2 * MINUTE_MS);
        await cluster.restartBroker(1);
        await cluster.send(recordsFor('orders', 'later'));
        throw new Error(String((await cluster.waitForRecords('orders'))[0]!.value));
      });
    await expect(transaction).rejects.toThrow('later');
  });
});

describe('compact', () => {
  const topics = [{ topic: 'profiles', configs: { 'cleanup.policy': 'compact' } }];
  const pairs = (...texts: string[]) => texts.map(([key, value]) => ({ topic: 'profiles', key, value: value ?? null }));

  test("every replica keeps only each key's last record, and a tombstone goes after its time", async () => {
    const cluster = await clusterForTest({
      brokers: 3,
      settings: REPLICATED,
      topics,
      records: pairs('a1', 'b1', 'a2', 'c1', 'b'),
    });
    const onEachReplica = async () => {
      const texts = new Set<string>();
      for (const to of [1, 2, 3]) {
        await cluster.moveLeader({ topic: 'profiles', partition: 0, to });
        texts.add((await cluster.read('profiles')).map(({ key, value }) => key + (value ?? '')).join());
      }
      return [...texts];
    };
    await cluster.compact('profiles');
    expect(await onEachReplica()).toEqual(['a2,c1,b']);
    await cluster.advanceClock(DAY_MS);
    await cluster.compact('profiles');
    expect(await onEachReplica()).toEqual(['a2,c1']);
  });

  test('however little is dirty, and in as many passes as the keys need', async () => {
    const records = Array.from({ length: 60_000 }, (_, index) => ({
      topic: 'profiles',
      key: `${index % 50_000}`,
      value: '',
    }));
    const cluster = await clusterForTest({ topics, records, settings: { 'log.cleaner.dedupe.buffer.size': 2 ** 20 } });
    await cluster.compact('profiles');
    await cluster.send(records.slice(0, 1));
    await Promise.all([cluster.compact('profiles'), cluster.advanceClock(MINUTE_MS)]);
    expect((await cluster.read('profiles')).length).toBe(50_000);
  });

  test('the regular cleaning goes on afterwards', async () => {
    const configs = { ...topics[0]!.configs, 'max.compaction.lag.ms': MINUTE_MS };
    const cluster = await clusterForTest({ topics: [{ topic: 'profiles', configs }], records: pairs('a1') });
    await cluster.compact('profiles');
    await cluster.send(pairs('a2'));
    await cluster.advanceClock(2 * MINUTE_MS);
    await expect.poll(() => valuesOf(cluster, 'profiles')).toEqual(['2']);
  });

  test('a close ends one that is under way', async () => {
    const records = Array(4).fill({ topic: 'profiles', key: 'a', value: 'x'.repeat(100_000) });
    const cluster = await clusterForTest({ topics, records, settings: { 'log.cleaner.io.max.bytes.per.second': 1 } });
    const outcome = cluster.compact('profiles').catch(({ code }) => code);
    expect(await valuesOf(cluster, 'profiles')).toHaveLength(4);
    await cluster.close();
    expect(await outcome).toBe('CLOSED');
  });

  test('another topic is refused', async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    await expect(cluster.compact('orders')).rejects.toMatchObject(
      failure('INVALID_STATE', "'cleanup.policy': 'compact'"),
    );
  });
});
