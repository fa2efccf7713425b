import { DeadlineHeap, type Deadline } from '../../base/deadline-heap';
import type { Clock } from '../../ports/clock';
import type { Follower } from './follower';

/** A poll that ends within this time isn't worth cutting short. */
export const SHORT_POLL_MS = 20;
/** Followers arrive in waves, so polls stay short for this long after one did. */
const WAVE_MS = 200;

/** When the followers that are out of a fetch will be back, and so how long the leader may hold it. */
export class FetchAgenda {
  private readonly restEnds = new DeadlineHeap();
  private readonly resting = new Map<Follower, Deadline>();
  private readonly expected = new Set<Follower>();
  private lastExpectedMs = 0;
  private lastArrivalMs = -Infinity;

  constructor(private readonly clock: Clock) {}

  /** Infinity when none rests. */
  get untilRestEndsMs(): number {
    return Math.max(0, this.restEnds.nextDueMs - this.clock.monotonicMs());
  }

  noteArrival(): void {
    this.lastArrivalMs = this.clock.monotonicMs();
  }

  expect(follower: Follower): void {
    this.expected.add(follower);
    this.lastExpectedMs = this.clock.monotonicMs();
  }

  rest(follower: Follower, delayMs: number): void {
    const end = this.restEnds.add(this.clock.monotonicMs() + delayMs, () => {
      this.resting.delete(follower);
      follower.resume();
    });
    this.resting.set(follower, end);
  }

  drop(follower: Follower): void {
    this.expected.delete(follower);
    this.resting.get(follower)?.cancel();
    this.resting.delete(follower);
  }

  resumeRested(): void {
    if (this.resting.size === 0) return;
    const nowMs = this.clock.monotonicMs();
    for (let due = this.restEnds.takeDue(nowMs); due !== undefined; due = this.restEnds.takeDue(nowMs)) due.callback();
  }

  /** Nobody knows how long a disk will take, so the polls grow with the time that it has taken so far. */
  pollMs(longestMs: number): number {
    const nowMs = this.clock.monotonicMs();
    const forRests = this.restEnds.nextDueMs - nowMs;
    const forDisk = this.expected.size > 0 ? (nowMs - this.lastExpectedMs) / 2 : Infinity;
    const forArrivals = nowMs - this.lastArrivalMs < WAVE_MS ? SHORT_POLL_MS : Infinity;
    return Math.min(longestMs, Math.max(1, Math.ceil(Math.min(forRests, forDisk, forArrivals))));
  }
}
