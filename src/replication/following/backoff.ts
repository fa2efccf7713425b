/** What goes wrong is mostly a leader that hasn't seen the new image yet, and that passes within milliseconds. */
const FIRST_DELAY_MS = 2;

/** The wait after a failure, given the wait after the one before it, or 0. */
export function nextBackoffMs(lastMs: number, longestMs: number): number {
  return Math.max(FIRST_DELAY_MS, Math.min(lastMs * 2, longestMs));
}
