import { DeadlineHeap } from '../../../src/base/deadline-heap';
import type { Timer } from '../../../src/ports/clock';

/** Every time is a multiple of this, so that sums and differences of times are exact. */
export const TICK_MS = 1 / 16;
/** Node reports unhandled rejections only between turns of its own loop, which are too slow to take at every event. */
const EVENTS_PER_REAL_TURN = 256;
const CONDITION_INTERVAL_MS = 50;

/** Virtual time: the one queue that all events of a simulation go through. */
export class Timeline {
  nowMs = 0;
  eventCount = 0;
  private readonly events = new DeadlineHeap();

  after(delayMs: number, callback: () => void): Timer {
    return this.events.add(this.nowMs + delayMs, callback);
  }

  sleep(durationMs: number) {
    return new Promise<void>((resolve) => this.after(durationMs, resolve));
  }

  /** False if it didn't come to hold in time. */
  async until(condition: () => boolean, limitMs: number) {
    const endMs = this.nowMs + limitMs;
    while (!condition()) {
      if (this.nowMs >= endMs) return false;
      await this.sleep(CONDITION_INTERVAL_MS);
    }
    return true;
  }

  /** Runs one event at a time, each with all the promise callbacks that it sets off. An event's exception is uncaught. */
  run(isOver: () => boolean) {
    return new Promise<void>((resolve) => {
      const step = () => {
        if (isOver()) return void setImmediate(resolve);
        const event = this.events.takeDue(Infinity);
        if (event === undefined || ++this.eventCount % EVENTS_PER_REAL_TURN === 0) setImmediate(step);
        else void ready.then(stepWhenSettled);
        if (event === undefined) return;
        this.nowMs = event.dueMs;
        event.callback();
      };
      // A tick that a microtask asks for comes only once no microtask is left.
      const stepWhenSettled = () => process.nextTick(step);
      const ready = Promise.resolve();
      setImmediate(step);
    });
  }
}
