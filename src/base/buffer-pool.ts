const SMALLEST_BYTES = 16 * 1024;
const LARGEST_BYTES = 16 * 1024 * 1024;

/** Lends buffers in power-of-two sizes, so that the data path makes no garbage for the collector. */
export class BufferPool {
  private readonly idleBySize = new Map<number, Buffer[]>();
  private idleBytes = 0;

  constructor(private readonly maxIdleBytes: number) {}

  /** At least `minBytes` long, with whatever its last user left in it. */
  take(minBytes: number): Buffer {
    if (minBytes > LARGEST_BYTES) return Buffer.allocUnsafeSlow(minBytes);
    const size = minBytes <= SMALLEST_BYTES ? SMALLEST_BYTES : 1 << (32 - Math.clz32(minBytes - 1));
    const idle = this.idleBySize.get(size)?.pop();
    if (idle === undefined) return Buffer.allocUnsafeSlow(size);
    this.idleBytes -= size;
    return idle;
  }

  /** Nothing may read or write the buffer, or a view of it, afterwards. */
  giveBack(buffer: Buffer): void {
    const size = buffer.length;
    if (size > LARGEST_BYTES || this.idleBytes + size > this.maxIdleBytes) return;
    this.idleBytes += size;
    const idle = this.idleBySize.get(size);
    if (idle === undefined) this.idleBySize.set(size, [buffer]);
    else idle.push(buffer);
  }
}
