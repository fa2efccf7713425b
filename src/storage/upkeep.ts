import { required } from '../base/assert';
import { ErrorCode } from '../protocol/error-codes';
import { Checkpointer, type SavedHistory } from './checkpointer';
import { swapIn, type SwapOrder } from './compaction/swap';
import type { LogParts } from './log-parts';
import { countExpiredSegments } from './retention';
import { hasFault } from './storage-errors';
import { Truncator } from './truncator';

/** A log's background work, one task at a time. No disk error rejects: it goes to `onError`. */
export class Upkeep {
  private readonly checkpointer: Checkpointer;
  private readonly truncator: Truncator;
  private readonly wasScanned: boolean;
  private lastTask: Promise<unknown> = Promise.resolve();
  private waitingCheckpoint: Promise<ErrorCode> | undefined;

  constructor(
    private readonly parts: LogParts,
    saved: SavedHistory,
  ) {
    this.checkpointer = new Checkpointer(parts.state, saved, () => parts.flusher.flush());
    this.truncator = new Truncator(parts, this.checkpointer);
    this.wasScanned = this.checkpointer.isBehind;
  }

  /** Syncs the log and moves its recovery point, if anything has changed. */
  checkpoint(): Promise<ErrorCode> {
    return (this.waitingCheckpoint ??= this.enqueue(async () => {
      this.waitingCheckpoint = undefined;
      if (!this.checkpointer.isBehind) return;
      // The files of many checkpoints would use up the reserve, and without them a start only takes longer.
      await (this.parts.state.context.folder.reserve.isSpent ? this.parts.flusher.flush() : this.checkpointer.write());
    }));
  }

  applyRetention(): Promise<ErrorCode> {
    return this.enqueue(() => this.deleteExpiredSegments());
  }

  advanceStart(offset: number): Promise<ErrorCode> {
    return this.enqueue(async () => {
      const { state } = this.parts;
      // A truncation may have lowered the watermark meanwhile.
      const startOffset = Math.min(offset, state.committed.offset);
      if (startOffset > state.startOffset) await this.moveStart(startOffset);
      // Whoever deletes records from a full disk wants the room now.
      if (state.context.folder.reserve.isSpent) await this.deleteExpiredSegments();
    });
  }

  truncateTo(offset: number): Promise<ErrorCode> {
    return this.enqueueCut(() => this.truncator.truncateTo(offset));
  }

  restartAt(offset: number): Promise<ErrorCode> {
    return this.enqueueCut(() => this.truncator.restartAt(offset));
  }

  swapIn(order: SwapOrder): Promise<ErrorCode> {
    return this.enqueue(() => swapIn(this.parts, this.checkpointer, order));
  }

  /** Ends the active segment, unless it is empty. */
  roll(): Promise<ErrorCode> {
    return this.enqueue(() => {
      if (this.parts.state.active.sizeBytes > 0) this.parts.roller.roll();
    });
  }

  /** Takes the log offline if the file of a rolled segment has lost bytes. A recovery looks only at the last. */
  checkSegmentSizes(): Promise<ErrorCode> {
    return this.enqueue(() => {
      for (const segment of this.parts.state.segments.slice(0, -1)) segment.checkSize();
    });
  }

  /** What a start leaves for later, to be quick. */
  async finishRecovery(): Promise<void> {
    await this.checkSegmentSizes();
    // So that a broker which keeps crashing doesn't scan more at each start.
    if (this.wasScanned) await this.checkpoint();
  }

  private enqueueCut(cut: () => Promise<void>): Promise<ErrorCode> {
    // Whoever asks for a checkpoint from now on needs one that comes after the cut.
    this.waitingCheckpoint = undefined;
    return this.enqueue(() => this.parts.state.context.truncations.run(cut));
  }

  private enqueue(task: () => Promise<void> | void): Promise<ErrorCode> {
    const outcome = this.lastTask.then(task).then(() => ErrorCode.NONE, this.parts.onError);
    this.lastTask = outcome;
    return outcome;
  }

  private async moveStart(offset: number): Promise<void> {
    const { state, flusher } = this.parts;
    try {
      // A start doesn't read the segments below the log's, and what they say of producers must outlive them.
      const passesSegment = offset >= (state.segments[1]?.baseOffset ?? Infinity);
      if (passesSegment && this.checkpointer.isBehind) await this.checkpointer.write();
    } catch (error) {
      if (!hasFault(error, 'full')) throw error;
    }
    // A power cut must not leave the log's end below its start.
    await flusher.flush();
    await state.context.folder.markStartOffset(offset);
    state.moveStart(offset);
  }

  private async deleteExpiredSegments(): Promise<void> {
    const { state, roller } = this.parts;
    const { segments, context } = state;
    context.folder.checkOpen();
    const count = countExpiredSegments(state);
    if (count === 0) return;
    if (count === segments.length) roller.roll();
    const { baseOffset } = required(segments[count], 'the first segment to be kept');
    await this.moveStart(Math.max(baseOffset, state.startOffset));
    const expired = segments.splice(0, count);
    for (const segment of expired) segment.close();
    for (const segment of expired) segment.discardFiles();
    const fields = { folder: context.folder.path, segments: count, logStartOffset: state.startOffset };
    context.host.logger.info('Deleted old segments', fields);
  }
}
