import { isSamePartition, minIsrOf, type PartitionImage } from '../../metadata/cluster-image';
import { electFromOutsideIsr, type Circumstances, type Election } from './leader-election';
import { targetReplicas, withIsr, withLeader, without, withReplicas } from './replica-sets';
import { isActive } from '../roster';

/** Takes out, in one step so that all are treated alike, the replicas that are gone, stopping or in doubt. */
function withoutUnfit(partition: PartitionImage, { brokers, arrived, lossy, policy }: Circumstances): PartitionImage {
  const { replicas, leader } = partition;
  // A new registration may come with a repaired log. If not, the broker says so again.
  const offline = partition.offline.filter((id) => !arrived.has(id));
  // A sole replica has nobody to hand over to, so it leads even with its log offline, and answers with the disk's error.
  const doubted = replicas.filter((id) => lossy.has(id) || (replicas.length > 1 && offline.includes(id)));
  const sound = without(partition.isr, doubted);
  const active = sound.filter((id) => isActive(brokers, id));
  // A leader that is stopping serves to its end if nobody can take over.
  const isr = active.length > 0 ? active : sound.filter((id) => id === leader && brokers.has(id));
  const mended = offline.length === partition.offline.length ? partition : { ...partition, offline };
  return withIsr(mended, isr, policy, doubted);
}

function withReassignmentEnded(partition: PartitionImage, { policy }: Circumstances): PartitionImage {
  if (partition.originalReplicas === undefined) return partition;
  const ended = withReplicas(partition, targetReplicas(partition));
  const { isr } = ended;
  const isReady =
    without(partition.adding, isr).length === 0 && isr.length >= minIsrOf(ended, policy.minInsyncReplicas);
  return isReady ? withIsr(ended, isr, policy) : partition;
}

function withLeaderFromIsr(partition: PartitionImage): PartitionImage {
  const { replicas, isr, leader } = partition;
  return isr.includes(leader) ? partition : withLeader(partition, replicas.find((id) => isr.includes(id)) ?? leader);
}

/**
 * The state that a partition should be in, whatever has happened to it. Every change passes through here, and it
 * needs no memory of events, so a new controller finishes what the last one left.
 */
export function reviewed(partition: PartitionImage, circumstances: Circumstances): Election {
  const fit = withoutUnfit(partition, circumstances);
  const election = fit.isr.length > 0 ? { partition: fit } : electFromOutsideIsr(fit, circumstances);
  return { ...election, partition: withLeaderFromIsr(withReassignmentEnded(election.partition, circumstances)) };
}

function needsLeaderEpoch(before: PartitionImage, after: PartitionImage, { arrived }: Circumstances): boolean {
  // A leader that restarted may have lost an unsynced tail and will reuse those offsets. Only a new epoch lets readers
  // notice, so it gets one even when it is elected again.
  if (after.leader !== before.leader || arrived.has(after.leader)) return true;
  // A replica that is dropped or offline may throw its log away, so the leader must forget how far it had come.
  const hasNewOffline = after.replicas.length > 1 && without(after.offline, before.offline).length > 0;
  return hasNewOffline || (after.replicas !== before.replicas && without(before.replicas, after.replicas).length > 0);
}

/** `after` at the epochs that follow those of `before`, or `before` itself if nothing differs. */
export function withNextEpochs(
  before: PartitionImage,
  after: PartitionImage,
  circumstances: Circumstances,
): PartitionImage {
  const partitionEpoch = before.partitionEpoch + 1;
  if (needsLeaderEpoch(before, after, circumstances)) {
    return { ...after, leaderEpoch: before.leaderEpoch + 1, partitionEpoch };
  }
  return isSamePartition(before, after) ? before : { ...after, partitionEpoch };
}
