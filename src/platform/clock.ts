import { DeadlineHeap } from '../base/deadline-heap';
import type { Clock, Timer } from '../ports/clock';

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** All deadlines share one heap and one Node timer, which is moved only when a new deadline is earlier. */
export class SystemClock implements Clock {
  private deadlines = new DeadlineHeap();
  private timer: NodeJS.Timeout | undefined;
  private timerDueMs = Infinity;

  nowMs(): number {
    return Date.now();
  }

  monotonicMs(): number {
    return performance.now();
  }

  after(delayMs: number, callback: () => void): Timer {
    const deadline = this.deadlines.add(this.monotonicMs() + Math.max(0, delayMs), callback);
    this.arm();
    return deadline;
  }

  nextTurn(callback: () => void): void {
    setImmediate(callback);
  }

  protected get isAnyDue(): boolean {
    return this.deadlines.nextDueMs <= this.monotonicMs();
  }

  /** Lets go of the Node timer. What was waiting never fires. */
  protected forgetDeadlines(): void {
    clearTimeout(this.timer);
    this.deadlines = new DeadlineHeap();
    this.timerDueMs = Infinity;
  }

  private arm(): void {
    const dueMs = this.deadlines.nextDueMs;
    if (dueMs >= this.timerDueMs) return;
    clearTimeout(this.timer);
    this.timerDueMs = dueMs;
    // Newer versions of Node warn of a negative delay on stderr.
    const delayMs = Math.max(0, Math.ceil(dueMs - this.monotonicMs()));
    this.timer = setTimeout(this.fire, Math.min(delayMs, LONGEST_TIMER_MS)).unref();
  }

  protected readonly fire = (): void => {
    const nowMs = this.monotonicMs();
    for (let due = this.deadlines.takeDue(nowMs); due !== undefined; due = this.deadlines.takeDue(nowMs)) {
      due.callback();
    }
    this.timerDueMs = Infinity;
    this.arm();
  };
}
