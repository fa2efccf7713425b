import type { Clock, Timer } from '../../ports/clock';
import type { WaitOptions } from '../api/common';

/** Of a close's time, this much is kept for the last commit and for leaving. It is also all that they get. */
export function lastStepsMsOf(timeoutMs: number): number {
  return Math.min(timeoutMs * 0.3, 8000);
}

/** When a close must stop waiting. Each call of `close` may bring that forward. */
export class CloseDeadlines {
  private readonly handlers = new AbortController();
  private readonly all = new AbortController();
  private timers: Timer[] | undefined = [];
  private readonly signals = new Set<AbortSignal>();

  constructor(private readonly clock: Clock) {}

  get forHandlers(): AbortSignal {
    return this.handlers.signal;
  }

  get forAll(): AbortSignal {
    return this.all.signal;
  }

  add({ timeoutMs = Infinity, signal }: WaitOptions): void {
    if (this.timers === undefined) return;
    this.timers.push(
      this.clock.after(timeoutMs - lastStepsMsOf(timeoutMs), () => this.handlers.abort()),
      this.clock.after(timeoutMs, this.expire),
    );
    if (signal === undefined) return;
    if (signal.aborted) this.expire();
    signal.addEventListener('abort', this.expire);
    this.signals.add(signal);
  }

  release(): void {
    for (const timer of this.timers ?? []) timer.cancel();
    for (const signal of this.signals) signal.removeEventListener('abort', this.expire);
    this.timers = undefined;
  }

  private readonly expire = (): void => {
    this.handlers.abort();
    this.all.abort();
  };
}
