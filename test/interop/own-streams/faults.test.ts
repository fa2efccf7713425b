import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { serdes } from '../../../src/entry/client';
import { collect } from '../../client/suite/stage';
import { keepEvidence } from '../chaos/evidence';
import { BrokerCluster } from '../peers/broker-cluster';
import { CACHE_FOLDER } from '../peers/cache';
import { startKafka } from '../peers/kafka';
import { startMillraceCluster } from '../peers/millrace-cluster';
import { untilNoTransactionIsOpen } from '../transactions/open-transactions';
import { TRANSACTION_LOG, TRANSACTION_SETTINGS } from '../transactions/settings';
import { Business, TASK_COUNT, type DoomedRecord } from './business';
import { calculatedResults, resultsIn, WINDOW_STORE, type MinuteTotal, type Total } from './revenue';

const SETTINGS = {
  ...TRANSACTION_SETTINGS,
  'offsets.topic.num.partitions': 1,
  'group.min.session.timeout.ms': 1000,
  'group.initial.rebalance.delay.ms': 0,
};

const CLUSTERS = [
  {
    name: 'three Millrace brokers',
    start: (): Promise<BrokerCluster> =>
      startMillraceCluster({
        settings: {
          ...SETTINGS,
          'default.replication.factor': 3,
          'min.insync.replicas': 2,
          'zookeeper.session.timeout.ms': 3000,
          'zookeeper.connection.timeout.ms': 60_000,
        },
      }),
  },
  {
    name: 'Apache Kafka',
    start: async () =>
      new BrokerCluster([
        await startKafka({ ...SETTINGS, 'broker.session.timeout.ms': 3000, 'broker.heartbeat.interval.ms': 500 }),
      ]),
  },
];

let script: string;

beforeAll(async () => {
  await mkdir(CACHE_FOLDER, { recursive: true });
  const folder = await mkdtemp(join(CACHE_FOLDER, 'own-streams-'));
  script = join(folder, 'application.cjs');
  await build({
    entryPoints: [fileURLToPath(new URL('application.ts', import.meta.url))],
    outfile: script,
    bundle: true,
    packages: 'external',
    platform: 'node',
    define: { 'import.meta.url': '__filename' },
  });
  return () => rm(folder, { recursive: true, force: true });
});

async function killAndDeleteFolder(business: Business): Promise<DoomedRecord> {
  const [first, second] = business.instances;
  const doomed = await business.freezeInTransaction(first);
  await first.kill();
  await first.wipe();
  await business.untilWorking([second]);
  first.start();
  await business.untilWorking();
  const restores = first.restores.filter(({ store }) => store === WINDOW_STORE);
  expect(restores).not.toEqual([]);
  for (const restore of restores)
    expect(restore).toSatisfy(({ startOffset, recordCount }) => startOffset === 0 && recordCount > 0);
  return doomed;
}

/** It made a checkpoint when it last restored. The other works on meanwhile, so there is a tail after that. */
async function killAndKeepFolder(business: Business): Promise<DoomedRecord> {
  const [first, second] = business.instances;
  const doomed = await business.freezeInTransaction(first);
  await first.kill();
  await business.untilWorking([second]);
  first.start();
  await business.untilWorking();
  const restores = first.restores.filter(({ store }) => store === WINDOW_STORE);
  expect(restores).not.toEqual([]);
  for (const { topic, partition, startOffset, endOffset, recordCount } of restores) {
    const changelog = await collect(business.client.read({ topic, isolationLevel: 'read_committed' }));
    const offsets = changelog.flatMap((each) =>
      each.partition === partition && each.offset < endOffset ? each.offset : [],
    );
    expect(recordCount).toBe(offsets.filter((offset) => offset >= startOffset).length);
    expect(recordCount).toBeGreaterThan(0);
    expect(recordCount).toBeLessThan(offsets.length);
  }
  return doomed;
}

/** It wakes in the middle of its transaction, as soon as its tasks are the other's. */
async function makeZombie(business: Business): Promise<DoomedRecord> {
  const [first, second] = business.instances;
  const doomed = await business.freezeInTransaction(second);
  await business.until('the other instance has all the tasks', () => {
    return first.status.runningTasks.length + first.status.restoringTasks.length === TASK_COUNT;
  });
  second.resume();
  await business.untilWorking();
  return doomed;
}

/** The coordinator of the transactions. Only a lone broker comes back before the application must go on. */
async function killBroker(cluster: BrokerCluster, business: Business): Promise<void> {
  await (await cluster.leaderOf(TRANSACTION_LOG)).kill();
  if (cluster.brokers.length === 1) await cluster.startAll();
  await business.untilWorking();
  await cluster.startAll();
}

test.for(CLUSTERS)(
  'on $name, revenue per minute is that of an offline calculation while instances and a broker fail',
  { timeout: 600_000 },
  async ({ start }, { onTestFinished }) => {
    const cluster = await start();
    const business = new Business(cluster, script);
    onTestFinished(async ({ task }) => {
      await business.close();
      if (task.result?.state === 'fail') {
        const logs = new Map(business.instances.map(({ log }, index) => [`instance-${index + 1}`, log]));
        console.error(`Logs and data: ${await keepEvidence(cluster, 'own-streams', logs)}`);
      }
      await cluster.close();
    });
    await business.start();

    const doomed = [await killAndDeleteFolder(business), await killAndKeepFolder(business), await makeZombie(business)];
    await killBroker(cluster, business);
    await business.finish();
    await untilNoTransactionIsOpen(cluster);

    const { lateCount, ...calculated } = calculatedResults(business.orders);
    expect(lateCount).toBeGreaterThan(0);
    expect(resultsIn(business.minutes, business.regions)).toEqual(calculated);
    // A fresh read shows that nothing more was on its way to the readers.
    const read = <Value>(topic: string, isolationLevel: 'read_committed' | 'read_uncommitted') =>
      collect(business.client.read({ topic, isolationLevel, key: serdes.string, value: serdes.json<Value>() }));
    const committed = await read<MinuteTotal>('minutes', 'read_committed');
    expect(resultsIn(committed, await read<Total>('regions', 'read_committed'))).toEqual(calculated);
    const written = await read('minutes', 'read_uncommitted');
    for (const record of doomed) {
      expect(written).toContainEqual(expect.objectContaining(record));
      expect(committed).not.toContainEqual(expect.objectContaining(record));
    }
    expect([
      ...cluster.brokers.flatMap(({ crashes }) => crashes),
      ...business.instances.flatMap(({ crash }) => crash ?? []),
    ]).toEqual([]);
  },
);
