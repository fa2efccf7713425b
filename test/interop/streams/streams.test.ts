import { expect, test } from 'vitest';
import { keepEvidence } from '../chaos/evidence';
import { OFFSETS_TOPIC } from '../chaos/workload';
import type { BrokerCluster } from '../peers/broker-cluster';
import { DEPLOYMENTS, QUICK_DEATH_SETTINGS } from '../peers/broker-under-test';
import { untilNoTransactionIsOpen } from '../transactions/open-transactions';
import { replicaFiles, untilCompacted } from '../transactions/replica-files';
import { TRANSACTION_LOG, TRANSACTION_SETTINGS } from '../transactions/settings';
import { transactionsIn } from '../transactions/stored-transactions';
import { APPLICATION_ID } from './instance';
import { Shop } from './shop';
import { calculatedResults, OUTPUTS, PARTITIONS, resultsIn } from './shop-data';

const SETTINGS = { ...TRANSACTION_SETTINGS, ...QUICK_DEATH_SETTINGS, 'offsets.topic.num.partitions': 1 };
const CHANGELOGS = ['counts', 'sums'].map((store) => `${APPLICATION_ID}-${store}-changelog`);

/** The application goes on without the broker, which then comes back. */
async function killLeaderOf(topic: string, cluster: BrokerCluster, shop: Shop): Promise<void> {
  await (await cluster.leaderOf(topic)).kill();
  await shop.untilWorking();
  await cluster.startAll();
}

async function inflictFaults(cluster: BrokerCluster, shop: Shop): Promise<void> {
  const [first, second] = shop.instances;

  // A zombie: it wakes in the middle of its transaction when the other has taken over its tasks.
  await first.pauseInTransaction();
  await shop.untilWorking([second]);
  first.resume();
  await shop.untilWorking();

  if (cluster.brokers.length > 1) {
    for (const topic of [TRANSACTION_LOG, OFFSETS_TOPIC]) await killLeaderOf(topic, cluster, shop);
  }

  // Everything at once. The state comes back from compacted changelogs, and the coordinators' from compacted logs.
  for (const topic of [...CHANGELOGS, OFFSETS_TOPIC, TRANSACTION_LOG]) await untilCompacted(cluster, topic);
  await second.pauseInTransaction();
  await Promise.all([...shop.instances, ...cluster.brokers].map((each) => each.kill()));
  await first.wipe();
  await cluster.startAll();
  await Promise.all(shop.instances.map((instance) => instance.start()));
  await shop.untilWorking();

  // The brokers alone, under running instances.
  await Promise.all(cluster.brokers.map((broker) => broker.kill()));
  await cluster.startAll();
  await shop.untilWorking();
}

test.for(DEPLOYMENTS)(
  'on $name, Kafka Streams gives the result of an offline calculation while it and the brokers are killed',
  { timeout: 900_000 },
  async (deployment, { onTestFinished }) => {
    const cluster = await deployment.start(SETTINGS);
    const shop = new Shop(cluster);
    onTestFinished(async ({ task }) => {
      await shop.close();
      if (task.result?.state === 'fail') {
        const logs = new Map(shop.instances.map(({ log }, index) => [`instance-${index + 1}`, log]));
        console.error(`Logs and data: ${await keepEvidence(cluster, 'streams', logs)}`);
      }
      await cluster.close();
    });
    await shop.start();

    await inflictFaults(cluster, shop);
    await shop.finish();
    await untilNoTransactionIsOpen(cluster);

    const calculated = calculatedResults(shop.orders);
    expect(resultsIn(shop.outputs)).toEqual(calculated);
    // The brokers' files show that nothing more is on its way to the reader.
    let abortedCount = 0;
    for (const topic of OUTPUTS) {
      const partitions = await Promise.all(PARTITIONS.map((index) => replicaFiles(cluster, topic, index)));
      const stored = partitions.map(([replica]) => transactionsIn(replica!.log));
      expect(stored.flatMap(({ committed }) => committed)).toHaveLength(shop.outputs[topic].length);
      abortedCount += stored.flatMap(({ aborted }) => aborted).length;
    }
    expect(abortedCount).toBeGreaterThan(0);
    expect(shop.instances[0].restoredCount + shop.instances[1].restoredCount).toBeGreaterThan(0);
    expect(cluster.brokers.flatMap((broker) => broker.crashes)).toEqual([]);
  },
);
