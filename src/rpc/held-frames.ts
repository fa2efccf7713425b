import type { BufferPool } from '../base/buffer-pool';
import { Queue } from '../base/queue';

/** The pool's smallest buffer would waste too much on a frame shorter than this. */
const MIN_POOLED_BYTES = 8 * 1024;

export interface HeldFrame {
  readonly buffer: Buffer;
  readonly length: number;
}

/** Copies of the frames that arrived when none could start. */
export class HeldFrames {
  bytes = 0;
  private readonly frames = new Queue<HeldFrame>();

  constructor(private readonly pool: BufferPool) {}

  push(source: Buffer, start: number, end: number): void {
    const length = end - start;
    const buffer = length < MIN_POOLED_BYTES ? Buffer.allocUnsafe(length) : this.pool.take(length);
    source.copy(buffer, 0, start, end);
    this.frames.push({ buffer, length });
    this.bytes += length;
  }

  first(): HeldFrame | undefined {
    return this.frames.first();
  }

  dropFirst(): void {
    const frame = this.frames.shift();
    if (frame === undefined) return;
    this.bytes -= frame.length;
    if (frame.length >= MIN_POOLED_BYTES) this.pool.giveBack(frame.buffer);
  }

  /** Leaves the buffers to the collector, since the first may be in use. */
  clear(): void {
    while (this.frames.shift() !== undefined);
    this.bytes = 0;
  }
}
