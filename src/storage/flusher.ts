import { yieldTurn, type Timer } from '../ports/clock';
import { FlushMark } from './flush-mark';
import type { LogState } from './log-state';
import { syncFile } from './partition-folder';
import { hasFault } from './storage-errors';

const DESCRIPTOR_RETRY_MS = 100;

interface FlushListener {
  onSettled(): void;
  /** Must close the log, unless the fault is `exhausted`. */
  onError(error: unknown): void;
}

/** Syncs a log as `flush.messages` and `flush.ms` ask, one round at a time. All that waits shares the next round. */
export class Flusher {
  /** Where the count towards `flush.messages` starts. */
  private countedFromOffset: number;
  /** The first offsets that wait for the round under way, and for the next. */
  private syncingFromOffset = Infinity;
  private waitingFromOffset = Infinity;
  private lastRound: Promise<void> = Promise.resolve();
  private nextRound: Promise<void> | undefined;
  private timer: Timer | undefined;
  private isClosed = false;
  private readonly mark: FlushMark;

  constructor(
    private readonly state: LogState,
    private flushedOffset: number,
    private readonly listener: FlushListener,
  ) {
    this.countedFromOffset = flushedOffset;
    this.mark = new FlushMark(state.context, (error) => listener.onError(error));
  }

  get settledOffset(): number {
    return Math.min(this.syncingFromOffset, this.waitingFromOffset, this.state.endOffset);
  }

  /** Applies the policy to the records from `offset` to the log end, which aren't settled yet. */
  admit(offset: number): void {
    const { endOffset, context } = this.state;
    const { flushMessages, flushMs } = context.config;
    if (endOffset === this.countedFromOffset) return;
    if (flushMs === 0 || endOffset - this.countedFromOffset >= flushMessages) {
      this.countedFromOffset = endOffset;
      if (offset < endOffset) this.waitingFromOffset = Math.min(this.waitingFromOffset, offset);
      void this.flush();
    } else if (flushMs !== Infinity && this.timer === undefined) {
      this.flushAfter(flushMs);
    }
  }

  /** What was settled stays so. */
  applyNewConfig(oldFlushMs: number): void {
    const { endOffset, context } = this.state;
    if (context.config.flushMs !== oldFlushMs && endOffset !== this.countedFromOffset) this.cancelTimer();
    if (!this.isClosed) this.admit(endOffset);
  }

  /** Resolves when all that the log holds now is durable. A failure also goes to the listener. */
  flush(): Promise<void> {
    if (this.nextRound !== undefined) return this.nextRound;
    const { host, flushRounds } = this.state.context;
    // Waiting a turn lets all the requests that have already arrived join in.
    const round = this.lastRound.then(() => yieldTurn(host.clock)).then(() => flushRounds.run(() => this.runRound()));
    this.nextRound = round;
    this.lastRound = round.catch((error: unknown) => {
      this.listener.onError(error);
      if (hasFault(error, 'exhausted') && !this.isClosed) this.flushAfter(DESCRIPTOR_RETRY_MS);
    });
    return round;
  }

  /** Resolves when the rounds that were asked for have ended, well or not. */
  whenIdle(): Promise<void> {
    return this.lastRound;
  }

  /** Before the log is made shorter, since a start takes a log that ends below its mark for damaged. */
  async flushAndRemoveMark(): Promise<void> {
    await this.flush();
    this.mark.remove();
  }

  /** For a log that has been cut, and is synced up to its new end. */
  restartAtLogEnd(): void {
    this.flushedOffset = this.countedFromOffset = this.state.endOffset;
  }

  close(): void {
    this.isClosed = true;
    this.cancelTimer();
    this.mark.close();
  }

  private async runRound(): Promise<void> {
    const { segments, endOffset, context } = this.state;
    this.nextRound = undefined;
    context.folder.checkOpen();
    this.cancelTimer();
    this.countedFromOffset = endOffset;
    this.syncingFromOffset = Math.min(this.syncingFromOffset, this.waitingFromOffset);
    this.waitingFromOffset = Infinity;

    const firstUnflushed = segments.findLastIndex((segment) => segment.endOffset <= this.flushedOffset) + 1;
    for (const segment of segments.slice(firstUnflushed)) await syncFile(segment.file);
    await context.folder.syncNewNames();
    context.folder.checkOpen();

    if (endOffset > this.flushedOffset) {
      this.flushedOffset = endOffset;
      this.mark.write(endOffset);
      // Without a policy, a checkpoint follows, and says the same.
      if (Math.min(context.config.flushMessages, context.config.flushMs) !== Infinity) this.mark.syncSoon();
    }
    if (this.syncingFromOffset === Infinity) return;
    this.syncingFromOffset = Infinity;
    this.listener.onSettled();
  }

  private flushAfter(delayMs: number): void {
    this.cancelTimer();
    this.timer = this.state.context.host.clock.after(delayMs, () => void this.flush());
  }

  private cancelTimer(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }
}
