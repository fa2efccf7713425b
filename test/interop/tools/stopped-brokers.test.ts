import { beforeAll, expect, test } from 'vitest';
import { fileWith } from '../../cli/run-tool';
import { partitionIn } from '../peers/broker-cluster';
import { startMillraceCluster } from '../peers/millrace-cluster';
import { openStage, STAGE_SETTINGS, type Stage } from './stage';

let stage: Stage;

beforeAll(async () => {
  const cluster = await startMillraceCluster({ settings: STAGE_SETTINGS });
  stage = await openStage(cluster, false);
  return () => Promise.all([stage.close(), cluster.close()]);
});

async function kafkas(...command: Parameters<Stage['kafkas']>) {
  const output = await stage.kafkas(...command);
  expect(output).toMatchObject({ exitCode: 0 });
  return output.stdout;
}

test("after a restart, an election by Kafka's tool gives a broker its partitions back", async () => {
  const { cluster } = stage;
  await kafkas('topics', ['--create', '--topic', 'led', '--replica-assignment', '3:1,3:2']);
  await cluster.untilSeen('broker 3 leads', (view) => partitionIn(view, 'led', 1)?.leader === 3);
  await cluster.broker(3).stop();
  await cluster.startAll();
  const elect = (...choice: string[]) => kafkas('leader-election', ['--election-type', 'preferred', ...choice]);
  expect(await elect('--path-to-json-file', fileWith({ partitions: [{ topic: 'led', partition: 0 }] }))).toContain(
    'led-0',
  );
  await cluster.untilSeen(
    'only the first is back',
    (view) => partitionIn(view, 'led', 0)?.leader === 3 && partitionIn(view, 'led', 1)?.leader === 2,
  );
  expect(await elect('--all-topic-partitions')).toContain('led-1');
  await cluster.untilSeen('both are back', (view) => partitionIn(view, 'led', 1)?.leader === 3);
  expect(await kafkas('topics', ['--describe', '--topic', 'led'])).toMatch(/Replicas: 3,1\tIsr: (?:1,3|3,1)\t/);
});

test("a partition with no leader is listed, and either tool's unclean election gives it one", async () => {
  const { cluster, ours } = stage;
  await cluster.createTopic('stranded', { assignment: Array(2).fill([2, 3]) });
  await cluster.broker(3).stop();
  await cluster.broker(2).stop();
  await cluster.broker(3).start();
  await cluster.untilSeen(
    'they have no leader',
    (view) => view.brokerIds.join() === '1,3' && [0, 1].every((at) => partitionIn(view, 'stranded', at)?.leader === -1),
  );
  expect(await kafkas('topics', ['--describe', '--unavailable-partitions'])).toMatch(
    /Topic: stranded\tPartition: 0\tLeader: none.*Elr: 2/,
  );
  const unclean = ['--election-type', 'unclean', '--topic', 'stranded', '--partition'];
  const expected = await kafkas('leader-election', [...unclean, '0']);
  expect((await ours('leader-election', [...unclean, '1'])).stdout).toBe(expected.replace('-0', '-1'));
  for (const partition of [0, 1]) expect((await cluster.leaderOf('stranded', partition)).id).toBe(3);
  await cluster.startAll();
});

test("Kafka's tool changes and describes each broker's settings through any other", async () => {
  const broker = ['--entity-type', 'brokers', '--entity-name', '2'];
  await kafkas('configs', ['--alter', ...broker, '--add-config', 'log.retention.ms=123456789']);
  const described = await kafkas('configs', ['--describe', '--entity-type', 'brokers']);
  expect(described.match(/^ +log\.retention\.ms=123456789 /gm)).toHaveLength(1);
  expect(described).toMatch(/broker 2 are:\n(?: .*\n)* +log\.retention\.ms=123456789 /);
});
