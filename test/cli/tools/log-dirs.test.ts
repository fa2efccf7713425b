import { afterAll, beforeAll, expect, test } from 'vitest';
import { Client } from '../../../src/entry/client';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { runTool } from '../run-tool';

let cluster: TestCluster;
const logDirs = (...args: string[]) =>
  runTool(['log-dirs', '--bootstrap-server', cluster.bootstrapServers.join(), ...args]);

beforeAll(async () => {
  cluster = await startCluster({ brokers: 2, settings: { 'default.replication.factor': 2 } });
  await using client = new Client({ bootstrapServers: cluster.bootstrapServers });
  await client.producer().sendBatch(['orders', 'payments'].map((topic) => ({ topic, value: 'x' })));
});
afterAll(() => cluster.close());

test("it prints Kafka's three lines, for the chosen brokers and topics", async () => {
  const { stdout, exitCode } = await logDirs('--describe', '--broker-list', '2,2', '--topic-list', 'orders, absent');
  expect(exitCode).toBe(0);
  expect(stdout.replace(/"logDir":"[^"]+"/, '"logDir":…').split('\n')).toEqual([
    'Querying brokers for log directories information',
    'Received log directory information from brokers 2',
    '{"brokers":[{"broker":2,"logDirs":[{"partitions":[{"partition":"orders-0","size":69,"offsetLag":0,"isFuture":false}],"error":null,"logDir":…}]}],"version":1}',
    '',
  ]);
});

test("--json has every folder, with its volume's size", async () => {
  const replicas = ['orders', 'payments'].map((topic) => ({
    topic,
    partition: 0,
    sizeBytes: 69,
    offsetLag: 0,
    isFuture: false,
  }));
  const sizes = { totalBytes: expect.any(Number), usableBytes: expect.any(Number) };
  expect(JSON.parse((await logDirs('--describe', '--json')).stdout)).toEqual(
    [1, 2].map((brokerId) => ({ brokerId, path: expect.any(String), isOnline: true, ...sizes, replicas })),
  );
});

test('a broker that refuses is reported, and the other is still shown', async () => {
  await cluster.failRequests('DescribeLogDirs', 'CLUSTER_AUTHORIZATION_FAILED', { brokerId: 1 });
  expect(await logDirs('--describe')).toEqual({
    exitCode: 1,
    stdout: expect.stringMatching(/from brokers 2\n\{"brokers":\[\{"broker":2,/),
    stderr: expect.stringMatching(/^millrace: .*broker 1.*\n$/),
  });
});

test.each([
  [[], '--describe'],
  [['--describe', '--broker-list', '1,7'], '--broker-list has 7, but the live brokers are 1,2.'],
  [['--describe', '--broker-list', 'localhost:9092'], 'must be a whole number'],
])('%j is refused', async (args, problem) => {
  expect(await logDirs(...args)).toEqual({ exitCode: 1, stdout: '', stderr: expect.stringContaining(problem) });
});
