import type { TopicPartition } from '../../client/api/common';
import type { Owner, Verdict } from '../api/groups';
import type { Ahead } from './look-ahead';

export interface PartitionSample extends TopicPartition {
  readonly committedOffset: number | null;
  /** Null if its leader didn't say. */
  readonly endOffset: number | null;
  /** `unknown` while the group rebalances, and in a kind of group whose members can't be described. */
  readonly owner: Owner | 'none' | 'unknown';
}

/** How one group gets on in one partition. It has no clock: all its times are those of its samples. */
export class PartitionProgress {
  /** The last that was known, so that an outage doesn't look like catching up. */
  endOffset: number | null = null;
  stillSinceMs: number;
  wasSeenToMove = false;
  lookedAheadAtMs = 0;
  /** Since when an owner has had lag here and committed nothing. A change of owner, as in a crash loop, is no progress. */
  private waitingSinceMs: number | undefined;
  private ahead: Ahead | undefined;

  constructor(
    public sample: PartitionSample,
    private sampledAtMs: number,
  ) {
    this.stillSinceMs = sampledAtMs;
    this.take(sample, sampledAtMs);
  }

  get lag(): number | null {
    const { committedOffset } = this.sample;
    return committedOffset === null || this.endOffset === null ? null : Math.max(0, this.endOffset - committedOffset);
  }

  get owner(): Owner | null {
    return typeof this.sample.owner === 'string' ? null : this.sample.owner;
  }

  get waitedMs(): number {
    return this.sampledAtMs - (this.waitingSinceMs ?? this.sampledAtMs);
  }

  /** The first offset that may hold something for the group to read. */
  get nextOffset(): number {
    return this.ahead?.offset ?? this.sample.committedOffset ?? 0;
  }

  take(sample: PartitionSample, nowMs: number): void {
    if (sample.committedOffset !== this.sample.committedOffset) {
      this.stillSinceMs = nowMs;
      this.wasSeenToMove = true;
      this.waitingSinceMs = this.ahead = undefined;
    }
    this.sample = sample;
    this.sampledAtMs = nowMs;
    this.endOffset = sample.endOffset ?? this.endOffset;
    if (sample.endOffset === null || sample.owner === 'none' || !this.mayHaveWork) this.waitingSinceMs = undefined;
    else if (sample.owner !== 'unknown') this.waitingSinceMs ??= nowMs;
  }

  /** Before the verdict is due, but later than most consumers commit, so that few partitions are ever read. */
  needsLookAhead(stuckAfterMs: number): boolean {
    const isNew = this.sampledAtMs > this.lookedAheadAtMs;
    return isNew && this.ahead?.kind !== 'record' && this.waitedMs >= (stuckAfterMs * 2) / 3;
  }

  found(ahead: Ahead): void {
    // Time behind an open transaction, or with nothing to read, is not the owner's fault.
    if (ahead.kind !== 'record' || this.ahead?.kind === 'open-transaction') this.waitingSinceMs = undefined;
    this.ahead = ahead;
  }

  verdict(stuckAfterMs: number): Verdict {
    const { committedOffset, endOffset, owner } = this.sample;
    if (endOffset === null) return 'unknown';
    if (committedOffset === null) return 'no-commit';
    if (!this.mayHaveWork) return 'caught-up';
    if (owner === 'none') return 'no-owner';
    if (this.ahead?.kind === 'open-transaction') return 'open-transaction';
    return this.ahead?.kind === 'record' && this.waitedMs >= stuckAfterMs ? 'stuck' : 'behind';
  }

  private get mayHaveWork(): boolean {
    return this.sample.committedOffset !== null && (this.endOffset ?? 0) > this.nextOffset;
  }
}
