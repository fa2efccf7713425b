import { expect, test } from 'vitest';
import { readPartitionList } from '../../src/cli/files/partition-list';
import { fileWith } from './run-tool';

const read = (content: string | Buffer) => readPartitionList(fileWith(content, 'plan.json'), () => ({}));
const CLEAN = '{\n  "partitions": [\n    {"topic": "orders", "partition": 0}\n  ]\n}\n';

test.each([
  ['plain', CLEAN],
  ['with a BOM, CRLF and blank lines', `\ufeff\r\n${CLEAN.replaceAll('\n', '\r\n\r\n')}`],
  ["from PowerShell's >", Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['with a comment and a trailing comma', `// the plan\n${CLEAN.replace('0}', '0},')}`],
  ['with a version and a field that we lack', CLEAN.replace('{', '{"version": 1, "note": null,')],
])('a file is read %s', (_, content) => {
  expect(read(content)).toEqual([{ topic: 'orders', partition: 0 }]);
});

test.each([
  ['\n', 'plan.json is empty.'],
  [CLEAN.replace('", ', '" '), 'plan.json:3: a comma is missing'],
  [CLEAN.replace('"orders"', '“orders”').replaceAll('\n', '\r\n'), 'plan.json:3: this is not JSON'],
  [CLEAN.slice(0, -2), 'plan.json:5: a } is missing'],
  [CLEAN + CLEAN, 'plan.json:6: there is more after the end'],
  [
    CLEAN.replace('0', '"0"'),
    'plan.json:3: "partition" must be a whole number from 0 to 2147483647, got the text "0".',
  ],
  [CLEAN.replace('0', '-1'), 'got -1.'],
  [CLEAN.replace('0', '0.5'), 'got 0.5.'],
  [CLEAN.replace('"topic"', '"topik"'), 'plan.json:3: an item of "partitions" has no "topic". Is "topik" meant'],
  [CLEAN.replace('0}', '0, "partition": 1}'), 'plan.json:3: "partition" is there twice.'],
  [CLEAN.replace('0}', '0},\n{"topic": "orders", "partition": 0}'), 'plan.json:4: orders-0 is listed twice.'],
  [CLEAN.replace('{', '{"version": 2,'), 'plan.json:1: only "version": 1 is known.'],
  ['{"partitions": []}', 'plan.json:1: "partitions" is empty.'],
  ['[]', 'plan.json:1: the file must be an object, got a list.'],
  ['['.repeat(100_000), 'plan.json is nested too deeply.'],
  [Buffer.from([0x50, 0x4b, 3, 4, 0]), 'plan.json is not a text file'],
])('a faulty file is refused with its line and cause (%#)', (content, message) => {
  expect(() => read(content)).toThrow(message);
});
