import type { Bytes, Direction, RecordRow, Unread } from '../../api/records';
import { contentOf, type Content } from './viewers/content';
import { fromBase64 } from './viewers/encodings';

export interface ListedRow extends RecordRow {
  /** By a live tail, before it read this row and those above it. */
  readonly skippedOffsets?: number;
}

export function idOf({ partition, offset }: RecordRow): string {
  return `${partition}/${offset}`;
}

export function contentIn(bytes: Bytes | null): Content {
  return contentOf(bytes && fromBase64(bytes.base64), bytes?.isCut);
}

export function sortedByTime(rows: readonly RecordRow[], toward: Direction): RecordRow[] {
  const oldestFirst = rows.toSorted(
    (a, b) => (a.timestampMs ?? 0) - (b.timestampMs ?? 0) || a.offset - b.offset || a.partition - b.partition,
  );
  return toward === 'newer' ? oldestFirst : oldestFirst.reverse();
}

export function mergedByReason(unread: readonly Unread[]): Unread[] {
  const byReason = new Map<string, number[]>();
  for (const { reason, partitions } of unread) byReason.set(reason, [...(byReason.get(reason) ?? []), ...partitions]);
  return [...byReason].map(([reason, partitions]) => ({ reason, partitions: partitions.sort((a, b) => a - b) }));
}
