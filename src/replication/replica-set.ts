import { Backoff } from '../base/backoff';
import type { PartitionImage } from '../metadata/cluster-image';
import type { IsrOutcome } from '../metadata/replica-control';
import type { Timer } from '../ports/clock';
import type { Log } from '../storage/log';
import { FollowerProgress, type FollowerPosition } from './follower-progress';
import type { IsrAttempt, IsrKeeper, Proposer } from './isr-keeper';
import { hasAllCommitted, holdsWatermark, isAdmissible, isLagging, isServing } from './isr-rules';
import { CLOSING_IN_WAIT_MS } from './patience';

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 1000;
/** A broker epoch that only a fetch vouches for is forgotten after this much silence, since any sender can claim one. */
const CLAIM_LAPSES_AFTER_MS = 1000;
/** A follower that is well sends its next fetch at once. */
const LONGEST_USUAL_SILENCE_MS = 1000;

/** Our attempts to change the ISR from one partition epoch. They all end when the image shows a later one. */
class Round {
  /** An attempt is in flight, was accepted, or has just failed. */
  isBusy = false;
  /** An attempt may still be applied. */
  isInDoubt = false;
  readonly backoff = new Backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS);
  retryTimer: Timer | undefined;
}

/** A leader's followers, and its proposals for who is in sync. Only the image changes the ISR itself. */
export class ReplicaSet implements Proposer {
  followers: readonly FollowerProgress[] = [];
  /** Undefined once closed. */
  private round: Round | undefined = new Round();

  constructor(
    private readonly log: Log,
    public state: PartitionImage,
    private readonly epochStartOffset: number,
    private readonly keeper: IsrKeeper,
    /** A follower no longer holds the watermark. */
    private readonly onReleased: () => void,
  ) {
    this.adopt(state);
  }

  /** Whether the controller could elect another replica at once, as far as we can tell. */
  get hasStandIn(): boolean {
    const { brokers } = this.keeper.parts.cluster.image;
    const isOpen = this.round !== undefined;
    return isOpen && this.followers.some((follower) => follower.isInIsr && isServing(follower, brokers));
  }

  /**
   * Whether every follower that commits wait for still fetches from us. One that has succeeded us doesn't. One that doesn't
   * counts as lagging from now on, or with nothing appended it would keep the doubt open for good.
   */
  confirmFollowed(): boolean {
    const holders = this.followers.filter(holdsWatermark);
    const missed = holders.filter((follower) => !this.isFollowing(follower));
    for (const follower of missed) follower.missedSinceMs = Math.min(follower.missedSinceMs, this.keeper.awakeMs());
    return missed.length === 0 && (holders.length === 0 || !this.keeper.isWaking);
  }

  follower(id: number): FollowerProgress | undefined {
    for (const follower of this.followers) if (follower.id === id) return follower;
    return undefined;
  }

  /** A fetch can be late enough to outlive the registration that sent it, and the records that it speaks of. */
  isStale(follower: FollowerProgress, senderEpoch: number): boolean {
    if (senderEpoch < (this.keeper.parts.cluster.image.brokers.get(follower.id)?.epoch ?? 0)) return true;
    return senderEpoch < follower.brokerEpoch && this.silentMs(follower) < CLAIM_LAPSES_AFTER_MS;
  }

  /** Returns whether the state is news. */
  update(state: PartitionImage): boolean {
    if (this.round === undefined || state.partitionEpoch <= this.state.partitionEpoch) return false;
    this.round.retryTimer?.cancel();
    this.round = new Round();
    this.adopt(state);
    this.review();
    return true;
  }

  fetched(follower: FollowerProgress, position: FollowerPosition): void {
    const nowMs = this.keeper.awakeMs();
    follower.fetched(position, this.log.logEndOffset, nowMs);
    if (follower.isInIsr) return;
    const mayJoin = this.mayJoin(follower);
    // One that has reached the watermark hasn't kept us waiting in vain, however long the controller takes.
    const beginsWait = (mayJoin || !follower.isClosingIn) && this.isWorthAwaiting(follower);
    if (beginsWait && follower.patience.beginWait(nowMs)) follower.isClosingIn = true;
    if (mayJoin && this.round?.isBusy === false) this.keeper.enqueue(this);
  }

  /** Followers that were at the log end are behind from now, or from when they stopped fetching altogether. */
  appendedAt(offset: number): void {
    for (const follower of this.followers) {
      if (follower.logEndOffset !== offset) continue;
      follower.caughtUpMs = Math.max(follower.caughtUpMs, this.keeper.awakeMs() - this.silentMs(follower));
    }
  }

  review(): void {
    let wantsChange = this.round?.isInDoubt === true;
    for (const follower of this.followers) {
      if (follower.missedSinceMs !== Infinity && this.isFollowing(follower)) follower.missedSinceMs = Infinity;
      follower.isClosingIn &&= this.isStillAwaited(follower);
      wantsChange ||= this.mustLeave(follower) || this.mayJoin(follower);
    }
    if (wantsChange && this.round?.isBusy === false) this.keeper.enqueue(this);
  }

  /**
   * A proposal either drops or adds, so that a joiner whom the controller refuses can't keep a laggard in. For the same
   * reason one that is to end a doubt adds nobody: it only has to move the partition epoch on.
   */
  nextAttempt(): IsrAttempt | undefined {
    const { round, followers, log } = this;
    if (round === undefined || round.isBusy) return undefined;
    const laggards = followers.filter((follower) => this.mustLeave(follower)).map(({ id }) => id);
    const mayGrow = laggards.length === 0 && !round.isInDoubt;
    const joiners = mayGrow ? followers.filter((follower) => this.mayJoin(follower)) : [];
    if (mayGrow && joiners.length === 0) return undefined;
    round.isBusy = true;
    for (const joiner of joiners) joiner.isJoining = true;
    const { leaderEpoch, partitionEpoch, isr } = this.state;
    const proposal = {
      topicId: log.topicId,
      partition: log.partition,
      leaderEpoch,
      partitionEpoch,
      isr: [...isr.filter((id) => !laggards.includes(id)), ...joiners.map(({ id }) => id)],
      joiners: joiners.map(({ id, brokerEpoch }) => ({ id, epoch: brokerEpoch })),
    };
    return { proposal, laggards, settle: (outcome) => this.settle(round, outcome) };
  }

  close(): void {
    this.round?.retryTimer?.cancel();
    this.round = undefined;
  }

  private adopt(state: PartitionImage): void {
    const { brokerId } = this.keeper.parts;
    this.state = state;
    this.followers = state.replicas
      .filter((id) => id !== brokerId)
      .map((id) => this.follower(id) ?? new FollowerProgress(id));
    for (const follower of this.followers) {
      const isInIsr = state.isr.includes(follower.id);
      if (isInIsr && !follower.isInIsr) {
        follower.caughtUpMs = this.keeper.awakeMs();
        follower.missedSinceMs = Infinity;
        follower.patience.restore();
      }
      follower.isInIsr = isInIsr;
      follower.isJoining = follower.isClosingIn = follower.isConfirmed = false;
    }
  }

  private settle(round: Round, outcome: IsrOutcome): void {
    if (round !== this.round || outcome === 'accepted') return;
    round.isInDoubt ||= outcome === 'unknown';
    round.retryTimer = this.keeper.parts.clock.after(round.backoff.nextMs(), () => {
      round.isBusy = false;
      this.review();
    });
    if (round.isInDoubt) return;
    for (const follower of this.followers) follower.isJoining = follower.isClosingIn = false;
    this.onReleased();
  }

  private silentMs({ contact: { silentSinceMs } }: FollowerProgress): number {
    return silentSinceMs === Infinity ? 0 : this.keeper.parts.clock.monotonicMs() - silentSinceMs;
  }

  private isFollowing(follower: FollowerProgress): boolean {
    return follower.isAsking && this.silentMs(follower) < LONGEST_USUAL_SILENCE_MS;
  }

  private isLagging(follower: FollowerProgress, limitMs = this.keeper.parts.lagTimeMaxMs): boolean {
    return isLagging(follower, this.log.logEndOffset, this.keeper.awakeMs(), limitMs);
  }

  private mustLeave(follower: FollowerProgress): boolean {
    if (!follower.isInIsr) return false;
    return this.isLagging(follower) || this.keeper.awakeMs() - follower.missedSinceMs > this.keeper.parts.lagTimeMaxMs;
  }

  /** Reaching a watermark that stands still isn't enough: one that lags would be dropped again at once. */
  private isCandidate(follower: FollowerProgress): boolean {
    const { brokers } = this.keeper.parts.cluster.image;
    return !follower.isInIsr && isAdmissible(follower, this.state, brokers) && !this.isLagging(follower);
  }

  private isWorthAwaiting(follower: FollowerProgress): boolean {
    return follower.keepsPace && this.isCandidate(follower) && !this.isLagging(follower, CLOSING_IN_WAIT_MS);
  }

  private isStillAwaited(follower: FollowerProgress): boolean {
    return this.isCandidate(follower) && follower.patience.goOnWaiting(this.keeper.awakeMs());
  }

  private mayJoin(follower: FollowerProgress): boolean {
    return this.isCandidate(follower) && hasAllCommitted(follower, this.log.highWatermark, this.epochStartOffset);
  }
}
