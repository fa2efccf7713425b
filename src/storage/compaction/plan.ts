import type { LogState } from '../log-state';
import { newestTimeMs } from '../retention';
import type { Segment } from '../segment';

/** What one pass over a log will do. */
export interface PassPlan {
  /** The rolled segments that it may rewrite, in order. */
  readonly segments: readonly Segment[];
  /** The offsets whose keys it learns. None when it only removes tombstones and markers. */
  readonly dirty: { readonly from: number; readonly to: number };
  /** Tombstones and markers below it may go, once their horizon has passed. */
  readonly clearanceOffset: number;
  /** The higher goes first: the share of dirty bytes, and one more when `max.compaction.lag.ms` has passed. */
  readonly urgency: number;
}

/** Undefined when no pass is due. `replicasCleanedOffset` is the lowest cleaned offset of any replica. */
export function planPass(
  state: LogState,
  replicasCleanedOffset: number,
  minDirtyRatio = state.context.config.minCleanableDirtyRatio,
): PassPlan | undefined {
  const { cleanedOffset, nextPurge } = state.cleaning;
  const clearanceOffset = Math.min(replicasCleanedOffset, cleanedOffset);
  const from = Math.max(cleanedOffset, state.startOffset);
  const segments = cleanableSegments(state, from);
  const dirty = segments.filter((segment) => segment.endOffset > from && segment.sizeBytes > 0);
  if (dirty.length > 0) {
    const dirtyShare = bytesOf(dirty) / bytesOf(segments);
    const isLate = dirty.some((segment) => isOverdue(state, segment));
    if (isLate || dirtyShare > minDirtyRatio) {
      const to = segments.at(-1)?.endOffset ?? from;
      return { segments, dirty: { from, to }, clearanceOffset, urgency: dirtyShare + Number(isLate) };
    }
  }
  if (!awaitsClearance(state) || nextPurge.offset >= clearanceOffset) return undefined;
  const purged = segments.filter((each) => each.endOffset > nextPurge.firstOffset && each.baseOffset < cleanedOffset);
  return { segments: purged, dirty: { from: cleanedOffset, to: cleanedOffset }, clearanceOffset, urgency: 0 };
}

/** Whether a tombstone or a marker has outlived its horizon. */
export function awaitsClearance({ cleaning, context }: LogState): boolean {
  return cleaning.nextPurge.horizonMs <= context.host.clock.nowMs();
}

/** Whether the segment's first record should have been compacted by now. */
export function isOverdue(state: LogState, segment: Segment): boolean {
  const { config, host } = state.context;
  if (config.maxCompactionLagMs === Infinity || segment.sizeBytes === 0) return false;
  const firstTimeMs = segment.firstTimestamp >= 0 ? segment.firstTimestamp : newestTimeMs(state, segment);
  return host.clock.nowMs() - firstTimeMs > config.maxCompactionLagMs;
}

function cleanableSegments(state: LogState, dirtyOffset: number): Segment[] {
  const { config, host } = state.context;
  const settledOffset = Math.min(state.committed.offset, state.firstUnstableOffset);
  const isTooYoung = (segment: Segment): boolean =>
    config.minCompactionLagMs > 0 &&
    segment.baseOffset >= dirtyOffset &&
    newestTimeMs(state, segment) > host.clock.nowMs() - config.minCompactionLagMs;
  const count = state.segments.findIndex(
    (segment) => segment === state.active || segment.endOffset > settledOffset || isTooYoung(segment),
  );
  return state.segments.slice(0, count);
}

function bytesOf(segments: readonly Segment[]): number {
  return segments.reduce((sum, segment) => sum + segment.sizeBytes, 0);
}
