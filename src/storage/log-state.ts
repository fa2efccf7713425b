import { required } from '../base/assert';
import { baseOffsetOf, lastOffsetOf, leaderEpochOf } from '../protocol/records/batch-header';
import { NEVER_CLEANED } from './compaction/progress';
import { EpochHistory } from './epoch-history';
import type { LogContext } from './log-context';
import { ProducerStates } from './producer-states';
import { Segment, type SegmentSummary } from './segment';
import type { AbortedTransaction } from './transactions/abort-index';

/** A place between two batches. */
export interface Boundary {
  readonly offset: number;
  /** See `Segment.startByte`. */
  readonly byte: number;
}

/** The segments of a log and all that follows from their batches. An append and a recovery change it in the same way. */
export class LogState {
  /** In order, and never empty. */
  readonly segments: Segment[];
  active: Segment;
  startOffset: number;
  /** The high watermark. */
  committed: Boundary;
  /** Grows when a truncation is asked for. What a read found before that may be gone. */
  truncationCount = 0;
  producers = new ProducerStates();
  epochs = new EpochHistory();
  cleaning = NEVER_CLEANED;

  constructor(
    readonly context: LogContext,
    first: SegmentSummary,
  ) {
    this.active = new Segment(context, first, 0);
    this.segments = [this.active];
    this.startOffset = first.baseOffset;
    this.committed = { offset: first.baseOffset, byte: 0 };
    context.surroundings = this;
  }

  get endOffset(): number {
    return this.active.endOffset;
  }

  /** See `Segment.startByte`. */
  get endByte(): number {
    return this.active.endByte;
  }

  get sizeBytes(): number {
    return this.endByte - required(this.segments[0], "a log's first segment").startByte;
  }

  /** Where the first transaction begins that is open, or whose marker isn't committed. Infinity when there is none. */
  get firstUnstableOffset(): number {
    const { transactions } = this.producers;
    transactions?.settleBelow(this.committed.offset);
    return transactions?.first?.firstOffset ?? Infinity;
  }

  /** The fate of every record below it is known, and committed. */
  get lastStableOffset(): number {
    return Math.min(this.committed.offset, Math.max(this.firstUnstableOffset, this.startOffset));
  }

  /** Where the bytes below the last stable offset end. See `Segment.startByte`. */
  get stableByte(): number {
    const offset = this.firstUnstableOffset;
    if (offset >= this.committed.offset) return this.committed.byte;
    const segment = this.segmentFrom(offset);
    if (segment === undefined) return this.committed.byte;
    // Retention may have taken the transaction's first batch.
    const position = offset < segment.baseOffset ? 0 : (this.producers.transactions?.first?.position ?? 0);
    return segment.startByte + position;
  }

  addSegment(segment: Segment): void {
    this.active.isRolled = true;
    this.active = segment;
    this.segments.push(segment);
  }

  /** Closes the segments from `index` on, and puts another in their place. */
  replaceSegments(index: number, last: Segment): void {
    for (const segment of this.segments.splice(index, Infinity, last)) segment.close();
    this.active = last;
  }

  /** Closes `count` rolled segments, and puts a cleaned one in their place. Later bytes keep their numbers. */
  replaceRolled(index: number, count: number, cleaned: Segment): void {
    const { segments } = this;
    cleaned.isRolled = true;
    for (const segment of segments.splice(index, count, cleaned)) segment.close();
    let { startByte } = required(segments[index + 1], 'a segment after a rolled one');
    for (const segment of segments.slice(0, index + 1).reverse()) segment.startByte = startByte -= segment.sizeBytes;
    this.context.revision++;
  }

  /** The log start may lie inside a batch, so the first that a follower copies may begin before its empty log does. */
  isFirstBatch(buffer: Buffer, at: number): boolean {
    const { sizeBytes, baseOffset } = this.active;
    if (sizeBytes > 0 || baseOffset !== this.startOffset) return false;
    return baseOffsetOf(buffer, at) <= baseOffset && lastOffsetOf(buffer, at) >= baseOffset;
  }

  /** Takes note of a batch that is now at the end of the active segment's file. */
  addBatch(buffer: Buffer, at: number, nowMs: number): void {
    const position = this.active.sizeBytes;
    this.active.addBatch(buffer, at);
    const aborted = this.addToHistory(buffer, at, position, nowMs);
    if (aborted !== undefined) this.active.addAborted(aborted);
  }

  /** `position` is the batch's in its segment. Returns the transaction that it aborts, if any. */
  addToHistory(buffer: Buffer, at: number, position: number, nowMs: number): AbortedTransaction | undefined {
    const aborted = this.producers.addBatch(buffer, at, position, nowMs);
    this.producers.transactions?.settleBelow(this.committed.offset);
    this.epochs.begin(leaderEpochOf(buffer, at), baseOffsetOf(buffer, at));
    this.context.revision++;
    return aborted;
  }

  moveStart(offset: number): void {
    this.startOffset = offset;
    this.epochs.forgetBefore(offset);
  }

  /** The first segment with a batch at or after the offset. A repair can leave offsets that no batch holds. */
  segmentFrom(offset: number): Segment | undefined {
    const { segments } = this;
    let low = 0;
    let high = segments.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((segments[middle]?.endOffset ?? Infinity) > offset) high = middle;
      else low = middle + 1;
    }
    while (segments[low]?.sizeBytes === 0) low++;
    return segments[low];
  }

  close(): void {
    for (const segment of this.segments) segment.close();
    this.context.folder.close();
  }
}
