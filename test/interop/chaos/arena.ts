import { electLeadersApi } from '../../../src/protocol/apis/elect-leaders';
import type { ClusterView } from '../peers/broker-cluster';
import { freePort, LOOPBACK } from '../peers/loopback';
import { type MillraceCluster, startMillraceCluster } from '../peers/millrace-cluster';
import { askOnce } from '../peers/one-request';
import { connectString, type ZooKeeperEnsemble } from '../peers/zookeeper';
import { TRANSACTION_SETTINGS } from '../transactions/settings';
import type { Network } from './network';
import { QUICK_FAILOVER_SETTINGS, TOPIC, WORKLOAD_SETTINGS } from './workload';

/** In the first four, every broker leads one and follows two. Only the last is ever reassigned. */
const ASSIGNMENT = [
  [1, 2, 3],
  [2, 3, 4],
  [3, 4, 1],
  [4, 1, 2],
  [1, 3, 4],
];
export const MOVING_PARTITION = ASSIGNMENT.length - 1;
const BROKER_IDS = [1, 2, 3, 4];

const SETTINGS = {
  ...WORKLOAD_SETTINGS,
  ...QUICK_FAILOVER_SETTINGS,
  ...TRANSACTION_SETTINGS,
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,PRIVATE:PLAINTEXT',
  'inter.broker.listener.name': 'PRIVATE',
  // Small, so that catching up takes many fetches.
  'replica.fetch.max.bytes': 32_768,
};

/** Small, so that truncation and catching up cross segments. */
const TOPIC_CONFIGS = { 'internal.segment.bytes': 200_000 };

async function relayedAddresses(id: number, zooKeeper: ZooKeeperEnsemble, network: Network) {
  const [privatePort, advertisedPort] = [await freePort(), await freePort()];
  await network.relayToBroker(advertisedPort, { id, port: privatePort });
  const servers = [];
  for (const server of zooKeeper.servers) {
    const port = await freePort();
    await network.relayToZooKeeper(port, id, server.port);
    servers.push({ port });
  }
  return { privatePort, advertisedPort, servers };
}

/** Four brokers that reach each other and ZooKeeper only through `network`. Clients reach them directly. */
export async function startArena(zooKeeper: ZooKeeperEnsemble, network: Network): Promise<MillraceCluster> {
  const addresses = await Promise.all(BROKER_IDS.map((id) => relayedAddresses(id, zooKeeper, network)));
  return startMillraceCluster({
    brokerCount: BROKER_IDS.length,
    zooKeeper,
    settings: SETTINGS,
    settingsOf({ id, listener, chroot }) {
      const { privatePort, advertisedPort, servers } = addresses[id - 1]!;
      return {
        listeners: `${listener},PRIVATE://${LOOPBACK}:${privatePort}`,
        'advertised.listeners': `${listener},PRIVATE://${LOOPBACK}:${advertisedPort}`,
        'zookeeper.connect': connectString(servers, chroot),
      };
    },
  });
}

export function createTopic(cluster: MillraceCluster): Promise<void> {
  return cluster.createTopic(TOPIC, { assignment: ASSIGNMENT, configs: TOPIC_CONFIGS });
}

/** Spreads the leaders again, or they would gather on the brokers that were spared. */
export function restoreLeaders(cluster: MillraceCluster): Promise<ClusterView> {
  return cluster.until('the preferred replicas lead', async () => {
    await askOnce(cluster.anyServing(), electLeadersApi, 2, { topicPartitions: null, timeoutMs: 10_000 });
    const view = await cluster.untilWhole();
    const controller = await cluster.controller();
    return (
      view.controllerId === controller.id &&
      view.partitions.every(({ leader, replicas }) => leader === replicas[0]) &&
      view
    );
  });
}
