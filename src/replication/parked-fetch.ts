import type { Place } from '../base/roster';
import type { Clock, Timer } from '../ports/clock';
import { ErrorCode } from '../protocol/error-codes';
import type { Leader, LeaderWatcher } from './leader';

export interface AwaitedPartition {
  readonly leader: Leader;
  /** The fetch sees the log's `stableBytes`, rather than its `committedBytes`. */
  readonly isStableOnly: boolean;
  /** That count just before the fetch read it, less the bytes that it found. */
  readonly visibleBytesAtOffset: number;
  readonly maxBytes: number;
}

/** A fetch that waits until enough bytes are there, a leader closes, or its time is up. */
export class ParkedFetch implements LeaderWatcher {
  private readonly timer: Timer;
  private readonly places: readonly Place[];
  private checkQueued = false;
  private ended = false;

  constructor(
    private readonly partitions: readonly AwaitedPartition[],
    private readonly minBytes: number,
    waitMs: number,
    private readonly clock: Clock,
    private readonly ready: () => void,
  ) {
    this.timer = clock.after(waitMs, () => this.finish());
    this.places = partitions.map(({ leader }) => leader.consumerWatchers.join(this));
    // A read off the loop gives appends time to land before we watch.
    if (this.isSatisfied()) this.leaderChanged();
  }

  /** Looks on the next turn, so that all the appends of this one go into a single reply. */
  leaderChanged(): void {
    if (this.checkQueued) return;
    this.checkQueued = true;
    this.clock.nextTurn(() => {
      this.checkQueued = false;
      if (!this.ended && this.isSatisfied()) this.finish();
    });
  }

  cancel(): void {
    this.ended = true;
    this.timer.cancel();
    for (const place of this.places) place.leave();
  }

  private isSatisfied(): boolean {
    let availableBytes = 0;
    for (const { leader, isStableOnly, visibleBytesAtOffset, maxBytes } of this.partitions) {
      if (leader.closedWith !== ErrorCode.NONE) return true;
      const visibleBytes = isStableOnly ? leader.log.stableBytes : leader.log.committedBytes;
      // The first batch is returned whatever the limit, so any new byte counts for something.
      availableBytes += Math.min(visibleBytes - visibleBytesAtOffset, Math.max(maxBytes, 1));
    }
    return availableBytes >= this.minBytes;
  }

  private finish(): void {
    this.cancel();
    this.ready();
  }
}
