export const LONG_READ_BYTES = 512 * 1024;
/** What two reads in a row must bring. One of them may be only the rest of a frame. */
const STREAMING_BYTES = 128 * 1024;
const MAX_READERS = 8;
const BUDGET_SHARE = 1 / 16;

/**
 * A buffer that takes all of a busy producer's requests in one read, so that one write answers them. A connection whose
 * next request must wait holds all that its last read brought, so only a few at a time may use it.
 */
export class LongReads {
  private readonly readers = new Set<object>();
  private readonly maxReaders: number;
  private buffer: Buffer | undefined;

  constructor(budgetBytes: number) {
    this.maxReaders = Math.min(MAX_READERS, Math.floor((budgetBytes * BUDGET_SHARE) / LONG_READ_BYTES));
  }

  /** `recentBytes` came in its last two reads. It keeps its place until it brings too few, or leaves. */
  targetFor(reader: object, recentBytes: number): Buffer | undefined {
    const { readers } = this;
    if (recentBytes < STREAMING_BYTES) {
      this.leave(reader);
      return undefined;
    }
    if (readers.size < this.maxReaders) readers.add(reader);
    return readers.has(reader) ? (this.buffer ??= Buffer.allocUnsafeSlow(LONG_READ_BYTES)) : undefined;
  }

  leave(reader: object): void {
    if (this.readers.size > 0) this.readers.delete(reader);
  }
}
