import { yieldTurn, type Clock } from '../../../ports/clock';

const SLICE_MS = 5;

/** Records that are already buffered need no I/O, so handing them out would otherwise starve heartbeats and fetches. */
export class Pace {
  sliceEndMs = 0;
  private turn: Promise<void> | undefined;

  constructor(private readonly clock: Clock) {}

  isOver(nowMs: number): boolean {
    return nowMs >= this.sliceEndMs;
  }

  nextSlice(): Promise<void> {
    return (this.turn ??= yieldTurn(this.clock).then(() => {
      this.turn = undefined;
      this.sliceEndMs = this.clock.monotonicMs() + SLICE_MS;
    }));
  }
}
