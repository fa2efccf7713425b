import { required } from '../base/assert';
import type { DiskFile } from '../ports/disk';
import {
  baseOffsetOf,
  batchSizeOf,
  lastOffsetOf,
  maxTimestampOf,
  NO_TIMESTAMP,
} from '../protocol/records/batch-header';
import { scanBatches, type BatchVisitor } from './batch-scan';
import { offsetFileName, SEGMENT_FILE_KINDS } from './file-names';
import type { LoadedIndex } from './index-cache';
import type { LogContext } from './log-context';
import { EMPTY_INDEX, SegmentIndex, type IndexSummary } from './segment-index';
import { ClosedError, LogDamageError } from './storage-errors';
import { AbortIndex, NO_ABORTS, type AbortedTransaction, type AbortSummary } from './transactions/abort-index';
import { rebuildAborts } from './transactions/rescan';

/** Index entries hold offsets and positions in 31 bits. */
export const MAX_RELATIVE_OFFSET = 2 ** 31 - 1;

/** All that a log needs to know of a segment without touching its files. */
export interface SegmentSummary extends IndexSummary, AbortSummary {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly sizeBytes: number;
  /** The max timestamp of the first batch. */
  readonly firstTimestamp: number;
}

export function emptySegment(baseOffset: number): SegmentSummary {
  return {
    ...EMPTY_INDEX,
    ...NO_ABORTS,
    baseOffset,
    endOffset: baseOffset,
    sizeBytes: 0,
    firstTimestamp: NO_TIMESTAMP,
  };
}

/**
 * One `.log` file and its indexes. Each is opened or loaded when it is first needed.
 * The first batch may begin below the base offset: see `LogState.isFirstBatch`.
 */
export class Segment implements LoadedIndex {
  readonly baseOffset: number;
  readonly index: SegmentIndex;
  /** Undefined until a transaction is aborted here. It is loaded and unloaded with the other indexes. */
  aborts: AbortIndex | undefined;
  endOffset: number;
  sizeBytes: number;
  firstTimestamp: number;
  /** A later segment takes the appends. */
  isRolled = false;
  /** The name of a cleaned file, until it gets that of the first segment which it replaces. */
  swapFileName: string | undefined;

  /** The index entries for the batches below this offset and position aren't in memory. */
  private unloadedEndOffset: number;
  private unloadedBytes: number;
  /** The size when the index was last saved. */
  private savedBytes: number;
  private loading: Promise<void> | undefined;
  private openFile: DiskFile | undefined;
  private isClosed = false;

  /** `startByte` places it on a count of bytes that runs through the whole log, from when that was opened. */
  constructor(
    private readonly context: LogContext,
    summary: SegmentSummary,
    public startByte: number,
  ) {
    this.baseOffset = summary.baseOffset;
    this.endOffset = this.unloadedEndOffset = summary.endOffset;
    this.sizeBytes = this.unloadedBytes = this.savedBytes = summary.sizeBytes;
    this.firstTimestamp = summary.firstTimestamp;
    this.index = new SegmentIndex(summary.baseOffset, summary);
    this.aborts = summary.abortIndexBytes > 0 ? new AbortIndex(summary) : undefined;
  }

  get fileName(): string {
    return this.swapFileName ?? offsetFileName(this.baseOffset, 'log');
  }

  get file(): DiskFile {
    return this.openFile ?? this.open();
  }

  get endByte(): number {
    return this.startByte + this.sizeBytes;
  }

  get memoryBytes(): number {
    return this.index.memoryBytes + (this.aborts?.memoryBytes ?? 0);
  }

  get mustLoadToSave(): boolean {
    return this.unloadedBytes > 0 && this.savedBytes !== this.sizeBytes;
  }

  /** The `.log` comes last, so that a failure leaves no segment behind. */
  create(): void {
    const { folder } = this.context;
    for (const kind of ['index', 'timeindex'] as const) folder.create(offsetFileName(this.baseOffset, kind)).close();
    this.openFile = folder.create(this.fileName);
  }

  /** Takes note of a batch that is now at the end of the file. */
  addBatch(buffer: Buffer, at: number): void {
    const lastOffset = lastOffsetOf(buffer, at);
    const maxTimestamp = maxTimestampOf(buffer, at);
    if (this.sizeBytes === 0) this.firstTimestamp = maxTimestamp;
    this.index.addBatch(lastOffset, this.sizeBytes, maxTimestamp, this.context.config.indexIntervalBytes);
    this.sizeBytes += batchSizeOf(buffer, at);
    this.endOffset = lastOffset + 1;
  }

  /** For a marker that has been added. */
  addAborted(aborted: AbortedTransaction): void {
    (this.aborts ??= new AbortIndex(NO_ABORTS)).add(aborted);
  }

  holdsOpen(file: DiskFile): boolean {
    return this.openFile === file;
  }

  isIndexLoadedFor(offset: number): boolean {
    return this.unloadedBytes === 0 || offset >= this.unloadedEndOffset;
  }

  /** The batch that holds the offset, or else the next one, starts at one of these positions or between them. */
  positionsAround(offset: number): { from: number; to: number } {
    if (this.isRolled) this.context.indexCache.touch(this);
    const positions = this.index.positionsAround(offset);
    if (offset >= this.unloadedEndOffset) positions.from = Math.max(positions.from, this.unloadedBytes);
    return positions;
  }

  loadIndex(): Promise<void> {
    if (this.unloadedBytes === 0) return Promise.resolve();
    return (this.loading ??= this.loadOrRebuildIndex().finally(() => (this.loading = undefined)));
  }

  /** Writes the new index entries. Not while `mustLoadToSave`. */
  save(): SegmentSummary {
    if (this.unloadedBytes === 0) {
      this.checkOpen();
      this.index.save(this.context);
      this.aborts?.save(this.context, offsetFileName(this.baseOffset, 'txnindex'));
      this.savedBytes = this.sizeBytes;
      if (this.isRolled && this.sizeBytes > 0) this.context.indexCache.add(this);
    }
    const { baseOffset, endOffset, sizeBytes, firstTimestamp } = this;
    return {
      ...this.index.summary,
      ...(this.aborts?.summary ?? NO_ABORTS),
      baseOffset,
      endOffset,
      sizeBytes,
      firstTimestamp,
    };
  }

  /** Another segment on the same file, with the batches that are wholly below the offset. This one is unchanged. */
  async below(offset: number): Promise<Segment> {
    const shorter = new Segment(this.context, emptySegment(this.baseOffset), this.startByte);
    // The cache may drop the index again before we are back.
    while (this.unloadedBytes > 0) await this.loadIndex();
    shorter.sizeBytes = shorter.index.copyBelow(this.index, offset);
    shorter.aborts = this.aborts?.below(offset);
    shorter.firstTimestamp = shorter.sizeBytes > 0 ? this.firstTimestamp : NO_TIMESTAMP;
    await this.scan(shorter.sizeBytes, this.sizeBytes, (buffer, at) => {
      if (lastOffsetOf(buffer, at) >= offset) return false;
      shorter.addBatch(buffer, at);
      return true;
    });
    return shorter;
  }

  unload(): void {
    this.index.unload();
    this.aborts?.unload();
    this.unloadedEndOffset = this.endOffset;
    this.unloadedBytes = this.sizeBytes;
  }

  /** For batches that the log has already accepted, so that a bad one is damage. */
  async scan(from: number, to: number, visit: BatchVisitor): Promise<void> {
    let nextOffset = from === 0 ? 0 : this.baseOffset;
    const end = await scanBatches(this, { from, to }, this.context.host.crc32c, (buffer, at, position) => {
      if (baseOffsetOf(buffer, at) < nextOffset || !this.spans(lastOffsetOf(buffer, at))) {
        throw this.damageAt(position, "a batch's offset is out of order");
      }
      nextOffset = lastOffsetOf(buffer, at) + 1;
      return visit(buffer, at, position);
    });
    if (end.isBroken) throw this.damageAt(end.position, 'a batch is cut short or fails its checksum');
  }

  spans(offset: number): boolean {
    return offset >= this.baseOffset && offset < this.endOffset;
  }

  checkSize(): void {
    const { folder, host } = this.context;
    const fileBytes = host.disk.stat(folder.pathOf(this.fileName))?.size;
    if (fileBytes === undefined) throw this.damageAt(0, 'the file is missing');
    if (fileBytes < this.sizeBytes)
      throw this.damageAt(fileBytes, `the file ends here, and had ${this.sizeBytes} bytes`);
  }

  damageAt(position: number, reason: string): LogDamageError {
    return new LogDamageError(`${this.context.folder.path}/${this.fileName}`, position, reason);
  }

  /** Regions that were handed out stay readable. */
  close(): void {
    this.isClosed = true;
    this.context.indexCache.forget(this);
    this.closeFile();
  }

  /** It is opened again when it is next needed. */
  closeFile(): void {
    this.openFile?.close();
    this.openFile = undefined;
  }

  /** Only once it is closed. */
  discardFiles(): void {
    const { folder, config } = this.context;
    for (const kind of SEGMENT_FILE_KINDS)
      folder.discard(offsetFileName(this.baseOffset, kind), config.fileDeleteDelayMs);
  }

  private open(): DiskFile {
    this.checkOpen();
    this.checkSize();
    return (this.openFile = this.context.folder.open(this.fileName));
  }

  private checkOpen(): void {
    if (this.isClosed) throw new ClosedError(this.fileName);
  }

  private async loadOrRebuildAborts(aborts: AbortIndex): Promise<void> {
    const { context } = this;
    const isIntact = await aborts.loadFile(context, offsetFileName(this.baseOffset, 'txnindex'));
    this.checkOpen();
    if (isIntact) return;
    context.host.logger.warn('Rebuilding an abort index that is missing, stale or damaged', {
      segment: this.file.path,
    });
    const extent = { firstOffset: aborts.firstAbortedOffset, sizeBytes: this.unloadedBytes };
    aborts.loadRebuilt(await rebuildAborts(required(context.surroundings, "a segment's log"), this, extent));
    context.revision++;
  }

  private async loadOrRebuildIndex(): Promise<void> {
    const { context } = this;
    if (this.aborts?.isLoaded === false) await this.loadOrRebuildAborts(this.aborts);
    const isIntact = await this.index.loadFiles(context);
    this.checkOpen();
    if (!isIntact) {
      context.host.logger.warn('Rebuilding an index that is missing, stale or damaged', { segment: this.file.path });
      const rebuilt = new SegmentIndex(this.baseOffset, EMPTY_INDEX);
      const { indexIntervalBytes } = context.config;
      await this.scan(0, this.unloadedBytes, (buffer, at, position) => {
        rebuilt.addBatch(lastOffsetOf(buffer, at), position, maxTimestampOf(buffer, at), indexIntervalBytes);
        return true;
      });
      this.checkOpen();
      this.index.loadRebuilt(rebuilt);
      context.revision++;
    }
    this.unloadedBytes = 0;
    if (this.isRolled) this.save();
  }
}
