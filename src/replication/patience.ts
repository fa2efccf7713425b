import { Backoff } from '../base/backoff';

/** Producers wait for a follower that is closing in, which nothing obliges them to do for long. */
export const CLOSING_IN_WAIT_MS = 1000;
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 60_000;

/** How long the watermark waits for one follower outside the ISR. After each wait in vain, the next is longer in coming. */
export class Patience {
  private waitEndsMs = -Infinity;
  private pauseEndsMs = -Infinity;
  private readonly pauses = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);

  /** Returns false during a pause. */
  beginWait(nowMs: number): boolean {
    this.waitEndsMs = nowMs + CLOSING_IN_WAIT_MS;
    return nowMs >= this.pauseEndsMs;
  }

  /** For a wait that is under way. Returns false when its time is up, and a pause then begins. */
  goOnWaiting(nowMs: number): boolean {
    if (nowMs <= this.waitEndsMs) return true;
    this.pauseEndsMs = nowMs + this.pauses.nextMs();
    return false;
  }

  /** The follower has joined the ISR. */
  restore(): void {
    this.pauseEndsMs = -Infinity;
    this.pauses.reset();
  }
}
