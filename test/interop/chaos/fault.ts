import type { Random } from '../../../src/ports/random';
import { type ClusterView, partitionIn, type PartitionView, viewFrom } from '../peers/broker-cluster';
import type { BrokerProcess } from '../peers/broker-process';
import type { MillraceCluster } from '../peers/millrace-cluster';
import { TRANSACTION_LOG } from '../transactions/settings';
import type { Network } from './network';
import type { Traffic } from './traffic';
import { OFFSETS_TOPIC, TOPIC } from './workload';

/** A whole cluster under load, just before a fault. */
export interface Scene {
  readonly cluster: MillraceCluster;
  readonly network: Network;
  readonly traffic: Traffic;
  readonly random: Random;
  readonly view: ClusterView;
  /** The one whose leader or follower the fault strikes. */
  readonly partition: PartitionView;
  /** Writes a line in the run's journal. */
  readonly note: (text: string) => void;
}

/**
 * It resolves only when it has seen the fault take effect, and leaves it in force: the test then heals the network and
 * starts or resumes the brokers.
 */
export interface Fault {
  readonly name: string;
  readonly inflict: (scene: Scene) => Promise<void>;
}

export type Role = 'leader' | 'controller' | 'coordinator' | 'transaction coordinator';

export function holderOf(role: Role, { cluster, view, partition, note }: Scene): BrokerProcess {
  const id = {
    leader: partition.leader,
    controller: view.controllerId,
    coordinator: Number(partitionIn(view, OFFSETS_TOPIC)?.leader),
    'transaction coordinator': Number(partitionIn(view, TRANSACTION_LOG)?.leader),
  }[role];
  note(`the ${role} is broker ${id}`);
  return cluster.broker(id);
}

/** Never the controller, since a leader that can't reach that one can't have its ISR changed. */
export function aFollower({ cluster, view, partition, random, note }: Scene): BrokerProcess {
  const ids = partition.replicas.filter((id) => id !== partition.leader && id !== view.controllerId);
  const id = ids[random.below(ids.length)]!;
  note(`the follower is broker ${id}`);
  return cluster.broker(id);
}

export const othersThan = (victim: BrokerProcess, { cluster }: Scene): BrokerProcess[] =>
  cluster.serving.filter((broker) => broker !== victim);

/** Waits until the others have taken all the victim's roles, and acknowledge writes to the partitions that it led. */
export async function untilReplaced(victim: BrokerProcess, scene: Scene): Promise<void> {
  const { cluster, traffic, view } = scene;
  const others = othersThan(victim, scene);
  const isReplaced = ({ brokerIds, partitions }: ClusterView) =>
    !brokerIds.includes(victim.id) && partitions.every(({ leader, isr }) => leader >= 0 && !isr.includes(victim.id));
  await cluster.untilSeen(`broker ${victim.id} is replaced`, isReplaced, others);
  await cluster.controller(others);
  const orphans = view.partitions.filter(({ topic, leader }) => topic === TOPIC && leader === victim.id);
  await Promise.all(orphans.map(({ index }) => traffic.untilWritten(index)));
}

/** A stall of the machine ended a session and moved a role, so the fault struck the wrong broker and doesn't count. */
export class MissedFault extends Error {}

/** Waits for an effect that can come only while the partition's leader and the controller stay where they were. */
export async function untilEffect(goal: string, hasCome: () => Promise<boolean>, scene: Scene): Promise<void> {
  const { cluster, view, partition } = scene;
  const hasMoved = (now: ClusterView) =>
    now.controllerId !== view.controllerId ||
    partitionIn(now, TOPIC, partition.index)?.leaderEpoch !== partition.leaderEpoch;
  const outcome = await cluster.until(goal, async () => {
    if (await hasCome()) return 'effect';
    return (await Promise.all(cluster.serving.map((broker) => viewFrom(broker)))).some(hasMoved) && 'miss';
  });
  if (outcome === 'miss') throw new MissedFault(`A role moved before ${goal}.`);
}

/** Waits until the partition's leader goes on without the follower. */
export async function untilDropped(follower: BrokerProcess, scene: Scene): Promise<void> {
  const { cluster, traffic, partition } = scene;
  const isDropped = async () => {
    const view = await viewFrom(cluster.broker(partition.leader));
    return partitionIn(view, TOPIC, partition.index)?.isr.includes(follower.id) === false;
  };
  await untilEffect(`broker ${follower.id} is out of sync`, isDropped, scene);
  await traffic.untilWritten(partition.index);
}
