import type { Segment } from '../segment';
import type { AbortedTransaction } from './abort-index';

/**
 * The aborted transactions that overlap the offsets from `from` up to `to`, in the order of their markers.
 * It rejects with a DiskError, which is a ClosedError if a segment that it needs is deleted or replaced meanwhile.
 */
export function abortedBetween(
  segments: readonly Segment[],
  from: number,
  to: number,
): AbortedTransaction[] | Promise<AbortedTransaction[]> {
  const holders: Segment[] = [];
  for (let index = segments.length - 1; index >= 0; index--) {
    const segment = segments[index];
    if (segment === undefined || segment.endOffset <= from) break;
    const firstOffset = segment.aborts?.firstAbortedOffset ?? -1;
    if (firstOffset >= 0 && firstOffset < to) holders.push(segment);
  }
  holders.reverse();
  if (holders.some(({ aborts }) => aborts?.isLoaded === false)) return loadAndCollect(holders, from, to);
  const found: AbortedTransaction[] = [];
  for (const { aborts } of holders) aborts?.collect(from, to, found);
  return found;
}

async function loadAndCollect(holders: readonly Segment[], from: number, to: number): Promise<AbortedTransaction[]> {
  const found: AbortedTransaction[] = [];
  for (const segment of holders) {
    // The cache may drop the index again before we are back.
    while (segment.aborts?.isLoaded === false) await segment.loadIndex();
    segment.aborts?.collect(from, to, found);
  }
  return found;
}
