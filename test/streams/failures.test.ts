import { expect, test } from 'vitest';
import { headerText, serdes } from '../../src/entry/client';
import { SessionWindows, StreamsError, type Failure } from '../../src/entry/streams';
import { driven, showWindows, type Build } from './driven';

const DEAD_LETTERS = { deadLetterTopic: 'dead' };
const numbers = { key: serdes.string, value: serdes.json<number>() };
const cause = new Error('bad value');

function refuseBad(value: string) {
  if (value === 'bad') throw cause;
  return value;
}

const checking: Build = (input) => input.mapValues(refuseBad).to('out');
const parsing: Build = (_input, builder) => builder.stream('numbers', numbers).to('out');

test('by default a failure stops the task for good, and names its step and its record', () => {
  const { pipe, read } = driven(checking);
  pipe('a', 'good');
  const message = 'mapValues-1 failed at offset 1 of in-0: bad value';
  expect(() => pipe('a', 'bad')).toThrow(expect.objectContaining({ code: 'PROCESSING_FAILED', message, cause }));
  expect(() => pipe('a', 'later')).toThrow(StreamsError);
  expect(read()).toEqual(['a=good']);
});

test('each policy covers only its own kind of failure', () => {
  expect(() => driven(parsing, { onProcessingError: 'skip' }).pipe('a', '{', 0, 'numbers')).toThrow(
    expect.objectContaining({ code: 'DESERIALIZATION_FAILED' }),
  );
  expect(() => driven(checking, { onDeserializationError: 'skip' }).pipe('a', 'bad')).toThrow('bad value');
});

test('skipping drops the record from the failing step on, and other branches keep it', () => {
  const failures: Failure[] = [];
  const { pipe, read } = driven((input, builder) => (checking(input, builder), input.to('copy')), {
    onProcessingError: (failure) => (failures.push(failure), 'skip'),
  });
  for (const value of ['bad', 'good']) pipe('a', value);
  expect([read(), read('copy')]).toEqual([['a=good'], ['a=bad', 'a=good']]);
  expect(failures).toMatchObject([
    { error: cause, step: 'mapValues-1', taskId: '0_0', record: { value: Buffer.from('bad') } },
  ]);
});

test('a dead letter is the input as it was read, with headers that say why', () => {
  const { driver, records } = driven(parsing, { ...DEAD_LETTERS, onDeserializationError: 'dead-letter' });
  driver.createInputTopic('numbers').pipeInput('a', '{', { headers: { own: 'kept' } });
  const [letter] = records('dead');
  expect(letter).toMatchObject({ key: 'a', value: '{' });
  expect(Object.fromEntries(letter!.headers.map(({ key }) => [key, headerText(letter!, key)]))).toEqual({
    own: 'kept',
    'dead-letter.error': expect.stringContaining('JSON'),
    'dead-letter.step': 'source-2',
    'dead-letter.topic': 'numbers',
    'dead-letter.partition': '0',
    'dead-letter.offset': '0',
  });
});

test("a wrong event time, and a global table's faulty row, are failures to deserialize", () => {
  const { driver, pipe, read, records } = driven(
    (_input, builder) => {
      builder.stream('numbers', { ...numbers, timestampExtractor: ({ value }) => value! }).to('out');
      builder.globalTable('global', { ...numbers, name: 'global' });
    },
    { ...DEAD_LETTERS, onDeserializationError: 'dead-letter' },
  );
  for (const value of ['-1', '0.5', '"7"', '7']) pipe('a', value, 0, 'numbers');
  for (const value of ['1', '{']) pipe('b', value, 0, 'global');
  expect(read('dead')).toEqual(['a=-1', 'a=0.5', 'a="7"', 'b={']);
  expect([records(), driver.keyValueStore('global').get('b')]).toMatchObject([[{ timestamp: 7 }], 1]);
});

test('an aggregator that fails leaves the aggregate as it was', () => {
  const { pipe, read } = driven(
    (input) =>
      input
        .groupByKey()
        .reduce((all, value) => all + refuseBad(value))
        .toStream()
        .to('out'),
    {
      onProcessingError: 'skip',
    },
  );
  for (const value of ['1', 'bad', '2']) pipe('a', value);
  expect(read()).toEqual(['a=1', 'a=12']);
});

test("a session's aggregate that can't be stored leaves the session as it was", () => {
  const { pipe, read } = driven(
    (input) =>
      showWindows(
        input
          .mapValues(Number)
          .groupByKey()
          .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(10))
          .reduce((sum, value) => sum + value, { value: serdes.int32 }),
      ),
    { onProcessingError: 'skip' },
  );
  [5, 2 ** 31, 2].forEach((value, time) => pipe('a', String(value), time));
  expect(read()).toEqual(['a 0-0=5', 'a 0-0=null', 'a 0-2=7']);
});

test("a processor can't swallow the failure of a step after it", () => {
  const { pipe } = driven((input, builder) => {
    const swallowing = input.process((context) => ({
      process(record) {
        try {
          context.forward(record);
        } catch {
          // As a careless processor would.
        }
      },
    }));
    checking(swallowing, builder);
  });
  expect(() => pipe('a', 'bad')).toThrow('mapValues-1 failed');
});

test.each<[string, () => unknown]>([
  ['its policy threw: bad value', () => refuseBad('bad')],
  ['its policy gave neither', () => 'ignore'],
  ['its policy gave neither', () => 'dead-letter'],
])('a faulty policy stops the task: %s', (message, policy) => {
  expect(() => driven(checking, { onProcessingError: policy as never }).pipe('a', 'bad')).toThrow(message);
});

test.each<[string, Build]>([
  ['returned a promise. Use an async step', (input) => input.mapValues(() => Promise.reject(cause))],
  ['must give [key, value], and gave a string', (input) => input.map(() => 'ab' as never)],
  ['must give an array or another iterable, and gave a string', (input) => input.flatMapValues((value) => value)],
  ['out takes strings or bytes, and got a number. Give a serde.', (input) => input.mapValues(() => 1).to('out')],
  ["can't be async", (input) => input.to('out', { value: { serialize: (value) => Promise.resolve(value) } })],
  ['"a b" is no topic name', (input) => input.to(() => 'a b')],
  ["the partitioner's result must be a whole number from 0 to 0", (input) => input.to('out', { partitioner: () => 1 })],
])('a wrong result is a failure: %s', (message, build) => {
  expect(() => driven(build).pipe('a', 'x')).toThrow(message);
});
