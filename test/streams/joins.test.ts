import { expect, test } from 'vitest';
import { JoinWindows } from '../../src/entry/streams';
import { cachedTask, prepareCommit } from './cached-task';
import { driven, text, type Build } from './driven';

const WITHIN_TEN = JoinWindows.ofTimeDifferenceWithNoGrace(10);
const both = (left: string | null, right: string | null) => `${left}+${right}`;

function joiningStreams(method: 'join' | 'leftJoin' | 'outerJoin', windows = WITHIN_TEN): Build {
  return (input, builder) => input[method as 'outerJoin'](builder.stream('other', text), both, windows).to('out');
}

test.each([
  ['join', ['a=l+r']],
  ['leftJoin', ['a=l+r', 'b=l+null']],
  ['outerJoin', ['a=l+r', 'b=l+null', 'c=null+r']],
] as const)('%s of streams gives pairs at once, and lone records when their windows close', (method, results) => {
  const { pipe, read } = driven(joiningStreams(method));
  pipe('a', 'l', 1);
  pipe('b', 'l', 2);
  pipe('c', 'r', 3, 'other');
  pipe('a', 'r', 11, 'other');
  expect(read()).toEqual(results.slice(0, 1));
  pipe('b', 'r', 20, 'other');
  expect(read()).toEqual(results.slice(1));
});

test('before and after make a join window lopsided', () => {
  const { pipe, read } = driven(joiningStreams('join', JoinWindows.ofTimeDifferenceAndGrace(0, 50).before(1).after(3)));
  for (const time of [8, 9, 13, 14]) pipe('a', String(time), time, 'other');
  pipe('a', 'l', 10);
  expect(read()).toEqual(['a=l+9', 'a=l+13']);
});

test('after a restore, records still find partners, and only the unmatched come out alone, once', async () => {
  const build = joiningStreams('leftJoin');
  const first = cachedTask(build);
  for (const key of ['matched', 'later', 'alone']) first.feed(key, 'l', 1);
  first.feed('matched', 'r', 2, 'other');
  await prepareCommit(first.task);

  const second = cachedTask(build, { sent: first.sent });
  second.feed('later', 'l2', 1);
  second.feed('later', 'r', 3, 'other');
  second.feed('end', 'r', 100, 'other');
  await prepareCommit(second.task);
  expect(second.read()).toEqual(['later=l+r', 'later=l2+r', 'alone=l+null']);

  const third = cachedTask(build, { sent: first.sent });
  third.feed('end', 'r', 200, 'other');
  expect(third.read()).toEqual([]);
});

test('thousands of unmatched records come out in steps, oldest first', () => {
  const { task, feed, read, finishBacklog } = cachedTask(joiningStreams('leftJoin', WITHIN_TEN.after(5000)));
  const times = Array.from({ length: 1500 }, (_, time) => time);
  for (const time of times) feed(String(time), 'l', time);
  feed('end', 'r', 10_000, 'other');
  expect(task.isReady).toBe(false);
  finishBacklog();
  expect(read()).toEqual(times.map((time) => `${time}=l+null`));
});

test.each([
  ['join', ['a=2+row']],
  ['leftJoin', ['a=1+null', 'a=2+row', 'a=3+null']],
] as const)("%s of a stream sees a table's and a global table's present row", (method, results) => {
  const { pipe, read } = driven((input, builder) => {
    input[method as 'leftJoin'](builder.table('rows', text), both).to('out');
    input[method as 'leftJoin'](builder.globalTable('global', text), (key) => key.toUpperCase(), both).to('out-global');
  });
  for (const [value, row] of [
    ['1', 'row'],
    ['2', null],
    ['3', null],
  ] as const) {
    pipe('a', value);
    pipe('a', row, 0, 'rows');
    pipe('A', row, 0, 'global');
  }
  expect([read(), read('out-global')]).toEqual([results, results]);
});

test.each([
  ['join', ['a=l+r', 'a=null']],
  ['leftJoin', ['a=l+null', 'a=l+r', 'a=null']],
  ['outerJoin', ['a=l+null', 'a=l+r', 'a=null+r']],
] as const)('%s of tables follows both sides', (method, results) => {
  const { pipe, read } = driven((input, builder) =>
    input.toTable()[method](builder.table('other', text), both).toStream().to('out'),
  );
  pipe('a', 'l');
  pipe('a', 'r', 0, 'other');
  pipe('a', null);
  expect(read()).toEqual(results);
});

test.each([
  ['share its store', undefined, undefined, ['a=2', 'a=2']],
  ['have stores of their own', 'left', 'right', ['a=1', 'a=0']],
])('a join of two views of a table that %s, regrouped', (_kind, leftName, rightName, counts) => {
  const { pipe, read } = driven((input) => {
    const table = input.toTable();
    table
      .filter(() => true, { name: leftName })
      .join(
        table.filter(() => true, { name: rightName }),
        both,
      )
      .groupBy((key, value) => [key, value], text)
      .count()
      .toStream()
      .mapValues(String)
      .to('out');
  });
  const lines: string[] = [];
  const lastAfter = (value: string | null) => {
    pipe('a', value);
    lines.push(...read());
    return lines.at(-1);
  };
  expect([lastAfter('row'), lastAfter(null)]).toEqual(counts);
});
