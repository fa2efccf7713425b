import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { dateFormat } from '../../../src/cli/tools/consumer-perf-test/date-format';
import { SummedStretch } from '../../../src/cli/tools/producer-perf-test/send-figures';
import { Client } from '../../../src/entry/client';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { range } from '../../support/storage-rig';
import { expectRefusal, fileWith, startTool } from '../run-tool';

const SETTINGS = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };

let cluster: TestCluster;
let client: Client;

beforeAll(async () => {
  cluster = await startCluster({ settings: SETTINGS });
  client = new Client({ bootstrapServers: cluster.bootstrapServers });
});
afterAll(async () => {
  await client.close();
  await cluster.close();
});

/** `line` is split at spaces. */
const starter =
  (tool: string) =>
  (line: string, ...more: string[]) =>
    startTool([tool, '--bootstrap-server', cluster.bootstrapServers.join(), ...line.split(' '), ...more]);
const startProducer = starter('producer-perf-test');
const startConsumer = starter('consumer-perf-test');
const produce = (line: string, ...more: string[]) => startProducer(line, ...more).ended;
const consume = (line: string, ...more: string[]) => startConsumer(line, ...more).ended;
const jsonLines = (stdout: string) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

async function recordsOf(topic: string) {
  const records = [];
  for await (const record of client.read({ topic, isolationLevel: 'read_committed' })) records.push(record);
  return records;
}
const valuesOf = async (topic: string) => (await recordsOf(topic)).map(({ value }) => String(value));

describe('producer-perf-test', () => {
  test('sends random capitals that no codec finds a repeat in, through a small buffer', async () => {
    const result = await produce(
      '--topic letters --num-records 3000 --record-size 100 --throughput -1 --producer-props acks=1 buffer.memory=50000',
    );
    expect(result).toMatchObject({ exitCode: 0, stderr: '' });
    expect(result.stdout).toMatch(
      /^3000 records sent, \d+\.\d{6} records\/sec \(\d+\.\d\d MB\/sec\), \d+\.\d\d ms avg latency, \d+\.\d\d ms max latency, \d+ ms 50th, \d+ ms 95th, \d+ ms 99th, \d+ ms 99\.9th\.\n$/m,
    );
    const values = await valuesOf('letters');
    expect(new Set(values.filter((value) => /^[A-Z]{100}$/.test(value))).size).toBe(3000);
    expect(gzipSync(values.join('')).length).toBeGreaterThan(0.58 * 300_000);
  });

  test('keeps below --throughput, and its progress, warm-up and metrics add up', async () => {
    const { stdout } = await produce(
      '--topic paced --num-records 101 --payload-monotonic --throughput 1000 --warmup-records 10 --reporting-interval 20 --print-metrics --json',
    );
    const lines = jsonLines(stdout);
    expect(lines.slice(-3)).toMatchObject([
      { type: 'summary', records: 101, bytes: 193 },
      { type: 'steady-state', records: 91, bytes: 183 },
      { type: 'metrics', metrics: { 'record-send-total': 101, 'record-error-total': 0 } },
    ]);
    const summary = lines.at(-3);
    expect(summary.elapsedMs).toBeGreaterThanOrEqual(100);
    expect(summary.recordsPerSecond).toBeCloseTo(101_000 / summary.elapsedMs);
    expect(lines.at(-1).metrics['request-total']).toBeGreaterThan(0);
    expect(lines[0].type).toBe('progress');
    expect(lines.slice(0, -3).reduce((sum, { records }) => sum + records, 0)).toBeLessThanOrEqual(101);
    expect(await valuesOf('paced')).toEqual(range(0, 101).map(String));
  });

  test.each([
    ['windows', '\ufeffgrün\r\n\r\n  \r\nb c\r\n', []],
    ['delimited', 'grün||b c', ['--payload-delimiter', '(\\|)+']],
  ])('draws from a %s payload file', async (topic, text, flags) => {
    const file = fileWith(text);
    const { stdout } = await produce(
      `--topic ${topic} --num-records 100 --throughput -1 --payload-file`,
      file,
      ...flags,
    );
    expect(stdout).toContain(`Reading payloads from: ${file}\nNumber of records read: 2\n`);
    expect(new Set(await valuesOf(topic))).toEqual(new Set(['grün', 'b c']));
  });

  test('commits a transaction for each duration', async () => {
    const result = await produce(
      '--topic atomic --num-records 3 --payload-monotonic --throughput 4 --transaction-duration-ms 1',
    );
    expect(result).toMatchObject({ exitCode: 0, stderr: '' });
    const records = await recordsOf('atomic');
    expect(records.map(({ offset, value }) => `${offset}:${String(value)}`).slice(0, 2)).toEqual(['0:0', '2:1']);
    await expect.poll(() => valuesOf('atomic')).toEqual(['0', '1', '2']);
  });

  test.each([
    ['plain', []],
    ['transactional', ['--transactional-id', 'stopped']],
  ])('Ctrl-C flushes a %s test, and its summary counts what is stored', async (topic, flags) => {
    const tool = startProducer(
      `--topic ${topic} --num-records 1000000000 --payload-monotonic --throughput 5000 --reporting-interval 1 --json --command-property linger.ms=20`,
      ...flags,
    );
    await expect.poll(() => tool.output().stdout.split('\n').length, { interval: 5 }).toBeGreaterThan(2);
    tool.interrupt();
    const { exitCode, stdout } = await tool.ended;
    expect(exitCode).toBe(0);
    await expect.poll(() => valuesOf(topic)).toEqual(range(0, jsonLines(stdout).at(-1).records).map(String));
  });

  test.each([
    [[], /as 1 of 1 sends failed\. .*max\.request\.size/],
    [['--transactional-id', 'failing'], /a transaction failed after 0 records were committed\. .*max\.request\.size/],
  ])('a failed send ends it with exit code 1: %j', async (flags, problem) => {
    const config = ['--producer.config', fileWith('max.request.size=2000')];
    expect(
      await produce('--topic large --num-records 1000000 --record-size 5000 --throughput -1', ...config, ...flags),
    ).toEqual({
      exitCode: 1,
      stdout: expect.stringMatching(/^0 records sent, 0\.000000 records\/sec .* 0 ms 99\.9th\.\n$/),
      stderr: expect.stringMatching(problem),
    });
  });

  test('a wrong topic name is refused before the test', async () => {
    expectRefusal(await produce('--num-records 1 --record-size 1 --throughput -1 --topic', 'a b'), 'is no topic name');
  });

  test('percentiles count every record', () => {
    const stretch = new SummedStretch(500);
    for (let rank = 10_000; rank > 0; rank--) stretch.add(rank / 100, 1024);
    const near = (value: number) => expect.closeTo(value, 0.8);
    expect(stretch.summary(2500)).toEqual({
      ...{ records: 10_000, bytes: 10_240_000, elapsedMs: 2000, recordsPerSecond: 5000, megabytesPerSecond: 4.8828125 },
      ...{ averageLatencyMs: near(50), maxLatencyMs: 100 },
      ...{ p50LatencyMs: near(50), p95LatencyMs: near(95), p99LatencyMs: near(99), p999LatencyMs: near(99.9) },
    });
  });

  test.each([
    ['--throughput -1', 'Give one of --record-size'],
    ['--throughput -1 --record-size 1 --payload-monotonic', "can't be used together"],
    ['--record-size 1', 'needs --throughput'],
    ['--record-size 1 --throughput 0', 'must be above 0'],
    ['--record-size 1 --throughput 1 --warmup-records 5', 'must be fewer than --num-records'],
    ['--record-size 1 --throughput 1 --producer-props acks', 'must be key=value'],
    ['--record-size 1 --throughput 1 --producer-props acks=2', '--producer-props: acks'],
    ['--record-size 1 --throughput 1 --producer-props a=1 --command-property b=2', 'cannot be used with'],
    ['--throughput 1 --payload-file absent.txt', 'there is no such file'],
    ['--throughput 1 --payload-file /dev/null', 'holds no payload'],
    ['--throughput 1 --payload-file absent.txt --payload-delimiter |', 'matches everywhere'],
    ['--throughput 1 --payload-file absent.txt --payload-delimiter (', 'not a valid regular expression'],
  ])('%s is refused', async (line, problem) => {
    const result = await produce(`--topic refused --num-records 5 ${line}`);
    expect(result).toEqual({ exitCode: 1, stdout: '', stderr: expect.stringContaining(problem) });
  });
});

describe('consumer-perf-test', () => {
  beforeAll(async () => {
    const records = range(0, 1024).map(() => ({ key: 'k'.repeat(24), value: 'v'.repeat(1000) }));
    await client
      .producer()
      .sendBatch(['read-a', 'read-b'].flatMap((topic) => records.map((each) => ({ topic, ...each }))));
  });

  test("counts keys and values, prints Kafka's columns and commits what it read", async () => {
    const { stdout, stderr } = await consume('--topic read-a --messages 1024 --group counted');
    expect(stderr).toBe('');
    expect(stdout).toMatch(
      /^start\.time, end\.time, data.*\n(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d:\d{3}, ){2}1\.0000, \d+\.\d{4}, 1024, \d+\.\d{4}, \d+, \d+, \d+\.\d{4}, \d+\.\d{4}\n$/,
    );
    expect(await client.admin().listGroupOffsets('counted')).toMatchObject([{ topic: 'read-a', offset: 1024 }]);
  });

  test('reads a pattern, and its intervals, times and metrics add up', async () => {
    const { stdout } = await consume(
      '--include read-. --num-records 2048 --show-detailed-stats --reporting-interval 1 --print-metrics --json',
    );
    const lines = jsonLines(stdout);
    const totals = { records: 2048, bytes: 2 * 2 ** 20 };
    expect(lines.slice(-3)).toMatchObject([
      { type: 'progress', ...totals },
      { type: 'summary', ...totals, ending: 'done' },
      { type: 'metrics', metrics: { 'records-consumed-total': 2048 } },
    ]);
    const { rebalanceMs, fetchMs, recordsPerSecond, fetchRecordsPerSecond } = lines.at(-2);
    expect(rebalanceMs).toBeGreaterThan(0);
    expect(recordsPerSecond).toBeCloseTo(2_048_000 / (rebalanceMs + fetchMs));
    expect(fetchRecordsPerSecond).toBeCloseTo(2_048_000 / fetchMs);
    const recordsByRates = lines
      .slice(0, -2)
      .map((line) => (line.recordsPerSecond * (line.rebalanceMs + line.fetchMs)) / 1000);
    expect(recordsByRates.reduce((sum, records) => sum + records)).toBeCloseTo(2048);
  });

  test('--from-latest reads nothing old, and gives up after --timeout', async () => {
    expect(await consume('--topic read-a --num-records 1 --from-latest --timeout 200 --hide-header')).toEqual({
      exitCode: 0,
      stdout: expect.stringMatching(
        /^WARNING: .* timeout \(200 ms\) exceeded\. .*\n.*, 0\.0000, 0\.0000, 0, 0\.0000, .*\n$/,
      ),
      stderr: '',
    });
  });

  test("the group of a service's properties file is left alone", async () => {
    const { stderr } = await consume('--topic read-a --num-records 1 --consumer.config', fileWith('group.id=billing'));
    expect(stderr).toBe('millrace: warning: The setting group.id is not used. Only --group changes it.\n');
    expect((await client.admin().listGroups()).map(({ groupId }) => groupId)).not.toContain('billing');
  });

  test('Ctrl-C prints the summary so far', async () => {
    const tool = startConsumer(
      '--topic read-a --num-records 5000 --timeout 50000 --show-detailed-stats --reporting-interval 1 --json',
    );
    await expect.poll(() => tool.output().stdout, { interval: 5 }).toContain('progress');
    tool.interrupt();
    const { exitCode, stdout } = await tool.ended;
    const [progress, summary] = jsonLines(stdout).slice(-2);
    expect({ exitCode, summary }).toMatchObject({
      exitCode: 0,
      summary: { ending: 'stopped', records: progress.records },
    });
  });

  test('a broker that goes away is a failure, and not the end of the topic', async () => {
    await using doomed = await startCluster({ settings: SETTINGS });
    const address = doomed.bootstrapServers.join();
    await using own = new Client({ bootstrapServers: address });
    await own.producer().send({ topic: 'a', value: 'x' });
    const line = '--topic a --messages 2 --timeout 3000 --show-detailed-stats --reporting-interval 1 --json';
    const tool = startTool(['consumer-perf-test', '--broker-list', address, ...line.split(' ')]);
    await expect.poll(() => tool.output().stdout, { interval: 5 }).toContain('progress');
    await doomed.close();
    expect(await tool.ended).toEqual({
      exitCode: 1,
      stdout: expect.stringContaining('"ending":"failed"'),
      stderr: expect.stringContaining('No record came within --timeout.'),
    });
  });

  test.each([
    ['yyyy-MM-dd HH:mm:ss:SSS', '2024-03-05 13:04:09:007'],
    ["EEE, d MMMM yy h a 'o''clock' ''", "Tue, 5 March 24 1 PM o'clock '"],
    ["'T'Z X XXX", 'T-0330 -03 -03:30'],
  ])('--date-format %s', (pattern, text) => {
    vi.stubEnv('TZ', 'America/St_Johns');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(dateFormat(pattern)(Date.parse('2024-03-05T13:04:09.007-03:30'))).toBe(text);
  });

  test.each([
    ['--num-records 1', 'Give one of --topic, --include'],
    ['--topic a', 'needs --num-records'],
    ['--topic a --num-records 1 --messages 1', 'cannot be used with'],
    ['--topic a --num-records 1 --date-format ww', '--date-format has "ww"'],
    ['--include ( --num-records 1', 'not a valid regular expression'],
  ])('%s is refused', async (line, problem) => {
    expect(await consume(line)).toEqual({ exitCode: 1, stdout: '', stderr: expect.stringContaining(problem) });
  });
});
