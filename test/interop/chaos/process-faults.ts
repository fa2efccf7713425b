import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { partitionIn } from '../peers/broker-cluster';
import type { BrokerProcess } from '../peers/broker-process';
import { partitionFolder } from '../peers/stored-log';
import { aFollower, type Fault, holderOf, type Role, type Scene, untilReplaced } from './fault';
import { TOPIC } from './workload';

const BLOWS = {
  'kill -9': (broker: BrokerProcess) => broker.kill(),
  SIGSTOP: (broker: BrokerProcess) => broker.pause(),
  SIGTERM: (broker: BrokerProcess) => broker.stop(),
};

export function blowTo(role: Role, blow: keyof typeof BLOWS): Fault {
  return {
    name: `${blow} of the ${role}`,
    async inflict(scene) {
      const victim = holderOf(role, scene);
      await BLOWS[blow](victim);
      await untilReplaced(victim, scene);
    },
  };
}

async function wipe(broker: BrokerProcess, { partition }: Scene): Promise<void> {
  const folder = partitionFolder(broker, TOPIC, partition.index);
  expect(existsSync(folder)).toBe(true);
  await broker.wipe();
  expect(existsSync(folder)).toBe(false);
}

/** A broker that comes back before anyone has missed it leads under a new epoch, or not at all. */
async function untilNewEpoch({ cluster, partition }: Scene): Promise<void> {
  await cluster.untilSeen('the partition has a new leader epoch', (view) => {
    return Number(partitionIn(view, TOPIC, partition.index)?.leaderEpoch) > partition.leaderEpoch;
  });
}

export const PROCESS_FAULTS: readonly Fault[] = [
  blowTo('leader', 'kill -9'),
  blowTo('controller', 'kill -9'),
  blowTo('coordinator', 'kill -9'),
  blowTo('transaction coordinator', 'kill -9'),
  blowTo('leader', 'SIGSTOP'),
  blowTo('controller', 'SIGSTOP'),
  blowTo('coordinator', 'SIGSTOP'),
  blowTo('transaction coordinator', 'SIGSTOP'),
  blowTo('controller', 'SIGTERM'),
  {
    name: 'a wiped follower',
    inflict: (scene) => wipe(aFollower(scene), scene),
  },
  {
    name: 'a wiped follower that returns as its leader is killed',
    async inflict(scene) {
      const follower = aFollower(scene);
      await wipe(follower, scene);
      await Promise.all([holderOf('leader', scene).kill(), follower.start()]);
      await untilNewEpoch(scene);
      await scene.traffic.untilWritten(scene.partition.index);
    },
  },
  {
    name: 'kill -9 of all brokers',
    async inflict(scene) {
      await Promise.all(scene.cluster.brokers.map((broker) => broker.kill()));
      await scene.cluster.startAll();
      await untilNewEpoch(scene);
    },
  },
];
