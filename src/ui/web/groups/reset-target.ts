import type { ResetTo } from '../../api/groups';
import { dateMsIn } from '../typed-date';

export type TargetKind = 'earliest' | 'latest' | 'time' | 'offset' | 'shift';

/** Undefined if the text doesn't fit the kind. */
export function targetOf(kind: TargetKind, typed: string): ResetTo | undefined {
  if (kind === 'earliest' || kind === 'latest') return kind;
  const text = typed.trim();
  if (kind === 'time') {
    // Thirteen digits are a record's timestamp, pasted as it is.
    const timestamp = /^\d{13}$/.test(text) ? Number(text) : dateMsIn(text);
    return timestamp === undefined ? undefined : { timestamp };
  }
  const number = /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
  if (!Number.isSafeInteger(number)) return undefined;
  if (kind === 'shift') return { shiftBy: number };
  return number >= 0 ? { offset: number } : undefined;
}
