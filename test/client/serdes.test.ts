import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { headerText, serdes, type Serde } from '../../src/entry/client';

async function roundTrip<Value, Written>(serde: Serde<Value, Written>, value: Written) {
  return serde.deserialize(Buffer.from(await serde.serialize(value, 'topic')), 'topic');
}

test.each([
  ['string', fc.string({ unit: 'binary' })],
  ['int16', fc.integer({ min: -(2 ** 15), max: 2 ** 15 - 1 })],
  ['int32', fc.integer()],
  ['int64', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
  ['float32', fc.float()],
  ['float64', fc.double()],
  ['bytes', fc.uint8Array().map((bytes) => Buffer.from(bytes))],
] as const)('%s gives back what it was given', async (name, values) => {
  await fc.assert(
    fc.asyncProperty(values, async (value) => void expect(await roundTrip(serdes[name], value)).toEqual(value)),
  );
});

test.each([
  ['string', 5, 'expected a string, got 5'],
  ['bytes', 'text', 'expected bytes, got a string'],
  ['bytes', new Uint16Array(1), 'expected bytes, got an object'],
  ['int16', 2 ** 15, 'out of range'],
  ['int32', 1.5, 'expected a whole number, got 1.5'],
  ['int32', '1', 'expected a whole number, got a string'],
  ['int64', 2 ** 53, 'expected a whole number'],
  ['int64', 2n ** 63n, 'out of range'],
  ['float64', '1', 'expected a number, got a string'],
] as const)('%s refuses %s, and writes nothing else in its place', (name, value, message) => {
  expect(() => serdes[name].serialize(value as never, 'topic')).toThrow(message);
});

test('a number of another width is refused', () => {
  expect(() => serdes.int32.deserialize(Buffer.alloc(8), 'topic')).toThrow('expected 4 bytes, got 8');
});

describe('json', () => {
  const order = z.object({ id: z.number(), at: z.iso.date().transform((text) => new Date(text)) });

  test('refuses what JSON would drop or cannot parse', () => {
    expect(() => serdes.json().serialize(() => 1, 'topic')).toThrow(
      'expected a value that JSON can hold, got a function',
    );
    expect(() => serdes.json().deserialize(Buffer.from('{"a":'), 'topic')).toThrow(SyntaxError);
  });

  test('reads a value that begins with a byte order mark, as .NET may write it', () => {
    expect(serdes.json().deserialize(Buffer.from('\ufeff{"a":1}'), 'topic')).toEqual({ a: 1 });
  });

  test("stores a schema's input, and gives its output", async () => {
    const value = { id: 1, at: '2024-02-29' };
    expect(serdes.json(order).serialize(value, 'topic')).toBe(JSON.stringify(value));
    expect(await roundTrip(serdes.json(order), value)).toEqual({ id: 1, at: new Date(value.at) });
  });

  test('names the field that a schema refuses, both ways', () => {
    const wrong = { id: 'one', at: '2024-02-29' };
    expect(() => serdes.json(order).serialize(wrong as never, 'topic')).toThrow(
      /doesn't fit the schema \(id: .*number/,
    );
    expect(() => serdes.json(order).deserialize(Buffer.from(JSON.stringify(wrong)), 'topic')).toThrow(/\(id: /);
  });

  test('refuses to write what its schema could not read back', async () => {
    expect(() => serdes.json(z.date()).serialize(new Date(0), 'topic')).toThrow("doesn't fit the schema");
    expect(await roundTrip(serdes.json(z.coerce.date()), new Date(0))).toEqual(new Date(0));
  });

  test('waits for a schema that is asynchronous', async () => {
    const serde = serdes.json(z.number().refine(async (number) => number > 0, 'too low'));
    expect(await roundTrip(serde, 1)).toBe(1);
    await expect(roundTrip(serde, 0)).rejects.toThrow('too low');
  });

  test('refuses a validator of another kind', () => {
    expect(() => serdes.json({ parse: () => 1 } as never)).toThrow('must follow Standard Schema');
  });
});

test('headerText gives the last header of a key', () => {
  const headers = [
    ['a', 'first'],
    ['b', null],
    ['a', 'läst'],
  ].map(([key, value]) => ({ key: key!, value: value === null ? null : Buffer.from(value) }));
  expect(['a', 'b', 'c'].map((key) => headerText({ headers }, key))).toEqual(['läst', undefined, undefined]);
});
