import { NO_LEADER, type PartitionImage } from '../metadata/cluster-image';

/** This broker in an image. It is `absent` when its registration has ended, or another process has its id. */
export type Standing = 'serving' | 'stopping' | 'absent';

/** `leave` is for a log whose partition was moved to other brokers. */
export type Duty = 'lead' | 'follow' | 'wait' | 'leave';

export function dutyOf(state: PartitionImage, brokerId: number, standing: Standing): Duty {
  if (!state.replicas.includes(brokerId)) return 'leave';
  if (standing === 'absent' || state.leader === NO_LEADER) return 'wait';
  if (state.leader === brokerId) return 'lead';
  // Fetching could bring it into the ISR, and then `mayReplace` couldn't trust an image that is behind.
  if (state.offline.includes(brokerId)) return 'wait';
  return standing === 'stopping' && !state.isr.includes(brokerId) ? 'wait' : 'follow';
}

/**
 * Whether a damaged log may give way to an empty one: the controller knows of the damage and counts on the log no more,
 * and there is a leader to copy from. Until then it may hold the only copy of some records.
 */
export function mayReplace({ leader, isr, eligible, offline }: PartitionImage, brokerId: number): boolean {
  if (leader === NO_LEADER || leader === brokerId) return false;
  return offline.includes(brokerId) && !isr.includes(brokerId) && !eligible.includes(brokerId);
}

/** Whether the broker was a replica in every state between the two. Dropping one always begins a leader epoch. */
export function isUnbrokenStay(before: PartitionImage, after: PartitionImage, brokerId: number): boolean {
  const sawAll = after.leaderEpoch === before.leaderEpoch || after.partitionEpoch <= before.partitionEpoch + 1;
  return sawAll && after.replicas.includes(brokerId);
}
