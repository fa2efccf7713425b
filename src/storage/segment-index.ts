import { NO_TIMESTAMP, readInt64 } from '../protocol/records/batch-header';
import { offsetFileName } from './file-names';
import { IndexFile } from './index-file';
import { writeClampedInt64 } from './int64';
import type { LogContext } from './log-context';

/** A batch's last offset, relative to the segment, and its position. */
const OFFSET_ENTRY_BYTES = 8;
/** The largest timestamp so far, and the relative last offset of the first batch that has it. */
const TIME_ENTRY_BYTES = 12;

export interface IndexSummary {
  readonly maxTimestamp: number;
  /** The last offset of the first batch that has the max timestamp. */
  readonly maxTimestampOffset: number;
  readonly lastIndexedPosition: number;
  readonly offsetIndexBytes: number;
  readonly offsetIndexCrc: number;
  readonly timeIndexBytes: number;
  readonly timeIndexCrc: number;
}

export const EMPTY_INDEX: IndexSummary = {
  maxTimestamp: NO_TIMESTAMP,
  maxTimestampOffset: -1,
  lastIndexedPosition: 0,
  offsetIndexBytes: 0,
  offsetIndexCrc: 0,
  timeIndexBytes: 0,
  timeIndexCrc: 0,
};

/** A segment's two sparse indexes. A look-up uses the entries in memory: with fewer, its answer is only less close. */
export class SegmentIndex {
  maxTimestamp: number;
  maxTimestampOffset: number;

  private lastIndexedPosition: number;
  private lastIndexedTimestamp: number;
  private readonly offsets: IndexFile;
  private readonly times: IndexFile;

  constructor(
    private readonly baseOffset: number,
    summary: IndexSummary,
  ) {
    this.maxTimestamp = summary.maxTimestamp;
    this.maxTimestampOffset = summary.maxTimestampOffset;
    this.lastIndexedPosition = summary.lastIndexedPosition;
    this.lastIndexedTimestamp = summary.maxTimestamp;
    this.offsets = new IndexFile(OFFSET_ENTRY_BYTES, summary.offsetIndexBytes, summary.offsetIndexCrc);
    this.times = new IndexFile(TIME_ENTRY_BYTES, summary.timeIndexBytes, summary.timeIndexCrc);
  }

  get memoryBytes(): number {
    return this.offsets.buffer.length + this.times.buffer.length;
  }

  /** As of the last `save`. */
  get summary(): IndexSummary {
    return {
      maxTimestamp: this.maxTimestamp,
      maxTimestampOffset: this.maxTimestampOffset,
      lastIndexedPosition: this.lastIndexedPosition,
      offsetIndexBytes: this.offsets.digestBytes,
      offsetIndexCrc: this.offsets.digestCrc,
      timeIndexBytes: this.times.digestBytes,
      timeIndexCrc: this.times.digestCrc,
    };
  }

  /** Whether it is full once it has `moreEntries`. The time index keeps a place for the entry that closes it. */
  isFull(maxFileBytes: number, moreEntries: number): boolean {
    return (
      this.offsets.totalBytes + (moreEntries + 1) * OFFSET_ENTRY_BYTES > maxFileBytes ||
      this.times.totalBytes + (moreEntries + 2) * TIME_ENTRY_BYTES > maxFileBytes
    );
  }

  addBatch(lastOffset: number, position: number, maxTimestamp: number, intervalBytes: number): void {
    if (maxTimestamp > this.maxTimestamp) {
      this.maxTimestamp = maxTimestamp;
      this.maxTimestampOffset = lastOffset;
    }
    if (position - this.lastIndexedPosition <= intervalBytes) return;
    this.lastIndexedPosition = position;
    const at = this.offsets.addEntry();
    this.offsets.buffer.writeInt32BE(lastOffset - this.baseOffset, at);
    this.offsets.buffer.writeInt32BE(position, at + 4);
    this.indexMaxTimestamp();
  }

  /** The batch that holds the offset starts at one of these two positions, or between them. */
  positionsAround(offset: number): { from: number; to: number } {
    const { buffer, loadedBytes } = this.offsets;
    const relativeOffset = offset - this.baseOffset;
    const at = this.offsets.lastWhere((entries, each) => entries.readInt32BE(each) <= relativeOffset);
    const nextAt = at + OFFSET_ENTRY_BYTES;
    return {
      from: at < 0 ? 0 : buffer.readInt32BE(at + 4),
      to: nextAt < loadedBytes ? buffer.readInt32BE(nextAt + 4) : Infinity,
    };
  }

  /** No batch that starts below the position reaches the returned offset. Infinity when no entry in memory tells. */
  offsetAfter(position: number): number {
    const { buffer, loadedBytes } = this.offsets;
    const at = this.offsets.lastWhere((entries, each) => entries.readInt32BE(each + 4) < position) + OFFSET_ENTRY_BYTES;
    return at < loadedBytes ? this.baseOffset + buffer.readInt32BE(at) : Infinity;
  }

  /** Where a batch starts, at or before the position. */
  batchStartBefore(position: number): number {
    const at = this.offsets.lastWhere((entries, each) => entries.readInt32BE(each + 4) <= position);
    return at < 0 ? 0 : this.offsets.buffer.readInt32BE(at + 4);
  }

  /**
   * Gives an empty index the entries of a loaded one that are below the offset.
   * Returns the position from which the batches must be added again.
   */
  copyBelow(other: SegmentIndex, offset: number): number {
    const relativeEnd = offset - this.baseOffset;
    const offsetAt = other.offsets.lastWhere((entries, at) => entries.readInt32BE(at) < relativeEnd);
    const timeAt = other.times.lastWhere((entries, at) => entries.readInt32BE(at + 8) < relativeEnd);
    this.offsets.copyFrom(other.offsets, offsetAt);
    this.times.copyFrom(other.times, timeAt);
    if (offsetAt >= 0) this.lastIndexedPosition = this.offsets.buffer.readInt32BE(offsetAt + 4);
    if (timeAt >= 0) {
      this.maxTimestamp = this.lastIndexedTimestamp = readInt64(this.times.buffer, timeAt);
      this.maxTimestampOffset = this.offsetOfTimeEntry(timeAt);
    }
    return this.lastIndexedPosition;
  }

  /** No batch before the one that holds the returned offset reaches the timestamp. */
  offsetBeforeTime(timestamp: number): number {
    return this.offsetOfTimeEntry(this.times.lastWhere((entries, at) => readInt64(entries, at) <= timestamp));
  }

  /** Of the batches below `endOffset`, none before the one that holds the returned offset has the max timestamp. */
  offsetBeforeMaxTime(endOffset: number): number {
    if (this.maxTimestampOffset < endOffset) return this.maxTimestampOffset;
    const relativeEnd = endOffset - this.baseOffset;
    return this.offsetOfTimeEntry(this.times.lastWhere((entries, at) => entries.readInt32BE(at + 8) < relativeEnd));
  }

  /** False, with nothing loaded, when either file is missing, stale or damaged. */
  async loadFiles(context: LogContext): Promise<boolean> {
    const [offsets, times] = await Promise.all([
      this.offsets.readUnloaded(context, offsetFileName(this.baseOffset, 'index')),
      this.times.readUnloaded(context, offsetFileName(this.baseOffset, 'timeindex')),
    ]);
    if (offsets === undefined || times === undefined) return false;
    this.offsets.load(offsets, 'file');
    this.times.load(times, 'file');
    return true;
  }

  /** `rebuilt` covers the batches whose entries weren't in memory. */
  loadRebuilt(rebuilt: SegmentIndex): void {
    rebuilt.indexMaxTimestamp();
    this.offsets.load(rebuilt.offsets.entries, 'rebuilt');
    this.times.load(rebuilt.times.entries, 'rebuilt');
  }

  /** All entries must be in memory. */
  save(context: LogContext): void {
    this.indexMaxTimestamp();
    this.offsets.save(context, offsetFileName(this.baseOffset, 'index'));
    this.times.save(context, offsetFileName(this.baseOffset, 'timeindex'));
  }

  unload(): void {
    this.offsets.unload();
    this.times.unload();
  }

  private indexMaxTimestamp(): void {
    if (this.maxTimestamp <= this.lastIndexedTimestamp) return;
    this.lastIndexedTimestamp = this.maxTimestamp;
    const at = this.times.addEntry();
    writeClampedInt64(this.times.buffer, at, this.maxTimestamp);
    this.times.buffer.writeInt32BE(this.maxTimestampOffset - this.baseOffset, at + 8);
  }

  private offsetOfTimeEntry(at: number): number {
    return this.baseOffset + (at < 0 ? 0 : this.times.buffer.readInt32BE(at + 8));
  }
}
