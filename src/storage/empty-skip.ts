import { baseOffsetOf, recordCountOf } from '../protocol/records/batch-header';
import type { LogState } from './log-state';
import type { Segment } from './segment';

/**
 * Where the first batch with records begins, from a position on and below `endOffset`; if there is none, where the last
 * batch does. It rejects with a DiskError, which is a ClosedError if a segment is deleted or replaced meanwhile.
 */
export async function offsetPastEmptyBatches(
  state: LogState,
  start: { readonly segment: Segment; readonly position: number },
  endOffset: number,
): Promise<number> {
  const look = { offset: 0, isOver: false };
  const visit = (buffer: Buffer, at: number): boolean => {
    const baseOffset = baseOffsetOf(buffer, at);
    if (baseOffset < endOffset) look.offset = baseOffset;
    look.isOver = baseOffset >= endOffset || recordCountOf(buffer, at) > 0;
    return !look.isOver;
  };
  const later = state.segments.filter((segment) => segment.baseOffset > start.segment.baseOffset);
  for (const segment of [start.segment, ...later]) {
    await segment.scan(segment === start.segment ? start.position : 0, segment.sizeBytes, visit);
    if (look.isOver) break;
  }
  return look.offset;
}
