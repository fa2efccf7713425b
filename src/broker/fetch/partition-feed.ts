import type { BrokerIdentity } from '../../metadata/replica-control';
import { ErrorCode } from '../../protocol/error-codes';
import type { Contact, FollowerProgress } from '../../replication/follower-progress';
import type { Leader, LeaderWatcher } from '../../replication/leader';
import type { Throttle } from '../../replication/throttle';
import type { FetchCall } from './fetch-call';
import type { FetchTarget } from './fetch-target';
import { checkPosition, failedRead, findLeader, type PartitionRead } from './partition-read';

/** What a follower is told when its image is ahead of ours. */
const ERRORS_OF_AN_EARLY_FETCH: readonly ErrorCode[] = [
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_LEADER_EPOCH,
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
];

export interface FeedSession extends Contact {
  readonly sender: BrokerIdentity;
  markDue(feed: PartitionFeed, canWait: boolean): void;
}

/** One partition in a follower's session. It watches its leader, so that the session needn't look at a quiet one. */
export class PartitionFeed implements LeaderWatcher {
  /** Since when every look has ended in an error that our next image may mend; Infinity when the last didn't. */
  earlySinceMs = Infinity;
  toldError: ErrorCode = ErrorCode.NONE;
  /** Set while the follower's position passes every check. */
  private source: { readonly leader: Leader; readonly follower: FollowerProgress } | undefined;

  constructor(
    readonly target: FetchTarget,
    private readonly session: FeedSession,
  ) {}

  get isEarly(): boolean {
    return this.earlySinceMs !== Infinity;
  }

  /** The follower is in sync and knows all that we do, so there is nothing to do until the leader changes. */
  get isQuiet(): boolean {
    return this.lacksAtMostWatermark() && this.target.toldHighWatermark === this.source?.leader.log.highWatermark;
  }

  /** It can't join the ISR before its next request. */
  get needsNewRequest(): boolean {
    const follower = this.source?.follower;
    return follower !== undefined && !follower.isInIsr && !follower.isConfirmed;
  }

  get throttle(): Throttle | undefined {
    return this.source?.leader.throttleFor(this.source.follower);
  }

  leaderChanged(): void {
    this.session.markDue(this, this.lacksAtMostWatermark());
  }

  /** Checks the follower's position, which counts as its progress in a new request, or when it first passes. */
  look(call: FetchCall, isNewRequest: boolean): PartitionRead {
    const { target, session } = this;
    const { sender } = session;
    const leader = findLeader(call, target);
    if (typeof leader === 'number') return this.refuse(failedRead(target, leader), call);
    const { currentLeaderEpoch, fetchOffset, logStartOffset } = target.wanted;
    const follower = leader.follower(sender.id);
    if (follower === undefined && currentLeaderEpoch >= 0) {
      return this.refuse(failedRead(target, ErrorCode.UNKNOWN_LEADER_EPOCH), call);
    }
    if (follower === undefined || currentLeaderEpoch < 0 || leader.isStale(follower, sender.epoch)) {
      return this.refuse(failedRead(target, ErrorCode.NOT_LEADER_OR_FOLLOWER), call);
    }
    const read = checkPosition(leader, target);
    if (read.divergingEpoch !== undefined) return this.refuse(read, call);
    if (read.errorCode !== ErrorCode.NONE) {
      // A follower that is out of range starts again from our log start.
      const { log } = leader;
      return this.refuse({ ...read, highWatermark: log.highWatermark, logStartOffset: log.logStartOffset }, call);
    }
    const isNewSource = this.source?.follower !== follower;
    if (isNewSource) this.attach(leader, follower);
    if (isNewSource || isNewRequest) {
      const logEndOffset = leader.log.skipLostTail(fetchOffset);
      leader.followerFetched(follower, { brokerEpoch: sender.epoch, logStartOffset, logEndOffset, contact: session });
    }
    return read;
  }

  recordsSent(): void {
    if (this.source?.follower.noteSent()) this.source.leader.suspectDamageAt(this.target.wanted.fetchOffset);
  }

  /** The follower no longer asks for the partition, or not in a way that we can serve. */
  drop(): void {
    if (this.source !== undefined) this.source.follower.isAsking = false;
    this.detach();
  }

  detach(): void {
    this.source?.leader.followerWatchers.delete(this);
    this.source = undefined;
  }

  private lacksAtMostWatermark(): boolean {
    if (this.source === undefined) return false;
    const { leader, follower } = this.source;
    const { logEndOffset, logStartOffset } = leader.log;
    const hasBothEnds = follower.logEndOffset === logEndOffset && this.target.toldLogStartOffset === logStartOffset;
    return hasBothEnds && follower.isInIsr && leader.closedWith === ErrorCode.NONE;
  }

  private attach(leader: Leader, follower: FollowerProgress): void {
    this.detach();
    this.source = { leader, follower };
    this.earlySinceMs = Infinity;
    // A follower takes our offsets only from a reply that finds the logs in agreement.
    this.target.toldHighWatermark = this.target.toldLogStartOffset = -1;
    leader.followerWatchers.add(this);
  }

  private refuse(read: PartitionRead, { clock }: FetchCall): PartitionRead {
    this.drop();
    const isEarly = ERRORS_OF_AN_EARLY_FETCH.includes(read.errorCode);
    this.earlySinceMs = isEarly ? Math.min(this.earlySinceMs, clock.monotonicMs()) : Infinity;
    return read;
  }
}
