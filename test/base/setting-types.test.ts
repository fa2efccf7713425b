import { expect, test } from 'vitest';
import { nearestName } from '../../src/base/settings/nearest-name';
import { quoted } from '../../src/base/settings/quoted';
import { parseValue } from '../../src/base/settings/setting-table';
import { anyText, flag, listOf, ratio } from '../../src/base/settings/setting-types';
import { int, long, short } from '../../src/base/settings/whole-numbers';

test('an int64 keeps all its digits as text, and the largest reads as no limit', () => {
  expect(parseValue(long(), '9223372036854775806')).toMatchObject({ text: '9223372036854775806' });
  expect(parseValue(long(), '9223372036854775807')).toEqual({ value: Infinity, text: '9223372036854775807' });
});

test('a setting with a maximum says that it has no unlimited value', () => {
  for (const type of [short({ max: 9 }), int({ max: 9 }), long({ max: 9 })]) {
    expect(parseValue(type, '9223372036854775807')).toEqual({
      problem: "must be at most 9, so it can't be unlimited.",
    });
  }
});

test.each([
  [short(), '32767', '32768'],
  [int(), '2147483647', '2147483648'],
  [int(), '-2147483648', '-2147483649'],
  [long(), '9223372036854775807', '9223372036854775808'],
  [int({ min: 4 }), '4', '3'],
  [int({ max: 9 }), '9', '10'],
  [int({ except: 0 }), '-1', '0'],
  [ratio, '1', '1.01'],
  [ratio, '0', '-0.1'],
])('bound %#: the last good value is taken and the next is refused', (type, good, bad) => {
  expect(parseValue(type, good)).toMatchObject({ value: Number(good) > 2 ** 62 ? Infinity : Number(good) });
  expect(parseValue(type, bad)).toHaveProperty('problem');
});

test.each(['', '1.0', '1e3', '0x10', '1 2', 'Infinity'])('%j is not a whole number', (text) => {
  expect(parseValue(long(), text)).toHaveProperty('problem');
});

test('values are printed as Kafka prints them', () => {
  expect(parseValue(int(), ' +007 ')).toEqual({ value: 7, text: '7' });
  expect(parseValue(flag, 'TRUE')).toEqual({ value: true, text: 'true' });
  expect(parseValue(listOf('a', 'b'), 'b , a,b')).toEqual({ value: ['b', 'a'], text: 'b,a' });
  expect(['1', '.50', '0.0001'].map((text) => parseValue(ratio, text))).toMatchObject(
    ['1.0', '0.5', '1.0E-4'].map((text) => ({ text })),
  );
});

test.each([
  ['hours', '7d', 'For 7 days write 168.'],
  ['ms', '1 hour', 'For 1 hour write 3600000.'],
  ['bytes', '1.5GB', 'For 1.5 GiB write 1610612736.'],
  ['bytes', '1,048,576', 'Write 1048576.'],
  ['hours', '90m', ''],
] as const)('a setting in %s that is given %j says what to write', (unit, text, advice) => {
  const problem = `must be a whole number, got "${text}". ${advice}`.trim();
  expect(parseValue(long({ unit }), text)).toEqual({ problem });
});

test('a value is limited in bytes, not characters', () => {
  expect(parseValue(anyText, 'é'.repeat(16_384))).toEqual({ problem: 'is over the limit of 32767 bytes.' });
});

test('the nearest name forgives slips, case and separators, but not another word', () => {
  const names = ['log.dir', 'log.dirs', 'num.partitions'];
  const typed = ['num.partitoins', 'NUM_PARTITIONS', 'logDirs', 'colour', 'x'.repeat(1e6)];
  expect(typed.map((name) => nearestName(name, names))).toEqual([names[2], names[2], names[1], undefined, undefined]);
});

test('quoted text is one short line, and never a secret', () => {
  expect(quoted('a\nb')).toBe('"a\\nb"');
  expect(quoted('x'.repeat(500))).toHaveLength(123);
  expect(quoted('3ssl.key.password=hunter2')).not.toContain('hunter2');
  expect(quoted('PLAINTEXT://me:hunter2@host:9092')).not.toContain('hunter2');
});
