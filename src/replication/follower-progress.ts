import { Patience } from './patience';

const UNKNOWN = -1;
/** One repeat may only mean that a reply was lost. */
const FIRST_SUSPICIOUS_REPEAT = 2;

/** What a follower's fetches arrive through. It hears from the follower also while this partition has no news. */
export interface Contact {
  /** When its last fetch ended, by the monotonic clock. Infinity while one is being served. */
  readonly silentSinceMs: number;
}

const NO_CONTACT: Contact = { silentSinceMs: -Infinity };

/** What a fetch says of its sender's log, once it is known to be a prefix of the leader's. */
export interface FollowerPosition {
  readonly brokerEpoch: number;
  readonly logStartOffset: number;
  readonly logEndOffset: number;
  readonly contact: Contact;
}

/** What a leader knows of one follower, in one leader epoch. Times are the `IsrKeeper`'s. */
export class FollowerProgress implements FollowerPosition {
  brokerEpoch = UNKNOWN;
  logStartOffset = UNKNOWN;
  logEndOffset = UNKNOWN;
  contact = NO_CONTACT;
  /** It has all that the leader had at this time. */
  caughtUpMs = -Infinity;
  /** It has fetched since the partition last changed. Before that it may have been removed, or have lost its log. */
  isConfirmed = false;
  /** Its session asks for this partition, in a way that passes our checks. */
  isAsking = false;
  /** Since when a producer has been turned away because it doesn't follow us. */
  missedSinceMs = Infinity;
  /** Its last fetch began at or past where the leader's log ended at the one before. */
  keepsPace = false;

  isInIsr = false;
  /** A proposal that adds it may have been applied, or may still be. */
  isJoining = false;
  /** Out of the ISR, with nothing but the last step to the watermark in the way. */
  isClosingIn = false;
  readonly patience = new Patience();

  private leaderEndAtLastFetch = Infinity;
  /** Under a steady stream it is never at the log end, so it is timed against where that was a while ago. */
  private milestoneOffset = UNKNOWN;
  private milestoneMs = -Infinity;
  private sentOffset = UNKNOWN;
  private repeatCount = 0;
  private suspiciousRepeat = FIRST_SUSPICIOUS_REPEAT;

  constructor(readonly id: number) {}

  fetched(position: FollowerPosition, leaderEndOffset: number, nowMs: number): void {
    if (position.brokerEpoch !== this.brokerEpoch) this.startOver(position.brokerEpoch);
    const { logEndOffset } = position;
    this.logStartOffset = position.logStartOffset;
    this.logEndOffset = logEndOffset;
    this.contact = position.contact;
    this.isConfirmed = this.isAsking = true;
    this.missedSinceMs = Infinity;
    this.keepsPace = logEndOffset >= this.leaderEndAtLastFetch;
    this.leaderEndAtLastFetch = leaderEndOffset;
    if (logEndOffset < this.milestoneOffset) return;
    this.caughtUpMs = logEndOffset >= leaderEndOffset ? nowMs : Math.max(this.caughtUpMs, this.milestoneMs);
    this.milestoneOffset = leaderEndOffset;
    this.milestoneMs = nowMs;
  }

  /**
   * It is being sent the records at its log end. Returns whether they have been sent so often that our copy is worth a
   * check. That gets rarer each time, since a follower with a full disk also keeps asking.
   */
  noteSent(): boolean {
    if (this.sentOffset !== this.logEndOffset) {
      this.sentOffset = this.logEndOffset;
      this.repeatCount = 0;
      this.suspiciousRepeat = FIRST_SUSPICIOUS_REPEAT;
      return false;
    }
    if (++this.repeatCount < this.suspiciousRepeat) return false;
    this.suspiciousRepeat *= 2;
    return true;
  }

  /** What an earlier registration achieved proves nothing. An ISR member's time runs on. */
  private startOver(brokerEpoch: number): void {
    this.brokerEpoch = brokerEpoch;
    this.leaderEndAtLastFetch = Infinity;
    this.milestoneOffset = UNKNOWN;
    this.milestoneMs = -Infinity;
    if (!this.isInIsr) this.caughtUpMs = -Infinity;
  }
}
