import { Writable, PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { runCommandLine } from '../../../src/cli/command-line';
import { TOOLS } from '../../../src/cli/tools/loaders';
import { deserializerOf } from '../../../src/cli/tools/console-consumer/deserializers';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { offsetCommitApi } from '../../../src/protocol/apis/offset-commit';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { KafkaProxy } from '../../client/support/kafka-proxy';
import { expectRefusal, fileWith, runTool } from '../run-tool';
import { linesOf, numbered, recordCluster, repeated } from './record-cluster';

const kit = recordCluster();
const properties = (...values: string[]) => repeated('--formatter-property', ...values);
const firstOf = (topic: string, count: number, ...args: string[]) => [
  ...['console-consumer', '--topic', topic, '--from-beginning', '--max-messages', String(count)],
  ...args,
];
const consume = (...args: Parameters<typeof firstOf>) => kit.run(firstOf(...args));
const sortedValues = (records: { value: string }[]) => records.map(({ value }) => value).sort();
const printAll = ['timestamp', 'partition', 'offset', 'epoch', 'headers', 'key'].map((name) => `print.${name}=true`);

test('values are printed as their bytes, and counted on stderr', async () => {
  const topic = await kit.newTopic([{ value: Buffer.from([0xff, 0]) }, { value: null }, { value: '' }, { value: 'x' }]);
  const tool = kit.start(firstOf(topic, 3));
  expect(await tool.ended).toMatchObject({ exitCode: 0, stderr: 'Processed a total of 3 messages\n' });
  expect(tool.stdoutBytes().toString('latin1')).toBe('\xff\0\nnull\n\n');
});

test('every part of a record can be printed, with marks of choice', async () => {
  const headers = [
    { key: 'a', value: '1' },
    { key: 'a', value: null },
  ];
  const topic = await kit.newTopic([
    { timestamp: 5, headers, key: 'k', value: 'v' },
    { timestamp: 6, value: null },
  ]);
  expect((await consume(topic, 2, ...properties(...printAll))).stdout).toBe(
    'CreateTime:5\tPartition:0\tOffset:0\tEpoch:0\ta:1,a:null\tk\tv\n' +
      'CreateTime:6\tPartition:0\tOffset:1\tEpoch:0\tNO_HEADERS\tnull\tnull\n',
  );
  const file = fileWith(
    'print.key=true\r\nprint.headers=true\r\nline.separator=;\\n\r\nnull.literal=?',
    'f.properties',
  );
  const marks = repeated('--property', 'key.separator= ', 'headers.separator=&', 'null.literal=-', 'print.value=false');
  expect((await consume(topic, 2, '--formatter-config', file, ...marks)).stdout).toBe('a:1&a:- k;\nNO_HEADERS -;\n');
});

test("a broker's timestamp is labelled so", async () => {
  const topic = await kit.newTopic(numbered(1), 1, { 'message.timestamp.type': 'LogAppendTime' });
  const [{ timestamp }] = (await kit.read(topic)) as [{ timestamp: number }];
  const { stdout } = await consume(topic, 1, ...properties('print.timestamp=true'));
  expect(stdout).toBe(`LogAppendTime:${timestamp}\trecord 0\n`);
});

test.each([
  ['Short', 'fffe', '-2'],
  ['Integer', '00000100', '256'],
  ['Long', '7fffffffffffffff', '9223372036854775807'],
  ['Float', '3dcccccd', '0.1'],
  ['Float', '80000000', '-0.0'],
  ['Double', '416312d000000000', '1.0E7'],
  ['Double', '4028000000000000', '12.0'],
  ['Double', '7ff8000000000000', 'NaN'],
  ['Boolean', '01', 'true'],
  ['Bytes', '615c00ff', 'a\\x5C\\x00\\xFF'],
  ['String', '61ff', 'a\ufffd'],
])('%sDeserializer prints %s as %s', (type, hex, text) => {
  const deserialize = deserializerOf({ name: '', origin: '', value: `${type}Deserializer` });
  expect(deserialize(Buffer.from(hex, 'hex'))).toBe(text);
});

test("a record that can't be formatted stops the group before it, or is skipped", async () => {
  const topic = await kit.newTopic([{ value: '\0\x01' }, { value: null }, { value: 'odd' }, { value: '\0\x02' }]);
  const args = ['--group', topic, '--value-deserializer', 'org.apache.kafka.common.serialization.ShortDeserializer'];
  const problem = `Can't format offset 2 of ${topic}-0: the deserializer takes a length of 2 bytes, and got 3.`;
  expect(await consume(topic, 4, ...args)).toEqual({
    exitCode: 1,
    stdout: '1\nnull\n',
    stderr: `Processed a total of 2 messages\nmillrace: ${problem} --skip-message-on-error passes over it.\n`,
  });
  expect(await consume(topic, 2, ...args, '--skip-message-on-error')).toEqual({
    exitCode: 0,
    stdout: '2\n',
    stderr: `millrace: warning: ${problem}\nProcessed a total of 2 messages\n`,
  });
});

test('--partition starts at --offset', async () => {
  const topic = await kit.newTopic(numbered(6, 2), 2);
  const from = (...args: string[]) => kit.run(['console-consumer', '--topic', topic, '--max-messages', '1', ...args]);
  expect((await from('--partition', '1', '--offset', '2')).stdout).toBe('record 5\n');
  expect((await from('--partition', '1', '--offset', 'EARLIEST')).stdout).toBe('record 1\n');
  expect((await from('--partition', '0', '--from-beginning')).stdout).toBe('record 0\n');
  expect(await from('--partition', '0', '--timeout-ms', '100')).toMatchObject({ exitCode: 0, stdout: '' });
  expect((await from('--partition', '2')).stderr).toBe(`millrace: ${topic} has no partition 2. Its last is 1.\n`);
});

test('a pattern matches whole names', async () => {
  const topics = [await kit.newTopic([{ value: 'a' }]), await kit.newTopic([{ value: 'b' }])];
  const args = ['--whitelist', `${topics.join('|')}|topic`, '--from-beginning', '--max-messages', '2'];
  expect(linesOf((await kit.run(['console-consumer', ...args])).stdout).sort()).toEqual(['a', 'b']);
});

test('a missing topic is named while it is waited for', async () => {
  expect(await consume('missing', 1, '--timeout-ms', '500')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/^millrace: warning: .*missing.*\nProcessed a total of 0 messages\n$/),
  });
});

test.each(['classic', 'consumer'])('runs in a %s group neither skip nor repeat a record', async (protocol) => {
  const records = numbered(1200, 3);
  const topic = await kit.newTopic(records, 3);
  let printed = '';
  for (const count of [1, 0, 620, 579]) {
    const settings = repeated('--consumer-property', `group.id=${topic}`, `group.protocol=${protocol}`);
    printed += (await consume(topic, count, ...settings)).stdout;
    expect(await kit.committedCount(topic)).toBe(linesOf(printed).length);
  }
  expect(linesOf(printed).sort()).toEqual(sortedValues(records));
});

test.each(['a closed pipe', 'Ctrl-C'])('after %s amid a batch, the group goes on at the next record', async (cause) => {
  const records = numbered(2000, 2).map((record) => ({ ...record, value: record.value.padEnd(50) }));
  const topic = await kit.newTopic(records, 2);
  const written: Buffer[] = [];
  let interrupt = () => {};
  const stdout = new Writable({
    write(chunk: Buffer, _encoding, done) {
      if (written.length === 2 && cause !== 'Ctrl-C') return done(Object.assign(new Error(), { code: 'EPIPE' }));
      if (written.push(chunk) === 3) interrupt();
      done();
    },
  });
  const streams = { stdin: new PassThrough(), stdout, stderr: new PassThrough(), env: {} };
  const args = kit.addressed(firstOf(topic, -1, '--group', topic));
  expect(await runCommandLine(args, { ...streams, onInterrupt: (stop) => (interrupt = stop) }, TOOLS)).toBe(0);
  const first = linesOf(Buffer.concat(written).toString());
  expect(first.length).toBeLessThan(500);
  expect(await kit.committedCount(topic)).toBe(first.length);
  const rest = linesOf((await consume(topic, records.length - first.length, '--group', topic)).stdout);
  expect([...first, ...rest].sort()).toEqual(sortedValues(records));
});

test('a full disk fails the command, and commits nothing', async () => {
  const topic = await kit.newTopic(numbered(3));
  const tool = kit.start(firstOf(topic, 3, '--group', topic));
  tool.breakOutput('ENOSPC');
  expect(await tool.ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Can't write the output") });
  expect(await kit.committedCount(topic)).toBe(0);
});

test('enable.auto.commit=false leaves the offsets alone', async () => {
  const topic = await kit.newTopic(numbered(3));
  const file = fileWith(`group.id=${topic}\nenable.auto.commit=false`, 'consumer.properties');
  expect((await consume(topic, 2, '--consumer.config', file)).stdout).toBe('record 0\nrecord 1\n');
  expect(await kit.committedCount(topic)).toBe(0);
});

test('read_committed leaves out what was aborted, and the commit passes the last marker', async () => {
  const topic = await kit.newTopic();
  await using producer = kit.client().producer({ transactionalId: topic });
  const aborted = producer.transaction(async (transaction) => {
    await transaction.send({ topic, value: 'aborted' });
    throw new Error('changed my mind');
  });
  await expect(aborted).rejects.toThrow('changed my mind');
  await producer.transaction((transaction) => transaction.send({ topic, value: 'committed' }));
  await using admin = kit.client().admin();
  await expect.poll(() => admin.listOffsets([topic], 'latest')).toMatchObject([{ offset: 4 }]);
  expect((await consume(topic, 1)).stdout).toBe('aborted\n');
  expect((await consume(topic, 1, '--isolation-level', 'read_committed', '--group', topic)).stdout).toBe('committed\n');
  expect(await kit.committedCount(topic)).toBe(4);
});

test('--json prints what export does, and NoOpMessageFormatter nothing', async () => {
  const topic = await kit.newTopic([{ key: Buffer.from([0xff]), value: 'v' }]);
  expect((await consume(topic, 1, '--json')).stdout).toBe((await kit.run(['export', '--topic', topic])).stdout);
  const silent = ['--formatter', 'kafka.tools.NoOpMessageFormatter', '--enable-systest-events'];
  expect(await consume(topic, 1, ...silent)).toEqual({
    exitCode: 0,
    stdout: 'shutdown_complete\n',
    stderr: 'Processed a total of 1 messages\n',
  });
});

test('OffsetsMessageFormatter shows commits only, and on a terminal a line for each', async () => {
  const topic = await kit.newTopic(numbered(3));
  await consume(topic, 2, '--group', topic, '--command-property', 'group.protocol=consumer');
  const formatter = 'kafka.coordinator.group.GroupMetadataManager$OffsetsMessageFormatter';
  const count = (await kit.read('__consumer_offsets')).length;
  const { stdout, stderr } = await kit.run(firstOf('__consumer_offsets', count, '--formatter', formatter), {
    isTerminal: true,
  });
  expect(stderr).toBe(`Processed a total of ${count} messages\n`);
  const shown = linesOf(stdout).map((line) => JSON.parse(line));
  expect(shown.filter(({ key }) => key.data.group === topic).at(-1)).toMatchObject({
    key: { data: { topic, partition: 0 } },
    value: { data: { offset: 2 } },
  });
  expect(new Set(shown.map(({ key }) => key.type))).toEqual(new Set([1]));
});

test.each([
  ['', 'Give one of --topic, --include'],
  ['--topic a --include b', "--topic and --include can't be used together"],
  ['--include (', 'not a valid regular expression'],
  ['--include a --partition 0', '--partition needs --topic'],
  ['--topic a --offset 1', '--offset needs --partition'],
  ['--topic a --partition 0 --offset -1', 'It must be earliest, latest, or a whole number'],
  ['--topic a --partition 0 --offset 1 --from-beginning', 'cannot be used with'],
  ['--topic a --partition 0 --group g', '--partition reads in no group'],
  ['--topic a --group g --command-property group.id=h', 'Two groups are named: "h" in --command-property and "g"'],
  ['--topic a --from-beginning --command-property auto.offset.reset=latest', '--from-beginning contradicts'],
  ['--topic a --isolation-level all', '--isolation-level: isolation.level must be one of'],
  ['--topic a --formatter com.example.F', 'is a Java class'],
  [
    '--topic a --key-deserializer com.example.D',
    '--key-deserializer: key.deserializer "com.example.D" is a Java class',
  ],
  ['--topic a --json --property print.key=true', "cannot be used with option '--json'"],
])('"%s" is refused', async (args, problem) => {
  expectRefusal(await kit.run(['console-consumer', ...args.split(' ').filter(Boolean)]), problem);
});

test('an error that stops the consumer is told once', async () => {
  const topic = await kit.newTopic();
  const args = ['--topic', topic, '--group', topic, '--command-property', 'auto.offset.reset=none'];
  const { exitCode, stderr } = await kit.run(['console-consumer', ...args]);
  expect([exitCode, linesOf(stderr)]).toEqual([1, ['Processed a total of 0 messages', expect.stringContaining(topic)]]);
});

test('a last commit that fails gives exit code 1', async () => {
  const topic = await kit.newTopic(numbered(2));
  const proxy = await KafkaProxy.before([kit.address()]);
  onTestFinished(() => proxy.close());
  const partitions = [{ partitionIndex: 0, errorCode: ErrorCode.OFFSET_METADATA_TOO_LARGE }];
  proxy.intercept(offsetCommitApi, async (call) => ({
    topics: (await call.forward()).topics.map((each) => ({ ...each, partitions })),
  }));
  expect(
    await runTool(firstOf(topic, 1, '--group', topic, '--bootstrap-server', proxy.bootstrapServers.join())),
  ).toEqual({
    exitCode: 1,
    stdout: 'record 0\n',
    stderr: expect.stringContaining(`millrace: The last records printed of ${topic}-0 weren't committed`),
  });
});

test.concurrent.for([
  ['console-consumer', '--from-beginning --timeout-ms'],
  ['consumer-perf-test', '--num-records 9 --timeout'],
] as const)("%s doesn't take a frozen broker for the end of the topic", async ([name, flags], { onTestFinished }) => {
  const topic = await kit.newTopic(numbered(1));
  const proxy = await KafkaProxy.before([kit.address()]);
  onTestFinished(() => proxy.close());
  const never = () => new Promise<undefined>(() => undefined);
  // Only the consumer asks about the topic, so the tool has connected by then.
  let isFrozen = false;
  proxy.intercept(metadataApi, ({ request }) => {
    isFrozen ||= request.topics?.some((each) => each.name === topic) ?? false;
    return isFrozen ? never() : undefined;
  });
  const line = `${name} --topic ${topic} ${flags} 1000 --command-property socket.connection.setup.timeout.ms=2000`;
  expect(await runTool([...line.split(' '), '--bootstrap-server', proxy.bootstrapServers.join()])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('millrace: No broker answered at'),
  });
});
