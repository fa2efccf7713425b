import type { Timer } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import { isFullRequest } from '../../replication/session-numbers';
import type { FetchCall } from './fetch-call';
import type { FollowerSession, SessionUser } from './follower-sessions';
import type { PartitionFeed } from './partition-feed';
import { addRecords, type PartitionRead } from './partition-read';
import { ReadPass, type PartitionReader } from './read-pass';

/** The shortest wait for our image to catch up with a follower's. */
const MIN_RECHECK_MS = 5;

/**
 * Takes a follower's progress from its request, and sends what its partitions have up to their log ends. With too little
 * to send it waits, and looks again when one of them changes. A watermark that has moved goes with the next reply.
 */
export class FollowerFetch implements PartitionReader<PartitionFeed>, SessionUser {
  private state: 'reading' | 'parked' | 'ended' = 'reading';
  private readonly isIncremental: boolean;
  private readonly startMs: number;
  /** Those of the pass under way. */
  private feeds: readonly PartitionFeed[] = [];
  private isWoken = false;
  private hasThrottledRecords = false;
  /** When a throttle, or a partition that we don't lead yet, is worth another look. */
  private recheckMs = Infinity;
  private timer: Timer | undefined;

  constructor(
    private readonly call: FetchCall,
    private readonly session: FollowerSession,
  ) {
    this.isIncremental = !isFullRequest(call.request);
    this.startMs = call.clock.monotonicMs();
  }

  get isWanted(): boolean {
    return this.state !== 'ended';
  }

  start(): void {
    const { call, session } = this;
    session.beginServing(this);
    // Producers wait for this, so it comes before any read that may go to the disk.
    for (const feed of session.due) feed.look(call, true);
    call.exchange.onAbandoned = () => {
      if (this.end()) call.exchange.skipReply();
    };
    this.readDue();
  }

  /** Looks on the next turn, so that all the appends of this one go into a single reply. */
  wake(): void {
    if (this.isWoken) return;
    this.isWoken = true;
    if (this.state === 'parked') this.call.clock.nextTurn(this.resume);
  }

  supersede(): void {
    if (this.end()) this.call.exchange.reply({ errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND });
  }

  read(feed: PartitionFeed, budgetBytes: number, atLeastOneBatch: boolean): PartitionRead | Promise<PartitionRead> {
    const read = feed.look(this.call, false);
    if (feed.isEarly) {
      const waitedMs = this.call.clock.monotonicMs() - feed.earlySinceMs;
      this.recheckMs = Math.min(this.recheckMs, Math.max(MIN_RECHECK_MS, Math.ceil(waitedMs / 2)));
    }
    if (read.leader === undefined || feed.target.wanted.fetchOffset === read.leader.log.logEndOffset) return read;
    const { throttle } = feed;
    if (throttle === undefined) return addRecords(read, budgetBytes, atLeastOneBatch, 'log-end');
    const waitMs = throttle.waitMs();
    if (waitMs > 0) {
      this.recheckMs = Math.min(this.recheckMs, waitMs);
      return read;
    }
    const count = (counted: PartitionRead): PartitionRead => {
      throttle.record(counted.region?.length ?? 0);
      this.hasThrottledRecords ||= counted.region !== null;
      return counted;
    };
    const oneSecondsBytes = Math.min(budgetBytes, throttle.bytesPerSecond());
    const throttled = addRecords(read, oneSecondsBytes, atLeastOneBatch, 'log-end');
    return throttled instanceof Promise ? throttled.then(count) : count(throttled);
  }

  allRead(reads: readonly PartitionRead[], readBytes: number): void {
    const { request, maxBytes, clock } = this.call;
    const leftMs = this.startMs + request.maxWaitMs - clock.monotonicMs();
    const hasEnough = readBytes >= Math.min(request.minBytes, maxBytes) || this.hasThrottledRecords;
    if (hasEnough || leftMs <= 0 || reads.some((read, index) => this.isUrgent(read, this.feeds[index]))) {
      this.reply(reads);
      return;
    }
    this.state = 'parked';
    if (this.isWoken) clock.nextTurn(this.resume);
    else this.timer = clock.after(Math.min(Math.ceil(leftMs), this.recheckMs), this.resume);
  }

  private readonly resume = (): void => {
    if (this.state !== 'parked') return;
    this.timer?.cancel();
    this.state = 'reading';
    // Its next request is then refused in the usual way.
    if (this.call.rights.onCluster('CLUSTER_ACTION')) this.readDue();
    else this.supersede();
  };

  private readDue(): void {
    this.isWoken = false;
    this.recheckMs = Infinity;
    this.feeds = [...this.session.due];
    new ReadPass(this, this.feeds, this.call.maxBytes, this.call.clock).run();
  }

  /** An error that the follower has already heard, or that may pass by itself, would only make both sides spin. */
  private isUrgent(read: PartitionRead, feed: PartitionFeed | undefined): boolean {
    if (feed === undefined || feed.isEarly) return false;
    if (read.errorCode !== ErrorCode.NONE) return read.errorCode !== feed.toldError;
    const startMoved = this.isIncremental && read.logStartOffset !== read.target.toldLogStartOffset;
    return startMoved || read.divergingEpoch !== undefined || read.endsSegment || feed.needsNewRequest;
  }

  private reply(reads: readonly PartitionRead[]): void {
    const { call, session, feeds, isIncremental } = this;
    // Told of an error, a follower backs off, and our image is mostly only a moment behind its own.
    const patientSinceMs = isIncremental ? call.clock.monotonicMs() - call.request.maxWaitMs : Infinity;
    const told = reads.filter((read, index) => {
      const feed = feeds[index];
      if (feed === undefined || (feed.isEarly && feed.earlySinceMs > patientSinceMs)) return false;
      feed.toldError = read.errorCode;
      return true;
    });
    const plan = { sessionId: session.id, incremental: isIncremental, targets: session.targets };
    const response = call.replies.build(plan, told, call);
    for (const [index, feed] of feeds.entries()) {
      if (feed.isQuiet) session.due.delete(feed);
      if (!reads[index]?.region) continue;
      feed.recordsSent();
      // One that was served goes last, so that a tight byte limit doesn't starve the others.
      if (session.due.delete(feed)) session.due.add(feed);
    }
    this.end();
    call.exchange.reply(response);
  }

  /** Returns false when it had ended before. */
  private end(): boolean {
    if (this.state === 'ended') return false;
    this.state = 'ended';
    this.timer?.cancel();
    this.session.endServing(this.call.clock.monotonicMs());
    return true;
  }
}
