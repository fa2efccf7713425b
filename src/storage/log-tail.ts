/** How many batches below the watermark are remembered, at the least. */
const KEPT_BATCHES = 128;

export interface TailBatch {
  readonly startByte: number;
  readonly sizeBytes: number;
}

/**
 * Where the newest batches end: all above the high watermark, and some below.
 * So the watermark moves, and a reader that keeps up is served, without a look at the disk.
 */
export class LogTail {
  highWatermark: number;
  /** See `Segment.startByte`. */
  highWatermarkByte: number;

  /** The first entry only tells where the second begins. */
  private readonly endOffsets: number[];
  private readonly endBytes: number[];
  private count = 1;
  private committedCount = 1;

  constructor(endOffset: number, endByte: number) {
    this.highWatermark = endOffset;
    this.highWatermarkByte = endByte;
    this.endOffsets = [endOffset];
    this.endBytes = [endByte];
  }

  addBatch(endOffset: number, endByte: number): void {
    if (this.committedCount > KEPT_BATCHES + this.count / 2) this.forgetOldest(this.committedCount - KEPT_BATCHES);
    this.endOffsets[this.count] = endOffset;
    this.endBytes[this.count++] = endByte;
  }

  /** To the end of the last batch that is wholly below the offset. It never goes back. */
  advanceHighWatermark(offset: number): void {
    while (this.committedCount < this.count && this.endOffsetAt(this.committedCount) <= offset) this.committedCount++;
    this.highWatermark = this.endOffsetAt(this.committedCount - 1);
    this.highWatermarkByte = this.endByteAt(this.committedCount - 1);
  }

  /** The offset must be below the log end. Undefined when its batch is too old. */
  batchHolding(offset: number): TailBatch | undefined {
    if (offset < this.endOffsetAt(0)) return undefined;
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
    this.committedCount -= forgotten;
    for (let index = 0; index < this.count; index++) {
      this.endOffsets[index] = this.endOffsetAt(index + forgotten);
      this.endBytes[index] = this.endByteAt(index + forgotten);
    }
  }
}
