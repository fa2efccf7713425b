import type { Optional } from '../../client/api/common';

/** In milliseconds since 1970. Tumbling and hopping windows leave out their end; sliding and session windows include it. */
export interface Window {
  readonly start: number;
  readonly end: number;
}

export interface Windowed<Key> {
  readonly key: Key;
  readonly window: Window;
}

/** Tumbling, or hopping after `advanceBy`. They are aligned to 1970. */
export interface TimeWindows {
  readonly type: 'time';
  readonly sizeMs: number;
  readonly advanceMs: number;
  readonly graceMs: number;
  advanceBy(advanceMs: number): TimeWindows;
}

/** One window for each set of a key's records that lie within the time difference. */
export interface SlidingWindows {
  readonly type: 'sliding';
  readonly timeDifferenceMs: number;
  readonly graceMs: number;
}

export interface SessionWindows {
  readonly type: 'session';
  readonly inactivityGapMs: number;
  readonly graceMs: number;
}

/** A record joins those of the other stream from `beforeMs` before it to `afterMs` after it. */
export interface JoinWindows {
  readonly type: 'join';
  readonly beforeMs: number;
  readonly afterMs: number;
  readonly graceMs: number;
  before(beforeMs: number): JoinWindows;
  after(afterMs: number): JoinWindows;
}

export interface EmitStrategy {
  readonly type: 'update' | 'close';
  readonly idleTimeoutMs: number | undefined;
}

export interface TimeWindowsFactory {
  ofSizeWithNoGrace(sizeMs: number): TimeWindows;
  ofSizeAndGrace(sizeMs: number, graceMs: number): TimeWindows;
}

export interface SlidingWindowsFactory {
  ofTimeDifferenceWithNoGrace(timeDifferenceMs: number): SlidingWindows;
  ofTimeDifferenceAndGrace(timeDifferenceMs: number, graceMs: number): SlidingWindows;
}

export interface SessionWindowsFactory {
  ofInactivityGapWithNoGrace(inactivityGapMs: number): SessionWindows;
  ofInactivityGapAndGrace(inactivityGapMs: number, graceMs: number): SessionWindows;
}

export interface JoinWindowsFactory {
  ofTimeDifferenceWithNoGrace(timeDifferenceMs: number): JoinWindows;
  ofTimeDifferenceAndGrace(timeDifferenceMs: number, graceMs: number): JoinWindows;
}

export interface EmitStrategyFactory {
  onWindowUpdate(): EmitStrategy;
  /** With `idleTimeoutMs`, event time follows the wall clock once the input has stopped for that long. */
  onWindowClose(options?: Optional<{ idleTimeoutMs: number }>): EmitStrategy;
}
