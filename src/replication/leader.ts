import { Roster } from '../base/roster';
import type { PartitionImage } from '../metadata/cluster-image';
import type { TopicPolicy } from '../metadata/topic-policy';
import { ErrorCode } from '../protocol/error-codes';
import type { Marker } from '../protocol/records/control-batch';
import { type AppendResult, refusedAppend } from '../storage/append-result';
import type { Log } from '../storage/log';
import { DamageWatch } from './damage-watch';
import type { FollowerPosition, FollowerProgress } from './follower-progress';
import type { Checked, IsrKeeper } from './isr-keeper';
import { holdsWatermark, isUnderMinimum, lowWatermark, nextHighWatermark } from './isr-rules';
import { OffsetWaiters, type Wait, type WaitCallback } from './offset-waiters';
import { ReplicaSet } from './replica-set';
import type { Throttle } from './throttle';
import { Traffic } from './topic-traffic';
import { WriteGuards } from './write-guards';

const UNKNOWN_EPOCH = -1;

export interface LeaderWatcher {
  /** Called in the middle of an append, so only take note. */
  leaderChanged(): void;
}

/**
 * This broker's leadership of one partition, for one leader epoch. Each `when…` method calls back once: with NONE, or
 * with why the offset may never be reached. When it does so at once, it returns no `Wait`.
 */
export class Leader implements Checked {
  readonly epoch: number;
  /** Why it no longer leads; NONE while it does. */
  closedWith: ErrorCode = ErrorCode.NONE;
  /** Nothing is committed meanwhile. */
  isUnderMinimumIsr: boolean;
  /** Told when the high watermark moves, and when the leader closes. */
  readonly consumerWatchers = new Roster<LeaderWatcher>();
  /** Told of those too, and when either end of the log moves or the partition's state changes. */
  readonly followerWatchers = new Set<LeaderWatcher>();
  /** Told of each marker right after its append. */
  onMarker: ((marker: Marker) => void) | undefined;
  /** Set by whoever holds batches for it, so that none comes after those that its successor takes. */
  beforeClose: (() => void) | undefined;

  private readonly epochStartOffset: number;
  private readonly replicas: ReplicaSet;
  private readonly damageWatch: DamageWatch;
  private readonly flushWaiters = new OffsetWaiters();
  private readonly commitWaiters = new OffsetWaiters();
  private readonly deletionWaiters = new OffsetWaiters();
  private announcedStartOffset: number;
  private announcedWatermark: number;
  private writeGuards: WriteGuards | undefined;

  constructor(
    readonly log: Log,
    state: PartitionImage,
    private policy: TopicPolicy,
    private readonly keeper: IsrKeeper,
    readonly traffic = new Traffic(),
  ) {
    this.epoch = state.leaderEpoch;
    this.epochStartOffset = log.logEndOffset;
    this.announcedStartOffset = log.logStartOffset;
    this.announcedWatermark = log.highWatermark;
    this.isUnderMinimumIsr = isUnderMinimum(state, policy.minInsyncReplicas);
    this.replicas = new ReplicaSet(log, state, this.epochStartOffset, keeper, () => this.advanceHighWatermark());
    this.damageWatch = new DamageWatch(log, this.replicas, keeper.parts.logger);
    log.beginEpoch(this.epoch);
    log.onSettled = () => {
      this.flushWaiters.reach(log.settledOffset);
      this.advanceHighWatermark();
    };
    this.update(state, policy);
  }

  /** Until it is, clients may have seen a higher watermark from the leader before. */
  get isWatermarkCurrent(): boolean {
    return this.log.highWatermark >= this.epochStartOffset;
  }

  /** Whether another broker may have led this partition before. */
  get mayHavePredecessor(): boolean {
    return this.epoch > 0 && (this.replicas.followers.length > 0 || this.keeper.parts.cluster.image.brokers.size > 1);
  }

  get guards(): WriteGuards {
    return (this.writeGuards ??= new WriteGuards());
  }

  get lowWatermark(): number {
    const { followers, state } = this.replicas;
    return lowWatermark(this.log.logStartOffset, followers, state, this.keeper.parts.cluster.image.brokers);
  }

  /** False when another broker may lead this partition by now, and have records that we lack. */
  confirmLeadership(): boolean {
    return this.replicas.confirmFollowed();
  }

  /** Within the leader epoch. */
  update(state: PartitionImage, policy: TopicPolicy): void {
    if (this.closedWith !== ErrorCode.NONE) return;
    const { replicas, keeper } = this;
    this.policy = policy;
    if (replicas.update(state)) this.followerWatchers.forEach(tell);
    if (replicas.followers.length > 0) keeper.startChecking(this);
    else keeper.stopChecking(this);
    this.isUnderMinimumIsr = isUnderMinimum(replicas.state, policy.minInsyncReplicas);
    if (this.isUnderMinimumIsr) this.commitWaiters.failAll(ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND);
    this.advanceHighWatermark();
    this.answerDeletions();
  }

  check(): void {
    this.replicas.review();
    this.advanceHighWatermark();
    this.announceLogStart();
    this.answerDeletions();
    this.damageWatch.review();
  }

  /** A client that knows another epoch may have missed a truncation, or we may have been deposed. */
  checkEpoch(currentLeaderEpoch: number): ErrorCode {
    if (currentLeaderEpoch === UNKNOWN_EPOCH || currentLeaderEpoch === this.epoch) return ErrorCode.NONE;
    return currentLeaderEpoch < this.epoch ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH;
  }

  /** One validated batch, on a leader that is still open. */
  append(batch: Buffer): AppendResult {
    const { log } = this;
    const endOffset = log.logEndOffset;
    const result = log.appendAsLeader(batch, this.epoch);
    if (log.logEndOffset !== endOffset) this.grewFrom(endOffset, batch.length);
    return result;
  }

  /** As `Log.appendRunAsLeader`. It takes none while the answer may depend on a batch's `acks`. */
  appendRun(batches: Buffer): number {
    if (this.closedWith !== ErrorCode.NONE || this.isUnderMinimumIsr) return 0;
    const endOffset = this.log.logEndOffset;
    const appendedBytes = this.log.appendRunAsLeader(batches, this.epoch);
    if (appendedBytes > 0) this.grewFrom(endOffset, appendedBytes);
    return appendedBytes;
  }

  /** `batch` is the marker's bytes. */
  appendMarker(marker: Marker, batch: Buffer, bumpsEpoch: boolean): AppendResult {
    const { producerId, producerEpoch } = marker;
    // It is a late copy, and what is open is the transaction after its own.
    if (bumpsEpoch && this.log.hasOpenTransaction(producerId, producerEpoch)) {
      return refusedAppend(ErrorCode.INVALID_PRODUCER_EPOCH, 'The transaction that the marker is for has ended');
    }
    const result = this.append(batch);
    if (result.errorCode !== ErrorCode.NONE) return result;
    this.writeGuards?.markerCame(producerId, producerEpoch, bumpsEpoch);
    this.onMarker?.(marker);
    return result;
  }

  /** Undefined for a broker that holds no replica. */
  follower(brokerId: number): FollowerProgress | undefined {
    return this.replicas.follower(brokerId);
  }

  /** Whether a fetch under that broker epoch comes from a registration that has ended. */
  isStale(follower: FollowerProgress, senderEpoch: number): boolean {
    return this.replicas.isStale(follower, senderEpoch);
  }

  /** Only for a fetch in this leader epoch, whose sender's log is known not to diverge from ours. */
  followerFetched(follower: FollowerProgress, position: FollowerPosition): void {
    this.replicas.fetched(follower, position);
    this.advanceHighWatermark();
    this.answerDeletions();
  }

  /** A reader can't get past the offset. If our own copy turns out damaged, another replica is left to lead. */
  suspectDamageAt(offset: number): void {
    this.damageWatch.suspect(offset);
  }

  /** A follower that commits wait for is never held back. */
  throttleFor(follower: FollowerProgress): Throttle | undefined {
    if (holdsWatermark(follower)) return undefined;
    const { brokerId, leaderThrottle } = this.keeper.parts;
    return this.policy.throttlesLeader(this.log.partition, brokerId) ? leaderThrottle : undefined;
  }

  isFlushed(endOffset: number): boolean {
    return endOffset <= this.log.settledOffset;
  }

  isCommitted(endOffset: number): boolean {
    return endOffset <= this.log.highWatermark;
  }

  /** Once all below the offset has met this broker's flush policy. */
  whenFlushed(endOffset: number, done: WaitCallback): Wait | undefined {
    return this.wait(this.flushWaiters, endOffset, this.isFlushed(endOffset), done);
  }

  /** With an error, the records may or may not stay. */
  whenCommitted(endOffset: number, done: WaitCallback): Wait | undefined {
    const isCommitted = this.isCommitted(endOffset);
    if (isCommitted || !this.isUnderMinimumIsr || this.closedWith !== ErrorCode.NONE) {
      return this.wait(this.commitWaiters, endOffset, isCommitted, done);
    }
    done(ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND);
    return undefined;
  }

  /** For an offset that our own log start has reached: once that of every live replica has. */
  whenDeletedBefore(offset: number, done: WaitCallback): Wait | undefined {
    this.announceLogStart();
    return this.wait(this.deletionWaiters, offset, offset <= this.lowWatermark, done);
  }

  close(errorCode: ErrorCode): void {
    this.beforeClose?.();
    if (this.closedWith !== ErrorCode.NONE) return;
    this.closedWith = errorCode;
    this.keeper.stopChecking(this);
    this.replicas.close();
    for (const waiters of [this.flushWaiters, this.commitWaiters, this.deletionWaiters]) waiters.failAll(errorCode);
    this.consumerWatchers.forEach(tell);
    this.followerWatchers.forEach(tell);
  }

  private grewFrom(endOffset: number, byBytes: number): void {
    this.traffic.bytesIn += byBytes;
    this.traffic.recordsIn += this.log.logEndOffset - endOffset;
    this.replicas.appendedAt(endOffset);
    this.followerWatchers.forEach(tell);
    this.advanceHighWatermark();
  }

  private wait(waiters: OffsetWaiters, offset: number, isReached: boolean, done: WaitCallback): Wait | undefined {
    if (this.closedWith === ErrorCode.NONE && !isReached) return waiters.add(offset, done);
    done(this.closedWith);
    return undefined;
  }

  private advanceHighWatermark(): void {
    if (this.closedWith !== ErrorCode.NONE) return;
    const { log } = this;
    const current = log.highWatermark;
    const next = nextHighWatermark(current, log.settledOffset, this.replicas.followers, this.isUnderMinimumIsr);
    // A log that must read its disk for this moves the watermark later, and then calls `onSettled`.
    if (next > current) log.advanceHighWatermark(next);
    if (log.highWatermark === this.announcedWatermark) return;
    this.announcedWatermark = log.highWatermark;
    this.consumerWatchers.forEach(tell);
    this.followerWatchers.forEach(tell);
    this.commitWaiters.reach(log.highWatermark);
  }

  private announceLogStart(): void {
    if (this.announcedStartOffset === this.log.logStartOffset) return;
    this.announcedStartOffset = this.log.logStartOffset;
    this.followerWatchers.forEach(tell);
  }

  private answerDeletions(): void {
    if (!this.deletionWaiters.isEmpty) this.deletionWaiters.reach(this.lowWatermark);
  }
}

function tell(watcher: LeaderWatcher): void {
  watcher.leaderChanged();
}
