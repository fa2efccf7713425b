import { Queue } from '../../../src/base/queue';
import type { Clock, Timer } from '../../../src/ports/clock';
import { TICK_MS, type Timeline } from './timeline';

/** The wall time at which every simulation begins. */
export const FIRST_WALL_TIME_MS = 1_700_000_000_000;
const NEVER: Timer = { cancel: () => undefined };

/** `power` tells nobody: the machine's connections just fall silent. */
export type Ending = 'exit' | 'power';

/** One run of a program, and its clock. Whatever the world does to the program goes through `deliver`. */
export class Process implements Clock {
  isAlive = true;
  /** Its wall clock's error. It may change at any time. */
  skewMs = 0;
  private pauses = 0;
  private readonly backlog = new Queue<() => void>();
  private readonly endListeners: ((ending: Ending) => void)[] = [];
  private readonly startMs: number;

  constructor(
    readonly hostName: string,
    private readonly timeline: Timeline,
  ) {
    this.startMs = timeline.nowMs;
  }

  nowMs() {
    return FIRST_WALL_TIME_MS + Math.floor(this.timeline.nowMs) + this.skewMs;
  }

  monotonicMs() {
    return this.timeline.nowMs - this.startMs;
  }

  /** Like Node's timers, it fires on the next whole millisecond. */
  after(delayMs: number, callback: () => void): Timer {
    if (delayMs === Infinity) return NEVER;
    const { nowMs } = this.timeline;
    let isCancelled = false;
    const event = this.deliverAfter(Math.floor(nowMs + Math.max(0, delayMs)) + 1 - nowMs, () => {
      if (!isCancelled) callback();
    });
    return {
      cancel() {
        isCancelled = true;
        event.cancel();
      },
    };
  }

  nextTurn(callback: () => void) {
    this.deliverAfter(TICK_MS, callback);
  }

  deliver(callback: () => void) {
    if (!this.isAlive) return;
    if (this.pauses > 0 || this.backlog.length > 0) this.backlog.push(callback);
    else callback();
  }

  deliverAfter(delayMs: number, callback: () => void) {
    return this.timeline.after(delayMs, () => this.deliver(callback));
  }

  /** Returns the function that lets it go on. Pauses may overlap. */
  pause() {
    this.pauses++;
    return () => {
      this.pauses--;
      this.timeline.after(0, this.workOffBacklog);
    };
  }

  /** It may be in the middle of a function. That runs to its end, but nothing that it does has any effect. */
  end(ending: Ending) {
    if (!this.isAlive) return;
    this.isAlive = false;
    for (const listener of this.endListeners) listener(ending);
  }

  onEnd(listener: (ending: Ending) => void) {
    this.endListeners.push(listener);
  }

  private readonly workOffBacklog = () => {
    if (!this.isAlive || this.pauses > 0 || this.backlog.length === 0) return;
    this.timeline.after(0, this.workOffBacklog);
    this.backlog.shift()!();
  };
}
