import { expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import { SessionWindows, type Failure } from '../../src/entry/streams';
import { cachedTask, prepareCommit } from './cached-task';
import { showWindows, text, type Build } from './driven';

const asText = { value: serdes.json<number>() };

test('a key has one update and one changelog record for each commit', async () => {
  const { task, sent, feed, read } = cachedTask((input) => input.groupByKey().count(asText).toStream().to('out'));
  for (const key of ['a', 'b', 'a', 'a']) feed(key, 'x');
  expect(sent).toEqual([]);
  await prepareCommit(task);
  expect([read(), sent.length]).toEqual([['a=3', 'b=1'], 4]);

  feed('b', 'x');
  for (let count = 0; count < 2; count++) await prepareCommit(task);
  expect([read(), sent.length]).toEqual([['b=2'], 6]);
});

test('with caching: false every update goes out at once', () => {
  const { feed, read } = cachedTask((input) => input.toTable({ caching: false }).toStream().to('out'));
  for (const value of ['1', '2']) feed('a', value);
  expect(read()).toEqual(['a=1', 'a=2']);
});

test('one commit flushes a chain of caches, and leaves out a row that came and went', async () => {
  const { task, feed, read } = cachedTask((input) =>
    input
      .toTable()
      .mapValues((value) => `${value}!`, { name: 'loud', ...text })
      .toStream()
      .to('out'),
  );
  feed('gone', 'x');
  feed('a', 'x');
  feed('gone', null);
  await prepareCommit(task);
  expect(read()).toEqual(['a=x!']);
});

test('a stream sees the row of a table whose update is still held', () => {
  const { feed, read } = cachedTask((input, builder) =>
    input.join(builder.table('rows', text), (_value, row) => row).to('out'),
  );
  feed('a', 'new', 0, 'rows');
  feed('a', 'x');
  expect(read()).toEqual(['a=new']);
});

test.each(['a join', 'a processor'])(
  '%s sees the row of a named table at once, whatever caches lie before it',
  (reader) => {
    const { feed, read } = cachedTask((input, builder) => {
      const rows = builder
        .table('rows', text)
        .filter(() => true, { name: 'kept' })
        .mapValues((row) => `${row}!`, { name: 'loud', ...text });
      if (reader === 'a join') return input.join(rows, (_value, row) => row).to('out');
      return input
        .processValues<string | null>(
          (context) => ({
            process: ({ key }) =>
              context.forward({ key, value: context.keyValueStore<string, string>('loud').get(key) }),
          }),
          'loud',
        )
        .to('out');
    });
    feed('a', 'new', 0, 'rows');
    feed('a', 'x');
    expect(read()).toEqual(['a=new!']);
  },
);

test('a regrouped table takes back the value that was last sent, not one that was only held', async () => {
  const build: Build = (input) =>
    input
      .toTable()
      .groupBy((user, city) => [city, user], text)
      .count(asText)
      .toStream()
      .to('out');
  const [users, cities] = [cachedTask(build), cachedTask(build, { subTopologyId: 1 })];
  const afterMoves = async (...moves: (string | null)[]) => {
    for (const city of moves) users.feed('user', city);
    await prepareCommit(users.task);
    for (const { topic, key, value } of users.sent.splice(0)) {
      if (topic.endsWith('-repartition')) cities.feed(key, value, 0, topic);
    }
    await prepareCommit(cities.task);
    return cities.read();
  };
  expect(await afterMoves('Oslo', 'Rome')).toEqual(['Rome=1']);
  expect(await afterMoves('Bern', null, 'Lima')).toEqual(['Rome=0', 'Lima=1']);
  expect(await afterMoves('Oslo', null)).toEqual(['Lima=0']);
});

test('of a growing session, only what was sent is withdrawn', async () => {
  const { task, feed, read } = cachedTask((input) =>
    showWindows(input.groupByKey().windowedBy(SessionWindows.ofInactivityGapWithNoGrace(10)).count()),
  );
  const afterTimes = async (...times: number[]) => {
    for (const time of times) feed('a', 'x', time);
    await prepareCommit(task);
    return read();
  };
  expect(await afterTimes(1, 2, 3)).toEqual(['a 1-3=3']);
  expect(await afterTimes(2)).toEqual(['a 1-3=4']);
  expect(await afterTimes(4, 5)).toEqual(['a 1-3=null', 'a 1-5=6']);
});

test('a failure in a flush has no input, and skipping it keeps the other keys', async () => {
  const failures: Failure[] = [];
  const onProcessingError = (failure: Failure) => (failures.push(failure), 'skip' as const);
  const { task, feed, read } = cachedTask(
    (input) =>
      input
        .toTable()
        .toStream()
        .mapValues((value) => String(BigInt(value!)))
        .to('out'),
    { options: { onProcessingError } },
  );
  feed('a', 'no number');
  feed('b', '1');
  await prepareCommit(task);
  expect([read(), failures]).toMatchObject([['b=1'], [{ step: 'mapValues-1', record: null }]]);
});
