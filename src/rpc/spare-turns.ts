import type { Clock, Timer } from '../ports/clock';
import type { Receiver } from './memory-lanes';

/** A frame that has waited this long is due a spare turn. */
export const OVERDUE_MS = 1000;
/** A stall in a spare turn may last this long, if an overdue frame needs the turn. */
export const MAX_SPARE_STALL_MS = 100;
const CHECK_INTERVAL_MS = 10;

export interface Taker extends Receiver {
  /** When its frame first had to wait. */
  readonly waitingSinceMs: number;
  stalledMs(nowMs: number): number | undefined;
  evict(cause: 'stalled', reason: string): void;
}

interface SpareLines<T> {
  /** Those that may have a turn now. */
  waiting(): T[];
  /** Takes it out of its line, and lets its frame grow to its end. */
  letFinish(taker: T): void;
}

/**
 * Only reading a frame shows whether its sender has stalled, and a crowd can imitate any other sign of health. So when
 * lines are slow, their frames are tried several at a time and briefly, oldest first, and no later crowd can delay one.
 */
export class SpareTurns<T extends Taker> {
  /** With the size of each one's frame. */
  private readonly takers = new Map<T, number>();
  private takenBytes = 0;
  private timer: Timer | undefined;

  constructor(
    /** For the frames of all turns together. A single one may be larger. */
    private readonly limitBytes: number,
    private readonly lines: SpareLines<T>,
    private readonly clock: Clock,
  ) {}

  has(taker: T): boolean {
    return this.takers.has(taker);
  }

  end(taker: T): void {
    this.takenBytes -= this.takers.get(taker) ?? 0;
    this.takers.delete(taker);
  }

  /** Reads have their turn before each check, or a pause of our own would look like the clients'. */
  startChecking(): void {
    if (this.timer !== undefined) return;
    const timer = this.clock.after(CHECK_INTERVAL_MS, () =>
      this.clock.nextTurn(() => {
        if (this.timer !== timer) return;
        this.timer = undefined;
        this.startChecking();
        this.check();
      }),
    );
    this.timer = timer;
  }

  stopChecking(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }

  private check(): void {
    const nowMs = this.clock.monotonicMs();
    const overdue = this.lines
      .waiting()
      .filter(({ waitingSinceMs, isBlocked }) => nowMs - waitingSinceMs >= OVERDUE_MS && !isBlocked)
      .sort((left, right) => left.waitingSinceMs - right.waitingSinceMs);
    for (const next of overdue) {
      if (!this.makeRoomFor(next, nowMs)) return;
      this.takers.set(next, next.frameBytes);
      this.takenBytes += next.frameBytes;
      this.lines.letFinish(next);
    }
  }

  private makeRoomFor({ frameBytes }: T, nowMs: number): boolean {
    const hasRoom = (): boolean => this.takers.size === 0 || this.takenBytes + frameBytes <= this.limitBytes;
    for (const taker of this.takers.keys()) {
      if (hasRoom()) break;
      if ((taker.stalledMs(nowMs) ?? 0) < MAX_SPARE_STALL_MS) continue;
      taker.evict('stalled', `it stalled, while others have waited ${OVERDUE_MS} ms for queued.max.request.bytes`);
    }
    return hasRoom();
  }
}
