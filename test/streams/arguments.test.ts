import { expect, test } from 'vitest';
import { serdes } from '../../src/entry/client';
import {
  EmitStrategy,
  JoinWindows,
  SessionWindows,
  SlidingWindows,
  StreamsBuilder,
  TimeWindows,
  TopologyTestDriver,
  windowedSerde,
} from '../../src/entry/streams';
import { driven, text, topologyOf, type Build } from './driven';

const TENS = TimeWindows.ofSizeWithNoGrace(10);
const SESSIONS = SessionWindows.ofInactivityGapWithNoGrace(10);
const NEAR = JoinWindows.ofTimeDifferenceWithNoGrace(10);
const STORE = { name: 's', type: 'key-value', ...text } as const;
const same = (value: string) => value;
const always = () => true;
const idle = () => ({ process() {} });
/** As a caller in plain JavaScript could pass it. */
const wrong = (value: unknown) => value as never;

function expectError(work: () => unknown, code: string, message: string) {
  expect(work).toThrow(expect.objectContaining({ code, message: expect.stringContaining(message) }));
}

test.each<[string, Build]>([
  ['stream: it needs at least one topic', (_input, builder) => builder.stream([])],
  ['stream: topic must be a string', (_input, builder) => builder.stream(wrong(/a/))],
  ['there is no option "values". Did you mean value?', (_input, builder) => builder.stream('a', wrong({ values: 1 }))],
  ['value must have a method serialize', (_input, builder) => builder.stream('a', { value: wrong(serdes) })],
  ['key must have a method deserialize', (_input, builder) => builder.table('a', { key: wrong({ serialize: same }) })],
  ['to: key must have a method serialize', (input) => input.to('a', { key: wrong({ deserialize: same }) })],
  ['for its timestampExtractor', (_input, builder) => builder.stream('a', { timestampExtractor: wrong('at') })],
  ['mapValues: its argument must be a function', (input) => input.mapValues(wrong('length'))],
  [
    'concurrency must be a whole number from 1 to 10000',
    (input) => input.foreachAsync(wrong(same), { concurrency: 0 }),
  ],
  ['partitionCount must be a whole number', (input) => input.repartition({ partitionCount: 0 })],
  ['a partitioner needs a fixed topic', (input) => input.to(same, { partitioner: () => 0 })],
  ['name must be up to 100 ASCII letters', (input) => input.toTable({ name: '../a' })],
  ['storage must be one of disk, memory', (input) => input.toTable({ storage: wrong('rocksdb') })],
  ['caching must be one of true, false', (input) => input.toTable({ caching: wrong('no') })],
  ['two branches are named "a"', (input) => input.split().branch('a', always).defaultBranch('a')],
  [
    'it must come before defaultBranch',
    (input) => {
      const split = input.split();
      return [split.defaultBranch('a'), split.branch('b', always)];
    },
  ],
  ['a stream of the same builder', (input) => input.merge(new StreamsBuilder().stream('a', text))],
  ['outerJoin: its first argument must be a stream', (input) => input.outerJoin(wrong(input.toTable()), always, NEAR)],
  ['two streams need windows', (input) => input.join(input, same, wrong(TENS))],
  ["can't look up a table by windows", (input) => input.join(wrong(input.groupByKey().windowedBy(TENS).count()), same)],
  ['it takes TimeWindows, SlidingWindows or SessionWindows', (input) => input.groupByKey().windowedBy(wrong(1000))],
  ['advanceMs must be a whole number from 1 to 5', (input) => input.groupByKey().windowedBy({ ...TENS, sizeMs: 5 })],
  ['SessionWindows: graceMs must be', (input) => input.groupByKey().windowedBy({ ...SESSIONS, graceMs: -1 })],
  ['JoinWindows: graceMs must be', (input) => input.join(input, same, { ...NEAR, graceMs: NaN })],
  ['it takes EmitStrategy', (input) => input.groupByKey().windowedBy(TENS).emitStrategy(wrong('close'))],
  ['onLate: its argument must be a function', (input) => input.groupByKey().windowedBy(TENS).onLate(wrong('late'))],
  ['retentionMs must be at least 10', (input) => input.groupByKey().windowedBy(TENS).count({ retentionMs: 9 })],
  [
    "for a session's merger",
    (input) =>
      input
        .groupByKey()
        .windowedBy(SESSIONS)
        .aggregate(() => '', same, wrong(text)),
  ],
  ["a store's name must be a string", (input) => input.process(idle, wrong(['s']))],
  ["type must be 'key-value'", (_input, builder) => builder.addStateStore(wrong({ name: 's', ...text }))],
  [
    'a window store needs windowSizeMs',
    (_input, builder) => builder.addStateStore(wrong({ ...STORE, type: 'window' })),
  ],
  [
    'retentionMs must be at least windowSizeMs',
    (_input, builder) => builder.addStateStore({ ...STORE, type: 'window', windowSizeMs: 2, retentionMs: 1 }),
  ],
  ['sizeMs must be a whole number from 1', () => TimeWindows.ofSizeWithNoGrace(wrong('1m'))],
  ['advanceMs must be a whole number from 6 to 60000', () => TimeWindows.ofSizeWithNoGrace(60_000).advanceBy(1)],
  ['timeDifferenceMs must be', () => SlidingWindows.ofTimeDifferenceWithNoGrace(0)],
  ['inactivityGapMs must be', () => SessionWindows.ofInactivityGapWithNoGrace(Infinity)],
  ['the time difference must be', () => NEAR.before(-1)],
  ['idleTimeoutMs must be', () => EmitStrategy.onWindowClose({ idleTimeoutMs: 0 })],
  ["the key's serde must have a method", () => windowedSerde(wrong(10))],
  ['the format must be one of text, mermaid', (_input, builder) => builder.build().describe(wrong('dot'))],
])('a wrong argument is refused at once: %s', (message, build) => {
  expectError(() => topologyOf(build), 'INVALID_ARGUMENT', message);
});

test.each<[string, Build]>([
  [
    'its key, and has no serde for it. Give it one, like { key: serdes.string }',
    (input) => input.groupBy(same).count(),
  ],
  ['reduce must store or send its value', (input) => input.mapValues(same).groupByKey().reduce(same)],
  ['aggregate must store or send its value', (input) => input.groupByKey().aggregate(() => '', same)],
  ['repartition must store or send its key', (input) => input.selectKey(same).repartition()],
  ['join must store or send its otherValue', (input) => input.join(input.mapValues(same), same, NEAR)],
  ['groupBy must store or send its key', (input) => input.toTable().groupBy((key, value) => [value, key])],
  [
    'addStateStore must store or send its key',
    (_input, builder) => builder.addStateStore({ ...STORE, key: wrong(undefined) }),
  ],
  ['The topic "in" is read twice', (_input, builder) => builder.globalTable('in')],
  ['Two stores are named "s"', (input, builder) => [builder.addStateStore(STORE), input.toTable({ name: 's' })]],
  ['Two steps are named "r-repartition-sink"', (input) => input.repartition({ name: 'r' }).repartition({ name: 'r' })],
  ['No processor has the store "s"', (_input, builder) => builder.addStateStore(STORE)],
  ['process-1 names the store "s"', (input) => input.process(idle, 's')],
  [
    'only the aggregate can have a store',
    (input) => input.groupByKey().windowedBy(TENS).count().filter(always, { name: 'a' }),
  ],
  ["The topology is built, and can't be added to", (input, builder) => [builder.build(), input.to('out')]],
  ['The topology reads no topic', () => new StreamsBuilder().build()],
])('a topology that could not run is refused: %s', (message, build) => {
  expectError(() => topologyOf(build), 'INVALID_TOPOLOGY', message);
});

test('a wrong topic name is refused', () => {
  expectError(() => topologyOf((input) => input.to('a b')), 'INVALID_TOPIC_EXCEPTION', 'to: "a b" is no topic name');
});

test('a branch that is refused leaves the built topology as it was', () => {
  const builder = new StreamsBuilder();
  const split = builder.stream('in').split();
  const driver = new TopologyTestDriver(builder.build());
  expect(() => split.branch('late', always)).toThrow('The topology is built');
  expect(() => driver.createInputTopic('in').pipeInput('a', 'x')).not.toThrow();
});

test.each<[string, (driver: TopologyTestDriver) => unknown]>([
  ['must come from builder.build()', () => new TopologyTestDriver(wrong(new StreamsBuilder()))],
  ['there is no option "stateDir"', () => driven(always, wrong({ stateDir: '.' }))],
  ['must be one of stop, skip, dead-letter', () => driven(always, { onProcessingError: wrong('continue') })],
  ['needs a deadLetterTopic', () => driven(always, { onDeserializationError: 'dead-letter' })],
  ["The topology doesn't read ni. It reads in.", (driver) => driver.createInputTopic('ni')],
  [
    'timestamp must be a whole number',
    (driver) => driver.createInputTopic('in').pipeInput('a', 'b', { timestamp: -1 }),
  ],
  ['pipeInput: expected an object', (driver) => driver.createInputTopic('in').pipeInput('a', 'b', wrong(5))],
  ['must have a method deserialize', (driver) => driver.createOutputTopic('out', { key: wrong({ serialize: same }) })],
  ['durationMs must be a whole number', (driver) => driver.advanceWallClockTime(-1)],
  ['Give a table a name to query it', (driver) => driver.keyValueStore('toTable-1')],
])('the test driver refuses: %s', (message, use) => {
  expectError(() => use(driven((input) => input.toTable()).driver), 'INVALID_ARGUMENT', message);
});

test('a closed test driver takes no input', () => {
  const { driver, pipe } = driven(always);
  driver.close();
  expectError(() => pipe('a', 'x'), 'INVALID_STATE', 'The test driver is closed.');
});
