import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fieldPathOf, stepsOfFieldPath } from '../../src/ui/api/field-path';
import type { Condition } from '../../src/ui/api/records';
import { compareDecimals } from '../../src/ui/records/matching/decimals';
import { matcherOf } from '../../src/ui/records/matching/filter';

const bytes = (text: string | Buffer | null) => (typeof text === 'string' ? Buffer.from(text) : text);
const recordOf = (
  value: string | Buffer | null,
  key: string | Buffer | null = null,
  ...headers: [string, string | null][]
) => ({
  ...{ topic: 't', partition: 0, offset: 0, timestamp: 0 },
  key: bytes(key),
  value: bytes(value),
  headers: headers.map(([key, value]) => ({ key, value: bytes(value) })),
});
const fieldHolds = (json: string | Buffer | null, name: string, test: Condition['test'], text?: string) =>
  matcherOf([{ on: 'field', name, test, text }])(recordOf(json));

test.each<[string, string, Condition['test'], string | undefined, boolean]>([
  ['{"id":9007199254740993123}', 'id', 'equals', '9007199254740993123', true],
  ['{"id":9007199254740993124}', 'id', 'equals', '9007199254740993123', false],
  ['{"id":9007199254740993124}', 'id', '>', '9007199254740993123', true],
  ['{"id":"9007199254740993123"}', 'id', 'equals', '9007199254740993123', true],
  ['{"id":1e3}', 'id', 'equals', '1000.0', true],
  ['{"id":"007"}', 'id', 'equals', '7', false],
  ['{"total":"10.50"}', 'total', '>=', '9', true],
  ['{"total":null}', 'total', '<', '9', false],
  ['{"at":"2026-03-02"}', 'at', '<=', '2026-10-01', true],
  ['{"n\\u0061me":"\\u00c5sa \\/"}', 'name', 'equals', 'Åsa /', true],
  ['{"note":"\\"id\\":5","other":{"id":5}}', 'id', 'equals', '5', false],
  ['{"idx":5,"i":5}', 'id', 'exists', undefined, false],
  ['{"a":{"x":"}]"},"b":true}', 'b', 'equals', 'true', true],
  [' { "items" : [ {"sku":"a"} , {"sku":"b"} ] }', 'items[1].sku', 'equals', 'b', true],
  ['{"items":[{"sku":"a"},{"sku":"b"}]}', '$.items.0.sku', 'equals', 'b', false],
  ['{"items":[{"sku":"a"},7,[],{"sku":"b"}]}', 'items[*].sku', 'equals', 'b', true],
  ['{"a.b":"xyz"}', '["a.b"]', 'contains', 'y', true],
  ['{"a":null}', 'a', 'exists', undefined, true],
  ['{"a":1}', 'b', 'missing', undefined, true],
  ['{"a":1}', 'a', 'differs', '1', false],
  ['\ufeff{"a":1}', 'a', 'equals', '1', true],
  ['\0\0\0\0\x07{"a":1}', 'a', 'equals', '1', true],
  ['a: 1', 'a', 'exists', undefined, false],
  ['{"a":oops}', 'a', 'exists', undefined, false],
  ['{"a":"cut', 'a', 'exists', undefined, false],
])('in %j, %s %s %s is %s', (json, path, test, text, expected) => {
  expect(fieldHolds(json, path, test, text)).toBe(expected);
});

test('a field is found behind half a million open brackets', () => {
  const deep = '['.repeat(500_000) + ']'.repeat(500_000);
  expect(fieldHolds(`{"deep":${deep},"id":1}`, 'id', 'equals', '1')).toBe(true);
  expect(fieldHolds(deep, '[*]'.repeat(32), 'equals', '1')).toBe(false);
});

test('every leaf of any JSON is found by its written path, and nothing is found below it', () => {
  const leavesOf = (value: unknown, path: (string | number)[]): [(string | number)[], unknown][] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([name, child]) =>
          leavesOf(child, [...path, Array.isArray(value) ? +name : name]),
        )
      : [[path, value]];
  fc.assert(
    fc.property(
      fc.jsonValue({ maxDepth: 4, stringUnit: 'grapheme' }),
      fc.nat(2),
      fc.boolean(),
      (value, indent, escapes) => {
        const plain = JSON.stringify(value, null, indent);
        const json = escapes
          ? plain.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
          : plain;
        for (const [path, leaf] of leavesOf(value, [])) {
          expect(stepsOfFieldPath(fieldPathOf(path))).toEqual(path);
          expect(fieldHolds(json, fieldPathOf(path), 'equals', String(leaf))).toBe(true);
          expect(fieldHolds(json, fieldPathOf(path), 'equals', `${String(leaf)}x`)).toBe(false);
          expect(fieldHolds(json, fieldPathOf([...path, null]), 'exists')).toBe(false);
        }
      },
    ),
  );
});

test('decimals compare as exact numbers do', () => {
  const near = fc.tuple(fc.bigInt(-(10n ** 25n), 10n ** 25n), fc.bigInt(-2n, 2n), fc.nat(400));
  fc.assert(
    fc.property(near, ([whole, step, power]) => {
      expect(Math.sign(compareDecimals(`${whole + step}00e${power}`, `${whole}.0e${power + 2}`))).toBe(
        Math.sign(Number(step)),
      );
    }),
  );
  expect(compareDecimals('-0', '0.00')).toBe(0);
  expect(compareDecimals('1e-999', '0')).toBeGreaterThan(0);
});

test('keys, values and headers are matched as text, or as bytes, and all conditions must hold', () => {
  const record = recordOf('Paid (.*)', Buffer.from([0, 0xff, 7]), ['try', '1'], ['try', '12'], ['empty', null]);
  const holds = (...filter: Condition[]) => matcherOf(filter)(record);
  expect(holds({ on: 'key', test: 'equals', text: '00 FF 07', isHex: true })).toBe(true);
  expect(holds({ on: 'key', test: 'equals', text: '00ff', isHex: true })).toBe(false);
  expect(holds({ on: 'value', test: 'contains', text: '(.*)' })).toBe(true);
  expect(holds({ on: 'value', test: 'contains', text: 'P.*d' })).toBe(false);
  expect(holds({ on: 'value', test: 'contains', text: 'PAID' })).toBe(false);
  expect(holds({ on: 'value', test: 'contains', text: 'PAID', ignoresCase: true })).toBe(true);
  expect(
    holds({ on: 'header', name: 'try', test: '>', text: '9' }, { on: 'header', name: 'empty', test: 'exists' }),
  ).toBe(true);
  expect(holds({ on: 'anywhere', test: 'equals', text: '12' }, { on: 'value', test: 'missing' })).toBe(false);
  expect(holds({ on: 'anywhere', test: 'equals', text: '12' })).toBe(true);
  expect(matcherOf([{ on: 'value', test: 'contains', text: 'ΠΡΟΣ', ignoresCase: true }])(recordOf('ΠΡΟΣΦΟΡΑ'))).toBe(
    true,
  );
  expect(matcherOf([{ on: 'value', test: 'missing' }])(recordOf(null))).toBe(true);
});

test.each<[Condition, string]>([
  [{ on: 'field', name: 'a..b', test: 'exists' }, "field's path"],
  [{ on: 'field', name: 'a[b]', test: 'exists' }, "field's path"],
  [{ on: 'field', name: '', test: 'exists' }, "field's path"],
  [{ on: 'field', name: '.a'.repeat(33), test: 'exists' }, 'at most 32'],
  [{ on: 'header', test: 'exists' }, "header's name"],
  [{ on: 'key', test: 'differs' }, 'needs the text'],
  [{ on: 'key', test: 'equals', text: 'abc', isHex: true }, 'not hex'],
  [{ on: 'key', test: '<', text: 'ab', isHex: true }, 'Hex is for'],
])('%j is refused', (condition, message) => {
  expect(() => matcherOf([condition])).toThrow(message);
});
