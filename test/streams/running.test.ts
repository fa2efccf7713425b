import { describe, expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import { EmitStrategy, TimeWindows, type RestoreProgress } from '../../src/entry/streams';
import { cluster, counting, newApplication, TEXT, useCluster, type Build } from './runtime-rig';

useCluster();

describe.each(['at_least_once', 'exactly_once_v2'] as const)('%s', (processingGuarantee) => {
  test('words are counted through a repartition topic, which is trimmed', async () => {
    const app = await newApplication(
      (builder, { input, output }) =>
        builder
          .stream(input, TEXT)
          .flatMapValues((line) => line.split(' '))
          .groupBy((_key, word) => word, TEXT)
          .count()
          .toStream()
          .to(output, { value: serdes.json() }),
      { processingGuarantee },
    );
    const states: string[] = [];
    const instance = await app.start({ onStateChange: (state) => void states.push(state) });
    await cluster.send([{ topic: app.input, value: 'to be or not to be' }]);
    await expect.poll(app.latest).toEqual({ to: '2', be: '2', or: '1', not: '1' });
    await instance.close();
    await instance.stopped;

    expect(states).toEqual(['rebalancing', 'running', 'closing', 'closed']);
    expect(instance.metrics()).toMatchObject({ processedRecords: 7, runningTasks: [] });
    expect(await cluster.read(`${app.applicationId}-count-1-repartition`)).toEqual([]);
    const [changelog] = await app.admin.describeConfigs([
      { type: 'topic', name: `${app.applicationId}-count-1-changelog` },
    ]);
    expect(changelog!.configs['cleanup.policy']!.value).toBe('compact');
    expect(app.logger.entries.filter(({ level }) => level === 'warn')).toEqual([]);
  });

  test('a restart reads nothing again with its folder, all without it, and the tail with an old one', async () => {
    const app = await newApplication(counting, { processingGuarantee }, [1]);
    const run = async (folder: number, keys: string) => {
      const reports: RestoreProgress[] = [];
      const instance = await app.start({ stateDir: app.folders[folder], onRestore: (each) => void reports.push(each) });
      await app.send(keys);
      await app.drained();
      await instance.close();
      expect(reports.at(-1)).toMatchObject({ store: 'counts', offset: reports.at(-1)!.endOffset });
      return reports.at(-1)!.recordCount;
    };
    expect([await run(0, 'abc'), await run(0, 'a'), await run(1, 'b'), await run(0, 'abc')]).toEqual([0, 0, 4, 1]);
    expect(await app.latest()).toEqual({ a: '3', b: '3', c: '2' });
  });

  test('tasks move to a second instance and back with their state, and each knows where a key is', async () => {
    const app = await newApplication(counting, { processingGuarantee }, [4]);
    const keys = 'abcdefgh';
    const first = await app.start({ applicationServer: 'one:1' });
    await app.send(keys);
    const second = await app.start({ applicationServer: 'two:2', stateDir: app.folders[1] });
    await app.send(keys);
    await expect
      .poll(() => [first, second].map((each) => [each.state, each.metrics().runningTasks.length]))
      .toEqual([
        ['running', 2],
        ['running', 2],
      ]);
    await app.drained();
    for (const key of keys) {
      const { applicationServer, isLocal } = first.instanceForKey('counts', key)!;
      const [owner, other] = isLocal ? [first, second] : [second, first];
      expect(second.instanceForKey('counts', key)).toMatchObject({ applicationServer, isLocal: !isLocal });
      expect(applicationServer).toBe(isLocal ? 'one:1' : 'two:2');
      expect(owner.keyValueStore('counts').get(key)).toBe(2);
      expect(() => other.keyValueStore('counts').get(key)).toThrow("doesn't have that key");
    }
    await first.close();
    await app.send(keys);
    await expect.poll(app.latest).toEqual(Object.fromEntries([...keys].map((key) => [key, '3'])));
    expect([...second.keyValueStore('counts').all()]).toHaveLength(8);
    expect(() => first.keyValueStore('counts').get('a')).toThrow('closed');
  });
});

describe('exactly once, a count stays right', () => {
  test.each([
    ['when its offsets are refused', () => cluster.failRequests('TxnOffsetCommit', 'ILLEGAL_GENERATION')],
    ['when its producer is fenced', () => cluster.failRequests('EndTxn', 'PRODUCER_FENCED')],
    ['when a write is refused', () => cluster.failRequests('Produce', 'INVALID_PRODUCER_EPOCH')],
    ['when the reply to its commit is lost', () => cluster.dropReplies('EndTxn')],
  ])('%s', async (_, inflict) => {
    let isArmed = false;
    const { promise: gate, resolve: open } = withResolvers();
    const gated: Build = (builder, { input, output }) =>
      builder
        .stream(input, TEXT)
        .filterAsync(async () => !isArmed || (await gate))
        .groupByKey()
        .count()
        .toStream()
        .to(output, { value: serdes.json() });
    const app = await newApplication(
      gated,
      { processingGuarantee: 'exactly_once_v2', statestoreCacheMaxBytes: 0 },
      [1],
    );
    await app.start();
    await app.send('aa');
    await app.drained();
    isArmed = true;
    await app.send('aa');
    const fault = await inflict();
    open(true);
    await fault.waitForHits();
    await app.send('a');
    await app.drained();
    expect(await app.values()).toEqual(['1', '2', '3', '4', '5']);
  });
});

function withResolvers() {
  let resolve!: (value: boolean) => void;
  return { promise: new Promise<boolean>((settle) => (resolve = settle)), resolve };
}

test('inputs are merged by timestamp, so an order meets the customer of its time', async () => {
  const app = await newApplication(
    (builder, { input, other, output }) =>
      builder
        .stream(input, TEXT)
        .leftJoin(builder.table(other, TEXT), (order, customer) => `${order}:${customer}`)
        .to(output),
    { consumer: { maxPartitionFetchBytes: 1 } },
    [1, 1],
  );
  for (let time = 10; time < 60; time += 10) {
    await cluster.send([{ topic: app.input, key: 'c', value: `order${time - 5}`, timestamp: time - 5 }]);
  }
  for (let time = 10; time < 60; time += 10)
    await cluster.send([{ topic: app.other, key: 'c', value: `v${time}`, timestamp: time }]);
  await app.start();
  await expect.poll(app.values).toEqual(['order5:null', 'order15:v10', 'order25:v20', 'order35:v30', 'order45:v40']);
});

test('with maxTaskIdleMs, a record waits for an empty input', async () => {
  const merging: Build = (builder, { input, other, output }) => builder.stream([input, other], TEXT).to(output);
  const app = await newApplication(merging, { maxTaskIdleMs: 600_000 }, [1, 1]);
  const instance = await app.start();
  await cluster.send([{ topic: app.input, value: 'later', timestamp: 20 }]);
  await cluster.send([{ topic: app.other, value: 'earlier', timestamp: 10 }]);
  await expect.poll(app.values).toEqual(['earlier']);
  await instance.close();
  await app.start({ maxTaskIdleMs: 1 });
  await expect.poll(app.values).toEqual(['earlier', 'later']);
});

test('a global table is loaded before the first record, and then followed', async () => {
  const app = await newApplication(
    (builder, { input, other, output }) => {
      const names = builder.globalTable(other, { ...TEXT, name: 'names' });
      builder
        .stream(input, TEXT)
        .leftJoin(
          names,
          (_key, value) => value,
          (_value, name) => String(name),
        )
        .to(output);
    },
    {},
    [1, 3],
  );
  await app.send('ab');
  await cluster.send([...'ab'].map((key) => ({ topic: app.other, key, value: key.toUpperCase() })));
  const instance = await app.start();
  await expect.poll(app.values).toEqual(['A', 'B']);
  await cluster.send([{ topic: app.other, key: 'a', value: null }]);
  await expect.poll(() => [...instance.keyValueStore('names').all()]).toEqual([['b', 'B']]);
  await instance.close();

  const reports: RestoreProgress[] = [];
  const again = await app.start({ onRestore: (each) => void reports.push(each) });
  expect(reports.map(({ recordCount }) => recordCount)).toEqual([0, 0, 0]);
  expect([...again.keyValueStore('names').all()]).toEqual([['b', 'B']]);
});

test('the last window closes once the input stops, and stays closed after a restart without its folder', async () => {
  const app = await newApplication(
    (builder, { input, other, output }) =>
      builder
        .stream(input, TEXT)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(1000))
        .emitStrategy(EmitStrategy.onWindowClose({ idleTimeoutMs: 50 }))
        .onLate((late) => late.to(other))
        .count()
        .toStream(({ key, window }) => `${key}@${window.start}`)
        .to(output, { key: serdes.string, value: serdes.json() }),
    {},
    [1],
  );
  await cluster.send([100, 200, 1100].map((timestamp) => ({ topic: app.input, key: 'a', value: '', timestamp })));
  const instance = await app.start();
  await expect.poll(app.latest).toEqual({ 'a@0': '2', 'a@1000': '1' });
  await instance.close();
  await app.start({ stateDir: app.folders[1] });
  await cluster.send([{ topic: app.input, key: 'a', value: 'late', timestamp: 1200 }]);
  expect(await cluster.waitForRecords(app.other)).toMatchObject([{ value: 'late' }]);
  expect(await app.values()).toEqual(['2', '1']);
});

test('a full cache is committed and saved early', async () => {
  const app = await newApplication(counting, { commitIntervalMs: 600_000, statestoreCacheMaxBytes: 1 }, [1]);
  await app.start();
  await app.send('aab');
  await expect.poll(app.latest).toEqual({ a: '2', b: '1' });
});

test('a callback that throws stops the instance before its record is committed, unless it is dead-lettered', async () => {
  const app = await newApplication(
    (builder, { input, output }) =>
      builder
        .stream(input, TEXT)
        .mapValues((value) => (value === 'b' ? JSON.parse(value) : value))
        .to(output),
    { processingGuarantee: 'exactly_once_v2' },
    [1],
  );
  const instance = await app.start();
  const stopped = expect(instance.stopped).rejects.toMatchObject({
    code: 'PROCESSING_FAILED',
    message: expect.stringContaining('offset 1'),
  });
  await app.send('abc');
  await stopped;
  expect(instance.state).toBe('failed');

  const tolerant = await app.start({ onProcessingError: 'dead-letter', deadLetterTopic: app.other });
  await app.drained();
  expect(await app.values()).toEqual(['a', 'c']);
  expect(await cluster.read(app.other)).toMatchObject([{ value: 'b', headers: { 'dead-letter.offset': '1' } }]);
  expect(tolerant.metrics().skippedRecords).toBe(1);
});

test("a close that an async step holds up ends at its deadline, and commits nothing of that step's", async () => {
  let callCount = 0;
  const app = await newApplication((builder, { input }) =>
    builder.stream(input).foreachAsync(() => new Promise(() => callCount++)),
  );
  const instance = await app.start();
  await app.send('a');
  await expect.poll(() => callCount).toBe(1);
  await instance.close({ timeoutMs: 50 });
  expect(instance.state).toBe('closed');
  expect(await app.admin.listGroupOffsets(app.applicationId)).toEqual([]);
});
