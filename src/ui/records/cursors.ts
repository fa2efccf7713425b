import { Refusal } from '../server/refusal';

/** The most that one call reads. */
export const MAX_PARTITIONS = 10_000;

/** Between two records: before this offset. A partition that couldn't be asked keeps the place that was meant. */
export type Position = number | 'end' | { readonly timeMs: number };

/** Offsets of one partition: `from` is included and `to` is not. */
export interface Stretch {
  readonly partition: number;
  readonly from: number;
  readonly to: number;
}

export function badCursor(): Refusal {
  return new Refusal('INVALID_REQUEST', 'The cursor is damaged, or belongs to another view. Start again.');
}

export function wholeToText(whole: number): string {
  return whole.toString(36);
}

export function wholeOfText(text: string): number {
  const whole = /^[0-9a-z]{1,11}$/.test(text) ? parseInt(text, 36) : NaN;
  if (!Number.isSafeInteger(whole)) throw badCursor();
  return whole;
}

export function positionsToText(positions: ReadonlyMap<number, Position>): string {
  return entriesToText(positions, (position) => {
    if (position === 'end') return 'E';
    return typeof position === 'number' ? wholeToText(position) : `T${wholeToText(position.timeMs)}`;
  });
}

export function positionsOfText(text: string): Map<number, Position> {
  return entriesOfText(text, (entry) => {
    if (entry === 'E') return 'end';
    return entry.startsWith('T') ? { timeMs: wholeOfText(entry.slice(1)) } : wholeOfText(entry);
  });
}

export function stretchesToText(stretches: readonly Stretch[]): string {
  const entries = stretches.map((stretch) => [stretch.partition, stretch] as const);
  return entriesToText(entries, ({ from, to }) => `${wholeToText(from)}-${wholeToText(to)}`);
}

export function stretchesOfText(text: string): Stretch[] {
  const entries = entriesOfText(text, (entry) => entry.split('-').map(wholeOfText));
  return Array.from(entries, ([partition, [from = 0, to = 0]]) => {
    if (from >= to) throw badCursor();
    return { partition, from, to };
  });
}

export function offsetsIn(stretches: readonly Stretch[]): number {
  return stretches.reduce((sum, { from, to }) => sum + to - from, 0);
}

/** An entry names its partition only if that doesn't follow the last one's. */
function entriesToText<Value>(entries: Iterable<readonly [number, Value]>, textOf: (value: Value) => string): string {
  let expected = 0;
  return Array.from(entries, ([partition, value]) => {
    const prefix = partition === expected ? '' : `${wholeToText(partition)}_`;
    expected = partition + 1;
    return prefix + textOf(value);
  }).join('.');
}

function entriesOfText<Value>(text: string, valueOf: (entry: string) => Value): Map<number, Value> {
  const entries = new Map<number, Value>();
  let partition = 0;
  for (const entry of text === '' ? [] : text.split('.')) {
    const mark = entry.indexOf('_');
    if (mark >= 0) partition = wholeOfText(entry.slice(0, mark));
    if (entries.has(partition) || entries.size === MAX_PARTITIONS) throw badCursor();
    entries.set(partition++, valueOf(entry.slice(mark + 1)));
  }
  return entries;
}
