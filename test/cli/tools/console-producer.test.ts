import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LineSplitter } from '../../../src/cli/records/lines';
import { ClientError } from '../../../src/client/client-error';
import { sendLines, type LineJob } from '../../../src/cli/records/send-lines';
import { warningOfStalls } from '../../../src/cli/records/stalls';
import type { Producer } from '../../../src/client/api/producer';
import { expectRefusal, fileWith, runTool } from '../run-tool';
import { linesOf, recordCluster, repeated } from './record-cluster';

const kit = recordCluster();
const properties = (...values: string[]) => repeated('--reader-property', ...values);
const produce = (topic: string, input: string | Buffer, ...args: string[]) =>
  kit.run(['console-producer', '--topic', topic, ...args], { input });
const parts = async (topic: string) =>
  (await kit.read(topic)).map(({ headers, key, value }) => [
    headers.map((header) => `${header.key}=${header.value}`).join(' '),
    key?.toString() ?? null,
    value?.toString() ?? null,
  ]);

test('each line is a record with its bytes unchanged, whatever ends it', async () => {
  const topic = await kit.newTopic();
  const result = await produce(topic, Buffer.from('a\r\n\n\xff\x00 b\t\rlast', 'latin1'));
  expect(result).toEqual({ exitCode: 0, stdout: '', stderr: '' });
  const records = await kit.read(topic);
  expect(records.map(({ value }) => value!.toString('latin1'))).toEqual(['a', '', '\xff\x00 b\t', 'last']);
  expect(records.map(({ key }) => key)).toEqual([null, null, null, null]);
});

test('the lines are the same wherever the input is cut into chunks', () => {
  const chunk = fc.string({ unit: fc.constantFrom('a', '\r', '\n'), maxLength: 5 });
  fc.assert(
    fc.property(fc.array(chunk), (chunks) => {
      const splitter = new LineSplitter();
      const lines = [...chunks.flatMap((each) => [...splitter.linesOf(Buffer.from(each))]), ...splitter.rest()];
      const expected = chunks.join('').split(/\r\n|\r|\n/);
      if (expected.at(-1) === '') expected.pop();
      expect(lines.map(String)).toEqual(expected);
    }),
  );
});

test('a line over the limit is refused before it ends', async () => {
  const topic = await kit.newTopic();
  const tool = kit.start(['console-producer', '--topic', topic]);
  tool.stdin.write('a\n');
  const mebibyte = Buffer.alloc(1024 * 1024, 'x');
  for (let count = 0; count < 129; count++) tool.stdin.write(mebibyte);
  expect(await tool.ended).toMatchObject({
    exitCode: 1,
    stderr: 'millrace: stdin:2: the line is over the limit of 128 MiB. 1 record was sent before it.\n',
  });
});

test('headers, keys and nulls are read', async () => {
  const topic = await kit.newTopic();
  const input = 'a:1,a:x:y,b:NULL,\tk\tv\tw\nNULL\tNULL\tNULL\né:é\t\t\n';
  await produce(topic, input, ...properties('parse.key=true', 'parse.headers=TRUE', 'null.marker=NULL'));
  expect(await parts(topic)).toEqual([
    ['a=1 a=x:y b=null', 'k', 'v\tw'],
    ['', null, null],
    ['é=é', '', ''],
  ]);
});

test.each(['|', '\\|', '[|;]'])('separators come from a file and from flags: headers.separator=%s', async (mark) => {
  const topic = await kit.newTopic();
  const file = fileWith('\ufeffparse.key=true\r\n\r\nparse.headers=true\r\nkey.separator=;\r\n', 'reader.properties');
  const marks = ['key.separator= ', 'headers.delimiter=→', `headers.separator=${mark}`, 'headers.key.separator=='];
  await produce(topic, 'a=1|b=2→k v w\n', '--reader-config', file, ...repeated('--property', ...marks));
  expect(await parts(topic)).toEqual([['a=1 b=2', 'k', 'v w']]);
});

test('a line without its separator stops the reading, unless errors are ignored', async () => {
  const [strict, lenient] = [await kit.newTopic(), await kit.newTopic()];
  expect(await produce(strict, 'k\tv\nplain\nk\tw\n', ...properties('parse.key=true'))).toMatchObject({
    exitCode: 1,
    stderr:
      'millrace: stdin:2: there is no key.separator "\\t" in "plain". To send such lines too, set ignore.error=true. ' +
      '1 record was sent before it.\n',
  });
  expect(await kit.values(strict)).toEqual(['v']);
  await produce(lenient, 'plain\nh\tv\n', ...properties('parse.key=true', 'parse.headers=true', 'ignore.error=true'));
  expect(await parts(lenient)).toEqual([
    ['', null, 'plain'],
    ['h=null', null, 'v'],
  ]);
});

test('--json tells where each line went, in the order of the lines', async () => {
  const topic = await kit.newTopic([], 2);
  const roundRobin = 'partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner';
  const { stdout } = await produce(topic, 'a\nb\nc\n', '--json', '--producer-property', roundRobin);
  const timestamp = expect.any(Number);
  expect(linesOf(stdout).map((line) => JSON.parse(line))).toEqual([
    { line: 1, topic, partition: 0, offset: 0, timestamp },
    { line: 2, topic, partition: 1, offset: 0, timestamp },
    { line: 3, topic, partition: 0, offset: 1, timestamp },
  ]);
});

test('a flag wins over a property, and that over the file', async () => {
  const topic = await kit.newTopic();
  const file = fileWith(`acks=0\nbootstrap.servers=${kit.address()}`, 'producer.properties');
  const offsetWith = async (...args: string[]) => {
    const all = ['console-producer', '--topic', topic, '--json', '--producer.config', file, ...args];
    const { stdout } = await runTool(all, { input: 'a', env: { MILLRACE_BOOTSTRAP_SERVER: kit.address() } });
    return JSON.parse(stdout).offset;
  };
  expect(await offsetWith()).toBeNull();
  expect(await offsetWith('--command-property', 'acks=1')).toEqual(expect.any(Number));
  expect(await offsetWith('--command-property', 'acks=1', '--request-required-acks', '0')).toBeNull();
});

test('--broker-list names the brokers, and --compression-codec alone compresses', async () => {
  const topic = await kit.newTopic([], 1, { 'max.message.bytes': '1000' });
  const args = ['console-producer', '--broker-list', kit.address(), '--topic', topic];
  const input = 'x'.repeat(5000);
  expect(await runTool(args, { input })).toMatchObject({ exitCode: 1 });
  expect(await runTool([...args, '--compression-codec'], { input })).toMatchObject({ exitCode: 0 });
  expect(await kit.values(topic)).toEqual([input]);
});

test('a record that is too large fails the command, and with --sync stops it', async () => {
  const [topic, synced] = [await kit.newTopic(), await kit.newTopic()];
  const input = `a\n${'x'.repeat(1_100_000)}\nb\n`;
  const failure = { exitCode: 1, stderr: expect.stringMatching(/^millrace: stdin:2: .*max\.request\.size.*\n$/) };
  expect(await produce(topic, input)).toMatchObject(failure);
  expect(await kit.values(topic)).toEqual(['a', 'b']);
  expect(await produce(synced, input, '--sync')).toMatchObject(failure);
  expect(await kit.values(synced)).toEqual(['a']);
});

test('a missing topic ends it with one line, though the input stays open', async () => {
  const tool = kit.start(['console-producer', '--topic', 'missing', '--max-block-ms', '100']);
  tool.stdin.write('a\nb\n');
  expect(await tool.ended).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^millrace: stdin:1: .*missing.* 0 records were sent before it, and 0 after it.*\n$/),
  });
});

test('a terminal gets prompts, and Ctrl-C sends the whole lines that linger', async () => {
  const topic = await kit.newTopic();
  const tool = kit.start(['console-producer', '--topic', topic, '--timeout', '100000'], { isTerminal: true });
  tool.stdin.write('a\n');
  await expect.poll(() => tool.output().stdout).toBe('>>');
  expect(await kit.values(topic)).toEqual([]);
  tool.stdin.write('b\nhalf');
  tool.interrupt();
  expect(await tool.ended).toEqual({ exitCode: 0, stdout: '>>>\n', stderr: '' });
  expect(await kit.values(topic)).toEqual(['a', 'b']);
});

test('a closed pipe ends the reading, and it says where', async () => {
  const topic = await kit.newTopic();
  const tool = kit.start(['console-producer', '--topic', topic, '--json']);
  tool.breakOutput();
  tool.stdin.write('a\nb\n');
  expect(await tool.ended).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('nothing after line 2') });
  expect(await kit.values(topic)).toEqual(['a', 'b']);
});

test('a wrong topic name is refused before any input', async () => {
  expectRefusal(await kit.run(['console-producer', '--topic', 'a b']), '--topic: "a b" is no topic name');
});

function useFakeIntervals() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('the reading waits while a window of records is unacknowledged, and warns of the stall', async () => {
  let readCount = 0;
  const never = () => new Promise(() => undefined);
  const producer = { send: never, flush: vi.fn(never) };
  const job: LineJob = {
    async *chunks() {
      for (; readCount < 1000; readCount++) yield Buffer.from(`${'x'.repeat(600)}\n`);
    },
    signal: new AbortController().signal,
    windowBytes: 10_000,
    recordOf: (value) => ({ topic: 'a', value }),
  };
  const warn = vi.fn();
  useFakeIntervals();
  void sendLines(producer as unknown as Producer, job, { setting: () => undefined }, { warn });
  await expect.poll(() => producer.flush).toHaveBeenCalled();
  expect(readCount).toBe(9);
  vi.advanceTimersByTime(60_000);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('No record has been acknowledged for 5000 ms'));
});

test('only sends that outlast their linger with no progress count as a stall', () => {
  const warn = vi.fn();
  let counts = { begun: 0, settled: 0 };
  useFakeIntervals();
  void warningOfStalls(new Promise(() => undefined), () => counts, { setting: () => '1000' }, { warn });
  const warningsAfter = (begun: number, settled: number) => {
    counts = { begun, settled };
    vi.advanceTimersByTime(6000);
    return warn.mock.calls.length;
  };
  const [idle, fresh, slow] = [warningsAfter(0, 0), warningsAfter(5, 0), warningsAfter(5, 1)];
  const [stalled, stillStalled] = [warningsAfter(5, 1), warningsAfter(6, 1)];
  const [recovered, stalledAgain] = [warningsAfter(6, 2), warningsAfter(6, 2)];
  expect([idle, fresh, slow, stalled, stillStalled, recovered, stalledAgain]).toEqual([0, 0, 0, 1, 1, 1, 2]);
});

test('more than the buffer holds is sent in order', async () => {
  const topic = await kit.newTopic();
  const lines = Array.from({ length: 3000 }, (_, index) => `line ${index}`);
  expect(await produce(topic, lines.join('\n'), '--max-memory-bytes', '100000')).toMatchObject({ exitCode: 0 });
  expect(await kit.values(topic)).toEqual(lines);
});

test('a misspelt property gets a warning', async () => {
  expect(await produce('unused', '', ...properties('parse.keys=true'))).toMatchObject({
    exitCode: 0,
    stderr: 'millrace: warning: --reader-property: "parse.keys" has no effect. Did you mean parse.key?\n',
  });
});

test.each([
  [properties('parse.key=yes'), 'parse.key must be true or false'],
  [properties('parse.key'), 'must be key=value'],
  [properties('headers.separator=:'), 'headers.separator and headers.key.separator must differ'],
  [properties('null.marker=;', 'key.separator=;'), 'null.marker and key.separator must differ'],
  [properties('parse.headers=true', 'null.marker=h'), "stdin:1: a header's key is the null.marker"],
  [['--line-reader', 'com.example.Reader'], 'is a Java class'],
  [['--command-property', 'partitioner.class=com.example.P'], "can only be Kafka's RoundRobinPartitioner"],
  [['--compression-codec', 'zip'], '--compression-codec: compression.type must be one of'],
  [['--command-property', 'transactional.id=a'], 'Leave transactional.id out'],
  [['--batch-size', 'big'], '--batch-size: batch.size must be'],
  [['--reader-config', '/no/such/file'], 'there is no such file'],
])('%j is refused', async (args, problem) => {
  expectRefusal(await produce('unused', 'h:1\tv', ...args), problem);
});

test("after a send has timed out, the later ones aren't waited for", async () => {
  let reject!: (error: Error) => void;
  const closed = new Promise<never>((_, rejectClosed) => (reject = rejectClosed));
  const producer = {
    send: vi.fn(() => closed).mockRejectedValueOnce(new ClientError('TIMED_OUT', 'Too late.')),
    flush: () => closed,
    close: async () => reject(new ClientError('CLOSED', 'Closed.')),
  };
  const job: LineJob = {
    async *chunks() {
      yield Buffer.from('a\nb\n');
    },
    signal: new AbortController().signal,
    windowBytes: 10_000,
    recordOf: (value) => ({ topic: 'a', value }),
  };
  const report = await sendLines(producer as unknown as Producer, job, { setting: () => undefined }, { warn: vi.fn() });
  expect(report).toMatchObject({ sentCount: 0, lineCount: 2, failure: { lineNumber: 1, cause: 'Too late.' } });
});
