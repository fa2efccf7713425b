import type { Admin } from '../../client/api/admin';
import { ClientError } from '../../client/client-error';
import { nameOf } from '../../client/partitions';
import { NO_LEADER, type ClusterImage, type PartitionImage } from '../../metadata/cluster-image';
import type { Coordinated, Partition } from '../api/cluster';
import { machineIn, untilAllSee } from './broker-faults';
import { askCoordinator, partitionOf } from './coordinators';
import type { Errand } from './errand';
import type { Stage } from './stage';

interface Move<Subject> {
  readonly subject: Subject;
  readonly to: number | undefined;
}

export function leaderOf(stage: Stage, partition: Partition): number {
  const { leader, replicas } = stage.partition(partition);
  if (leader !== NO_LEADER) return leader;
  const message = `${nameOf(partition)} has no leader. Its replicas are on the brokers ${replicas.join(', ')}.`;
  throw new ClientError('LEADER_NOT_AVAILABLE', message);
}

export function coordinatorOf(stage: Stage, coordinated: Coordinated, errand: Errand): Promise<number> {
  return stage.observer.withClient(async (client) =>
    leaderOf(stage, await partitionOf(stage, client.admin(), coordinated, errand)),
  );
}

export function moveLeader(stage: Stage, move: Move<Partition>, errand: Errand): Promise<number> {
  return stage.observer.withClient(async (client) => {
    const admin = client.admin();
    const leader = await elect(stage, admin, move, errand);
    // Answered once the new leader serves.
    await admin.listOffsets([move.subject], 'earliest', errand.wait);
    return leader;
  });
}

export function moveCoordinator(stage: Stage, { subject, to }: Move<Coordinated>, errand: Errand): Promise<number> {
  return stage.observer.withClient(async (client) => {
    const admin = client.admin();
    const partition = await partitionOf(stage, admin, subject, errand);
    const leader = await elect(stage, admin, { subject: partition, to }, errand);
    await askCoordinator(admin, subject, errand);
    return leader;
  });
}

/** As an operator does it: make the broker the preferred replica, and then elect that. So no rebalance undoes it. */
async function elect(stage: Stage, admin: Admin, { subject, to }: Move<Partition>, errand: Errand): Promise<number> {
  const leader = leaderOf(stage, subject);
  const { replicas, isr } = stage.partition(subject);
  const running = stage.running.map(({ id }) => id);
  const heir = to ?? [...isr, ...replicas, ...running].find((id) => id !== leader && running.includes(id));
  if (heir === undefined) {
    throw new ClientError('INVALID_STATE', `Can't move ${nameOf(subject)}: no broker runs but its leader, ${leader}.`);
  }
  machineIn(['running'], stage, heir, `move ${nameOf(subject)} to`);
  if (heir === leader) return heir;

  const givesWay = replicas.includes(heir) ? heir : leader;
  const target = [heir, ...replicas.filter((id) => id !== givesWay)];
  const until = (holds: (partition: PartitionImage) => boolean): Promise<void> =>
    untilAllSee(stage, `${nameOf(subject)} to move to broker ${heir}`, errand, (image: ClusterImage) => {
      const partition = image.topics.get(subject.topic)?.partitions[subject.partition];
      if (partition === undefined) return 'it has been deleted';
      if (holds(partition)) return undefined;
      return `its leader is ${partition.leader}, its replicas are [${partition.replicas.join()}] and its ISR is [${partition.isr.join()}]`;
    });
  await admin.alterReassignments([{ ...subject, replicas: target }], errand.wait);
  await until((partition) => partition.replicas[0] === heir && partition.isr.includes(heir));
  await admin.electLeaders('preferred', { partitions: [subject], ...errand.wait });
  await until((partition) => partition.leader === heir);
  return heir;
}
