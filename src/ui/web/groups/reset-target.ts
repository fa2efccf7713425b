import type { ResetTo } from '../../api/groups';

export type TargetKind = 'earliest' | 'latest' | 'time' | 'offset' | 'shift';

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?) ?(Z|[+-]\d\d:\d\d)?)?$/;

/** Undefined if the text doesn't fit the kind. */
export function targetOf(kind: TargetKind, typed: string): ResetTo | undefined {
  if (kind === 'earliest' || kind === 'latest') return kind;
  const text = typed.trim();
  if (kind === 'time') {
    const timestamp = timeOf(text);
    return timestamp >= 0 ? { timestamp } : undefined;
  }
  const number = /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
  if (!Number.isSafeInteger(number)) return undefined;
  if (kind === 'shift') return { shiftBy: number };
  return number >= 0 ? { offset: number } : undefined;
}

/** A record's timestamp as it is, or a date in the browser's zone unless it names one. NaN for anything else. */
function timeOf(text: string): number {
  if (/^\d{13}$/.test(text)) return Number(text);
  const [, day, time = '00:00', zone = ''] = TIME.exec(text) ?? [];
  // Date.parse would take 30 February for a day in March.
  if (day === undefined || new Date(`${day}T00:00Z`).getUTCDate() !== Number(day.slice(8))) return NaN;
  return Date.parse(`${day}T${time}${zone}`);
}
