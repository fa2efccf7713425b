import { expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import type { ProcessorContext, ProcessorSupplier } from '../../src/entry/streams';
import { cachedTask, prepareCommit } from './cached-task';
import { driven, text, type Build } from './driven';

type Context = ProcessorContext<string, string>;

function processing(supplier: ProcessorSupplier<string, string, string, string>): Build {
  return (input, builder) => {
    builder
      .addStateStore({ name: 'latest', type: 'key-value', ...text })
      .addStateStore({ name: 'windows', type: 'window', windowSizeMs: 10, retentionMs: 30, ...text })
      .addStateStore({ name: 'sessions', type: 'session', retentionMs: 30, ...text })
      .table('rows', { name: 'rows', ...text });
    input.process(supplier, 'latest', 'windows', 'sessions', 'rows').to('out');
  };
}

/** Runs the work on one record. */
function inProcess(work: (context: Context) => void) {
  const running = driven(processing((context) => ({ process: () => work(context) })));
  running.pipe('a', 'x', 5);
  return running;
}

test('a processor knows where and when it runs', () => {
  const seen: unknown[] = [];
  inProcess((context) => {
    const { applicationId, taskId } = context;
    seen.push(
      applicationId,
      taskId,
      context.recordMetadata(),
      context.currentStreamTimeMs(),
      context.currentSystemTimeMs(),
    );
  });
  expect(seen).toEqual(['test', '0_0', { topic: 'in', partition: 0, offset: 0 }, 5, 0]);
});

test("a forwarded record has its input's timestamp and headers, unless it brings its own", () => {
  const { driver, records } = driven(
    processing((context) => ({
      process({ key, value }) {
        context.forward({ key, value });
        context.forward({ key, value, timestamp: 9, headers: { own: 'b' } });
      },
    })),
  );
  driver.createInputTopic('in').pipeInput('a', 'x', { timestamp: 5, headers: { given: 'a' } });
  expect(records()).toMatchObject([
    { timestamp: 5, headers: [{ key: 'given', value: Buffer.from('a') }] },
    { timestamp: 9, headers: [{ key: 'own', value: Buffer.from('b') }] },
  ]);
});

test('the three kinds of stores keep what is put, and let old windows go', () => {
  const { driver } = inProcess((context) => {
    for (const key of ['c', 'a', 'b', 'd']) context.keyValueStore('latest').put(key, key.toUpperCase());
    expect(context.keyValueStore('latest').delete('b')).toBe('B');
    for (const start of [0, 20, 40]) {
      context.windowStore('windows').put('a', `w${start}`, start);
      context.sessionStore('sessions').put({ key: 'a', window: { start, end: start + 5 } }, `s${start}`);
    }
  });
  const values = (rows: Iterable<[unknown, unknown]>) => Array.from(rows, ([, value]) => value);
  expect(values(driver.keyValueStore('latest').range('a', 'c'))).toEqual(['A', 'C']);
  expect(values(driver.windowStore('windows').fetchAll(0, 100))).toEqual(['w20', 'w40']);
  expect(values(driver.sessionStore('sessions').fetch('a'))).toEqual(['s20', 's40']);
  expect(values(driver.sessionStore('sessions').findSessions('a', 25, 39))).toEqual(['s20']);
});

test('a punctuation fires once however many intervals have passed, until it is cancelled', () => {
  const { driver, pipe, read } = driven(
    processing((context) => {
      const schedules = (['stream-time', 'wall-clock-time'] as const).map((key) =>
        context.schedule(10, key, (time) => context.forward({ key, value: String(time) })),
      );
      return { process: ({ value }) => value === 'stop' && schedules.forEach((each) => each.cancel()) };
    }),
  );
  for (const time of [3, 9, 45, 49, 50]) pipe('a', 'x', time);
  expect(read()).toEqual(['stream-time=3', 'stream-time=45', 'stream-time=50']);
  for (const durationMs of [9, 1, 35, 4]) driver.advanceWallClockTime(durationMs);
  expect(read()).toEqual(['wall-clock-time=10', 'wall-clock-time=45']);
  pipe('a', 'stop', 100);
  driver.advanceWallClockTime(100);
  expect(read()).toEqual([]);
});

test('a supplier finds its store restored, and a processor can ask for a commit', async () => {
  const found: unknown[] = [];
  const build = processing((context) => {
    const latest = context.keyValueStore('latest');
    found.push(latest.get('a'));
    return { process: ({ key, value }) => (latest.put(key, value), context.commit()) };
  });
  const { task, sent, feed } = cachedTask(build);
  feed('a', 'x');
  expect(task.wantsCommit).toBe(true);
  await prepareCommit(task);
  cachedTask(build, { sent });
  expect(found).toEqual([null, 'x']);
});

test.each<[string, (context: Context) => unknown]>([
  ['process-1 has no store "other"', (context) => context.keyValueStore('other')],
  ['"latest" is a key-value store, not a window store', (context) => context.windowStore('latest')],
  ['"rows" is a table\'s store, and can only be read', (context) => context.keyValueStore('rows').put('a', 'b')],
  ["a store's key can't be null", (context) => context.keyValueStore('latest').put(null, 'b')],
  ['has 1901 bytes', (context) => context.keyValueStore('latest').put('k'.repeat(1901), 'b')],
  ["a window's times must be whole numbers", (context) => context.windowStore('windows').put('a', 'b', -1)],
  ['forward: it takes { key, value }', (context) => context.forward('a' as never)],
  ['forward: timestamp must be', (context) => context.forward({ key: 'a', value: 'b', timestamp: 0.5 })],
  ['header', (context) => context.forward({ key: 'a', value: 'b', headers: [{ key: 1 }] as never })],
  ['intervalMs must be a whole number of 1 or more', (context) => context.schedule(0, 'stream-time', () => {})],
  ['the type must be one of stream-time, wall-clock-time', (context) => context.schedule(1, 'wall' as never, () => {})],
  ['its last argument must be a function', (context) => context.schedule(1, 'stream-time', null as never)],
  ['returned a promise', () => Promise.reject(new Error('never unhandled'))],
])('a processor is told: %s', (message, work) => {
  expect(() => inProcess(work)).toThrow(message);
});

test('outside its calls a processor can read, but neither forward nor write', () => {
  let kept!: Context;
  inProcess((context) => (kept = context).keyValueStore('latest').put('a', 'x'));
  expect(kept.keyValueStore('latest').get('a')).toBe('x');
  expect(() => kept.forward({ key: 'a', value: 'b' })).toThrow('may forward only while it processes or punctuates');
  expect(() => kept.keyValueStore('latest').put('a', 'b')).toThrow('may write to a store only while');
});

test("processValues keeps the key's serde and partition, and refuses another key", () => {
  const { pipe, read } = driven((input) =>
    input
      .processValues((context) => ({ process: ({ value }) => context.forward({ key: value, value }) }))
      .groupByKey()
      .count({ value: serdes.json() })
      .toStream()
      .to('out'),
  );
  pipe('a', 'a');
  expect(read()).toEqual(['a=1']);
  expect(() => pipe('a', 'b')).toThrow("processValues can't change a key");
});

test.each<[string, (context: Context) => unknown]>([
  [
    'no database',
    () => {
      throw new Error('no database');
    },
  ],
  ['must have a method process', () => ({})],
  ['returned a promise', () => Promise.resolve({ process() {} })],
  ['may forward only while', (context) => context.forward({ key: 'a', value: 'b' })],
])('a supplier that fails stops the task under any policy, and the others are closed: %s', (message, supplier) => {
  let closeCount = 0;
  const build: Build = (input) =>
    input.process(supplier as never).process(() => ({ process() {}, close: () => closeCount++ }));
  expect(() => driven(build, { onProcessingError: 'skip' })).toThrow(
    new RegExp(`^process-1 couldn't start in task 0_0: .*${message}`),
  );
  expect(closeCount).toBe(1);
});

test('each processor is closed once, even if another fails to', () => {
  const closed: string[] = [];
  const failing = (name: string) => () => ({
    process() {},
    close() {
      closed.push(name);
      if (name === 'throws') throw new Error(name);
      return Promise.reject(new Error(name)) as unknown as undefined;
    },
  });
  const { driver } = driven((input) => input.process(failing('rejects')).process(failing('throws')));
  for (let count = 0; count < 2; count++) driver.close();
  expect(closed.sort()).toEqual(['rejects', 'throws']);
});
