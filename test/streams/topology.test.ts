import { expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import { JoinWindows, TimeWindows } from '../../src/entry/streams';
import { cachedTask } from './cached-task';
import { driven, text, topologyOf, type Build } from './driven';

const WINDOWS = JoinWindows.ofTimeDifferenceWithNoGrace(10);
const swap = (key: string, value: string) => [value, key] as const;
const first = (value: string) => value;

test('the stateless steps do what they are named for', () => {
  const seen: unknown[] = [];
  const { pipe, read } = driven((input) =>
    input
      .peek((...args) => seen.push(args))
      .flatMap((key, value) => [[key, value], swap(key, value)])
      .filterNot((key) => key === 'not')
      .filter((key) => key !== 'out')
      .selectKey((key, value) => key + value)
      .mapValues((value, key) => `${value} of ${key}`)
      .to((key) => `out-${key.length}`),
  );
  pipe('a', 'not');
  pipe('out', 'bc');
  expect([read('out-4'), read('out-5')]).toEqual([['anot=not of anot'], ['bcout=out of bcout']]);
  expect(seen).toStrictEqual([
    ['a', 'not'],
    ['out', 'bc'],
  ]);
});

test('a record takes the first branch that fits, and branches can be merged', () => {
  const { pipe, read } = driven((input) => {
    const { short, vowel, rest } = input
      .split()
      .branch('short', (_key, word) => word.length < 3)
      .branch('vowel', (_key, word) => /^[aeiou]/.test(word))
      .defaultBranch('rest');
    short.merge(rest).to('out');
    vowel.to('vowel');
  });
  for (const word of ['an', 'apple', 'pear']) pipe('k', word);
  expect([read(), read('vowel')]).toEqual([['k=an', 'k=pear'], ['k=apple']]);
});

test("a partitioner gets the topic's partition count, and may leave the choice open", () => {
  const { sent, feed } = cachedTask((input) =>
    input.to('out', { partitioner: (key, _value, count) => (key === 'last' ? count - 1 : undefined) }),
  );
  for (const key of ['last', 'any']) feed(key, 'x');
  expect(sent.map(({ partition }) => partition)).toEqual([3, undefined]);
});

test.each<[string, string[], Build]>([
  ['a change of values', [], (input) => input.mapValues(first).groupByKey().count()],
  ['a change of keys that nothing needs', [], (input) => input.map(swap).to('out')],
  [
    'a lookup in a global table',
    [],
    (input, builder) => input.map(swap).join(builder.globalTable('g', text), first, first),
  ],
  [
    'a grouping',
    ['count-1'],
    (input) =>
      input
        .filter(() => true)
        .map(swap)
        .groupByKey(text)
        .count(),
  ],
  ['a named store', ['words'], (input) => input.groupBy(first, text).count({ name: 'words' })],
  ['a named grouping', ['by'], (input) => input.groupBy(first, { ...text, name: 'by' }).count({ name: 'words' })],
  ['an explicit one', ['through-1'], (input) => input.map(swap).repartition(text).groupByKey().count()],
  ['a processor', ['toTable-1'], (input) => input.process(() => ({ process() {} })).toTable(text)],
  ['a merge with a rekeyed side', ['count-1'], (input) => input.merge(input.selectKey(first)).groupByKey().count()],
  ['a join to a table', ['join-1'], (input, builder) => input.selectKey(first).join(builder.table('t', text), first)],
  ['one side of a join', ['j-right'], (input) => input.join(input.selectKey(first), first, WINDOWS, { name: 'j' })],
  ['a regrouped table', ['count-1'], (input) => input.toTable().groupBy(swap, text).count()],
  [
    'two aggregates of one grouping',
    ['count-1'],
    (input) => {
      const grouped = input.groupBy(first, text);
      return [grouped.count(), grouped.windowedBy(TimeWindows.ofSizeWithNoGrace(1)).reduce(first)];
    },
  ],
])('%s has the repartition topics %j', (_case, names, build) => {
  const sinks = topologyOf(build)
    .describe()
    .matchAll(/\(topic: (\S+)-repartition\)/g);
  expect(Array.from(sinks, ([, name]) => name)).toEqual(names);
});

const described = topologyOf((input, builder) =>
  input
    .join(builder.globalTable('rates', { ...text, name: 'rate' }), first, first)
    .groupBy(first, { key: serdes.string, value: serdes.string })
    .count({ name: 'sums' })
    .toStream()
    .to('out'),
);

test('describe() lists the steps of each sub-topology', () => {
  expect(described.describe()).toMatchInlineSnapshot(`
    "Topologies:
      Sub-topology: 0
        Source: source-1 (topics: [in])
          --> join-1
        Processor: join-1 (stores: [rate])
          --> groupBy-1
          <-- source-1
        Processor: groupBy-1 (stores: [])
          --> dropKeyless-1
          <-- join-1
        Processor: dropKeyless-1 (stores: [])
          --> sums-repartition-sink
          <-- groupBy-1
        Sink: sums-repartition-sink (topic: sums-repartition)
          <-- dropKeyless-1

      Sub-topology: 1
        Source: sums-repartition-source (topics: [sums-repartition])
          --> sums
        Processor: sums (stores: [sums])
          --> toStream-1
          <-- sums-repartition-source
        Processor: toStream-1 (stores: [])
          --> to-1
          <-- sums
        Sink: to-1 (topic: out)
          <-- toStream-1

      Global store: rate (topic: rates)
    "
  `);
});

test("describe('mermaid') draws topics, steps and stores", () => {
  expect(described.describe('mermaid')).toMatchInlineSnapshot(`
    "flowchart TD
      subgraph s0 ["Sub-topology 0"]
        n0["source-1"]
        n1["join-1"]
        n2["groupBy-1"]
        n3["dropKeyless-1"]
        n4["sums-repartition-sink"]
      end
      subgraph s1 ["Sub-topology 1"]
        n5["sums-repartition-source"]
        n6["sums"]
        n7["toStream-1"]
        n8["to-1"]
      end
      n9[/"in"/]
      n10[("rate")]
      n11[/"sums-repartition"/]
      n12[("sums")]
      n13[/"out"/]
      n14[/"rates"/]
      n9 --> n0
      n0 --> n1
      n1 -.- n10
      n1 --> n2
      n2 --> n3
      n3 --> n4
      n4 --> n11
      n11 --> n5
      n5 --> n6
      n6 -.- n12
      n6 --> n7
      n7 --> n8
      n8 --> n13
      n14 --> n10
    "
  `);
});
