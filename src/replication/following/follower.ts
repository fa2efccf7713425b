import type { Backoff } from '../../base/backoff';
import type { PartitionImage } from '../../metadata/cluster-image';
import type { TopicPolicy } from '../../metadata/topic-policy';
import type { Clock } from '../../ports/clock';
import type { FetchResponse } from '../../protocol/apis/fetch';
import { ErrorCode } from '../../protocol/error-codes';
import { NO_LEADER_EPOCH } from '../../protocol/records/batch-header';
import type { Log } from '../../storage/log';
import type { Throttle } from '../throttle';
import { fetchBackoff } from './backoff';
import { truncationOffset } from './divergence';

/** So that a throttle which is raised or lifted takes effect soon. */
const LONGEST_THROTTLED_REST_MS = 1000;
const LOG_START_RETRY_MS = 1000;

type PartitionReply = FetchResponse['responses'][number]['partitions'][number];

/** To the leader, asking for `fetchOffset` is a promise that we hold all below it. */
export interface FetchPosition {
  readonly fetchOffset: number;
  readonly lastFetchedEpoch: number;
  readonly logStartOffset: number;
}

/** Promises nothing, and has the leader say where its log starts. */
const PROBE: FetchPosition = { fetchOffset: 0, lastFetchedEpoch: NO_LEADER_EPOCH, logStartOffset: 0 };

/** What fetches for a follower. Each call also has it look at the follower's `position` again. */
export interface FetchSource {
  offer(follower: Follower): void;
  /** The follower waits for its disk, and will be offered when that is done. */
  expect(follower: Follower): void;
  /** Calls `resume` after the delay. */
  rest(follower: Follower, delayMs: number): void;
  remove(follower: Follower): void;
  noteFailure(follower: Follower, errorCode: number): void;
}

export interface FollowerParts {
  readonly brokerId: number;
  readonly throttle: Pick<Throttle, 'waitMs' | 'record'>;
  readonly backoffMs: number;
  readonly clock: Clock;
  truncated(log: Log, oldEndOffset: number): void;
  renewed(log: Log): void;
}

/** Makes one log a copy of its leader's, for one leader epoch. */
export class Follower {
  readonly epoch: number;
  /** Undefined while it mustn't be fetched. */
  position: FetchPosition | undefined;

  /** It was in sync or eligible when the epoch began, so all that it has deleted was in the leader's log too. */
  private readonly isVouchedFor: boolean;
  /**
   * A move is adding it, so its log may be from an earlier stay, and the others have since dropped tombstones and markers
   * without waiting for it.
   */
  private readonly mayBeOutdated: boolean;
  /** The log end is known to be a place in the leader's log, with the same records before it. */
  private isAnchored = false;
  private isThrottled = false;
  private awaitsThrottle = false;
  private awaitsFlush = false;
  private isClosed = false;
  private readonly backoff: Backoff;
  /** Only ever from a reply that found the logs in agreement; −1 before the first. */
  private leaderHighWatermark = -1;
  private leaderStartOffset = -1;
  private isMovingStart = false;

  /** No truncation of the log may be under way. */
  constructor(
    readonly log: Log,
    state: PartitionImage,
    policy: TopicPolicy,
    isOfThisStay: boolean,
    private readonly source: FetchSource,
    private readonly parts: FollowerParts,
  ) {
    this.epoch = state.leaderEpoch;
    this.isVouchedFor = state.isr.includes(parts.brokerId) || state.eligible.includes(parts.brokerId);
    const isNewcomer = state.adding.includes(parts.brokerId) && !state.lastEligible.includes(parts.brokerId);
    this.mayBeOutdated = policy.compacts && isNewcomer && !isOfThisStay && !this.isEmpty;
    this.backoff = fetchBackoff(parts.backoffMs);
    this.update(state, policy);
    log.onSettled = () => {
      if (this.awaitsFlush || this.position !== undefined) this.resume();
    };
    this.resume();
  }

  /** Its log holds nothing from before the broker last became a replica. */
  get isOfThisStay(): boolean {
    return this.isAnchored || !this.mayBeOutdated;
  }

  /** Within the same leader epoch. */
  update(state: PartitionImage, policy: TopicPolicy): void {
    const { brokerId } = this.parts;
    // Commits wait for an in-sync replica, so that is never held back.
    this.isThrottled = !state.isr.includes(brokerId) && policy.throttlesFollower(this.log.partition, brokerId);
    if (this.awaitsThrottle && !this.isThrottled) this.resume();
  }

  /** The answer to `position`. Its records needn't outlive the call. */
  receive(reply: PartitionReply): void {
    if (reply.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) this.leaveRange(reply.logStartOffset);
    else if (reply.errorCode !== ErrorCode.NONE) this.backOff(reply.errorCode);
    else if (reply.divergingEpoch.endOffset >= 0) this.truncate(reply);
    else if (this.provesNothing(reply.logStartOffset)) this.startAt(reply.logStartOffset);
    else this.agree(reply);
  }

  /** Asks for what comes next, as soon as the flush policy and the throttle allow. */
  resume(): void {
    // This may touch the disk, and a failure there closes us.
    if (!this.isClosed) this.takeLeaderOffsets();
    if (this.isClosed) return;
    const { log, source } = this;
    this.awaitsFlush = log.settledOffset < log.logEndOffset;
    const throttledMs = this.isThrottled && !this.isCaughtUp ? this.parts.throttle.waitMs() : 0;
    this.awaitsThrottle = throttledMs > 0;
    if (this.awaitsFlush) {
      this.position = undefined;
      source.expect(this);
    } else if (this.awaitsThrottle) {
      this.position = undefined;
      source.rest(this, Math.min(throttledMs, LONGEST_THROTTLED_REST_MS));
    } else {
      this.offerPosition();
    }
  }

  /** A truncation that it began goes on: wait for the log to settle. */
  close(): void {
    this.isClosed = true;
    this.position = undefined;
    this.source.remove(this);
  }

  private get isEmpty(): boolean {
    return this.log.lastBatchEpoch === NO_LEADER_EPOCH;
  }

  /** The leader is about to take it into the ISR, and commits already wait for it. */
  private get isCaughtUp(): boolean {
    return this.leaderHighWatermark >= 0 && this.log.logEndOffset >= this.leaderHighWatermark;
  }

  private offerPosition(): void {
    const { logEndOffset, lastBatchEpoch, logStartOffset } = this.log;
    if (this.position?.fetchOffset === logEndOffset && this.position.logStartOffset === logStartOffset) return;
    // An empty log has no epoch to compare, and after an unclean election the leader may have new records below its end.
    const isBeyondComparing = this.mayBeOutdated || (this.isEmpty && logEndOffset > 0);
    const mustProbe = !this.isAnchored && !this.isVouchedFor && isBeyondComparing;
    this.position = mustProbe ? PROBE : { fetchOffset: logEndOffset, lastFetchedEpoch: lastBatchEpoch, logStartOffset };
    this.source.offer(this);
  }

  private agree({ records, highWatermark, logStartOffset }: PartitionReply): void {
    this.isAnchored = true;
    this.leaderHighWatermark = highWatermark;
    this.leaderStartOffset = logStartOffset;
    if (records !== null && records.length > 0) {
      const errorCode = this.append(records);
      if (errorCode !== ErrorCode.NONE) {
        this.backOff(errorCode);
        return;
      }
    }
    this.backoff.reset();
    this.resume();
  }

  private append(records: Buffer): ErrorCode {
    const { log } = this;
    const { logEndOffset } = log;
    if (this.isThrottled) this.parts.throttle.record(records.length);
    const errorCode = log.appendAsFollower(records);
    const committedOffset = Math.min(this.leaderHighWatermark, log.logEndOffset);
    if (committedOffset > logEndOffset) log.compaction.copiedCommitted(committedOffset);
    // A leader sends its first batch whole, so one that seems cut short has a damaged length.
    return errorCode === ErrorCode.NONE && log.logEndOffset === logEndOffset ? ErrorCode.CORRUPT_MESSAGE : errorCode;
  }

  private takeLeaderOffsets(): void {
    const { log } = this;
    const committedOffset = Math.min(this.leaderHighWatermark, log.settledOffset);
    if (committedOffset > log.highWatermark) log.advanceHighWatermark(committedOffset);
    const startOffset = Math.min(this.leaderStartOffset, log.highWatermark);
    if (startOffset <= log.logStartOffset || this.isMovingStart) return;
    this.isMovingStart = true;
    void log.advanceLogStart(startOffset).then((errorCode) => {
      if (errorCode === ErrorCode.NONE) this.endStartMove();
      else if (!this.isClosed) this.parts.clock.after(LOG_START_RETRY_MS, () => this.endStartMove());
    });
  }

  /** The leader waits to hear of our log start, and sends an idle partition no reply that would make us look again. */
  private endStartMove(): void {
    this.isMovingStart = false;
    if (this.position !== undefined) this.resume();
  }

  private truncate({ divergingEpoch, logStartOffset: leaderStartOffset }: PartitionReply): void {
    const { log } = this;
    const { logEndOffset } = log;
    const offset = truncationOffset(log, divergingEpoch);
    if (offset < 0 || offset >= logEndOffset) {
      this.backOff(ErrorCode.UNKNOWN_SERVER_ERROR);
    } else if (this.isBeyondProof(offset, leaderStartOffset)) {
      this.startAt(leaderStartOffset);
    } else {
      this.afterChange(log.truncateTo(offset), () => {
        this.parts.truncated(log, logEndOffset);
        this.resume();
      });
    }
  }

  /** Of a reply that found no divergence. A leader can find none in what it has deleted. */
  private provesNothing(leaderStartOffset: number): boolean {
    if (this.position === PROBE) return true;
    return !this.isAnchored && !this.isEmpty && this.isBeyondProof(this.log.logEndOffset, leaderStartOffset);
  }

  /**
   * Whether the records below the offset must go, since none is in both logs and nothing else shows that they were the
   * leader's. If they were not, their producers' retries would be acknowledged as duplicates.
   */
  private isBeyondProof(endOffset: number, leaderStartOffset: number): boolean {
    const { logStartOffset, highWatermark } = this.log;
    if (endOffset > Math.max(logStartOffset, leaderStartOffset)) return false;
    return !this.isVouchedFor || endOffset > highWatermark;
  }

  /** Records ahead of the leader's are only ever dropped by epoch, never on this answer. */
  private leaveRange(leaderStartOffset: number): void {
    const { logEndOffset } = this.log;
    const isElsewhere = this.isEmpty ? logEndOffset !== leaderStartOffset : logEndOffset < leaderStartOffset;
    if (this.position === PROBE || isElsewhere) this.startAt(leaderStartOffset);
    else this.backOff(ErrorCode.OFFSET_OUT_OF_RANGE);
  }

  private startAt(leaderStartOffset: number): void {
    const { log, isEmpty } = this;
    const { logEndOffset } = log;
    const isOutdated = this.mayBeOutdated && this.position === PROBE;
    const started = (): void => {
      if (isOutdated) this.parts.renewed(log);
      else if (!isEmpty) this.parts.truncated(log, logEndOffset);
      this.isAnchored = true;
      this.resume();
    };
    if (isEmpty && logEndOffset === leaderStartOffset) started();
    else this.afterChange(log.restartAt(leaderStartOffset), started);
  }

  private afterChange(change: Promise<ErrorCode>, carryOn: () => void): void {
    this.position = undefined;
    this.source.expect(this);
    void change.then((errorCode) => {
      if (errorCode !== ErrorCode.NONE) this.backOff(errorCode);
      else if (!this.isClosed) carryOn();
    });
  }

  private backOff(errorCode: number): void {
    if (this.isClosed) return;
    this.position = undefined;
    this.source.noteFailure(this, errorCode);
    this.source.rest(this, this.backoff.nextMs());
  }
}
