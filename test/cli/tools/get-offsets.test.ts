import { beforeAll, expect, test } from 'vitest';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { expectRefusal, runTool } from '../run-tool';
import { filledTopic, NEW_YEAR_MS, offsetsIn } from './group-steps';
import { toolCluster } from './tool-cluster';

const { run, json, client, address, proxied } = toolCluster('get-offsets');

beforeAll(async () => {
  await Promise.all([filledTopic(client(), 'orders', 11), filledTopic(client(), 'orders-eu')]);
  const admin = client().admin();
  await admin.deleteRecords([{ topic: 'orders', partition: 0, beforeOffset: 3 }]);
  await admin.alterGroupOffsets('billing', offsetsIn('orders', [3]));
});

test.each([
  ['--topic orders --partitions 2,10,1', 'orders:1:10 orders:10:0 orders:2:0'],
  ['--topic orders.* --partitions 0', 'orders:0:10 orders-eu:0:10'],
  ['--topic-partitions orders:-1,orders:3-5,orders:10-,', 'orders:0:10 orders:10:0 orders:3:0 orders:4:0'],
  ['--topic-partitions :9,.*-eu,orders-eu:1', 'orders:9:0 orders-eu:0:10 orders-eu:1:10'],
  ['--partitions 0 --exclude-internal-topics --time -2', 'orders:0:3 orders-eu:0:0'],
  ['--topic-partitions orders:0 --time earliest-local', 'orders:0:3'],
  ['--topic-partitions orders:1-3 --time max-timestamp', 'orders:1:9'],
  [`--topic orders --time ${NEW_YEAR_MS + 1}`, 'orders:0:3 orders:1:1'],
  ['--topic orders --time 9223372036854775807', ''],
  ['--topic orders --time -5', ''],
])('%s prints %s', async (line, offsets) => {
  expect(await run(line)).toEqual({ exitCode: 0, stderr: '', stdout: offsets && `${offsets.replaceAll(' ', '\n')}\n` });
});

test('internal topics are included by default', async () => {
  expect((await run('--partitions 0')).stdout).toMatch(/^__consumer_offsets:0:\d+\norders:0:10\n/);
});

test('--json has the timestamp, and null where no record is that late', async () => {
  expect(await json(`--topic-partitions orders:1-3 --time ${NEW_YEAR_MS}`)).toEqual([
    { topic: 'orders', partition: 1, offset: 0, timestamp: NEW_YEAR_MS, leaderEpoch: 0 },
    { topic: 'orders', partition: 2, offset: null, timestamp: null, leaderEpoch: null },
  ]);
});

test("Kafka 2's command line works", async () => {
  const args = ['--broker-list', address(), ...'--topic orders-eu --time -1 --offsets 1 --max-wait-ms 1000'.split(' ')];
  expect(await runTool(['get-offsets', ...args])).toMatchObject({ stdout: 'orders-eu:0:10\norders-eu:1:10\n' });
});

test('a partition that fails is reported, and the rest are printed', async () => {
  const { proxy, run } = await proxied();
  proxy.intercept(listOffsetsApi, async ({ forward }) => {
    const reply = await forward();
    Object.assign(reply.topics[0].partitions[0], { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED });
    return reply;
  });
  const stderr = expect.stringContaining('orders-eu-0: TOPIC_AUTHORIZATION_FAILED');
  expect(await run('--topic orders-eu')).toEqual({ exitCode: 1, stdout: 'orders-eu:1:10\n', stderr });
});

test.each([
  ['--topic order', 'No partition matches'],
  ['--topic (', 'not a valid regular expression'],
  ['--partitions 0-3', '--topic-partitions takes ranges'],
  ['--topic-partitions orders:x', '"orders:x" must be like'],
  ['--topic-partitions orders --partitions 1', 'cannot be used with'],
  ['--time -7', 'milliseconds since 1970'],
  ['--time yesterday', 'earliest (-2)'],
])('%s is refused', async (line, cause) => expectRefusal(await run(line), cause));
