import { lastOffsetDeltaOf, maxTimestampOf } from '../protocol/records/batch-header';
import type { LogState } from './log-state';
import { emptySegment, MAX_RELATIVE_OFFSET, Segment } from './segment';

const RANDOM_BOUND = 2 ** 32;

/** Decides when the active segment ends, and begins the next. */
export class Roller {
  private activeSinceMs: number;
  /** The share of the jitter that the active segment gets. Drawn when first needed. */
  private jitterShare: number | undefined;

  constructor(private readonly state: LogState) {
    this.activeSinceMs = state.context.host.clock.nowMs();
  }

  isDueBefore(batch: Buffer, nowMs: number): boolean {
    const { active, context } = this.state;
    const { config } = context;
    if (active.sizeBytes === 0) return false;
    // By the records' own time where they have one, so that a restart doesn't make a segment young again.
    const ageMs =
      active.firstTimestamp >= 0 ? maxTimestampOf(batch, 0) - active.firstTimestamp : nowMs - this.activeSinceMs;
    return (
      active.sizeBytes + batch.length > config.segmentBytes ||
      ageMs > config.segmentMs - this.jitterMs() ||
      active.index.isFull(config.segmentIndexBytes) ||
      active.endOffset + lastOffsetDeltaOf(batch, 0) - active.baseOffset > MAX_RELATIVE_OFFSET
    );
  }

  roll(): void {
    const { state } = this;
    const segment = new Segment(state.context, emptySegment(state.endOffset), state.endByte);
    segment.create();
    state.addSegment(segment);
    state.context.revision++;
    this.activeSinceMs = state.context.host.clock.nowMs();
    this.jitterShare = undefined;
  }

  private jitterMs(): number {
    const { config, host } = this.state.context;
    if (config.segmentJitterMs === 0 || config.segmentMs === Infinity) return 0;
    this.jitterShare ??= host.random.below(RANDOM_BOUND) / RANDOM_BOUND;
    return this.jitterShare * Math.min(config.segmentJitterMs, config.segmentMs);
  }
}
