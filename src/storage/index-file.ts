import type { LogContext } from './log-context';
import { hasFault } from './storage-errors';

const NO_ENTRIES = Buffer.alloc(0);
const FIRST_CAPACITY_ENTRIES = 32;
const UNKNOWN_CONTENT = -1;

/** The entries of one index file, in the file's own layout. The first of them may be on disk only. */
export class IndexFile {
  /** The entries in memory fill it up to `loadedBytes`. */
  buffer: Buffer = NO_ENTRIES;
  loadedBytes = 0;

  private unloadedBytes: number;
  private writtenBytes: number;

  /** The checkpoint keeps `digestBytes` and `digestCrc`, so the file needs no sync: if it differs, it is rebuilt. */
  constructor(
    private readonly entryBytes: number,
    public digestBytes: number,
    public digestCrc: number,
  ) {
    this.unloadedBytes = digestBytes;
    // With no entries on record, the file may still hold some from before a crash.
    this.writtenBytes = digestBytes === 0 ? UNKNOWN_CONTENT : digestBytes;
  }

  get totalBytes(): number {
    return this.unloadedBytes + this.loadedBytes;
  }

  get entries(): Buffer {
    return this.buffer.subarray(0, this.loadedBytes);
  }

  /** Returns where in `buffer` to write it. */
  addEntry(): number {
    const at = this.loadedBytes;
    if (at === this.buffer.length) {
      const grown = Buffer.allocUnsafeSlow(Math.max(at * 2, FIRST_CAPACITY_ENTRIES * this.entryBytes));
      this.buffer.copy(grown);
      this.buffer = grown;
    }
    this.loadedBytes += this.entryBytes;
    return at;
  }

  /** Where the last entry in memory that passes the test is, or a negative number. Those that pass come first. */
  lastWhere(passes: (buffer: Buffer, at: number) => boolean): number {
    let low = 0;
    let high = this.loadedBytes / this.entryBytes;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (passes(this.buffer, middle * this.entryBytes)) low = middle + 1;
      else high = middle;
    }
    return (low - 1) * this.entryBytes;
  }

  /** Undefined when the file isn't what the checkpoint says. */
  async readUnloaded({ folder, host }: LogContext, name: string): Promise<Buffer | undefined> {
    if (this.unloadedBytes === 0) return NO_ENTRIES;
    if (this.unloadedBytes % this.entryBytes !== 0) return undefined;
    const entries = (await folder.read(name))?.subarray(0, this.unloadedBytes);
    return entries?.length === this.unloadedBytes && host.crc32c(entries) === this.digestCrc ? entries : undefined;
  }

  /** Puts `earlier` in the place of the entries that were on disk only. */
  load(earlier: Buffer, source: 'file' | 'rebuilt'): void {
    this.buffer = this.loadedBytes === 0 ? earlier : Buffer.concat([earlier, this.entries]);
    this.loadedBytes = this.buffer.length;
    this.unloadedBytes = 0;
    if (source === 'rebuilt') this.writtenBytes = UNKNOWN_CONTENT;
  }

  /** Makes an empty index the first entries of `other`, up to and including the one at `lastAt`. */
  copyFrom(other: IndexFile, lastAt: number): void {
    this.load(Buffer.from(other.entries.subarray(0, lastAt + this.entryBytes)), 'rebuilt');
  }

  /** All entries must be in memory. On a full disk only the digest moves. */
  save({ folder, host }: LogContext, name: string): void {
    if (this.writtenBytes === this.loadedBytes) return;
    this.digestBytes = this.loadedBytes;
    this.digestCrc = host.crc32c(this.entries);
    if (folder.reserve.isSpent) return;
    try {
      folder.write(name, this.entries, Math.max(0, this.writtenBytes));
      this.writtenBytes = this.loadedBytes;
    } catch (error) {
      if (!hasFault(error, 'full')) throw error;
      folder.reserve.release();
    }
  }

  /** Only after `save`. */
  unload(): void {
    this.unloadedBytes = this.totalBytes;
    this.buffer = NO_ENTRIES;
    this.loadedBytes = 0;
  }
}
