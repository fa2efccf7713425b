import { electLeadersApi } from '../src/protocol/apis/elect-leaders';
import type { ClusterView } from '../test/interop/peers/broker-cluster';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import type { MillraceCluster } from '../test/interop/peers/millrace-cluster';
import { askOnce } from '../test/interop/peers/one-request';

export async function victimOf(cluster: MillraceCluster, role: 'controller' | 'other'): Promise<BrokerProcess> {
  const controller = await cluster.controller();
  return role === 'controller' ? controller : cluster.brokers.find((broker) => broker !== controller)!;
}

/** Starts the brokers that are down and gives each its share of the leaders again, so that all runs begin alike. */
export async function restorePreferredLeaders(cluster: MillraceCluster): Promise<ClusterView> {
  await cluster.startAll();
  await askOnce(cluster.anyServing(), electLeadersApi, 2, { topicPartitions: null });
  return cluster.untilSeen('the preferred replicas lead', ({ partitions }) =>
    partitions.every(({ leader, replicas }) => leader === replicas[0]),
  );
}
