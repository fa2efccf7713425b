import { dateMsIn } from '../typed-date';

/** A place in a topic. An offset holds for each partition. */
export interface Position {
  readonly by: 'offset' | 'time';
  /** An offset, or milliseconds since 1970. */
  readonly value: number;
}

const UNITS_MS: Partial<Record<string, number>> = { s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };

export const POSITION_HINTS = {
  offset: 'An offset is a whole number.',
  time: 'Write a time as 2026-03-01 14:05, as 15m for that long ago, or as milliseconds since 1970.',
} as const;

export function wholeNumberIn(text: string): number | undefined {
  return /^\d{1,15}$/.test(text.trim()) ? Number(text) : undefined;
}

export function timeMsIn(text: string, nowMs: number): number | undefined {
  const [, amount, unit = ''] = /^(\d{1,9}) ?([a-z]+)(?: ago)?$/.exec(text.trim()) ?? [];
  const unitMs = Object.hasOwn(UNITS_MS, unit) ? UNITS_MS[unit] : undefined;
  if (unitMs !== undefined) return Math.max(0, nowMs - Number(amount) * unitMs);
  return dateMsIn(text) ?? wholeNumberIn(text);
}

export function positionIn(by: Position['by'], text: string, nowMs: number): Position | undefined {
  const value = by === 'offset' ? wholeNumberIn(text) : timeMsIn(text, nowMs);
  return value === undefined ? undefined : { by, value };
}
