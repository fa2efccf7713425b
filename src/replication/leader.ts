import { Queue } from '../base/queue';
import { ErrorCode } from '../protocol/error-codes';
import type { AppendResult } from '../storage/append-result';
import type { Log } from '../storage/log';

const UNKNOWN_EPOCH = -1;

export interface LeaderWatcher {
  /** The high watermark moved, or the leader closed. Called in the middle of an append, so only take note. */
  leaderChanged(): void;
}

interface CommitWaiter {
  readonly endOffset: number;
  readonly done: (errorCode: ErrorCode) => void;
}

/** This broker's leadership of one partition, for one leader epoch. */
export class Leader {
  /** Why it no longer leads; NONE while it does. */
  closedWith: ErrorCode = ErrorCode.NONE;
  /** Mostly in offset order. A retried batch may wait behind later ones, which only delays its reply. */
  private readonly commitWaiters = new Queue<CommitWaiter>();
  private readonly watchers = new Set<LeaderWatcher>();

  constructor(
    readonly log: Log,
    readonly epoch: number,
  ) {
    log.beginEpoch(epoch);
    log.onSettled = () => this.advanceHighWatermark();
    this.advanceHighWatermark();
  }

  /** A client that knows another epoch may have missed a truncation, or we may have been deposed. */
  checkEpoch(currentLeaderEpoch: number): ErrorCode {
    if (currentLeaderEpoch === UNKNOWN_EPOCH || currentLeaderEpoch === this.epoch) return ErrorCode.NONE;
    return currentLeaderEpoch < this.epoch ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH;
  }

  /** One validated batch, on a leader that is still open. */
  append(batch: Buffer): AppendResult {
    const result = this.log.appendAsLeader(batch, this.epoch);
    if (result.errorCode === ErrorCode.NONE) this.advanceHighWatermark();
    return result;
  }

  isCommitted(endOffset: number): boolean {
    return endOffset <= this.log.highWatermark;
  }

  /** Calls back once, perhaps at once. With an error, the records may or may not stay. */
  whenCommitted(endOffset: number, done: (errorCode: ErrorCode) => void): void {
    if (this.closedWith !== ErrorCode.NONE) done(this.closedWith);
    else if (this.isCommitted(endOffset)) done(ErrorCode.NONE);
    else this.commitWaiters.push({ endOffset, done });
  }

  watch(watcher: LeaderWatcher): void {
    this.watchers.add(watcher);
  }

  unwatch(watcher: LeaderWatcher): void {
    this.watchers.delete(watcher);
  }

  close(errorCode: ErrorCode): void {
    if (this.closedWith !== ErrorCode.NONE) return;
    this.closedWith = errorCode;
    for (let waiter = this.commitWaiters.shift(); waiter; waiter = this.commitWaiters.shift()) waiter.done(errorCode);
    for (const watcher of this.watchers) watcher.leaderChanged();
  }

  /** The leader is the only replica, so whatever has met the flush policy is committed. */
  private advanceHighWatermark(): void {
    const { log, commitWaiters } = this;
    if (this.closedWith !== ErrorCode.NONE || log.settledOffset <= log.highWatermark) return;
    log.advanceHighWatermark(log.settledOffset);
    for (let next = commitWaiters.first(); next && this.isCommitted(next.endOffset); next = commitWaiters.first()) {
      commitWaiters.shift();
      next.done(ErrorCode.NONE);
    }
    for (const watcher of this.watchers) watcher.leaderChanged();
  }
}
