import { readInt64, writeInt64 } from '../../protocol/records/batch-header';
import { IndexFile } from '../index-file';
import { writeClampedInt64 } from '../int64';
import type { LogContext } from '../log-context';

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  /** That of its marker. */
  readonly lastOffset: number;
  /** No transaction that ends later began below this. */
  readonly lastStableOffset: number;
}

export interface AbortSummary {
  readonly abortIndexBytes: number;
  readonly abortIndexCrc: number;
  /** The lowest first offset of any entry, which may lie in an earlier segment. −1 when there is none. */
  readonly firstAbortedOffset: number;
}

export const NO_ABORTS: AbortSummary = { abortIndexBytes: 0, abortIndexCrc: 0, firstAbortedOffset: -1 };

// Kafka's `.txnindex` layout.
const VERSION = 0;
export const Entry = {
  version: 0,
  producerId: 2,
  firstOffset: 10,
  lastOffset: 18,
  lastStableOffset: 26,
  bytes: 34,
} as const;

/** The transactions whose abort markers are in one segment, in the order of those. */
export class AbortIndex {
  firstAbortedOffset: number;
  private readonly file: IndexFile;

  constructor(summary: AbortSummary) {
    this.firstAbortedOffset = summary.firstAbortedOffset;
    this.file = new IndexFile(Entry.bytes, summary.abortIndexBytes, summary.abortIndexCrc);
  }

  get isLoaded(): boolean {
    return this.file.loadedBytes === this.file.totalBytes;
  }

  get memoryBytes(): number {
    return this.file.buffer.length;
  }

  /** As of the last `save`. */
  get summary(): AbortSummary {
    const { digestBytes, digestCrc } = this.file;
    return { abortIndexBytes: digestBytes, abortIndexCrc: digestCrc, firstAbortedOffset: this.firstAbortedOffset };
  }

  isFull(maxFileBytes: number): boolean {
    return this.file.totalBytes + Entry.bytes > maxFileBytes;
  }

  add({ producerId, firstOffset, lastOffset, lastStableOffset }: AbortedTransaction): void {
    const at = this.file.addEntry();
    const { buffer } = this.file;
    buffer.writeInt16BE(VERSION, at + Entry.version);
    writeClampedInt64(buffer, at + Entry.producerId, producerId);
    writeInt64(buffer, at + Entry.firstOffset, firstOffset);
    writeInt64(buffer, at + Entry.lastOffset, lastOffset);
    writeInt64(buffer, at + Entry.lastStableOffset, lastStableOffset);
    if (this.firstAbortedOffset < 0 || firstOffset < this.firstAbortedOffset) this.firstAbortedOffset = firstOffset;
  }

  /** Adds to `found` those that overlap the offsets from `from` up to `to`. It must be loaded. */
  collect(from: number, to: number, found: AbortedTransaction[]): void {
    const { buffer, loadedBytes } = this.file;
    for (let at = this.lastEndingBelow(from) + Entry.bytes; at < loadedBytes; at += Entry.bytes) {
      const firstOffset = readInt64(buffer, at + Entry.firstOffset);
      const lastStableOffset = readInt64(buffer, at + Entry.lastStableOffset);
      if (firstOffset < to) {
        const producerId = readInt64(buffer, at + Entry.producerId);
        found.push({ producerId, firstOffset, lastOffset: readInt64(buffer, at + Entry.lastOffset), lastStableOffset });
      }
      if (lastStableOffset >= to) return;
    }
  }

  /** Another index, of the markers below the offset. This one must be loaded. */
  below(offset: number): AbortIndex {
    const shorter = new AbortIndex(NO_ABORTS);
    const lastAt = this.lastEndingBelow(offset);
    shorter.file.copyFrom(this.file, lastAt);
    if (lastAt >= 0) shorter.firstAbortedOffset = this.firstAbortedOffset;
    return shorter;
  }

  /** False, with nothing loaded, when the file is missing, stale or damaged. */
  async loadFile(context: LogContext, name: string): Promise<boolean> {
    const entries = await this.file.readUnloaded(context, name);
    if (entries !== undefined) this.file.load(entries, 'file');
    return entries !== undefined;
  }

  /** `rebuilt` covers the markers whose entries weren't in memory. */
  loadRebuilt(rebuilt: AbortIndex): void {
    this.file.load(rebuilt.file.entries, 'rebuilt');
  }

  /** It must be loaded. */
  save(context: LogContext, name: string): void {
    this.file.save(context, name);
  }

  unload(): void {
    this.file.unload();
  }

  private lastEndingBelow(offset: number): number {
    return this.file.lastWhere((entries, at) => readInt64(entries, at + Entry.lastOffset) < offset);
  }
}
