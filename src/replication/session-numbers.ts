import type { Random } from '../ports/random';
import type { FetchRequest } from '../protocol/apis/fetch';

export const NO_SESSION = 0;
export const OPENING_EPOCH = 0;
/** In all consumers' sessions together, and in each follower's. */
export const MAX_CACHED_PARTITIONS = 250_000;
const CLOSING_EPOCH = -1;
const LARGEST_INT32 = 2 ** 31 - 1;

/** It names all its partitions, and ends the session that it names. */
export function isFullRequest({ sessionEpoch }: FetchRequest): boolean {
  return sessionEpoch === OPENING_EPOCH || sessionEpoch === CLOSING_EPOCH;
}

export function epochAfter(sessionEpoch: number): number {
  return (sessionEpoch % LARGEST_INT32) + 1;
}

export function randomSessionId(random: Random): number {
  return 1 + random.below(LARGEST_INT32);
}
