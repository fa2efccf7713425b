import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { bundle, PROJECT_ROOT } from '../../../scripts/bundle';
import { SUMMARIES } from '../../../src/cli/commands';
import { Client } from '../../../src/entry/client';
import { ZooKeeperStore } from '../../../src/platform/zookeeper/zookeeper-store';
import { expectRefusal, runTool } from '../../cli/run-tool';
import { temporaryFolder } from '../../support/temporary-folder';
import { BrokerCluster, partitionIn } from '../peers/broker-cluster';
import { BrokerProcess } from '../peers/broker-process';
import { freePort, LOOPBACK, namesABroker } from '../peers/loopback';
import { Program, run } from '../peers/program';
import { connectString, startZooKeeper } from '../peers/zookeeper';
import { openStage } from './stage';

// The command lines of older tutorials, through the wrappers in bin/. Only the ports differ from what people paste.

/** Laid out like the package. */
let home: string;
let zooKeeper: string;
let atRoot: BrokerCluster;
let underChroot: BrokerCluster;

async function startThree(zookeeperConnect: string, started: BrokerProcess[]) {
  const start = async (id: number) => {
    const broker = await BrokerProcess.launch({
      settings: () => ({
        'node.id': id,
        'zookeeper.connect': zookeeperConnect,
        'auto.leader.rebalance.enable': false,
        'offsets.topic.num.partitions': 3,
        'group.initial.rebalance.delay.ms': 0,
      }),
      spawn: (settingsFile) => new Program(join(home, 'bin/kafka-server-start.sh'), [settingsFile]),
    });
    started.push(broker);
    return broker;
  };
  const cluster = new BrokerCluster(await Promise.all([0, 1, 2].map(start)));
  await cluster.untilWhole();
  return cluster;
}

beforeAll(async () => {
  mkdirSync(join(PROJECT_ROOT, '.cache'), { recursive: true });
  home = mkdtempSync(join(PROJECT_ROOT, '.cache', 'home with spaces-'));
  for (const folder of ['bin', 'config']) cpSync(join(PROJECT_ROOT, folder), join(home, folder), { recursive: true });
  const [ensemble] = await Promise.all([startZooKeeper(), bundle(join(home, 'dist'))]);
  zooKeeper = connectString(ensemble.servers, '');
  const started: BrokerProcess[] = [];
  [atRoot, underChroot] = await Promise.all([
    startThree(zooKeeper, started),
    startThree(`${zooKeeper}/kafka`, started),
  ]);
  return async () => {
    await Promise.all(started.map((broker) => broker.close()));
    await ensemble.close();
    rmSync(home, { recursive: true, force: true });
  };
});

const withPorts = (line: string) =>
  line.replace('localhost:2181', zooKeeper).replace('localhost:9092', atRoot.broker(0).bootstrapServer);
const typed = (line: string, input?: string) => run('sh', ['-c', withPorts(line)], { cwd: home, input });

test('a topic is created and described, written to and read, and gets its preferred leader back', async () => {
  const created = await typed(
    'bin/kafka-topics.sh --zookeeper localhost:2181 --create --topic orders --replication-factor 3 --partitions 3',
  );
  expect(created).toEqual({ exitCode: 0, stdout: 'Created topic orders.\n', stderr: '' });
  const { stdout } = await typed('bin/kafka-topics.sh --zookeeper localhost:2181 --describe --topic orders');
  expect(stdout).toContain('PartitionCount: 3\tReplicationFactor: 3');
  expect(stdout.match(/Leader: \d/g)?.sort()).toEqual(['Leader: 0', 'Leader: 1', 'Leader: 2']);

  const reading = withPorts('bin/kafka-console-consumer.sh --bootstrap-server localhost:9092 --topic orders');
  const consumer = new Program('sh', ['-c', `exec ${reading}`], { cwd: home });
  onTestFinished(async () => void (await consumer.end('SIGKILL')));
  // It starts at the end, so only what is sent after it has joined arrives.
  await atRoot.until('the consumer prints a record', async () => {
    await typed('bin/kafka-console-producer.sh --broker-list localhost:9092 --topic orders', 'first order\n');
    return consumer.log.includes('first order\n');
  });
  expect(await consumer.end('SIGINT')).toBe(0);

  const preferred = await atRoot.leaderOf('orders');
  await preferred.stop();
  expect(partitionIn(await atRoot.startAll(), 'orders')?.leader).not.toBe(preferred.id);
  writeFileSync(join(home, 'election.json'), '{"partitions":[{"topic":"orders","partition":0}]}');
  await typed('bin/kafka-preferred-replica-election.sh --zookeeper localhost:2181 --path-to-json-file election.json');
  expect(await atRoot.leaderOf('orders')).toBe(preferred);
});

test('under a chroot, a generated plan moves a topic to the listed brokers', async () => {
  await underChroot.createTopic('orders', { partitions: 3, replicationFactor: 2 });
  writeFileSync(join(home, 'reassign.json'), '{"topics":[{"topic":"orders"}],"version":1}');
  const { stdout } = await typed(
    'bin/kafka-reassign-partitions.sh --zookeeper localhost:2181/kafka --generate --topics-to-move-json-file reassign.json --broker-list 0,2',
  );
  writeFileSync(join(home, 'project.json'), stdout.trim().split('\n').at(-1)!);
  await typed(
    'bin/kafka-reassign-partitions.sh --zookeeper localhost:2181/kafka --execute --reassignment-json-file project.json',
  );
  const { partitions } = await underChroot.untilSeen('broker 1 has no replica', (view) =>
    view.partitions.every(({ replicas }) => !replicas.includes(1)),
  );
  expect(partitions.map(({ replicas }) => replicas.toSorted().join())).toEqual(['0,2', '0,2', '0,2']);
});

test('a wrong chroot is not created, and the error names one that has brokers', async () => {
  const output = await runTool(['topics', '--list', '--zookeeper', `${zooKeeper}/kafak`]);
  expectRefusal(
    output,
    `No broker is registered in ZooKeeper at ${zooKeeper}/kafak. Some are at --zookeeper ${zooKeeper}\n`,
  );
  const store = new ZooKeeperStore({ connectString: zooKeeper, sessionTimeoutMs: 30_000 });
  onTestFinished(() => store.close());
  expect(await (await store.openSession()).children('/')).not.toContain('kafak');
});

test("with a broker down and a move under way, topics describes the partitions as Kafka's tool does", async () => {
  const stage = await openStage(underChroot, false);
  onTestFinished(async () => void (await stage.close()));
  await underChroot.createTopic('ailing', {
    assignment: [
      [0, 1],
      [0, 2],
      [2, 0],
    ],
  });
  await underChroot.createTopic('lone', { assignment: [[1]] });
  await underChroot.broker(1).stop();
  await stage.admin.alterReassignments([{ topic: 'ailing', partition: 1, replicas: [0, 1] }]);
  await underChroot.untilSeen('the move has begun', (view) => partitionIn(view, 'ailing', 1)?.replicas.length === 3);
  const describe = (topic: string, ...filter: string[]) =>
    stage.same('topics', ['--describe', '--topic', topic, ...filter]);

  expect(await describe('ailing')).toContain('\tAdding Replicas: 1\tRemoving Replicas: 2\t');
  expect(await describe('ailing', '--under-replicated-partitions')).toMatch(/^\tTopic: ailing\tPartition: 0\t.*\n$/);
  expect(await describe('ailing', '--unavailable-partitions')).toBe('');
  expect(await describe('lone', '--unavailable-partitions')).toContain('\tLeader: none\t');
  expect(await describe('lone', '--under-min-isr-partitions')).toContain('\tLeader: none\t');
});

test('each wrapper runs its command, also through a link, and each help has examples', async () => {
  const tools = Object.values(SUMMARIES).flatMap((group) => Object.keys(group));
  const wrappers = readdirSync(join(home, 'bin'));
  expect(wrappers).toHaveLength(18);
  for (const wrapper of wrappers) {
    const name = wrapper.replace(/^kafka-(server-)?|\.sh$/g, '');
    const link = join(temporaryFolder(), 'link');
    symlinkSync(join(home, 'bin', wrapper), link);
    expect(tools).toContain(name);
    expect((await run(link, ['--help'])).stdout).toMatch(new RegExp(`^Usage: millrace ${name} .*\nExamples:\n`, 's'));
  }
});

test('kafka-server-start.sh -daemon leaves a broker running on the sample settings', async () => {
  const [cwd, port] = [temporaryFolder(), await freePort()];
  const args = [
    '-daemon',
    join(home, 'config/server.properties'),
    '--override',
    `listeners=PLAINTEXT://${LOOPBACK}:${port}`,
  ];
  const { stdout } = await run(join(home, 'bin/kafka-server-start.sh'), args, { cwd });
  const pid = Number(/kill (\d+)/.exec(stdout)?.[1]);
  try {
    await expect.poll(() => namesABroker(port)).toBe(true);
    await using client = new Client({ bootstrapServers: `${LOOPBACK}:${port}` });
    await client.admin().createTopics([{ topic: 'orders' }]);
    expect(readdirSync(join(cwd, 'millrace-data'))).toContain('orders-0');
  } finally {
    process.kill(pid, 'SIGKILL');
  }
  expect(readFileSync(join(cwd, 'logs/millrace.out'), 'utf8')).toContain('Millrace is ready');
});
