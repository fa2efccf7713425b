import { describe, expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import { clientOf, clusterForTest, failure, recordsFor, REPLICATED, valuesOf } from './kit-rig';

const AT_ONCE = { timeoutMs: 0 };
const messageOf = (call: Promise<unknown>) => call.then(String, ({ code, message }) => `${code}: ${message}`);

describe('records', () => {
  test('read sorts by partition and offset, and send says where each went', async () => {
    const cluster = await clusterForTest({ topics: [{ topic: 'orders', partitionCount: 3 }] });
    const sent = await cluster.send(
      [2, 0, 2, 1].map((partition, index) => ({ topic: 'orders', partition, value: `${index}` })),
    );
    expect(sent.map(({ partition, offset }) => `${partition}@${offset}`)).toEqual(['2@0', '0@0', '2@1', '1@0']);
    const records = await cluster.read('orders', { value: serdes.json<number>() });
    expect(records.map(({ value }) => value)).toEqual([1, 3, 0, 2]);
    await expect(cluster.read('order')).rejects.toMatchObject(
      failure('UNKNOWN_TOPIC_OR_PARTITION', 'There is no topic "order". The topics are orders.'),
    );
  });

  test('a wait sees earlier and later records of a topic that is yet to be made, and makes none itself', async () => {
    const cluster = await clusterForTest();
    const waiting = cluster.waitForRecords('numbers', {
      value: { deserialize: async (bytes) => Number(String(bytes)) },
      where: async ({ value }) => value! % 2 === 0,
      count: 2,
    });
    expect(await messageOf(cluster.waitForRecords('numbers', { timeoutMs: 20 }))).toBe(
      'TIMED_OUT: Waited 20 ms for 1 record in numbers. Saw none. There is no topic "numbers". There are none.',
    );
    await cluster.send(recordsFor('numbers', '1', '2'));
    await cluster.waitForRecords('numbers', { count: 2 });
    await cluster.send(recordsFor('numbers', '3', '4', '6'));
    expect((await waiting).map(({ value }) => value)).toEqual([2, 4]);
  });

  test('a wait sees partitions that are added meanwhile', async () => {
    const cluster = await clusterForTest({ records: recordsFor('orders', 'old') });
    const admin = clientOf(cluster).admin();
    const where = async ({ partition }) => {
      if (partition === 1) return true;
      await admin.createPartitions([{ topic: 'orders', partitionCount: 2 }]);
      await cluster.send([{ topic: 'orders', partition: 1, value: 'new' }]);
      return false;
    };
    expect(await cluster.waitForRecords('orders', { where })).toMatchObject([{ value: 'new' }]);
  });

  test('a timeout shows the last records, and its stack leads to the test', async () => {
    const cluster = await clusterForTest({ records: recordsFor('orders', ...'abcdef', 'two\nlines') });
    const attempt = () =>
      cluster.waitForRecords('orders', { count: 2, where: ({ value }) => value === 'a', ...AT_ONCE });
    await expect
      .poll(() => messageOf(attempt()))
      .toBe(
        [
          'TIMED_OUT: Waited 0 ms for 2 matching records in orders. Saw 7, of which 1 matched. The last 5:',
          '  partition 0, offset 2: key null, value "c"',
          '  partition 0, offset 3: key null, value "d"',
          '  partition 0, offset 4: key null, value "e"',
          '  partition 0, offset 5: key null, value "f"',
          '  partition 0, offset 6: key null, value "two\\nlines"',
        ].join('\n'),
      );
    try {
      await cluster.waitForStableGroup('nobody', AT_ONCE);
      expect.unreachable();
    } catch (error) {
      expect((error as Error).stack).toMatch(/no such group[^]*observing\.test\.ts/);
    }
  });

  test("a transaction's records count once it has committed, and a timeout names it", async () => {
    const cluster = await clusterForTest({ topics: ['orders'] });
    await clientOf(cluster)
      .producer({ transactionalId: 'till' })
      .transaction(async (transaction) => {
        await transaction.send({ topic: 'orders', value: 'pending' });
        expect(await valuesOf(cluster, 'orders')).toEqual([]);
        expect(await cluster.read('orders', { isolationLevel: 'read_uncommitted' })).toHaveLength(1);
        expect(await messageOf(cluster.waitForRecords('orders', AT_ONCE))).toContain(
          'Saw none. Also, an open transaction holds partition 0 back at offset 0.',
        );
      });
    expect(await cluster.waitForRecords('orders')).toMatchObject([{ value: 'pending' }]);
  });

  test('a wait ends with its signal, with the cluster, and when its condition or deserializer throws', async () => {
    const cluster = await clusterForTest({ records: recordsFor('orders', 'not JSON') });
    const forever = { count: 2, timeoutMs: Infinity };
    const where = () => Promise.reject(new RangeError('mine'));
    await expect(cluster.waitForRecords('orders', { ...forever, where })).rejects.toThrow(RangeError);
    await expect(cluster.waitForRecords('orders', { ...forever, value: serdes.json() })).rejects.toMatchObject(
      failure('DESERIALIZATION_FAILED', 'offset 0 of orders-0'),
    );
    const ending = new AbortController();
    const aborted = cluster.waitForRecords('orders', {
      ...forever,
      signal: ending.signal,
      where: () => ending.abort('enough'),
    });
    await expect(aborted).rejects.toMatchObject({ code: 'ABORTED', cause: 'enough' });
    await expect(cluster.read('orders', { signal: ending.signal })).rejects.toMatchObject({ code: 'ABORTED' });

    const outcomes = [
      cluster.waitForRecords('orders', forever),
      cluster.waitForZeroLag('g', { timeoutMs: Infinity }),
    ].map(messageOf);
    await cluster.close();
    expect(await Promise.all(outcomes)).toEqual(Array(2).fill('CLOSED: The cluster is closed.'));
  });

  test('a condition that never settles holds up neither the timeout, the signal nor the close', async () => {
    const cluster = await clusterForTest({ records: recordsFor('orders', 'a') });
    const stuckAfter = (action: () => unknown, options: object) =>
      messageOf(cluster.waitForRecords('orders', { ...options, where: () => new Promise(() => void action()) }));
    await expect.poll(() => stuckAfter(() => undefined, AT_ONCE)).toMatch(/^TIMED_OUT.*Saw 1.*has not finished/);
    const ending = new AbortController();
    expect(await stuckAfter(() => ending.abort(), { signal: ending.signal })).toMatch(/^ABORTED/);
    expect(await stuckAfter(cluster.close, {})).toMatch(/^CLOSED/);
  });
});

describe('while the followers lag', () => {
  // Their fetches never fill, so each waits out its time.
  const settings = { ...REPLICATED, 'replica.fetch.min.bytes': 1_000_000, 'replica.fetch.wait.max.ms': 60 };
  const ORDER = { topic: 'orders', value: 'a' };

  test.each(['a transaction', 'acks=1'])('a write of %s is read, and is lag, once acknowledged', async (kind) => {
    const cluster = await clusterForTest({ brokers: 3, settings, topics: ['orders'] });
    const client = clientOf(cluster);
    const isPlain = kind === 'acks=1';
    const producer = client.producer(isPlain ? { acks: 1, enableIdempotence: false } : { transactionalId: 'till' });
    const write = () => (isPlain ? producer.send(ORDER) : producer.transaction(({ send }) => send(ORDER)));
    await client.admin().alterGroupOffsets('billing', [{ topic: 'orders', partition: 0, offset: 0 }]);
    await write();
    await expect(cluster.waitForZeroLag('billing', AT_ONCE)).rejects.toMatchObject({ code: 'TIMED_OUT' });
    await write();
    expect(await valuesOf(cluster, 'orders')).toEqual(['a', 'a']);
  });

  test("a read doesn't wait for a write that too few replicas can commit", async () => {
    const cluster = await clusterForTest({ brokers: 3, settings: REPLICATED, records: [ORDER] });
    const leader = await cluster.leaderOf({ topic: 'orders', partition: 0 });
    await Promise.all([1, 2, 3].filter((id) => id !== leader).map(cluster.crashBroker));
    await clientOf(cluster).producer({ acks: 1, enableIdempotence: false }).send(ORDER);
    expect(await valuesOf(cluster, 'orders')).toEqual(['a']);
  });
});

describe('groups', () => {
  test.each(['classic', 'consumer'] as const)(
    'a %s group is stable once its members share the partitions',
    async (groupProtocol) => {
      const cluster = await clusterForTest({
        topics: [{ topic: 'orders', partitionCount: 2 }],
        settings: {
          'group.consumer.min.heartbeat.interval.ms': 20,
          'group.consumer.heartbeat.interval.ms': 20,
        },
      });
      const options = {
        groupId: 'billing',
        topics: ['orders'],
        groupProtocol,
        ...(groupProtocol === 'classic' && {
          heartbeatIntervalMs: 20,
          partitionAssignmentStrategy: ['range'] as const,
        }),
      };
      const consumers = ['one', 'two'].map((clientId) => clientOf(cluster, { clientId }).consumer(options));
      void consumers[0]!.run(() => undefined);
      await cluster.waitForStableGroup('billing');
      await expect
        .poll(() => messageOf(cluster.waitForStableGroup('billing', { members: 2, ...AT_ONCE })))
        .toBe(
          'TIMED_OUT: Waited 0 ms for group "billing" to be stable with 2 members. It is Stable, with 1 member: "one" [orders-0, orders-1].',
        );
      await expect
        .poll(() => messageOf(cluster.waitForStableGroup('biling', AT_ONCE)))
        .toContain('There is no such group. The groups are "billing".');

      void consumers[1]!.run(() => undefined);
      const { members } = await cluster.waitForStableGroup('billing', { members: 2 });
      expect(members.map(({ clientId, assignment }) => `${clientId}: ${assignment.length}`).sort()).toEqual([
        'one: 1',
        'two: 1',
      ]);
      await Promise.all(consumers.map((consumer) => consumer.close()));
      expect(await cluster.waitForStableGroup('billing', { members: 0 })).toEqual({ members: [] });
    },
  );

  test('lag counts partitions without a commit, but not markers or aborted records', async () => {
    const cluster = await clusterForTest({
      topics: [{ topic: 'orders', partitionCount: 3 }],
      records: recordsFor('other', 'x'),
    });
    const client = clientOf(cluster);
    const [admin, producer] = [client.admin(), client.producer({ transactionalId: 'till' })];
    const lagText = (topics?: string[]) =>
      expect.poll(() => messageOf(cluster.waitForZeroLag('billing', { topics, ...AT_ONCE })));
    await lagText().toContain('There is no such group');

    await producer.transaction((transaction) =>
      transaction.sendBatch([0, 0, 1].map((partition) => ({ topic: 'orders', partition, value: '' }))),
    );
    const aborted = producer.transaction(async (transaction) => {
      await transaction.send({ topic: 'orders', partition: 0, value: '' });
      throw new Error('undo');
    });
    await expect(aborted).rejects.toThrow('undo');
    await admin.alterGroupOffsets('billing', [{ topic: 'orders', partition: 0, offset: 1 }]);
    await lagText().toContain(
      'It has 0 members, and orders-0 is at 1 and ends at 5, orders-1 has no commit and ends at 2.',
    );

    await admin.alterGroupOffsets(
      'billing',
      [2, 1].map((offset, partition) => ({ topic: 'orders', partition, offset })),
    );
    await cluster.waitForZeroLag('billing');
    await lagText(['orders', 'other']).toContain('and other-0 has no commit and ends at 1.');
    await lagText(['absent']).toContain('There is no topic "absent"');
  });

  test('a running consumer has no lag once it has handled and committed every record', async () => {
    const cluster = await clusterForTest({ records: recordsFor('orders', 'a', 'b', 'c') });
    const handled: string[] = [];
    const options = {
      groupId: 'billing',
      topics: ['orders'],
      autoOffsetReset: 'earliest',
      autoCommitIntervalMs: 10,
    } as const;
    void clientOf(cluster)
      .consumer(options)
      .run(({ value }) => handled.push(String(value)));
    await cluster.waitForZeroLag('billing');
    expect(handled).toEqual(['a', 'b', 'c']);
  });
});

test("a wait that names no timeout has the cluster's", async () => {
  const cluster = await clusterForTest({ waitTimeoutMs: 7 });
  const fault = await cluster.dropReplies('Produce');
  for (const wait of [
    cluster.waitForRecords,
    cluster.waitForStableGroup,
    cluster.waitForZeroLag,
    () => fault.waitForHits(),
  ]) {
    await expect(wait('absent')).rejects.toMatchObject(failure('TIMED_OUT', 'Waited 7 ms for'));
  }
});

test('a wrong argument is refused by name', async () => {
  const cluster = await clusterForTest({ topics: ['orders'] });
  const loose = cluster as unknown as Record<string, (...given: unknown[]) => Promise<unknown>>;
  for (const [method, given, message] of [
    ['read', ['orders', { timeout: 1 }], 'Did you mean timeoutMs?'],
    ['read', ['orders', { value: JSON.parse }], 'value must have a method deserialize'],
    ['read', ['orders', { isolationLevel: 'committed' }], 'isolationLevel must be one of'],
    ['read', [], 'topic must be a string'],
    ['waitForRecords', ['orders', { count: 0 }], 'count must be a whole number from 1'],
    ['waitForRecords', ['orders', () => true], 'expected an object, got a function'],
    ['waitForRecords', ['orders', { where: {} }], 'where must be a function'],
    ['waitForStableGroup', [''], "groupId can't be empty"],
    ['waitForZeroLag', ['g', { topics: [] }], 'at least one'],
    ['send', [{ topic: 'orders', value: '' }], 'records must be an array'],
    ['crashBroker', [0], 'brokerId must be a whole number from 1 to 1, got 0'],
    ['leaderOf', ['orders'], 'expected { topic, partition }'],
    ['coordinatorOf', [{}], 'either groupId or transactionalId'],
    ['moveLeader', [{ topic: 'orders', partition: 0, to: 2 }], 'to must be a whole number from 1 to 1'],
    ['failRequests', ['produce', 'NOT_COORDINATOR'], 'Did you mean Produce?'],
    ['failRequests', ['Produce', 'NONE'], 'there is no error "NONE"'],
    ['delayRequests', ['Fetch', -1], 'delayMs must be a whole number'],
    ['dropReplies', ['Produce', { brokerId: 2 }], 'brokerId must be'],
    ['advanceClock', [-1], 'ms must be a whole number of 0 or more'],
    ['advanceClock', [2 ** 50], '100 years'],
  ] as const) {
    await expect(loose[method]!(...given), method).rejects.toMatchObject(failure('INVALID_ARGUMENT', message));
  }
});
