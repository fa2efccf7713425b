import type { Boundary } from './log-state';

/** How many batches below the watermark are remembered, at the least, unless too many are above it. */
const KEPT_BATCHES = 128;
const MAX_BATCHES = 1024;

interface TailBatch {
  readonly startByte: number;
  readonly sizeBytes: number;
}

/**
 * Where the newest batches end.
 * So a watermark that keeps up moves, and a reader that keeps up is served, without a look at the disk.
 */
export class LogTail {
  /** The first entry only tells where the second begins. */
  private readonly endOffsets: number[] = [];
  private readonly endBytes: number[] = [];
  private count = 0;
  private committedCount = 0;

  constructor(endOffset: number, endByte: number) {
    this.restartAt(endOffset, endByte);
  }

  /** Lower offsets are in batches that are too old. */
  get firstOffset(): number {
    return this.endOffsetAt(0);
  }

  restartAt(endOffset: number, endByte: number): void {
    this.count = this.committedCount = 0;
    this.addBatch(endOffset, endByte);
  }

  addBatch(endOffset: number, endByte: number): void {
    if (this.committedCount > KEPT_BATCHES + this.count / 2) this.forgetOldest(this.committedCount - KEPT_BATCHES);
    else if (this.count === MAX_BATCHES) this.forgetOldest(MAX_BATCHES / 2);
    this.endOffsets[this.count] = endOffset;
    this.endBytes[this.count++] = endByte;
  }

  /** For committed batches that have moved. One must end at the offset, if any is remembered that far back. */
  forgetBelow(offset: number): void {
    let forgotten = 0;
    while (forgotten < this.count - 1 && this.endOffsetAt(forgotten) < offset) forgotten++;
    this.forgetOldest(forgotten);
  }

  /** The end of the last batch that is wholly below the offset, which is `firstOffset` or more. It never goes back. */
  commit(offset: number): Boundary {
    while (this.committedCount < this.count && this.endOffsetAt(this.committedCount) <= offset) this.committedCount++;
    return { offset: this.endOffsetAt(this.committedCount - 1), byte: this.endByteAt(this.committedCount - 1) };
  }

  /** The offset must be below the log end. Undefined when its batch is too old. */
  batchHolding(offset: number): TailBatch | undefined {
    if (offset < this.firstOffset) return undefined;
    let low = 1;
    let high = this.count - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.endOffsetAt(middle) > offset) high = middle;
      else low = middle + 1;
    }
    const startByte = this.endByteAt(low - 1);
    return { startByte, sizeBytes: this.endByteAt(low) - startByte };
  }

  private endOffsetAt(index: number): number {
    return this.endOffsets[index] ?? NaN;
  }

  private endByteAt(index: number): number {
    return this.endBytes[index] ?? NaN;
  }

  /** The arrays keep their length, so that a steady load allocates nothing. */
  private forgetOldest(forgotten: number): void {
    this.count -= forgotten;
    this.committedCount = Math.max(0, this.committedCount - forgotten);
    for (let index = 0; index < this.count; index++) {
      this.endOffsets[index] = this.endOffsetAt(index + forgotten);
      this.endBytes[index] = this.endByteAt(index + forgotten);
    }
  }
}
