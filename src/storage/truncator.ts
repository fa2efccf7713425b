import type { Checkpointer } from './checkpointer';
import { NEVER_CLEANED } from './compaction/progress';
import { EpochHistory } from './epoch-history';
import { endOfGapFile, offsetFileName, SEGMENT_FILE_KINDS, TRUNCATING_FILE } from './file-names';
import { insist } from './insist';
import { finishRestart } from './log-restart';
import { rewindProducers } from './producer-rewind';
import { ProducerStates } from './producer-states';
import { emptySegment, Segment } from './segment';
import { cutFile } from './segment-cut';
import type { LogParts } from './log-parts';

/**
 * Makes a log shorter. Nothing else may change the log meanwhile. It rejects with a DiskError, and when the fault is
 * `full` or `exhausted` the log is as it was. A crash leaves the old log, cut anywhere from the new end on.
 */
export class Truncator {
  constructor(
    private readonly parts: LogParts,
    private readonly checkpointer: Checkpointer,
  ) {}

  async truncateTo(offset: number): Promise<void> {
    const { state } = this.parts;
    if (offset >= state.endOffset) return;
    const index = state.segments.findLastIndex((segment) => segment.baseOffset <= offset);
    const last = offset < state.startOffset ? undefined : await state.segments[index]?.below(offset);
    // Records that compaction removed in favour of those that go now can only come from the leader.
    if (last === undefined || last.endOffset < Math.max(state.startOffset, state.cleaning.reachOffset)) {
      last?.close();
      await this.restartAt(Math.min(offset, state.startOffset));
      return;
    }
    try {
      await this.cutAfter(index, last);
    } finally {
      if (state.segments[index] !== last) last.close();
    }
  }

  async restartAt(offset: number): Promise<void> {
    const { state, flusher } = this.parts;
    const { context } = state;
    await flusher.flushAndRemoveMark();
    context.folder.create(offsetFileName(offset, 'restart')).close();

    state.replaceSegments(0, new Segment(context, emptySegment(offset), state.endByte));
    state.startOffset = offset;
    state.committed = { offset, byte: state.endByte };
    state.producers = new ProducerStates();
    state.epochs = new EpochHistory();
    state.cleaning = { ...NEVER_CLEANED, lastSwap: state.cleaning.lastSwap };
    this.checkpointer.forgetSaved();
    this.goOnFromLogEnd();
    await insist(context, 'a truncation', async () => {
      context.folder.create(offsetFileName(offset, 'restart')).close();
      await finishRestart(context.folder, offset);
    });
  }

  /** `last` takes the place of the segment at `index`. */
  private async cutAfter(index: number, last: Segment): Promise<void> {
    const { state, flusher, roller } = this.parts;
    const { context } = state;
    const { folder } = context;
    const segments = [...state.segments.slice(0, index), last];
    const dropped = state.segments.slice(index + 1);
    const producers = await rewindProducers(state.producers, segments, state.committed.offset);
    const dropsCommitted = last.endOffset < state.committed.offset;
    const committed = dropsCommitted ? { offset: last.endOffset, byte: last.endByte } : state.committed;

    // With the recovery point at the new end, the rest is a tail that a start neither needs nor misses.
    await flusher.flushAndRemoveMark();
    context.revision++;
    await this.checkpointer.write({ segments, producers, committed });

    state.replaceSegments(index, last);
    state.committed = committed;
    state.producers = producers;
    state.epochs.forgetFrom(last.endOffset);
    this.goOnFromLogEnd();
    await insist(context, 'a truncation', async () => {
      // Tells the start after a kill that what it sees may not be durable, and must not be appended to.
      folder.create(TRUNCATING_FILE).close();
      for (const { baseOffset } of dropped) {
        for (const kind of SEGMENT_FILE_KINDS) folder.discard(offsetFileName(baseOffset, kind));
      }
      for (const name of folder.list()) if ((endOfGapFile(name) ?? -1) > last.endOffset) folder.discard(name);
      await cutFile(last, dropsCommitted, context);
      await folder.sync();
      // The kernel may still be sending pages of the old file, so it is never written again.
      if (state.active.sizeBytes > 0) roller.roll();
      folder.discard(TRUNCATING_FILE);
    });
  }

  private goOnFromLogEnd(): void {
    const { state, tail, flusher } = this.parts;
    tail.restartAt(state.endOffset, state.endByte);
    flusher.restartAtLogEnd();
  }
}
