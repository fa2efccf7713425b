export interface Timer {
  /** Does nothing once the timer has fired. */
  cancel(): void;
}

export interface Clock {
  /** Wall time, for what is stored or sent. It can jump. */
  nowMs(): number;
  /** For measuring waits. It never goes back. */
  monotonicMs(): number;
  /** Any delay works, Infinity and 2^31 ms or more included. A timer doesn't keep the process alive. */
  after(delayMs: number, callback: () => void): Timer;
  /** Runs the callback once waiting network and disk events have had their turn. */
  nextTurn(callback: () => void): void;
}

/** Long jobs await this between slices of work, so that requests and heartbeats aren't starved. */
export function yieldTurn(clock: Clock): Promise<void> {
  return new Promise((resolve) => clock.nextTurn(resolve));
}
