import { constants, type FileHandle, open } from 'node:fs/promises';
import { basename } from 'node:path';
import { unreadableFile } from '../../../entry/bounded-file';

const READ_AHEAD_BYTES = 1024 * 1024;
const MAX_WHOLE_FILE_MIB = 64;

/** A file as long as it was when opened, seen through a window. A broker may go on writing it. */
export class ReadOnlyFile {
  private buffer = Buffer.alloc(0);
  private windowStart = 0;
  private windowEnd = 0;

  private constructor(
    readonly path: string,
    readonly size: number,
    private readonly handle: FileHandle,
    private readonly stopSignal: AbortSignal,
  ) {}

  static async open(path: string, stopSignal: AbortSignal): Promise<ReadOnlyFile> {
    // A named pipe would wait for a writer.
    const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch((cause: unknown) => {
      throw unreadableFile(basename(path), 'file', cause);
    });
    const stats = await handle.stat();
    if (stats.isFile()) return new ReadOnlyFile(path, stats.size, handle, stopSignal);
    await handle.close();
    throw new Error(stats.isDirectory() ? 'It is a folder. Name the files in it.' : 'It is not a regular file.');
  }

  /** Undefined for a file that has been renamed. */
  get offsetInName(): bigint | undefined {
    const digits = /^(\d+)\./.exec(basename(this.path))?.[1];
    return digits === undefined ? undefined : BigInt(digits);
  }

  /** The bytes must lie within `size`. They are valid until the next read. Once the tool is stopped, it throws. */
  async read(position: number, length: number): Promise<Buffer> {
    if (position < this.windowStart || position + length > this.windowEnd) await this.moveWindow(position, length);
    return this.buffer.subarray(position - this.windowStart, position - this.windowStart + length);
  }

  /** For an index or a snapshot. */
  async readAll(): Promise<Buffer> {
    if (this.size > MAX_WHOLE_FILE_MIB * 1024 * 1024) {
      throw new Error(`It is over the limit of ${MAX_WHOLE_FILE_MIB} MiB for an index or a snapshot.`);
    }
    return this.read(0, this.size);
  }

  /** As in the room that Kafka sets aside at the end of a file that it is still writing. */
  async isZeroFrom(start: number): Promise<boolean> {
    const zeros = Buffer.alloc(Math.min(READ_AHEAD_BYTES, this.size - start));
    for (let position = start; position < this.size; position += zeros.length) {
      const bytes = await this.read(position, Math.min(zeros.length, this.size - position));
      if (!bytes.equals(zeros.subarray(0, bytes.length))) return false;
    }
    return true;
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  private async moveWindow(position: number, length: number): Promise<void> {
    this.stopSignal.throwIfAborted();
    // Reading ahead of a jump would be wasted.
    const isNext = position >= this.windowStart && position < this.windowEnd + READ_AHEAD_BYTES / 16;
    const wanted = isNext ? Math.min(Math.max(length, READ_AHEAD_BYTES), this.size - position) : length;
    if (wanted > this.buffer.length) this.buffer = Buffer.allocUnsafe(wanted);
    this.windowStart = this.windowEnd = position;
    for (let filled = 0; filled < length; filled = this.windowEnd - position) {
      const { bytesRead } = await this.handle.read(this.buffer, filled, wanted - filled, this.windowEnd);
      if (bytesRead === 0) throw new Error(`${basename(this.path)} was shortened while it was being read.`);
      this.windowEnd += bytesRead;
    }
  }
}
