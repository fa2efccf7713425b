import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { deferred, type Deferred } from '../../src/client/thenable';
import { serdes } from '../../src/entry/client';
import { JoinWindows } from '../../src/entry/streams';
import { cachedTask, prepareCommit } from './cached-task';
import { driven, text, type Build } from './driven';

/** A service whose calls end when the test says so. */
function service() {
  const running = new Map<string, Deferred<string>>();
  return {
    running: () => [...running.keys()],
    call: (value: string) => running.set(value, deferred<string>()).get(value)!.promise,
    async end(value: string, error?: Error) {
      const call = running.get(value)!;
      running.delete(value);
      if (error) call.reject(error);
      else call.resolve(value.toUpperCase());
      await nextTurn();
    },
  };
}

test('no more calls run than the concurrency allows, and results leave in the order of their input', async () => {
  const { call, running, end } = service();
  const { task, feed, read } = cachedTask((input) => input.mapValuesAsync(call, { concurrency: 2 }).to('out'));
  for (const key of ['a', 'b', 'c', 'd']) feed(key, key);
  expect(running()).toEqual(['a', 'b']);

  await end('b');
  task.work();
  expect([running(), read()]).toEqual([['a', 'c'], []]);

  await end('a');
  task.work();
  expect([running(), read()]).toEqual([
    ['c', 'd'],
    ['a=A', 'b=B'],
  ]);
});

test("a key's calls take turns, and those without a key don't", async () => {
  const { call, running, end } = service();
  const { pipe } = driven((input) => input.foreachAsync((_key, value) => call(value)));
  for (const value of ['a1', 'a2', 'a3']) pipe('a', value);
  for (const value of ['x', 'y']) pipe(null, value);
  expect(running()).toEqual(['a1', 'x', 'y']);
  await end('a1');
  expect(running()).toEqual(['x', 'y', 'a2']);
});

test.each<[string, (key: string) => unknown]>([
  ['bytes', (key) => Buffer.from(key)],
  ['numbers', Number],
  ['objects', (id) => ({ id })],
  ['objects that hold a bigint', (id) => ({ id: BigInt(id) })],
])('equal keys take turns when they are %s', (_kind, keyOf) => {
  const { call, running } = service();
  const { pipe } = driven((input) => input.selectKey((key) => keyOf(key)).mapValuesAsync(call));
  for (const value of ['1a', '2a', '1b']) pipe(value[0]!, value);
  expect(running()).toEqual(['1a', '2a']);
});

test('each async step does what its plain one does, through a repartition, and keeps the timestamp', async () => {
  const { driver, pipe, records } = driven((input) =>
    input
      .flatMapValuesAsync((line) => Promise.resolve(line.split(' ')))
      .filterAsync((_key, word) => Promise.resolve(word !== 'no'))
      .mapAsync((key, word) => Promise.resolve([word, key]))
      .repartition(text)
      .mapValuesAsync((value, key) => Promise.resolve(key + value))
      .to('out'),
  );
  pipe('!', 'a no b', 7);
  expect(records()).toEqual([]);
  await driver.settle();
  expect(records()).toMatchObject([
    { key: 'a', value: 'a!', timestamp: 7 },
    { key: 'b', value: 'b!', timestamp: 7 },
  ]);
});

test('a failed call stops the task in its turn, and no later call of its key runs', async () => {
  const { call, running, end } = service();
  const { driver, pipe, read } = driven((input) => input.mapValuesAsync(call).to('out'));
  for (const value of ['a1', 'b1', 'b2']) pipe(value[0]!, value);
  const cause = new Error('down');
  await end('b1', cause);
  await end('a1');

  const message = 'mapValuesAsync-1 failed at offset 1 of in-0: down';
  await expect(driver.settle()).rejects.toMatchObject({ code: 'PROCESSING_FAILED', message, cause });
  expect([running(), read()]).toEqual([[], ['a=A1']]);
});

test('a call that rejects or throws at once is dead-lettered as its own input, and its key goes on', async () => {
  const check = (value: string) => {
    if (value === 'throws') throw new Error('at once');
    return value === 'rejects' ? Promise.reject(new Error('later')) : Promise.resolve(value);
  };
  const { driver, pipe, read } = driven((input) => input.mapValuesAsync(check).to('out'), {
    onProcessingError: 'dead-letter',
    deadLetterTopic: 'dead',
  });
  for (const value of ['rejects', 'throws', 'fine']) pipe('a', value);
  await driver.settle();
  expect([read('dead'), read()]).toEqual([['a=rejects', 'a=throws'], ['a=fine']]);
});

test('behind a slow call the task takes 16 records for each call, and then no more', async () => {
  const { call, end } = service();
  const { task, feed, read } = cachedTask((input) =>
    input
      .mapValuesAsync((value) => (value === '0' ? call(value) : Promise.resolve(value)), { concurrency: 2 })
      .to('out'),
  );
  let count = 0;
  for (; task.isReady && count < 100; count++) feed(String(count), String(count));
  await nextTurn();
  task.work();
  expect([count, task.isReady, task.hasBacklog]).toEqual([32, false, false]);

  await Promise.all([task.callProgress(), end('0')]);
  task.work();
  expect([read().length, task.isReady, task.hasCallsRunning]).toEqual([32, true, false]);
});

test('a commit waits for the calls, and for those that its own flush starts', async () => {
  const { call, running, end } = service();
  const { task, sent, feed, read } = cachedTask((input) =>
    input
      .mapValuesAsync(call)
      .groupByKey()
      .count({ value: serdes.int32 })
      .toStream()
      .mapValuesAsync((count) => call(`count ${count}`))
      .to('out'),
  );
  feed('a', 'first');
  let isPrepared = false;
  const preparing = prepareCommit(task).then(() => (isPrepared = true));
  await end('first');
  expect([running(), isPrepared, sent]).toEqual([['count 1'], false, []]);

  await end('count 1');
  await preparing;
  expect(read()).toEqual(['a=COUNT 1']);
  expect(sent.at(-1)?.topic).toBe('app-count-1-changelog');
});

test('closing starts no further call, and ends a wait for them', async () => {
  const { call, running, end } = service();
  const { driver, pipe } = driven((input) => input.mapValuesAsync(call));
  for (const value of ['a1', 'a2']) pipe('a', value);
  const settling = driver.settle();
  driver.close();
  await expect(settling).rejects.toThrow('The test driver is closed.');
  await end('a1');
  expect(running()).toEqual([]);
});

test("a slow call doesn't cost a record its partner in a join of streams", async () => {
  const { call, end } = service();
  const windows = JoinWindows.ofTimeDifferenceWithNoGrace(10);
  const { task, feed, read } = cachedTask((input, builder) =>
    input
      .mapValuesAsync(call)
      .leftJoin(builder.stream('other', text), (left, right) => `${left}+${right}`, windows, text)
      .to('out'),
  );
  feed('a', 'order', 1);
  feed('a', 'paid', 2, 'other');
  feed('b', 'paid', 1000, 'other');
  const prepared = prepareCommit(task);
  await end('order');
  await prepared;
  expect(read()).toEqual(['a=ORDER+paid']);
});

const mergingAfter =
  (call: (value: string) => Promise<string>): Build =>
  (input) => {
    const { slow, fast } = input
      .split()
      .branch('slow', (key) => key === 'slow')
      .defaultBranch('fast');
    slow.mapValuesAsync(call).merge(fast).to('out');
  };

test('a merge holds back only what came after a record that is still in an async step', async () => {
  const { call, end } = service();
  const { task, feed, read } = cachedTask(mergingAfter(call));
  for (const [index, key] of ['fast', 'slow', 'fast', 'slow', 'fast'].entries()) feed(key, `v${index}`);
  expect(read()).toEqual(['fast=v0']);

  await end('v1');
  task.work();
  expect(read()).toEqual(['slow=V1', 'fast=v2']);

  await end('v3');
  task.work();
  expect([read(), task.hasCallsRunning]).toEqual([['slow=V3', 'fast=v4'], false]);
});

test('once a merge holds 10,000 records the task takes no more', async () => {
  const { call, end } = service();
  const { task, feed, read } = cachedTask(mergingAfter(call));
  feed('slow', 'first');
  for (let count = 0; count < 20_000 && task.isReady; count++) feed('fast', 'x');

  const progress = task.callProgress();
  await end('first');
  await progress;
  task.work();
  expect([read().length, task.isReady]).toEqual([10_001, true]);
});
