import { findBatch, type FoundBatch } from './batch-search';
import type { Boundary, LogState } from './log-state';
import type { LogTail } from './log-tail';
import { ClosedError } from './storage-errors';

interface WatermarkListener {
  /** The watermark has moved, some time after it was asked to. */
  onMoved(): void;
  onError(error: unknown): void;
}

/** The last place between two batches that isn't above the offset. It throws, or rejects with, a DiskError. */
export function boundaryBelow(state: LogState, offset: number, window: Buffer): Boundary | Promise<Boundary> {
  const segment = state.segmentFrom(offset);
  if (segment === undefined) return { offset, byte: state.endByte };
  if (offset <= segment.baseOffset) return { offset, byte: segment.startByte };
  const before = ({ baseOffset, position }: FoundBatch): Boundary => ({
    offset: Math.min(offset, baseOffset),
    byte: segment.startByte + position,
  });
  const found = findBatch(segment, offset, window);
  return found instanceof Promise ? found.then(before) : before(found);
}

/** Moves a log's high watermark: by the tail's memory where that reaches, and else by a look at the disk. */
export class Watermark {
  /** The highest offset that was asked for during the look under way. */
  private wantedOffset: number | undefined;

  constructor(
    private readonly state: LogState,
    private readonly tail: LogTail,
    private readonly window: Buffer,
    private readonly listener: WatermarkListener,
  ) {}

  advance(offset: number): void {
    const { state, tail } = this;
    if (offset <= state.committed.offset) return;
    if (offset < tail.firstOffset) this.advanceFarBehind(offset);
    else this.moveTo(tail.commit(offset));
  }

  private advanceFarBehind(offset: number): void {
    if (this.wantedOffset !== undefined) {
      this.wantedOffset = Math.max(this.wantedOffset, offset);
      return;
    }
    try {
      const boundary = boundaryBelow(this.state, offset, this.window);
      if (boundary instanceof Promise) void this.moveWhenFound(offset, boundary);
      else this.moveTo(boundary);
    } catch (error) {
      this.listener.onError(error);
    }
  }

  private async moveWhenFound(offset: number, search: Promise<Boundary>): Promise<void> {
    const { state, listener } = this;
    const { truncationCount } = state;
    this.wantedOffset = offset;
    const [outcome] = await Promise.allSettled([search]);
    const { wantedOffset } = this;
    this.wantedOffset = undefined;
    if (state.truncationCount !== truncationCount) return;
    if (outcome.status === 'rejected') {
      if (!(outcome.reason instanceof ClosedError)) listener.onError(outcome.reason);
      return;
    }
    const before = state.committed.offset;
    this.moveTo(outcome.value);
    if (wantedOffset > offset) this.advance(wantedOffset);
    if (state.committed.offset > before) listener.onMoved();
  }

  private moveTo(boundary: Boundary): void {
    if (boundary.offset <= this.state.committed.offset) return;
    this.state.committed = boundary;
    this.state.context.revision++;
  }
}
