import { readdirSync, readFileSync, statSync, chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLine } from '../../../src/cli/records/json-line';
import { recordOfJson } from '../../../src/client/record-json';
import { temporaryFolder } from '../../support/temporary-folder';
import { expectRefusal, fileWith } from '../run-tool';
import { linesOf, numbered, recordCluster } from './record-cluster';

const kit = recordCluster();
const exported = (topic: string, ...args: string[]) => kit.run(['export', '--topic', topic, ...args]);
const imported = (topic: string, input: string | Buffer, ...args: string[]) =>
  kit.run(['import', '--topic', topic, ...args], { input });
const valuesIn = (ndjson: string) => linesOf(ndjson).map((line) => JSON.parse(line).value);

const RECORDS = [
  { partition: 0, timestamp: 0, key: '', value: '\ufeffé\n"\x1b\x9b\ufffd' },
  { partition: 0, timestamp: 9, key: Buffer.from([0, 0xff]), value: null },
  {
    partition: 2,
    timestamp: 7,
    value: Buffer.from([0xc3]),
    headers: [
      { key: 'a', value: '1' },
      { key: 'a', value: null },
      { key: '', value: Buffer.from([0x80]) },
    ],
  },
];

/** Files like this one are out there, so it must stay readable. */
const version1 = (topic: string) =>
  [
    '"partition":0,"offset":0,"timestamp":0,"key":"","value":"\\ufeffé\\n\\"\\u001b\\u009b\ufffd","headers":[]',
    '"partition":0,"offset":1,"timestamp":9,"key":{"base64":"AP8="},"value":null,"headers":[]',
    '"partition":2,"offset":0,"timestamp":7,"key":null,"value":{"base64":"ww=="},"headers":' +
      '[{"key":"a","value":"1"},{"key":"a","value":null},{"key":"","value":{"base64":"gA=="}}]',
  ]
    .map((fields) => `{"version":1,"topic":"${topic}",${fields}}\n`)
    .join('');

test('an export has the format of version 1, and an import of it makes the same records', async () => {
  const [topic, copy] = [await kit.newTopic(RECORDS, 3), await kit.newTopic([], 3)];
  expect(await exported(topic)).toEqual({ exitCode: 0, stdout: version1(topic), stderr: '' });
  const result = await kit.run(['import', '--keep-partitions'], { input: version1(copy) });
  expect(result).toEqual({ exitCode: 0, stdout: 'Imported 3 records.\n', stderr: '' });
  expect(await kit.read(copy)).toEqual((await kit.read(topic)).map((record) => ({ ...record, topic: copy })));
});

test('any bytes come back from their JSON', () => {
  const bytes = fc.oneof(fc.uint8Array(), fc.string({ unit: 'binary' })).map((each) => Buffer.from(each));
  fc.assert(
    fc.property(bytes, (value) => {
      const line = jsonLine({ topic: 'a', partition: 0, offset: 0, timestamp: -1, key: null, value, headers: [] });
      const record = recordOfJson(JSON.parse(line));
      expect([Buffer.from(record.value!), record.timestamp]).toEqual([value, undefined]);
    }),
    { numRuns: 500 },
  );
});

test('a large record goes through a file into a topic with fewer partitions', async () => {
  const configs = { 'max.message.bytes': '3000000' };
  const value = Buffer.alloc(2_000_000, 0xfe);
  const [topic, copy] = [await kit.newTopic([{ partition: 1, value }], 2, configs), await kit.newTopic([], 1, configs)];
  const path = fileWith('earlier', 'export.ndjson');
  chmodSync(path, 0o600);
  expect((await exported(topic, '--output', path, '--json')).stdout).toBe('{"recordCount":1}\n');
  expect([readdirSync(dirname(path)), statSync(path).mode & 0o777]).toEqual([['export.ndjson'], 0o600]);
  expect((await imported(copy, '', '--input', path, '--json')).stdout).toBe('{"recordCount":1}\n');
  expect((await kit.read(copy))[0]!.value!.equals(value)).toBe(true);
});

test('ranges include their start and not their end, even where timestamps are out of order', async () => {
  const times = [1000, 5000, 2000, 500, 3000];
  const topic = await kit.newTopic(
    [...times.map((timestamp) => ({ partition: 0, timestamp, value: `${timestamp}` })), { partition: 1, value: 'now' }],
    2,
  );
  const range = async (args: string) => valuesIn((await exported(topic, ...args.split(' '))).stdout).join(' ');
  expect(await range('--partition 1 --partition 1')).toBe('now');
  expect(await range('--from-offset 1 --to-offset 3')).toBe('5000 2000');
  expect(await range('--from-offset 99')).toBe('');
  expect(await range('--from-time 1000 --to-time 3000')).toBe('1000 2000');
  expect(await range('--from-time 1970-01-01T01:00:03+01:00 --to-time 1971-01-01')).toBe('5000 3000');
  expect(await range('--from-time 1970-01-01T00:00:05.001')).toBe('now');
  await using admin = kit.client().admin();
  await admin.deleteRecords([{ topic, partition: 0, beforeOffset: 4 }]);
  expect(await range('--partition 0 --from-offset 2')).toBe('3000');
});

test('an export ends at an open transaction and says so, and leaves out an aborted one', async () => {
  const topic = await kit.newTopic([{ value: 'plain' }]);
  await using producer = kit.client().producer({ transactionalId: topic });
  const aborted = producer.transaction(async (transaction) => {
    await transaction.send({ topic, value: 'aborted' });
    const { stdout, stderr } = await exported(topic);
    expect([valuesIn(stdout), stderr]).toEqual([['plain'], expect.stringContaining('its export ends at offset 1')]);
    throw new Error('changed my mind');
  });
  await expect(aborted).rejects.toThrow('changed my mind');
  await expect.poll(async () => (await exported(topic)).stderr).toBe('');
  expect(valuesIn((await exported(topic)).stdout)).toEqual(['plain']);
  expect(valuesIn((await exported(topic, '--isolation-level', 'read_uncommitted')).stdout)).toEqual([
    'plain',
    'aborted',
  ]);
});

test('a closed pipe ends an export quietly', async () => {
  const tool = kit.start(['export', '--topic', await kit.newTopic(numbered(2000))]);
  tool.breakOutput();
  expect(await tool.ended).toEqual({ exitCode: 0, stdout: '', stderr: '' });
});

test('an export that fails or is stopped leaves the earlier file as it was', async () => {
  const path = fileWith('earlier', 'export.ndjson');
  const tool = kit.start(['export', '--topic', await kit.newTopic(numbered(3)), '--output', path]);
  tool.interrupt();
  expect(await tool.ended).toMatchObject({
    exitCode: 1,
    stderr: 'millrace: Stopped before the export was complete.\n',
  });
  expect(await exported('missing', '--output', path)).toMatchObject({ exitCode: 1 });
  expect([readdirSync(dirname(path)), readFileSync(path, 'utf8')]).toEqual([['export.ndjson'], 'earlier']);
});

test('wrong ranges and paths are refused in one line', async () => {
  const [topic, folder] = [await kit.newTopic(), temporaryFolder()];
  const cases: [string[], string][] = [
    [['export', '--partition', '1'], `${topic} has no partition 1. Its last is 0.`],
    [['export', '--from-offset', '2', '--to-offset', '1'], '--from-offset is past --to-offset'],
    [['export', '--from-time', '2', '--to-time', '1'], '--from-time is after --to-time'],
    [['export', '--from-time', '2025-02-30'], 'It must be like 2025-03-01'],
    [['export', '--to-time', '01/02/2025'], 'It must be like 2025-03-01'],
    [['export', '--output', folder], 'it is a folder'],
    [['export', '--output', join(folder, 'a', 'b')], "its folder doesn't exist"],
    [['import', '--input', folder], 'it is a folder'],
    [['import', '--input', join(folder, 'a')], 'there is no such file'],
  ];
  for (const [args, problem] of cases) {
    expectRefusal(await kit.run([...args, '--topic', topic]), problem);
  }
});

const SAVED = '\ufeff{"value":"é"}\r\n\r\n  \r\n\ufeff {"value":{"base64":"Yg"}} \r\n\x1a';

test.each([
  ['UTF-8', Buffer.from(SAVED)],
  ['UTF-16LE', Buffer.from(SAVED, 'utf16le')],
  ['UTF-16BE', Buffer.from(SAVED, 'utf16le').swap16()],
])('%s is imported with byte order marks, CRLF and blank lines', async (_name, input) => {
  const topic = await kit.newTopic();
  expect(await imported(topic, input)).toMatchObject({ exitCode: 0 });
  expect(await kit.values(topic)).toEqual(['é', 'b']);
});

test.each([
  ['{"version":2,"more":1}', 'the record has format version 2, and this release reads 1. Upgrade Millrace.'],
  ['{"value":"a"', 'the line is not valid JSON.'],
  ['{"value":"a",oops}', 'the line is not valid JSON, at "oops}".'],
  ['{"value":"\xe9"}', 'the line is not UTF-8 text.'],
  ['[{"value":"a"}]', 'a record must be an object, got a list.'],
  ['{"key":"a"}', 'the record has no "value".'],
  ['{"value":"a","header":[]}', 'a record has no field "header". Did you mean "headers"?'],
  ['{"value":{"id":1}}', '"value" must be text, {"base64":"…"} or null, got an object.'],
  ['{"value":"a","key":1}', '"key" must be text, {"base64":"…"} or null, got 1.'],
  ['{"value":{"base64":"Y!g=="}}', '"value" is not valid base64.'],
  ['{"value":"\\ud800"}', '"value" has half of a surrogate pair'],
  ['{"value":"a","timestamp":"today"}', '"timestamp" must be a whole number'],
  ['{"value":"a","headers":{"a":"b"}}', '"headers" must be a list like'],
  ['{"value":"a","headers":[{"value":"b"}]}', 'a header\'s "key" must be text, got nothing.'],
  ['{"value":"a"}', 'the record has no "partition" for --keep-partitions to keep.'],
])('an import stops at %s', async (line, problem) => {
  const topic = await kit.newTopic();
  const good = '{"partition":0,"value":"good"}';
  const path = fileWith(Buffer.from([good, '', line, good].join('\n'), 'latin1'), 'export.ndjson');
  const { exitCode, stderr } = await imported(topic, '', '--input', path, '--keep-partitions');
  expect([exitCode, linesOf(stderr)]).toEqual([1, [expect.stringContaining(`millrace: ${path}:3: ${problem}`)]]);
  expect(stderr).toContain(' 1 record was imported before it.\n');
  expect(await kit.values(topic)).toEqual(['good']);
});

test('a record needs a topic from somewhere', async () => {
  const { stderr } = await kit.run(['import'], { input: '{"value":"a"}' });
  expect(stderr).toContain('stdin:1: the record has no "topic". Name one with --topic.');
  expectRefusal(await kit.run(['import'], { input: '{"topic":"a b","value":"a"}' }), 'stdin:1: "topic": "a b" is no');
});

test("a broker's refusal is told with what was imported before and after it", async () => {
  const topic = await kit.newTopic([], 1, { 'max.message.bytes': '500' });
  const input = ['a', 'x'.repeat(1000), 'b'].map((value) => `${JSON.stringify({ value })}\n`).join('');
  expect(await imported(topic, input, '--json')).toEqual({
    exitCode: 1,
    stdout: '{"recordCount":2}\n',
    stderr: expect.stringMatching(
      /^millrace: stdin:2: .* 1 record was imported before it, and 1 after it, up to line 3\.\n$/,
    ),
  });
  expect(await kit.values(topic)).toEqual(['a', 'b']);
});

test('an import streams, and Ctrl-C tells how far it got', async () => {
  const topic = await kit.newTopic();
  const tool = kit.start(['import', '--topic', topic]);
  tool.stdin.write('{"value":"a"}\n{"val');
  await expect.poll(() => kit.values(topic)).toEqual(['a']);
  tool.interrupt();
  expect(await tool.ended).toMatchObject({
    exitCode: 1,
    stderr: 'millrace: Stopped after line 1 of stdin, with 1 record imported.\n',
  });
});

test('a wrong --topic is refused before any input', async () => {
  expectRefusal(await kit.run(['import', '--topic', 'a b']), '"a b" is no topic name');
});

test('--output /dev/stdout is stdout', async () => {
  const topic = await kit.newTopic([{ value: 'a' }]);
  const output = await kit.run(['export', '--topic', topic, '--output', '/dev/stdout']);
  expect(output).toEqual({ exitCode: 0, stdout: expect.stringContaining('"value":"a"'), stderr: '' });
});
