const SMALLEST_BYTES = 16 * 1024;
const LARGEST_KEPT_BYTES = 16 * 1024 * 1024;
const LARGEST_BYTES = 1024 * 1024 * 1024;

/** Lends buffers in power-of-two sizes, so that the data path makes no garbage for the collector. */
export class BufferPool {
  private readonly idleBySize = new Map<number, Buffer[]>();
  /** Beyond what it keeps. They take memory until the collector comes, so until then they beat new ones. */
  private readonly droppedBySize = new Map<number, WeakRef<Buffer>[]>();
  private idleBytes = 0;

  constructor(private readonly maxIdleBytes: number) {}

  /** At least `minBytes` long, with whatever its last user left in it. */
  take(minBytes: number): Buffer {
    if (minBytes > LARGEST_BYTES) return Buffer.allocUnsafeSlow(minBytes);
    const size = minBytes <= SMALLEST_BYTES ? SMALLEST_BYTES : 1 << (32 - Math.clz32(minBytes - 1));
    const idle = this.idleBySize.get(size)?.pop();
    if (idle === undefined) return this.takeDropped(size) ?? Buffer.allocUnsafeSlow(size);
    this.idleBytes -= size;
    return idle;
  }

  /** As `take`, but at most twice `minBytes` long: for small pieces, of which many may be held for long. */
  takeSnug(minBytes: number): Buffer {
    return minBytes < SMALLEST_BYTES / 2 ? Buffer.allocUnsafe(minBytes) : this.take(minBytes);
  }

  /** Nothing may read or write the buffer, or a view of it, afterwards. */
  giveBack(buffer: Buffer): void {
    const size = buffer.length;
    if (size < SMALLEST_BYTES) return;
    if (size <= LARGEST_KEPT_BYTES && this.idleBytes + size <= this.maxIdleBytes) {
      this.idleBytes += size;
      addTo(this.idleBySize, size, buffer);
    } else if (size <= LARGEST_BYTES) {
      addTo(this.droppedBySize, size, new WeakRef(buffer));
    }
  }

  private takeDropped(size: number): Buffer | undefined {
    const dropped = this.droppedBySize.get(size);
    while (dropped !== undefined && dropped.length > 0) {
      const buffer = dropped.pop()?.deref();
      if (buffer !== undefined) return buffer;
    }
    return undefined;
  }
}

function addTo<T>(lists: Map<number, T[]>, size: number, item: T): void {
  const list = lists.get(size);
  if (list === undefined) lists.set(size, [item]);
  else list.push(item);
}
