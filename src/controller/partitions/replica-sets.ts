import { minIsrOf, NO_LEADER, NOBODY, type PartitionImage } from '../../metadata/cluster-image';

export type Replicas = readonly number[];

/** The settings of a topic that elections go by. */
export interface ReplicationPolicy {
  readonly minInsyncReplicas: number;
  readonly uncleanLeaderElection: boolean;
}

export function without(brokerIds: Replicas, unwanted: Replicas): Replicas {
  if (unwanted.length === 0) return brokerIds;
  const rest = brokerIds.filter((id) => !unwanted.includes(id));
  return rest.length === 0 ? NOBODY : rest;
}

export function union(first: Replicas, second: Replicas): Replicas {
  return second.length === 0 ? first : [...first, ...without(second, first)];
}

/**
 * Under its minimum an ISR commits nothing, so those that leave it then go on holding every committed record, unless
 * they are among the `doubted`. At the minimum it commits again, and only its members are sure to keep up.
 */
export function withIsr(
  partition: PartitionImage,
  isr: Replicas,
  policy: ReplicationPolicy,
  doubted = NOBODY,
): PartitionImage {
  if (isr.length >= minIsrOf(partition, policy.minInsyncReplicas)) {
    return { ...partition, isr, eligible: NOBODY, lastEligible: NOBODY };
  }
  const outside = without(union(partition.eligible, partition.isr), isr);
  const eligible = without(outside, doubted);
  const lastEligible = union(without(partition.lastEligible, isr), without(outside, eligible));
  return { ...partition, isr, eligible, lastEligible };
}

export function withLeader(partition: PartitionImage, leader: number): PartitionImage {
  if (leader === partition.leader) return partition;
  return { ...partition, leader, lastLeader: leader === NO_LEADER ? partition.leader : undefined };
}

/** Ends a reassignment, forwards or backwards, or sets the stage for one. It may leave a leader that is no replica. */
export function withReplicas(partition: PartitionImage, replicas: Replicas): PartitionImage {
  const dropped = without(partition.replicas, replicas);
  const formerReplicas = without(union(partition.formerReplicas ?? NOBODY, dropped), replicas);
  return {
    ...partition,
    replicas,
    isr: without(partition.isr, dropped),
    eligible: without(partition.eligible, dropped),
    lastEligible: without(partition.lastEligible, dropped),
    offline: without(partition.offline, dropped),
    adding: NOBODY,
    removing: NOBODY,
    originalReplicas: undefined,
    formerReplicas: formerReplicas.length === 0 ? undefined : formerReplicas,
  };
}

/** The replicas that the partition is to have, once any reassignment has ended. */
export function targetReplicas({ replicas, removing }: PartitionImage): Replicas {
  return without(replicas, removing);
}
