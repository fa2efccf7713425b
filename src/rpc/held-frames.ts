import type { BufferPool } from '../base/buffer-pool';
import { Queue } from '../base/queue';

/** What a frame takes beside its bytes. */
const OVERHEAD_BYTES = 160;

interface HeldFrame {
  readonly buffer: Buffer;
  readonly length: number;
}

/** The frames that arrived when none could start. */
export class HeldFrames {
  /** The memory that they take. */
  bytes = 0;
  private readonly frames = new Queue<HeldFrame>();

  constructor(private readonly pool: BufferPool) {}

  /** Copies the frame, unless it comes with a buffer of its own. */
  push(source: Buffer, start: number, end: number, own: Buffer | undefined): void {
    const length = end - start;
    const buffer = own ?? this.pool.takeSnug(length);
    if (own === undefined) source.copy(buffer, 0, start, end);
    this.frames.push({ buffer, length });
    this.bytes += buffer.length + OVERHEAD_BYTES;
  }

  first(): HeldFrame | undefined {
    return this.frames.first();
  }

  dropFirst(): void {
    const frame = this.frames.shift();
    if (frame === undefined) return;
    this.bytes -= frame.buffer.length + OVERHEAD_BYTES;
    this.pool.giveBack(frame.buffer);
  }

  /** Leaves the first buffer to the collector, since it may be in use. */
  clear(): void {
    this.frames.shift();
    while (this.frames.length > 0) this.dropFirst();
    this.bytes = 0;
  }
}
