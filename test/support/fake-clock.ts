import { DeadlineHeap } from '../../src/base/deadline-heap';
import type { Clock } from '../../src/ports/clock';

/** Lets promise chains and `nextTurn` callbacks that are ready run. */
export const settle = () => new Promise<void>((resolve) => setImmediate(resolve));

/** Time moves only in `advance`. */
export class FakeClock implements Clock {
  private readonly deadlines = new DeadlineHeap();
  private elapsedMs = 0;

  constructor(private startMs = 1_700_000_000_000) {}

  get pendingTimers() {
    return this.deadlines.size;
  }

  nowMs() {
    return this.startMs + this.elapsedMs;
  }

  /** Moves the wall clock alone. */
  jump(byMs: number) {
    this.startMs += byMs;
  }

  monotonicMs() {
    return this.elapsedMs;
  }

  after(delayMs: number, callback: () => void) {
    return this.deadlines.add(this.elapsedMs + Math.max(0, delayMs), callback);
  }

  nextTurn(callback: () => void) {
    setImmediate(callback);
  }

  /** Fires each timer at its own time, and lets the work that it starts run before the next. */
  async advance(durationMs: number) {
    const endMs = this.elapsedMs + durationMs;
    await settle();
    for (let due = this.deadlines.takeDue(endMs); due; due = this.deadlines.takeDue(endMs)) {
      this.elapsedMs = due.dueMs;
      due.callback();
      await settle();
    }
    this.elapsedMs = endMs;
  }
}
