import type { TestContext } from 'vitest';
import { finalHistory } from '../chaos/audit';
import { keepEvidence } from '../chaos/evidence';
import { violationsIn } from '../chaos/history';
import { Traffic } from '../chaos/traffic';
import { PARTITIONS, QUICK_FAILOVER_SETTINGS, TOPIC, WORKLOAD_SETTINGS } from '../chaos/workload';
import type { Settings } from '../peers/broker-process';
import { type ClusterPlan, type MillraceCluster, startMillraceCluster } from '../peers/millrace-cluster';

/** Gentle, since these clusters run side by side. */
const ROUND_INTERVAL_MS = 100;

/** Three brokers and a ZooKeeper server, until the test ends. If it fails, their logs and data are kept. */
export async function clusterForTest(
  { onTestFinished }: TestContext,
  settings: Settings = {},
  settingsOf?: ClusterPlan['settingsOf'],
): Promise<MillraceCluster> {
  const cluster = await startMillraceCluster({
    settings: { ...WORKLOAD_SETTINGS, ...QUICK_FAILOVER_SETTINGS, ...settings },
    settingsOf,
  });
  onTestFinished(async ({ task }) => {
    const crashes = cluster.brokers.flatMap((broker) => broker.crashes);
    if (task.result?.state === 'fail' || crashes.length > 0) {
      console.error(`Logs and data: ${await keepEvidence(cluster, task.name, new Map())}`);
    }
    await cluster.close();
    if (crashes[0]) throw crashes[0];
  });
  return cluster;
}

export interface Protection {
  readonly brokerSettingsOf: ClusterPlan['settingsOf'];
  /** Lets the clients in. */
  readonly prepare: (cluster: MillraceCluster) => Promise<void>;
  readonly clientSettingsOf: (clientName: string) => Record<string, string>;
}

export type LoadedCluster = Awaited<ReturnType<typeof loadedCluster>>;

/** The same under the chaos test's traffic. `violations` ends the traffic, and checks all that clients were told. */
export async function loadedCluster(context: TestContext, protection?: Protection) {
  const cluster = await clusterForTest(context, {}, protection?.brokerSettingsOf);
  await protection?.prepare(cluster);
  await cluster.createTopic(TOPIC, { partitions: PARTITIONS.length });
  const traffic = new Traffic(cluster, ROUND_INTERVAL_MS, protection?.clientSettingsOf);
  context.onTestFinished(() => traffic.close());
  await traffic.start();
  const violations = async () => violationsIn(await finalHistory(cluster, traffic)).slice(0, 20);
  return { cluster, traffic, violations };
}
