import type { LogState } from './log-state';
import type { Segment } from './segment';

/** How many of the oldest segments may go. That can be all, the active one too. */
export function countExpiredSegments(state: LogState): number {
  const { config, host } = state.context;
  const cutoffMs = config.deletes ? host.clock.nowMs() - config.retentionMs : -Infinity;
  let excessBytes = config.deletes ? state.sizeBytes - config.retentionBytes : -Infinity;
  let count = 0;
  for (const segment of state.segments) {
    // After a gap, the log would start beyond this segment's end.
    const nextStartOffset = state.segments[count + 1]?.baseOffset ?? segment.endOffset;
    if (nextStartOffset > state.committed.offset || (segment === state.active && segment.sizeBytes === 0)) break;
    const isReadable = segment.sizeBytes > 0 && segment.endOffset > state.startOffset;
    if (isReadable && segment.sizeBytes > excessBytes && newestTimeMs(state, segment) >= cutoffMs) break;
    excessBytes -= segment.sizeBytes;
    count++;
  }
  return count;
}

/** Records needn't have timestamps. */
export function newestTimeMs({ context }: LogState, segment: Segment): number {
  if (segment.index.maxTimestamp >= 0) return segment.index.maxTimestamp;
  return context.host.disk.stat(context.folder.pathOf(segment.fileName))?.modifiedMs ?? Infinity;
}
