import { expect } from 'vitest';
import type { BrokerProcess } from '../peers/broker-process';
import { viewFrom } from '../peers/broker-cluster';
import { storedLog } from '../peers/stored-log';
import {
  aFollower,
  type Fault,
  holderOf,
  othersThan,
  type Role,
  type Scene,
  untilDropped,
  untilEffect,
  untilReplaced,
} from './fault';
import { TOPIC } from './workload';

const peersOf = (victim: BrokerProcess, scene: Scene) => othersThan(victim, scene).map(({ id }) => id);

/** A fault that counts only if a cut held some bytes back. */
function cutting(name: string, inflict: Fault['inflict']): Fault {
  return {
    name,
    async inflict(scene) {
      const heldBefore = scene.network.heldBytes;
      await inflict(scene);
      expect(scene.network.heldBytes).toBeGreaterThan(heldBefore);
    },
  };
}

/** Clients still reach it, and it still takes itself for what it was. */
const isolationOf = (role: Role) =>
  cutting(`the ${role} cut off from the brokers and ZooKeeper`, async (scene) => {
    const victim = holderOf(role, scene);
    scene.network.cut(victim.id, [...peersOf(victim, scene), 'zookeeper']);
    await untilReplaced(victim, scene);
  });

/** Its session lives, so nobody replaces it. Only leaders that reach the controller can drop their followers. */
const brokersLostBy = (role: Role) =>
  cutting(`the ${role} cut off from the brokers`, async (scene) => {
    const { cluster, network } = scene;
    const victim = holderOf(role, scene);
    network.cut(victim.id, peersOf(victim, scene));
    await cluster.until('an ISR shrinks', async () => {
      const views = await Promise.all(cluster.brokers.map((broker) => viewFrom(broker)));
      return views.some(({ partitions }) => partitions.some(({ isr, replicas }) => isr.length < replicas.length));
    });
  });

/** Cuts the follower off from its leader, and waits until the other two replicas have records that it lacks. */
function leaveBehind(follower: BrokerProcess, scene: Scene): Promise<void> {
  const { cluster, network, partition } = scene;
  const heldBefore = network.heldBytes;
  network.cut(partition.leader, [follower.id]);
  const lengthAt = async (id: number) => (await storedLog(cluster.broker(id), TOPIC, partition.index)).length;
  const isBehind = async () => {
    const others = await Promise.all(partition.replicas.filter((id) => id !== follower.id).map(lengthAt));
    return Math.min(...others) > (await lengthAt(follower.id)) && network.heldBytes > heldBefore;
  };
  return untilEffect(`broker ${follower.id} is behind`, isBehind, scene);
}

export const NETWORK_FAULTS: readonly Fault[] = [
  isolationOf('leader'),
  isolationOf('controller'),
  brokersLostBy('leader'),
  brokersLostBy('controller'),
  cutting('the controller cut off from ZooKeeper', async (scene) => {
    const victim = holderOf('controller', scene);
    scene.network.cut(victim.id, ['zookeeper']);
    await untilReplaced(victim, scene);
  }),
  cutting('a one-way cut from ZooKeeper to the leader', async (scene) => {
    const victim = holderOf('leader', scene);
    scene.network.cutOneWay('zookeeper', victim.id);
    await untilReplaced(victim, scene);
  }),
  cutting('a one-way cut from the leader to a follower', async (scene) => {
    const follower = aFollower(scene);
    scene.network.cutOneWay(scene.partition.leader, follower.id);
    await untilDropped(follower, scene);
  }),
  cutting('a one-way cut from a follower to the leader', async (scene) => {
    const follower = aFollower(scene);
    scene.network.cutOneWay(follower.id, scene.partition.leader);
    await untilDropped(follower, scene);
  }),
  // The producers retry what was never acknowledged, and the next leader may or may not have it.
  {
    name: 'kill -9 of the leader while one follower is behind the other',
    async inflict(scene) {
      const leader = holderOf('leader', scene);
      await leaveBehind(aFollower(scene), scene);
      await leader.kill();
      await untilReplaced(leader, scene);
    },
  },
  {
    name: 'every connection of the brokers reset',
    async inflict({ network }) {
      expect(network.reset()).toBeGreaterThan(0);
    },
  },
];
