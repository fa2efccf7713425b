import { messageOf } from '../../base/millrace-error';
import type { Logger } from '../../ports/logger';
import type { Attention } from './attention';
import { endsWithin } from './ends-within';

/** Above this cost the pauses grow in step with it, so that sampling takes about 5% of a core at most. */
const CHEAP_SAMPLE_MS = 100;
/** Most of a wait for replies is the network's time, and only some of it the brokers'. */
const COST_OF_WAITING = 0.1;
const LONGEST_PAUSE_MS = 120_000;
/** The cheapest of these counts, so that one slow sample doesn't slow those after it. */
const COSTS_KEPT = 3;
/** How long a page waits for a sample that is under way, before it is shown the one before. */
const CATCH_UP_MS = 400;

/** Resolves to false if it waited for a broker that didn't answer: that time says nothing of a sample's cost. */
type TakeSample = (signal: AbortSignal) => Promise<boolean>;

export function pauseAfter(costMs: number, { isLooking, pace }: Pick<Attention, 'isLooking' | 'pace'>): number {
  const shortestMs = isLooking ? pace.watchedMs : pace.idleMs;
  return Math.max(shortestMs, Math.min(shortestMs * Math.max(1, costMs / CHEAP_SAMPLE_MS), LONGEST_PAUSE_MS));
}

/** Takes one sample at a time, from the next turn of the event loop until it is closed. */
export class Sampler {
  private readonly closing = new AbortController();
  private readonly costsMs = [0];
  private running: Promise<void> | undefined;
  private queued: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private endedAtMs: number | undefined;

  constructor(
    private readonly attention: Attention,
    private readonly logger: Logger,
    private readonly take: TakeSample,
  ) {
    attention.onReturn(() => this.schedule());
    this.schedule();
  }

  /** For a page's call. It waits for the first sample, and briefly for the first after a time with nobody looking. */
  async current(): Promise<void> {
    this.attention.notice();
    if (this.endedAtMs === undefined) return this.running ?? this.run();
    if (performance.now() - this.endedAtMs < 2 * this.pauseMs) return;
    await endsWithin(CATCH_UP_MS, this.running ?? this.run());
  }

  /** Resolves when a sample that began after the call has ended. It never rejects. */
  refresh(): Promise<void> {
    if (this.running === undefined) return this.run();
    return (this.queued ??= this.running.then(() => {
      this.queued = undefined;
      return this.running ?? this.run();
    }));
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearTimeout(this.timer);
    await this.running;
  }

  private get pauseMs(): number {
    return pauseAfter(Math.min(...this.costsMs), this.attention);
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.running !== undefined || this.closing.signal.aborted) return;
    const dueInMs = this.endedAtMs === undefined ? 0 : this.endedAtMs + this.pauseMs - performance.now();
    if (dueInMs !== Infinity) this.timer = setTimeout(() => void this.run(), Math.max(0, dueInMs)).unref();
  }

  private run(): Promise<void> {
    clearTimeout(this.timer);
    if (this.closing.signal.aborted) return Promise.resolve();
    return (this.running = this.measure().finally(() => {
      this.running = undefined;
      this.endedAtMs = performance.now();
      this.schedule();
    }));
  }

  private async measure(): Promise<void> {
    const { signal } = this.closing;
    const before = performance.eventLoopUtilization();
    try {
      if (!(await this.take(signal))) return;
      const { active, idle } = performance.eventLoopUtilization(before);
      this.costsMs.push(active + idle * COST_OF_WAITING);
      if (this.costsMs.length > COSTS_KEPT) this.costsMs.shift();
    } catch (error) {
      if (!signal.aborted) this.logger.warn('A sample of the cluster failed', { error: messageOf(error) });
    }
  }
}
