import { partitionIn } from '../peers/broker-cluster';
import { modeOf, type ZooKeeperServer } from '../peers/zookeeper';
import type { Fault, Scene } from './fault';
import { blowTo } from './process-faults';
import { SESSION_TIMEOUT_MS } from './workload';

function leaderAmong(servers: readonly ZooKeeperServer[], { cluster }: Scene): Promise<ZooKeeperServer> {
  return cluster.until('ZooKeeper has a leader', async () => {
    const modes = await Promise.all(servers.map(({ port }) => modeOf(port)));
    return servers[modes.indexOf('leader')];
  });
}

/** `meanwhile` starts while the other two servers are electing. */
async function withoutZooKeeperLeader(scene: Scene, meanwhile: () => Promise<void>): Promise<void> {
  const { servers } = scene.cluster.zooKeeper;
  const victim = await leaderAmong(servers, scene);
  await victim.kill();
  await meanwhile();
  const survivors = servers.filter((server) => server !== victim);
  await leaderAmong(survivors, scene);
  await victim.start();
}

export const ZOOKEEPER_FAULTS: readonly Fault[] = [
  {
    name: "kill -9 of ZooKeeper's leader",
    inflict: (scene) => withoutZooKeeperLeader(scene, () => scene.traffic.untilAllWrite()),
  },
  {
    name: "kill -9 of ZooKeeper's leader and of the controller",
    inflict: (scene) => withoutZooKeeperLeader(scene, () => blowTo('controller', 'kill -9').inflict(scene)),
  },
  {
    name: 'ZooKeeper frozen for longer than a session',
    async inflict({ cluster, traffic, view }) {
      const { servers } = cluster.zooKeeper;
      for (const server of servers) server.pause();
      const silence = cluster.until('no ZooKeeper server answers', async () => {
        return (await Promise.all(servers.map(({ port }) => modeOf(port)))).every((mode) => mode === undefined);
      });
      await Promise.all([silence, traffic.untilWrittenFor(1.5 * SESSION_TIMEOUT_MS)]);
      for (const server of servers) server.resume();
      // Every broker leads a partition, whose epoch grows when that broker registers again.
      await cluster.untilSeen('every broker has a new session', (now) =>
        view.partitions.every(
          ({ topic, index, leaderEpoch }) => Number(partitionIn(now, topic, index)?.leaderEpoch) > leaderEpoch,
        ),
      );
    },
  },
];
