import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../support/batches';
import { produceRequest } from '../support/record-client';
import { temporaryFolder } from '../support/temporary-folder';
import { partitionIn } from './peers/broker-cluster';
import { runKafkaTool } from './peers/kafka';
import { startMillraceCluster, type MillraceCluster } from './peers/millrace-cluster';
import { askOnce } from './peers/one-request';

let cluster: MillraceCluster;

beforeAll(async () => {
  cluster = await startMillraceCluster({ settings: { 'auto.leader.rebalance.enable': false } });
  return () => cluster.close();
});

const tool =
  (mainClass: string) =>
  async (...args: string[]) => {
    const { stdout } = await runKafkaTool(mainClass, ['--bootstrap-server', cluster.bootstrapServers, ...args]);
    return stdout;
  };
const kafkaTopics = tool('org.apache.kafka.tools.TopicCommand');
const kafkaConfigs = tool('kafka.admin.ConfigCommand');
const kafkaLeaderElection = tool('org.apache.kafka.tools.LeaderElectionCommand');
const kafkaReassignPartitions = tool('org.apache.kafka.tools.reassign.ReassignPartitionsCommand');

function jsonFile(content: object): string {
  const path = join(temporaryFolder(), 'plan.json');
  writeFileSync(path, JSON.stringify(content));
  return path;
}

const planFile = (topic: string, replicas: number[]) => [
  '--reassignment-json-file',
  jsonFile({ version: 1, partitions: [{ topic, partition: 0, replicas }] }),
];

async function fill(topic: string, batchCount: number) {
  const leader = await cluster.leaderOf(topic);
  for (let count = 0; count < batchCount; count++) {
    const { responses } = await askOnce(
      leader,
      produceApi,
      12,
      produceRequest([makeBatch(['x'.repeat(500_000)])], -1, topic),
    );
    expect(responses[0]!.partitionResponses).toMatchObject([{ errorCode: ErrorCode.NONE }]);
  }
}

test('a topic is created, and a generated plan moves it off a broker', async () => {
  await kafkaTopics('--create', '--topic', 'orders', '--partitions', '3', '--replication-factor', '2');
  await fill('orders', 2);
  const topicsFile = jsonFile({ version: 1, topics: [{ topic: 'orders' }] });
  const generated = await kafkaReassignPartitions(
    '--generate',
    '--topics-to-move-json-file',
    topicsFile,
    '--broker-list',
    '1,2',
  );
  const plan = ['--reassignment-json-file', jsonFile(JSON.parse(generated.trim().split('\n').at(-1)!))];

  expect(await kafkaReassignPartitions('--execute', ...plan, '--throttle', '50000000')).toContain(
    'Successfully started',
  );
  await cluster.untilSeen('broker 3 has no replica', ({ partitions }) =>
    partitions.every(({ replicas }) => !replicas.includes(3)),
  );
  const verdict = await kafkaReassignPartitions('--verify', ...plan);
  expect(verdict.match(/is completed/g)).toHaveLength(3);
  expect(verdict).toContain('Clearing broker-level throttles');

  const described = await kafkaTopics('--describe', '--topic', 'orders');
  expect(described.match(/Replicas: (?:1,2|2,1)\tIsr: (?:1,2|2,1)\t/g)).toHaveLength(3);
  expect(described).not.toContain('throttled');
  const isHeld = (partition: number) => existsSync(join(cluster.broker(3).dataFolder, `orders-${partition}`));
  await expect.poll(() => [0, 1, 2].filter(isHeld)).toEqual([]);
});

test('a throttled move stays under way until it is cancelled, or its throttle is raised', async () => {
  await cluster.createTopic('slow', { assignment: [[1, 2]] });
  await fill('slow', 20);
  const plan = planFile('slow', [1, 3]);
  await kafkaReassignPartitions('--execute', ...plan, '--throttle', '1000');
  expect(await kafkaReassignPartitions('--list')).toContain('slow-0: replicas: 1,3,2. adding: 3. removing: 2.');
  expect(await kafkaReassignPartitions('--cancel', ...plan)).toContain('Successfully cancelled');
  await cluster.untilSeen('the move is undone', (view) => partitionIn(view, 'slow')?.replicas.join() === '1,2');

  await kafkaReassignPartitions('--execute', ...plan, '--throttle', '1000');
  expect(await kafkaReassignPartitions('--verify', ...plan)).toContain('is still in progress');
  await kafkaReassignPartitions('--execute', '--additional', ...plan, '--throttle', '500000000');
  await cluster.untilSeen('the move is done', (view) => partitionIn(view, 'slow')?.replicas.join() === '1,3');
});

test('after a restart, an election gives a broker its partitions back', async () => {
  await cluster.createTopic('led', {
    assignment: [
      [3, 1],
      [3, 2],
    ],
  });
  await cluster.broker(3).stop();
  await cluster.startAll();
  const file = jsonFile({ partitions: [{ topic: 'led', partition: 0 }] });
  expect(await kafkaLeaderElection('--election-type', 'preferred', '--path-to-json-file', file)).toContain('led-0');
  await cluster.untilSeen(
    'only the first is back',
    (view) => partitionIn(view, 'led', 0)?.leader === 3 && partitionIn(view, 'led', 1)?.leader === 2,
  );
  expect(await kafkaLeaderElection('--election-type', 'preferred', '--all-topic-partitions')).toContain('led-1');
  await cluster.untilSeen('both are back', (view) => partitionIn(view, 'led', 1)?.leader === 3);
});

test('a partition with no leader is listed, and an unclean election gives it one', async () => {
  await cluster.createTopic('stranded', { assignment: [[2, 3]] });
  await cluster.broker(3).stop();
  await cluster.broker(2).stop();
  await cluster.broker(3).start();
  await cluster.untilSeen('it has no leader', (view) => partitionIn(view, 'stranded')?.leader === -1);
  expect(await kafkaTopics('--describe', '--unavailable-partitions')).toMatch(
    /Topic: stranded\tPartition: 0\tLeader: none.*Elr: 2/,
  );
  await kafkaLeaderElection('--election-type', 'unclean', '--topic', 'stranded', '--partition', '0');
  expect((await cluster.leaderOf('stranded')).id).toBe(3);
  await cluster.startAll();
});

test("each broker's settings are changed and described through any other", async () => {
  const broker = ['--entity-type', 'brokers', '--entity-name', '2'];
  await kafkaConfigs('--alter', ...broker, '--add-config', 'log.retention.ms=123456789');
  const described = await kafkaConfigs('--describe', '--entity-type', 'brokers');
  expect(described.match(/^ +log\.retention\.ms=123456789 /gm)).toHaveLength(1);
  expect(described).toMatch(/broker 2 are:\n(?: .*\n)* +log\.retention\.ms=123456789 /);
});
