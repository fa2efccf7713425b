import { Backoff } from '../../base/backoff';

/** What goes wrong is mostly a leader that hasn't seen the new image yet, and that passes within milliseconds. */
const FIRST_DELAY_MS = 2;

export function fetchBackoff(longestMs: number): Backoff {
  return new Backoff(FIRST_DELAY_MS, Math.max(FIRST_DELAY_MS, longestMs));
}
