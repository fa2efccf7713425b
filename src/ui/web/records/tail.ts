import type { TailStep, Unread } from '../../api/records';
import { idOf, type ListedRow } from './rows';

export const MAX_TAIL_ROWS = 200;

export interface Tail {
  /** The last to arrive first. */
  readonly rows: readonly ListedRow[];
  /** Null until the first answer. */
  readonly cursor: string | null;
  readonly newOffsets: number;
  readonly skippedOffsets: number;
  readonly unread: readonly Unread[];
  /** Why the last call failed. */
  readonly problem?: string;
}

export const NEW_TAIL: Tail = { rows: [], cursor: null, newOffsets: 0, skippedOffsets: 0, unread: [] };

export function tailAfter(tail: Tail, { rows, cursor, newOffsets, skippedOffsets, unread }: TailStep): Tail {
  const arrived = rows.map((row, index) => (index === rows.length - 1 ? { ...row, skippedOffsets } : row));
  // An offset comes again after a topic is recreated or a log is truncated.
  const arrivedIds = new Set(rows.map(idOf));
  return {
    rows: [...arrived, ...tail.rows.filter((row) => !arrivedIds.has(idOf(row)))].slice(0, MAX_TAIL_ROWS),
    cursor,
    newOffsets: tail.newOffsets + newOffsets,
    skippedOffsets: tail.skippedOffsets + skippedOffsets,
    unread,
  };
}
