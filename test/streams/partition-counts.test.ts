import { expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import { JoinWindows, StreamsBuilder } from '../../src/entry/streams';
import { partitionCountsOf } from '../../src/streams/topology/partition-counts';
import { BuiltTopology } from '../../src/streams/topology/topology';

const TEXT = { key: serdes.string, value: serdes.string };
const WINDOWS = JoinWindows.ofTimeDifferenceWithNoGrace(1);
const INPUTS = new Map(Object.entries({ two: 2, five: 5 }));

function internalCounts(build: (builder: StreamsBuilder) => unknown) {
  const builder = new StreamsBuilder();
  build(builder);
  const counts = partitionCountsOf(BuiltTopology.from('test', builder.build()), 'app', INPUTS);
  return Object.fromEntries([...counts].filter(([name]) => !INPUTS.has(name)));
}

const rekeyed = (builder: StreamsBuilder, topic: string) =>
  builder.stream(topic, TEXT).selectKey((_key, value) => value);

test('a repartition topic has as many partitions as what feeds it, down a chain', () => {
  expect(
    internalCounts((builder) =>
      builder
        .stream(['two', 'five'], TEXT)
        .repartition({ name: 'a' })
        .repartition({ name: 'b', partitionCount: 3 })
        .repartition({ name: 'c' }),
    ),
  ).toEqual({ 'app-a-repartition': 5, 'app-b-repartition': 3, 'app-c-repartition': 3 });
});

test('it takes the count of the input that it is joined to', () => {
  expect(
    internalCounts((builder) => rekeyed(builder, 'five').join(builder.table('two', TEXT), String, { name: 'j' })),
  ).toEqual({
    'app-j-repartition': 2,
  });
});

test('two that are joined get the larger count', () => {
  expect(
    internalCounts((builder) =>
      rekeyed(builder, 'two').join(rekeyed(builder, 'five'), String, WINDOWS, { ...TEXT, name: 'j' }),
    ),
  ).toEqual({
    'app-j-left-repartition': 5,
    'app-j-right-repartition': 5,
  });
});

test("inputs that are grouped together, or a chosen count and its partner's, must agree", () => {
  expect(() => internalCounts((builder) => builder.stream(['two', 'five'], TEXT).groupByKey().count())).toThrow(
    'two has 2, and five has 5',
  );
  expect(() =>
    internalCounts((builder) =>
      builder.stream('two', TEXT).repartition({ partitionCount: 4 }).join(builder.table('five', TEXT), String),
    ),
  ).toThrow('five has 5');
});

test("the inputs of steps that share a store must agree, and a repartition takes its partner's count", () => {
  const idle = () => ({ process() {} });
  const sharing = (repartitions: boolean) => (builder: StreamsBuilder) => {
    builder.table('two', { ...TEXT, name: 'rows' });
    const stream = builder.stream('five', TEXT);
    (repartitions ? stream.repartition({ name: 'r' }) : stream).process(idle, 'rows');
  };
  expect(internalCounts(sharing(true))).toEqual({ 'app-r-repartition': 2 });
  expect(() => internalCounts(sharing(false))).toThrow('two has 2, and five has 5');
});

test("a global store, or a store of one processor's own, asks nothing of the counts", () => {
  const idle = () => ({ process() {} });
  expect(
    internalCounts((builder) => {
      builder.globalTable('global', { name: 'all' });
      builder.addStateStore({ name: 'own', type: 'key-value', ...TEXT });
      builder.stream(['two', 'five']).process(idle, 'all', 'own').process(idle, 'all');
    }),
  ).toEqual({});
});
