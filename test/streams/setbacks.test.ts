import { describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../../src/client/thenable';
import { serdes } from '../../src/entry/client';
import { EmitStrategy, TimeWindows, type Streams } from '../../src/entry/streams';
import { cluster, counting, newApplication, TEXT, useCluster, type Build } from './runtime-rig';

useCluster();

const countingValues: Build = (builder, { input, output }) =>
  builder
    .stream(input, TEXT)
    .groupBy((_key, value) => value, TEXT)
    .count()
    .toStream()
    .to(output, { value: serdes.json() });

async function holdRequests(api: Parameters<typeof cluster.delayRequests>[0], clientId: string) {
  const fault = await cluster.delayRequests(api, Infinity, { count: Infinity, clientId });
  onTestFinished(async () => void (await fault.remove()));
  return fault;
}

test("at least once, a window's result that wasn't stored is given again", async () => {
  const app = await newApplication(
    (builder, { input, output }) =>
      builder
        .stream(input, TEXT)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(1000))
        .emitStrategy(EmitStrategy.onWindowClose())
        .count()
        .toStream()
        .map(({ key }, count) => [key, String(count).padEnd(2000)])
        .to(`${output}.strict`, TEXT),
    { commitIntervalMs: 0 },
    [1],
  );
  const strict = `${app.output}.strict`;
  await app.admin.createTopics([{ topic: strict, configs: { 'max.message.bytes': 1000 } }]);
  await cluster.send([0, 1, 5000].map((timestamp) => ({ topic: app.input, key: 'a', value: '', timestamp })));
  const first = app.make();
  const failure = expect(first.stopped).rejects.toMatchObject({ code: expect.stringContaining('TOO_LARGE') });
  await first.start();
  await failure;

  await app.admin.deleteTopics([strict]);
  await app.admin.createTopics([{ topic: strict }]);
  await app.start();
  await app.drained();
  expect((await cluster.read(strict)).map(({ value }) => value!.trim())).toEqual(['2']);
});

test("at least once, a window's result that a later store didn't log is given again", async () => {
  const app = await newApplication(
    (builder, { input }) =>
      builder
        .addStateStore({ type: 'key-value', name: 'finals', ...TEXT })
        .stream(input, TEXT)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(1000))
        .emitStrategy(EmitStrategy.onWindowClose())
        .count()
        .toStream()
        .processValues(
          (context) => ({
            process: ({ key, value }) => context.keyValueStore('finals').put(key.key, String(value).padEnd(2000)),
          }),
          'finals',
        ),
    { commitIntervalMs: 0 },
    [1],
  );
  const name = `${app.applicationId}-finals-changelog`;
  await app.admin.createTopics([{ topic: name, configs: { 'max.message.bytes': 1000 } }]);
  await cluster.send([0, 1, 5000].map((timestamp) => ({ topic: app.input, key: 'a', value: '', timestamp })));
  const first = app.make();
  const failure = expect(first.stopped).rejects.toMatchObject({ code: expect.stringContaining('TOO_LARGE') });
  await first.start();
  await failure;

  await app.admin.alterConfigs([{ resource: { type: 'topic', name }, delete: ['max.message.bytes'] }]);
  const second = await app.start();
  await app.drained();
  expect(second.keyValueStore<string, string>('finals').get('a')?.trim()).toBe('2');
});

test("exactly once, a slow async call doesn't time its transaction out", async () => {
  const gate = deferred();
  const passed: unknown[] = [];
  const app = await newApplication(
    (builder, { input, output }) =>
      builder
        .stream(input, TEXT)
        .mapValuesAsync(async (value) => (value === 'b' ? gate.promise.then(() => value) : value))
        .peek((key) => void passed.push(key))
        .to(output, TEXT),
    { processingGuarantee: 'exactly_once_v2', commitIntervalMs: 5000 },
    [1],
  );
  const instance = await app.start();
  await app.send('ab');
  await expect.poll(() => passed).toEqual(['a']);
  await cluster.read(app.output);
  await cluster.advanceClock(11_000);
  gate.resolve();
  await instance.close();
  expect(await app.values()).toEqual(['a', 'b']);
});

test("autoOffsetReset 'none' is for the inputs, and not for a new repartition topic", async () => {
  const app = await newApplication(countingValues, { consumer: { autoOffsetReset: 'none' } }, [1]);
  await app.admin.alterGroupOffsets(app.applicationId, [{ topic: app.input, partition: 0, offset: 0 }]);
  for (const count of ['1', '2']) {
    const instance = await app.start();
    await app.send('a');
    await expect.poll(app.latest).toEqual({ a: count });
    await instance.close();
  }
  expect(await app.values()).toEqual(['1', '2']);
});

test('a join waits while one of its inputs is deleted', async () => {
  const app = await newApplication(
    (builder, { input, other, output }) => {
      const table = builder.table(other, TEXT);
      builder
        .stream(input, TEXT)
        .join(table, (left, right) => left + right)
        .to(output, TEXT);
    },
    {},
    [1, 1],
  );
  const instance = await app.start();
  await app.admin.deleteTopics([app.other]);
  await expect.poll(() => JSON.stringify(app.logger.entries)).toContain("wait for topics that don't exist");
  await expect.poll(() => instance.metrics().runningTasks).toEqual([]);
  await app.send('a');
  expect(instance.state).toBe('rebalancing');

  await app.admin.createTopics([{ topic: app.other, partitionCount: 1 }]);
  await app.drained();
  expect(instance.state).toBe('running');
});

test('after a setback, a query is refused until the tasks are back', async () => {
  const clientId = 'queried';
  const app = await newApplication(
    counting,
    { processingGuarantee: 'exactly_once_v2', applicationServer: 'one:1', clientId },
    [1],
  );
  const instance = await app.start();
  const restart = await holdRequests('InitProducerId', clientId);
  await cluster.failRequests('TxnOffsetCommit', 'ILLEGAL_GENERATION');
  await app.send('a');
  await expect.poll(() => instance.metrics().runningTasks).toEqual([]);
  expect(() => instance.keyValueStore('counts').all()).toThrow('Ask again');
  expect(instance.instanceForKey('counts', 'a')).toBeNull();
  await restart.remove();
  await app.drained();
  expect(instance.keyValueStore('counts').get('a')).toBe(1);
});

describe('a close', () => {
  test.each(['DeleteRecords', 'LeaveGroup'] as const)("doesn't outwait its deadline for %s", async (api) => {
    const app = await newApplication(countingValues, { clientId: api }, [1]);
    const instance = await app.start();
    await app.send('a');
    await expect.poll(app.latest).toEqual({ a: '1' });
    await holdRequests(api, api);
    const closing = instance.close({ timeoutMs: 100 });
    // Its own patience with the request is 5 s.
    await expect.poll(() => instance.state, { timeout: 4500 }).toBe('closed');
    await closing;
  });

  test('from the first change of state resolves once it has closed', async () => {
    const app = await newApplication(counting);
    const stateAfter = deferred<string>();
    const instance: Streams = app.make({
      onStateChange: () => void instance.close().then(() => stateAfter.resolve(instance.state)),
    });
    await expect(instance.start()).rejects.toMatchObject({ code: 'CLOSED' });
    expect(await stateAfter.promise).toBe('closed');
  });

  test('that gave up on an async call lets its result go no further', async () => {
    const [called, answer] = [deferred(), deferred<string>()];
    const passed: unknown[] = [];
    const app = await newApplication((builder, { input }) =>
      builder
        .stream(input, TEXT)
        .mapValuesAsync(() => (called.resolve(), answer.promise))
        .foreach((key) => void passed.push(key)),
    );
    const instance = await app.start();
    await app.send('a');
    await called.promise;
    await instance.close({ timeoutMs: 50 });
    answer.resolve('late');
    await new Promise(setImmediate);
    expect(passed).toEqual([]);
  });
});

test('a commit that is stuck for longer than maxPollIntervalMs after the group went on is waited out', async () => {
  const clientId = 'stuck';
  const app = await newApplication(counting, { clientId, consumer: { maxPollIntervalMs: 500 } }, [1]);
  const instance = await app.start();
  const writes = await holdRequests('Produce', clientId);
  await app.send('a');
  await writes.waitForHits();
  await cluster.failRequests('Heartbeat', 'ILLEGAL_GENERATION', { clientId });
  await expect.poll(() => JSON.stringify(app.logger.entries)).toContain('lost its partitions');
  await expect(cluster.waitForRecords(app.output, { timeoutMs: 700 })).rejects.toMatchObject({ code: 'TIMED_OUT' });
  await writes.remove();
  expect(instance.state).not.toBe('failed');
  await app.drained();
});
