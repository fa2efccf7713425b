import type { BufferPool } from '../base/buffer-pool';

export const SIZE_PREFIX_BYTES = 4;
const NO_FRAME = -1;
const TRUSTED_FRAME_BYTES = 2 * 1024 * 1024;
/** A shorter remainder is cheaper to copy than to read alone, since one read can bring the next frames too. */
const MIN_DIRECT_READ_BYTES = 32 * 1024;

export interface FrameSink {
  /** The bytes are reused once this returns. */
  frame(buffer: Buffer, start: number, end: number): void;
  /** Nothing more is delivered. */
  badFrameSize(claimedBytes: number): void;
}

/** Cuts a byte stream into size-prefixed frames. A frame that arrives whole in one read is never copied. */
export class FrameReader {
  private prefix = 0;
  private prefixLength = 0;
  private frameBytes = NO_FRAME;
  private partial: Buffer | undefined;
  private partialLength = 0;
  private readTarget: Buffer | undefined;
  private stopped = false;

  constructor(
    private readonly sink: FrameSink,
    private readonly maxFrameBytes: number,
    private readonly pool: BufferPool,
    /** Past this, a frame's buffer grows with the bytes that arrive and not with the size that it claims. */
    private readonly trustedFrameBytes = TRUSTED_FRAME_BYTES,
  ) {}

  /** Room for the rest of a large frame. Pass the same object to `push` once bytes have landed in it. */
  nextReadTarget(): Buffer | undefined {
    if (this.stopped || this.frameBytes - this.partialLength < MIN_DIRECT_READ_BYTES) return undefined;
    const partial = this.roomFor(MIN_DIRECT_READ_BYTES);
    this.readTarget = partial.subarray(this.partialLength, Math.min(this.frameBytes, partial.length));
    return this.readTarget;
  }

  push(buffer: Buffer, length: number): void {
    if (buffer === this.readTarget) {
      this.grewBy(length);
      return;
    }
    let at = 0;
    while (at < length && !this.stopped) {
      if (this.frameBytes === NO_FRAME) {
        at = this.readPrefix(buffer, at, length);
      } else if (this.partial === undefined && length - at >= this.frameBytes) {
        const start = at;
        at += this.frameBytes;
        this.frameBytes = NO_FRAME;
        this.sink.frame(buffer, start, at);
      } else {
        const count = Math.min(length - at, this.frameBytes - this.partialLength);
        buffer.copy(this.roomFor(count), this.partialLength, at, at + count);
        at += count;
        this.grewBy(count);
      }
    }
  }

  /** The socket must have stopped reading, since the read target goes back to the pool. */
  stop(): void {
    this.stopped = true;
    if (this.partial !== undefined) this.pool.giveBack(this.partial);
    this.partial = this.readTarget = undefined;
  }

  private readPrefix(buffer: Buffer, start: number, end: number): number {
    let at = start;
    while (at < end && this.prefixLength < SIZE_PREFIX_BYTES) {
      this.prefix = (this.prefix << 8) | (buffer[at++] ?? 0);
      this.prefixLength++;
    }
    if (this.prefixLength < SIZE_PREFIX_BYTES) return at;
    this.prefixLength = 0;
    if (this.prefix > 0 && this.prefix <= this.maxFrameBytes) {
      this.frameBytes = this.prefix;
    } else {
      this.stopped = true;
      this.sink.badFrameSize(this.prefix);
    }
    return at;
  }

  private roomFor(count: number): Buffer {
    const { partial, partialLength } = this;
    if (partial !== undefined && partial.length >= partialLength + count) return partial;
    const larger = this.pool.take(
      Math.min(this.frameBytes, Math.max(this.trustedFrameBytes, 2 * (partialLength + count))),
    );
    if (partial !== undefined) {
      partial.copy(larger, 0, 0, partialLength);
      this.pool.giveBack(partial);
    }
    this.partial = larger;
    return larger;
  }

  private grewBy(count: number): void {
    const { partial, frameBytes } = this;
    this.partialLength += count;
    if (partial === undefined || this.partialLength < frameBytes) return;
    this.partial = this.readTarget = undefined;
    this.partialLength = 0;
    this.frameBytes = NO_FRAME;
    this.sink.frame(partial, 0, frameBytes);
    this.pool.giveBack(partial);
  }
}
