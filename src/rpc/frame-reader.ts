import type { BufferPool } from '../base/buffer-pool';

export const SIZE_PREFIX_BYTES = 4;
const NO_FRAME = -1;
/** Steps this large copy a third of a frame in all. */
const GROWTH_FACTOR = 4;
/** Copying more would hold up the event loop, so such a step is skipped. Pages take memory only once they are written. */
const MAX_STEP_BYTES = 16 * 1024 * 1024;
/** A shorter remainder is cheaper to copy than to read alone, since one read can bring the next frames too. */
const MIN_DIRECT_READ_BYTES = 32 * 1024;
/** The most that one read brings, from a socket that ignores the read target. */
const STREAM_READ_BYTES = 64 * 1024;

export interface FrameSink {
  /** The bytes are reused once this returns. */
  frame(buffer: Buffer, start: number, end: number): void;
  /** Nothing more is delivered. */
  badFrameSize(claimedBytes: number): void;
  /** For a limit that changes. A refused size is a bad one. */
  admitsFrame?(claimedBytes: number): boolean;
  /** After a refusal only bytes that are already read get room, so stop reading, or call `growAsAsked`. */
  mayGrow?(toBytes: number): boolean;
}

/** Cuts a byte stream into size-prefixed frames. A frame that arrives whole in one read is never copied. */
export class FrameReader {
  /** The size of the frame that is arriving. Negative between frames. */
  frameBytes = NO_FRAME;
  /** Of that frame. */
  receivedBytes = 0;
  private prefix = 0;
  private prefixLength = 0;
  private partial: Buffer | undefined;
  /** The buffer of the frame that the sink is being given, if that has one of its own. */
  private delivered: Buffer | undefined;
  private readTarget: Buffer | undefined;
  private refusedBytes = 0;
  private stopped = false;

  constructor(
    private readonly sink: FrameSink,
    private readonly maxFrameBytes: number,
    private readonly pool: BufferPool,
    /** A larger frame's buffer grows with the bytes that arrive, and not with the size that it claims. */
    public trustedFrameBytes = 0,
  ) {}

  /** The memory that the arriving frame takes. */
  get bufferBytes(): number {
    return this.partial?.length ?? 0;
  }

  /** Room for the rest of a large frame. Pass the same object to `push` once bytes have landed in it. */
  nextReadTarget(): Buffer | undefined {
    const { partial, receivedBytes } = this;
    if (partial === undefined || this.refusedBytes > 0) return undefined;
    const end = Math.min(this.frameBytes, partial.length);
    if (end - receivedBytes < MIN_DIRECT_READ_BYTES) return undefined;
    this.readTarget = partial.subarray(receivedBytes, end);
    return this.readTarget;
  }

  push(buffer: Buffer, length: number): void {
    if (buffer === this.readTarget) this.grewBy(length);
    else this.cut(buffer, length);
    const { frameBytes, receivedBytes } = this;
    // Ahead of the next read, so that it can land in place, or wait if there is no room.
    if (receivedBytes < MIN_DIRECT_READ_BYTES || this.refusedBytes > 0) return;
    const neededBytes = Math.min(frameBytes, receivedBytes + Math.min(receivedBytes, STREAM_READ_BYTES));
    if (neededBytes > this.bufferBytes) this.growFor(neededBytes);
  }

  /** From inside `frame`: the caller now owns that frame's buffer. Undefined if it lies in one that is shared. */
  takeBuffer(): Buffer | undefined {
    const { delivered } = this;
    this.delivered = undefined;
    return delivered;
  }

  growAsAsked(): void {
    if (this.refusedBytes > this.bufferBytes) this.moveTo(this.refusedBytes);
    this.refusedBytes = 0;
  }

  /** The socket must have stopped reading, since the read target goes back to the pool. */
  stop(): void {
    this.stopped = true;
    if (this.partial !== undefined) this.pool.giveBack(this.partial);
    this.forgetFrame();
  }

  private cut(buffer: Buffer, length: number): void {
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
        const count = Math.min(length - at, this.frameBytes - this.receivedBytes);
        buffer.copy(this.roomFor(this.receivedBytes + count), this.receivedBytes, at, at + count);
        at += count;
        this.grewBy(count);
      }
    }
  }

  private readPrefix(buffer: Buffer, start: number, end: number): number {
    let at = start;
    while (at < end && this.prefixLength < SIZE_PREFIX_BYTES) {
      this.prefix = (this.prefix << 8) | (buffer[at++] ?? 0);
      this.prefixLength++;
    }
    if (this.prefixLength < SIZE_PREFIX_BYTES) return at;
    this.prefixLength = 0;
    if (this.prefix > 0 && this.prefix <= this.maxFrameBytes && this.sink.admitsFrame?.(this.prefix) !== false) {
      this.frameBytes = this.prefix;
    } else {
      this.stopped = true;
      this.sink.badFrameSize(this.prefix);
    }
    return at;
  }

  private roomFor(neededBytes: number): Buffer {
    const { partial } = this;
    if (partial !== undefined && partial.length >= neededBytes) return partial;
    return this.growFor(neededBytes) ?? this.moveTo(neededBytes);
  }

  /** Undefined if the sink refuses. The steps are counted down from the frame's size, so that the last ends there. */
  private growFor(neededBytes: number): Buffer | undefined {
    let toBytes = this.frameBytes;
    while (toBytes > this.trustedFrameBytes && toBytes > neededBytes * GROWTH_FACTOR) {
      toBytes = Math.ceil(toBytes / GROWTH_FACTOR);
    }
    if (toBytes > MAX_STEP_BYTES) toBytes = Math.min(this.frameBytes, toBytes * GROWTH_FACTOR);
    const isGranted = this.sink.mayGrow?.(toBytes) !== false;
    this.refusedBytes = isGranted ? 0 : toBytes;
    return isGranted ? this.moveTo(toBytes) : undefined;
  }

  private moveTo(minBytes: number): Buffer {
    const { partial } = this;
    const larger = this.pool.takeSnug(minBytes);
    if (partial !== undefined) {
      partial.copy(larger, 0, 0, this.receivedBytes);
      this.pool.giveBack(partial);
    }
    this.partial = larger;
    this.readTarget = undefined;
    return larger;
  }

  private grewBy(count: number): void {
    const { partial, frameBytes } = this;
    this.receivedBytes += count;
    if (partial === undefined || this.receivedBytes < frameBytes) return;
    this.forgetFrame();
    this.delivered = partial;
    this.sink.frame(partial, 0, frameBytes);
    if (this.takeBuffer() !== undefined) this.pool.giveBack(partial);
  }

  private forgetFrame(): void {
    this.partial = this.readTarget = undefined;
    this.receivedBytes = this.refusedBytes = 0;
    this.frameBytes = NO_FRAME;
  }
}
