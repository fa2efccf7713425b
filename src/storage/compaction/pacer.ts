import { yieldTurn, type Clock } from '../../ports/clock';

/** Of the smallest records, this many bytes take a few milliseconds. */
const SLICE_BYTES = 64 * 1024;
/** So that a stop, or a new rate, needn't wait long. */
const LONGEST_REST_MS = 100;

/** Ends a pass that is no longer wanted. Nothing is wrong. */
export class PassAbandoned extends Error {}

/** Cuts a pass into short slices, and keeps it to its rate. */
export class Pacer {
  private sliceBytes = 0;
  private diskBytes = 0;
  private sliceStartMs: number;

  constructor(
    private readonly clock: Clock,
    private readonly bytesPerSecond: () => number,
    private readonly isWanted: () => boolean,
  ) {
    this.sliceStartMs = clock.monotonicMs();
  }

  /** For bytes that are read or written, which count towards the rate. True when it is time to `rest`. */
  spend(bytes: number): boolean {
    this.diskBytes += bytes;
    return this.work(bytes);
  }

  /** For bytes of records in memory. True when it is time to `rest`. */
  work(bytes: number): boolean {
    return (this.sliceBytes += bytes) >= SLICE_BYTES;
  }

  /** Rejects with PassAbandoned. */
  async rest(): Promise<void> {
    const { clock } = this;
    await yieldTurn(clock);
    while (true) {
      this.checkWanted();
      const endMs = this.sliceStartMs + (1000 * this.diskBytes) / this.bytesPerSecond();
      const waitMs = endMs - clock.monotonicMs();
      if (waitMs < 1) {
        this.sliceBytes = this.diskBytes = 0;
        // A wait too short for a timer is left to the next slice.
        this.sliceStartMs = Math.max(endMs, clock.monotonicMs());
        return;
      }
      await new Promise<void>((resolve) => clock.after(Math.min(waitMs, LONGEST_REST_MS), resolve));
    }
  }

  checkWanted(): void {
    if (!this.isWanted()) throw new PassAbandoned();
  }
}
