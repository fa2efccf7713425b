import { minIsrOf, type ClusterImage, type PartitionImage } from '../metadata/cluster-image';
import type { FollowerProgress } from './follower-progress';

type Follower<Known extends keyof FollowerProgress> = Readonly<Pick<FollowerProgress, Known>>;
type Brokers = ClusterImage['brokers'];

/**
 * The controller counts on the replicas in the two lists to hold every committed record. So they stop commits even
 * where our minimum is met, as when we haven't heard yet that the setting was raised.
 */
export function isUnderMinimum(state: PartitionImage, minInsyncReplicas: number): boolean {
  const { isr, eligible, lastEligible } = state;
  return isr.length < minIsrOf(state, minInsyncReplicas) || eligible.length > 0 || lastEligible.length > 0;
}

/**
 * One that we asked to drop is electable until the image says otherwise, and one that we asked to add may be so already.
 * One that is closing in could never reach a watermark that kept moving.
 */
export function holdsWatermark(follower: Follower<'isInIsr' | 'isJoining' | 'isClosingIn'>): boolean {
  return follower.isInIsr || follower.isJoining || follower.isClosingIn;
}

/** `settledOffset` is the leader's own share: what has met its flush policy. */
export function nextHighWatermark(
  current: number,
  settledOffset: number,
  followers: readonly Follower<'isInIsr' | 'isJoining' | 'isClosingIn' | 'logEndOffset'>[],
  isUnderMinimumIsr: boolean,
): number {
  if (isUnderMinimumIsr) return current;
  let lowest = settledOffset;
  for (const follower of followers) if (holdsWatermark(follower)) lowest = Math.min(lowest, follower.logEndOffset);
  return Math.max(current, lowest);
}

/** A follower at the log end lacks nothing, however long its fetch has been parked or its session idle. */
export function isLagging(
  { logEndOffset, caughtUpMs }: Follower<'logEndOffset' | 'caughtUpMs'>,
  leaderEndOffset: number,
  nowMs: number,
  lagTimeMaxMs: number,
): boolean {
  return logEndOffset < leaderEndOffset && nowMs - caughtUpMs > lagTimeMaxMs;
}

/** Its fetches must come from the registration that is live: an earlier one's records may be gone. */
export function isServing({ id, brokerEpoch }: Follower<'id' | 'brokerEpoch'>, brokers: Brokers): boolean {
  const broker = brokers.get(id);
  return broker?.epoch === brokerEpoch && !broker.isStopping;
}

export function isAdmissible(
  follower: Follower<'id' | 'brokerEpoch' | 'isConfirmed'>,
  { offline }: PartitionImage,
  brokers: Brokers,
): boolean {
  return follower.isConfirmed && isServing(follower, brokers) && !offline.includes(follower.id);
}

/** A new leader's watermark may trail what its predecessor committed, but the start of its epoch never does. */
export function hasAllCommitted(
  { logEndOffset }: Follower<'logEndOffset'>,
  highWatermark: number,
  epochStartOffset: number,
): boolean {
  return logEndOffset >= highWatermark && logEndOffset >= epochStartOffset;
}

/** The lowest log start among the replicas that can answer; −1 until each of them has fetched. */
export function lowWatermark(
  leaderStartOffset: number,
  followers: readonly Follower<'id' | 'logStartOffset'>[],
  { offline }: PartitionImage,
  brokers: Brokers,
): number {
  const serving = followers.filter(({ id }) => brokers.has(id) && !offline.includes(id));
  return Math.min(leaderStartOffset, ...serving.map(({ logStartOffset }) => logStartOffset));
}
