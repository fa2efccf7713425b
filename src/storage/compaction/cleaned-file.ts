import { DiskError, type DiskFile } from '../../ports/disk';
import { baseOffsetOf, BATCH_HEADER_BYTES } from '../../protocol/records/batch-header';
import { buildFiller, isFiller, offsetRunOf, type OffsetRun } from '../../protocol/records/empty-batch';
import { offsetFileName } from '../file-names';
import type { LogContext } from '../log-context';
import { syncFile } from '../partition-folder';
import { emptySegment, MAX_RELATIVE_OFFSET, Segment } from '../segment';
import { UnreadableBatch } from './keyed-records';

const CHUNK_BYTES = 256 * 1024;
/** One sync of a whole segment would hold up the syncs that producers wait for. */
const SYNC_INTERVAL_BYTES = 16 * 1024 * 1024;
/** The room that a cleaned file leaves to producers. A smaller file leaves as much as it takes. */
const SPARED_BYTES = 16 * 1024 * 1024;

/** What is left of a run of segments, as it is written to a `.swap` file. */
export class CleanedFile {
  readonly segment: Segment;
  readonly sources: Segment[] = [];
  /** Whether it differs from its one source. */
  isChanged = false;

  private readonly name: string;
  private readonly file: DiskFile;
  private readonly chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  private writtenBytes = 0;
  private syncedBytes = 0;
  private removed: OffsetRun | undefined;

  constructor(
    private readonly context: LogContext,
    baseOffset: number,
    readonly swapNumber: number,
  ) {
    this.name = offsetFileName(swapNumber, 'swap');
    this.segment = new Segment(context, emptySegment(baseOffset), 0);
    this.segment.swapFileName = this.name;
    // An earlier try may have failed to.
    context.folder.discard(this.name);
    this.file = context.folder.create(this.name);
  }

  get isDueForSync(): boolean {
    return this.writtenBytes - this.syncedBytes >= SYNC_INTERVAL_BYTES;
  }

  /** Even if all of the segment stays. */
  hasRoomFor(next: Segment): boolean {
    const { segment } = this;
    const { segmentBytes, segmentIndexBytes, indexIntervalBytes } = this.context.config;
    const moreEntries = Math.ceil(next.sizeBytes / Math.max(indexIntervalBytes, BATCH_HEADER_BYTES));
    return (
      next.baseOffset === this.sources.at(-1)?.endOffset &&
      next.endOffset - 1 - segment.baseOffset <= MAX_RELATIVE_OFFSET &&
      // A file with nothing but a filler yet is no reason to begin another.
      (segment.sizeBytes === 0 ||
        (segment.sizeBytes + next.sizeBytes <= segmentBytes && !segment.index.isFull(segmentIndexBytes, moreEntries)))
    );
  }

  begin(source: Segment): void {
    this.isChanged ||= this.sources.length > 0;
    this.sources.push(source);
  }

  /** `left` is what the sifter made of the batch. */
  add(batch: Buffer, left: Buffer | undefined): void {
    if (left === undefined) {
      this.isChanged ||= !isFiller(batch, 0);
      this.addRemoved(offsetRunOf(batch, 0));
      return;
    }
    this.isChanged ||= left !== batch;
    this.endRemoved();
    this.append(left);
  }

  async sync(): Promise<void> {
    this.syncedBytes = this.writtenBytes;
    await syncFile(this.file);
  }

  /** Makes the file, and its name, durable. */
  async finish(): Promise<void> {
    this.endRemoved();
    this.writeChunk();
    await this.sync();
    this.file.close();
    await this.context.folder.sync();
  }

  discard(): void {
    this.file.close();
    this.context.folder.discard(this.name);
  }

  private addRemoved(run: OffsetRun): void {
    const { removed } = this;
    const goesOn =
      removed?.leaderEpoch === run.leaderEpoch &&
      removed.lastOffset + 1 === run.baseOffset &&
      run.lastOffset - removed.baseOffset < MAX_RELATIVE_OFFSET;
    if (!goesOn) this.endRemoved();
    this.isChanged ||= goesOn;
    this.removed = goesOn ? { ...run, baseOffset: removed.baseOffset } : run;
  }

  private endRemoved(): void {
    if (this.removed !== undefined) this.append(buildFiller(this.removed, this.context.host.crc32c));
    this.removed = undefined;
  }

  private append(batch: Buffer): void {
    const { segment } = this;
    // A horizon lengthens records, and we may compress less well than their producer.
    if (segment.sizeBytes + batch.length > MAX_RELATIVE_OFFSET) {
      throw new UnreadableBatch(baseOffsetOf(batch, 0), 'too large for their segment once they are rewritten');
    }
    if (segment.sizeBytes - this.writtenBytes + batch.length > CHUNK_BYTES) this.writeChunk();
    if (batch.length > CHUNK_BYTES) this.write(batch, batch.length);
    else batch.copy(this.chunk, segment.sizeBytes - this.writtenBytes);
    segment.addBatch(batch, 0);
  }

  private writeChunk(): void {
    this.write(this.chunk, this.segment.sizeBytes - this.writtenBytes);
  }

  private write(bytes: Buffer, length: number): void {
    const { folder, host } = this.context;
    // The path may be a new topic's by now.
    folder.checkOpen();
    if (length === 0) return;
    // To fill the disk, even for a moment, would have it refuse records.
    if (host.disk.space(folder.path).usableBytes - length < Math.min(this.writtenBytes + length, SPARED_BYTES)) {
      throw new DiskError('full', 'The disk has too little room for a cleaned segment');
    }
    this.file.writeSync(bytes, 0, length, this.writtenBytes);
    this.writtenBytes += length;
  }
}
