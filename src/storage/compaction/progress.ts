/** A cleaned file, and the segments that it replaces: those with base offsets from `from` up to `to`. */
export interface Swap {
  /** Counts a log's swaps, so that the file of an unfinished pass is never taken for this one. */
  readonly number: number;
  readonly from: number;
  readonly to: number;
}

/** Of the batches with tombstones or a marker that wait for their delete horizon, the one that can go first. */
export interface Purge {
  /** The batch's last. */
  readonly offset: number;
  readonly horizonMs: number;
  /** None of them ends below it. */
  readonly firstOffset: number;
}

/** How far compaction has got in one log. The checkpoint holds it. */
export interface CleaningProgress {
  /** Below it no record is part of a transaction, and no key occurs twice. */
  readonly cleanedOffset: number;
  /** Nothing has been removed or rewritten, here or before we copied it, because of what is at or above it. */
  readonly reachOffset: number;
  readonly nextPurge: Purge;
  readonly lastSwap: Swap;
}

export const NO_PURGE: Purge = { offset: Infinity, horizonMs: Infinity, firstOffset: Infinity };

export const NEVER_CLEANED: CleaningProgress = {
  cleanedOffset: 0,
  reachOffset: 0,
  nextPurge: NO_PURGE,
  lastSwap: { number: 0, from: 0, to: 0 },
};

export function withReach(progress: CleaningProgress, offset: number): CleaningProgress {
  return offset > progress.reachOffset ? { ...progress, reachOffset: offset } : progress;
}

/** None for a log that was never cleaned. */
export function progressToWords(progress: CleaningProgress): number[] {
  if (progress === NEVER_CLEANED) return [];
  const { cleanedOffset, reachOffset, nextPurge, lastSwap } = progress;
  const { number, from, to } = lastSwap;
  return [cleanedOffset, reachOffset, nextPurge.offset, nextPurge.horizonMs, number, from, to, nextPurge.firstOffset];
}

export function progressFromWords(words: readonly string[]): CleaningProgress {
  if (words.length === 0) return NEVER_CLEANED;
  const [cleanedOffset = 0, reachOffset = 0, offset = Infinity, horizonMs = Infinity, ...rest] = words.map(Number);
  const [number = 0, from = 0, to = 0, firstOffset = offset] = rest;
  return { cleanedOffset, reachOffset, nextPurge: { offset, horizonMs, firstOffset }, lastSwap: { number, from, to } };
}
