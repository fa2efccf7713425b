import { BATCH_HEADER_BYTES, batchSizeOf, lastOffsetOf, maxTimestampOf } from '../protocol/records/batch-header';
import { gapFileName } from './file-names';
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

  /**
   * For the stamped batch at `at`. The bytes from `unwrittenAt` up to it are batches that go into the active segment
   * first. With any of those it may say yes too early, since it can only guess how many index entries they take.
   */
  isDueBefore(buffer: Buffer, unwrittenAt: number, at: number, nowMs: number): boolean {
    const { active, context } = this.state;
    const { config } = context;
    const unwrittenBytes = at - unwrittenAt;
    if (active.sizeBytes + unwrittenBytes === 0) return false;
    // By the records' own time where they have one, so that a restart doesn't make a segment young again.
    const firstTimestamp = active.sizeBytes > 0 ? active.firstTimestamp : maxTimestampOf(buffer, unwrittenAt);
    const ageMs = firstTimestamp >= 0 ? maxTimestampOf(buffer, at) - firstTimestamp : nowMs - this.activeSinceMs;
    const unwrittenEntries = Math.ceil(unwrittenBytes / Math.max(config.indexIntervalBytes, BATCH_HEADER_BYTES));
    return (
      active.sizeBytes + unwrittenBytes + batchSizeOf(buffer, at) > config.segmentBytes ||
      ageMs > config.segmentMs - this.jitterMs() ||
      active.index.isFull(config.segmentIndexBytes, unwrittenEntries) ||
      active.aborts?.isFull(config.segmentIndexBytes) === true ||
      lastOffsetOf(buffer, at) - active.baseOffset > MAX_RELATIVE_OFFSET
    );
  }

  /** A base offset past the log end leaves a gap, which a recovery must be able to tell from lost batches. */
  roll(baseOffset = this.state.endOffset): void {
    const { state } = this;
    if (baseOffset > state.endOffset) state.context.folder.create(gapFileName(state.endOffset, baseOffset)).close();
    const segment = new Segment(state.context, emptySegment(baseOffset), state.endByte);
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
