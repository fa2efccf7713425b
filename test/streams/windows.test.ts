import { describe, expect, test } from 'vitest';
import { deferred } from '../../src/client/thenable';
import { serdes } from '../../src/entry/client';
import { EmitStrategy, SessionWindows, SlidingWindows, TimeWindows, windowedSerde } from '../../src/entry/streams';
import { cachedTask, prepareCommit } from './cached-task';
import { driven, showWindows, type Build } from './driven';

const TENS = TimeWindows.ofSizeWithNoGrace(10);

function counting(windows: TimeWindows | SlidingWindows | SessionWindows, emit = EmitStrategy.onWindowUpdate()): Build {
  return (input) =>
    showWindows(
      input
        .groupByKey()
        .windowedBy(windows as TimeWindows)
        .emitStrategy(emit)
        .onLate((late) => late.to('late'))
        .count({ name: 'counts' }),
    );
}

describe.each([
  {
    kind: 'tumbling',
    windows: TimeWindows.ofSizeAndGrace(10, 5),
    times: [1, 14, 9, 15, 8],
    updates: ['0-10=1', '10-20=1', '0-10=2', '10-20=2'],
    finals: ['0-10=2', '10-20=2'],
    late: [8],
  },
  {
    kind: 'hopping',
    windows: TENS.advanceBy(5),
    times: [7, 12, 6, 4],
    updates: ['0-10=1', '5-15=1', '5-15=2', '10-20=1', '5-15=3'],
    finals: ['0-10=1', '5-15=3', '10-20=1'],
    late: [4],
  },
  {
    kind: 'sliding',
    windows: SlidingWindows.ofTimeDifferenceWithNoGrace(10),
    times: [20, 25, 3],
    updates: ['10-20=1', '21-31=1', '15-25=2'],
    finals: ['10-20=1', '15-25=2', '21-31=1'],
    late: [3],
  },
  {
    kind: 'session',
    windows: SessionWindows.ofInactivityGapAndGrace(10, 20),
    times: [50, 70, 60, 5],
    updates: ['50-50=1', '70-70=1', '50-50=null', '70-70=null', '50-70=3'],
    finals: ['50-70=3'],
    late: [5],
  },
])('$kind windows', ({ windows, times, updates, finals, late }) => {
  test('give each update, and a record that is too late for all of them goes to the side output alone', () => {
    const { pipe, read, records } = driven(counting(windows));
    for (const time of times) pipe('a', 'x', time);
    expect(read()).toEqual(updates.map((update) => `a ${update}`));
    expect(records('late')).toEqual(late.map((timestamp) => ({ key: 'a', value: 'x', timestamp, headers: [] })));
  });

  test("give one final result each, once any key's record closes them", () => {
    const { pipe, read } = driven(counting(windows, EmitStrategy.onWindowClose()));
    for (const time of times) pipe('a', 'x', time);
    pipe('b', 'x', 1000);
    expect(read()).toEqual(finals.map((final) => `a ${final}`));
  });

  test('give the same final results when the input just stops, with an idle timeout', () => {
    const { driver, pipe, read } = driven(counting(windows, EmitStrategy.onWindowClose({ idleTimeoutMs: 500 })));
    for (const time of times) pipe('a', 'x', time);
    for (let count = 0; count < 2; count++) driver.advanceWallClockTime(1000);
    expect(read()).toEqual(finals.map((final) => `a ${final}`));
  });
});

test('windows reduce and aggregate, and sessions merge in the order of time', () => {
  const { pipe, read } = driven((input) => {
    const grouped = input.groupByKey();
    const sessions = grouped.windowedBy(SessionWindows.ofInactivityGapAndGrace(2, 9));
    showWindows(grouped.windowedBy(TENS).reduce((all, value) => all + value));
    showWindows(
      sessions.aggregate(
        () => '',
        (_key, value, all) => all + value,
        (_key, left, right) => `${left}(${right})`,
        { value: serdes.string },
      ),
    );
  });
  for (const time of [1, 5, 3]) pipe('a', String(time), time);
  expect(read()).toEqual(expect.arrayContaining(['a 0-10=153', 'a 1-5=(1)(5)3']));
});

test('windowedSerde reads the keys that a windowed table writes', () => {
  const { driver, pipe } = driven((input) => {
    const grouped = input.groupByKey();
    grouped.windowedBy(TENS).count().toStream().to('tens');
    grouped.windowedBy(SessionWindows.ofInactivityGapWithNoGrace(5)).count().toStream().to('sessions');
  });
  for (const time of [12, 14]) pipe('é', 'x', time);
  const last = (topic: string, sizeMs?: number) =>
    driver
      .createOutputTopic(topic, { key: windowedSerde(serdes.string, sizeMs), value: serdes.int64 })
      .readKeyValues()
      .at(-1);
  expect(last('tens', 10)).toEqual([{ key: 'é', window: { start: 10, end: 20 } }, 2n]);
  expect(last('sessions')).toEqual([{ key: 'é', window: { start: 12, end: 14 } }, 2n]);
  expect(() => windowedSerde(serdes.string).deserialize(Buffer.alloc(3), 'a')).toThrow('at least 16 bytes, got 3');
});

describe('the idle timeout', () => {
  const whenIdle = EmitStrategy.onWindowClose({ idleTimeoutMs: 100 });

  test('counts from the last record', () => {
    const { driver, pipe, read } = driven(counting(TENS, whenIdle), { wallClockTimeMs: 5000 });
    for (const time of [1, 2, 3]) {
      pipe('a', 'x', time);
      driver.advanceWallClockTime(99);
    }
    expect(read()).toEqual([]);
    driver.advanceWallClockTime(100);
    expect(read()).toEqual(['a 0-10=3']);
  });

  test("doesn't cut short a window that the wall clock is still in", () => {
    const { driver, pipe, read } = driven(counting(TimeWindows.ofSizeWithNoGrace(1000), whenIdle));
    pipe('a', 'x', 0);
    driver.advanceWallClockTime(1000);
    expect(read()).toEqual([]);
    driver.advanceWallClockTime(100);
    expect(read()).toEqual(['a 0-1000=1']);
  });

  test('lets a replay that paused go on with the next window', () => {
    const { driver, pipe, read } = driven(counting(TENS, whenIdle), { wallClockTimeMs: 5000 });
    for (const time of [1, 2, 10]) {
      pipe('a', String(time), time);
      driver.advanceWallClockTime(100);
    }
    expect([read(), read('late')]).toEqual([['a 0-10=1', 'a 10-20=1'], ['a=2']]);
  });

  test('waits while the task lags behind its topics', () => {
    const { task, world, feed, read } = cachedTask(counting(TENS, whenIdle));
    feed('a', 'x', 1);
    Object.assign(world, { nowMs: 5000, isCaughtUp: false });
    task.punctuate();
    expect(read()).toEqual([]);
    Object.assign(world, { nowMs: 5100, isCaughtUp: true });
    task.punctuate();
    expect(read()).toEqual(['a 0-10=1']);
  });

  test('waits for a record that is still in an async step', async () => {
    const slow = deferred<string>();
    const { driver, pipe, read } = driven((input, builder) =>
      counting(TENS, whenIdle)(
        input.mapValuesAsync((value) => (value === 'slow' ? slow.promise : Promise.resolve(value))),
        builder,
      ),
    );
    pipe('a', 'fast', 1);
    await driver.settle();
    pipe('a', 'slow', 2);
    driver.advanceWallClockTime(5000);
    slow.resolve('done');
    await driver.settle();
    driver.advanceWallClockTime(100);
    expect(read()).toEqual(['a 0-10=2']);
  });
});

describe('thousands of windows that one record ends', () => {
  const keys = Array.from({ length: 2500 }, (_, index) => String(index).padStart(4, '0'));
  const results = keys.map((key) => `${key} 0-10=1`);
  const final = counting(TENS, EmitStrategy.onWindowClose());

  function filled(build: Build) {
    const running = cachedTask(build);
    for (const key of keys) running.feed(key, 'x', 1);
    running.feed('next', 'x', 100);
    return running;
  }

  test('close a thousand at a time, while the task takes no input', () => {
    const { task, read, finishBacklog } = filled(final);
    expect([read(), task.isReady]).toEqual([results.slice(0, 1000), false]);
    finishBacklog();
    expect([read(), task.isReady]).toEqual([results.slice(1000), true]);
  });

  test('go on after a restore from where a commit caught them', async () => {
    const { task, sent } = filled(final);
    await prepareCommit(task);
    expect(cachedTask(final, { sent }).read()).toEqual(results.slice(1000));
  });

  test('leave the store, and their held updates still go out', async () => {
    const { task, stores, read, finishBacklog } = filled(counting(TENS));
    expect(task.hasBacklog).toBe(true);
    finishBacklog();
    await prepareCommit(task);
    expect(read()).toEqual([...results, 'next 100-110=1']);
    // The last window, its place in time order, and the store's event time.
    expect([...stores.get('counts')!.bytes.scan('\0', '\xff')]).toHaveLength(3);
  });

  test('all get through an async step that holds far fewer', async () => {
    const { driver, pipe, read } = driven((input) =>
      input
        .groupByKey()
        .windowedBy(TENS)
        .emitStrategy(EmitStrategy.onWindowClose())
        .count()
        .toStream(({ key }) => `${key} 0-10`)
        .mapValuesAsync((count) => Promise.resolve(String(count)), { concurrency: 1 })
        .to('out'),
    );
    for (const key of keys) pipe(key, 'x', 1);
    pipe('next', 'x', 100);
    await driver.settle();
    expect(read()).toEqual(results);
  });
});

test('closed windows can be queried for their retention', () => {
  const { driver, pipe } = driven((input) =>
    input.groupByKey().windowedBy(TENS).count({ name: 'kept', retentionMs: 30 }),
  );
  const starts = () => Array.from(driver.windowStore('kept').fetch('a', 0, Infinity), ([{ window }]) => window.start);
  for (const time of [1, 11, 29]) pipe('a', 'x', time);
  expect(starts()).toEqual([0, 10, 20]);
  pipe('b', 'x', 30);
  expect(starts()).toEqual([10, 20]);
});

test('after a restore, what was late is still late, and no final result comes twice', async () => {
  const build = counting(TENS, EmitStrategy.onWindowClose());
  const kept: Build = (input) =>
    showWindows(
      input.groupByKey().windowedBy(TENS).emitStrategy(EmitStrategy.onWindowClose()).count({ retentionMs: 1000 }),
    );
  for (const each of [build, kept]) {
    const first = cachedTask(each);
    for (const time of [1, 12]) first.feed('a', 'x', time);
    await prepareCommit(first.task);
    expect(first.read()).toEqual(['a 0-10=1']);

    const second = cachedTask(each, { sent: first.sent });
    for (const time of [2, 13, 20]) second.feed('a', 'x', time);
    expect([second.read(), second.task.droppedCount]).toEqual([['a 10-20=2'], 1]);
  }
});
