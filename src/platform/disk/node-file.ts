import { fdatasync, fstatSync, ftruncateSync, read, readSync, writeSync } from 'node:fs';
import { assert } from '../../base/assert';
import { DiskError, type DiskFile } from '../../ports/disk';
import type { SystemCalls } from '../system-calls';
import { DescriptorSlot, type Descriptors } from './descriptors';
import { attempt, toDiskError } from './disk-errors';
import { WarmTail } from './warm-tail';

/** The kernel reads ahead and evicts in long runs, so a few pages tell about those between them. */
const PROBE_STRIDE_BYTES = 512 * 1024;

export class NodeFile implements DiskFile {
  private readonly slot: DescriptorSlot;
  private readonly tail = new WarmTail();
  private closed = false;
  private retainCount = 0;
  /** Why those who retained it couldn't be given a descriptor when it was closed. */
  private reopenFailure: DiskError | undefined;

  constructor(
    readonly path: string,
    creates: boolean,
    private readonly descriptors: Descriptors,
    private readonly systemCalls: SystemCalls | undefined,
  ) {
    this.slot = new DescriptorSlot(path);
    descriptors.use(this.slot, creates);
  }

  /** Stays valid for as long as the file is pinned. */
  descriptor(): number {
    // The path may name another file by now.
    if (this.closed && this.slot.descriptor === undefined) {
      throw this.reopenFailure ?? new DiskError('missing', `${this.path} is closed`);
    }
    return this.descriptors.use(this.slot);
  }

  size(): number {
    return attempt('measure', this.path, () => fstatSync(this.descriptor()).size);
  }

  isCached(position: number, length: number): boolean {
    if (length === 0 || this.tail.holds(position, length, Date.now())) return true;
    const { systemCalls } = this;
    const { descriptor } = this.slot;
    if (systemCalls === undefined || descriptor === undefined) return false;
    // Before the probes, since on newer kernels they start the reading ahead.
    if (!this.slot.isAdvised) systemCalls.adviseSequential(descriptor);
    this.slot.isAdvised = true;
    const last = position + length - 1;
    for (let probe = position; probe < last; probe += PROBE_STRIDE_BYTES) {
      if (!systemCalls.isPageCached(descriptor, probe)) return false;
    }
    return systemCalls.isPageCached(descriptor, last);
  }

  readSync(target: Uint8Array, offset: number, length: number, position: number): number {
    let total = 0;
    try {
      while (total < length) {
        const count = readSync(this.descriptor(), target, offset + total, length - total, position + total);
        if (count === 0) break;
        total += count;
      }
    } catch (error) {
      throw toDiskError(error, 'read', this.path);
    }
    return total;
  }

  async read(target: Uint8Array, offset: number, length: number, position: number): Promise<number> {
    let total = 0;
    this.pin();
    try {
      while (total < length) {
        const count = await this.offLoop<number>('read', (descriptor, done) => {
          read(descriptor, target, offset + total, length - total, position + total, done);
        });
        if (count === 0) break;
        total += count;
      }
    } finally {
      this.unpin();
    }
    return total;
  }

  writeSync(source: Uint8Array, offset: number, length: number, position: number): void {
    try {
      for (let total = 0; total < length;) {
        total += writeSync(this.descriptor(), source, offset + total, length - total, position + total);
      }
    } catch (error) {
      throw toDiskError(error, 'write', this.path);
    }
    this.tail.written(position, length, Date.now());
  }

  truncate(size: number): void {
    attempt('truncate', this.path, () => ftruncateSync(this.descriptor(), size));
  }

  async sync(): Promise<void> {
    this.pin();
    try {
      await this.offLoop<undefined>('sync', (descriptor, done) => {
        fdatasync(descriptor, (error) => done(error, undefined));
      });
    } finally {
      this.unpin();
    }
  }

  /** Retains the file and keeps its descriptor too, for a call in the thread pool. */
  pin(): void {
    this.retain();
    this.slot.pins++;
  }

  unpin(): void {
    this.slot.pins--;
    this.release();
  }

  /** Until it is closed its path finds it again, so a reply that spans any number of files needs few descriptors. */
  retain(): void {
    this.retainCount++;
  }

  release(): void {
    assert(this.retainCount > 0, 'a file is released only after it was retained');
    if (--this.retainCount === 0 && this.closed) this.descriptors.close(this.slot);
  }

  close(): void {
    if (this.closed) return;
    if (this.retainCount === 0) this.descriptors.close(this.slot);
    else this.openForRetainers();
    this.closed = true;
  }

  private openForRetainers(): void {
    try {
      this.descriptors.use(this.slot);
      this.slot.pins++;
    } catch (error) {
      this.reopenFailure = toDiskError(error, 'open', this.path);
    }
  }

  private offLoop<T>(
    operation: string,
    start: (descriptor: number, done: (error: Error | null, result: T) => void) => void,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      start(this.descriptor(), (error, result) => {
        if (error === null) resolve(result);
        else reject(toDiskError(error, operation, this.path));
      });
    });
  }
}
