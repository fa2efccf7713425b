import type { Clock } from '../../ports/clock';

/** Waits for conditions on some state, whose owner says when it has changed. */
export class Waiters {
  private readonly checks = new Set<() => void>();
  private isClosed = false;

  constructor(private readonly clock: Clock) {}

  /** False when the time ran out first, or the owner closed. */
  until(holds: () => boolean, timeoutMs: number): Promise<boolean> {
    if (holds()) return Promise.resolve(true);
    if (this.isClosed) return Promise.resolve(false);
    return new Promise((resolve) => {
      const finish = (outcome: boolean): void => {
        timer?.cancel();
        this.checks.delete(check);
        resolve(outcome);
      };
      const check = (): void => {
        if (holds()) finish(true);
        else if (this.isClosed) finish(false);
      };
      const timer = timeoutMs === Infinity ? undefined : this.clock.after(timeoutMs, () => finish(false));
      this.checks.add(check);
    });
  }

  /** A sleep that `close` cuts short. */
  async pause(durationMs: number): Promise<void> {
    await this.until(() => false, durationMs);
  }

  recheck(): void {
    for (const check of this.checks) check();
  }

  close(): void {
    this.isClosed = true;
    this.recheck();
  }
}

/** Resolves when the work does, or else after the time limit. The work goes on. */
export async function waitAtMost(work: Promise<unknown>, limitMs: number, clock: Clock): Promise<void> {
  let expire!: () => void;
  const expired = new Promise<void>((resolve) => (expire = resolve));
  const timer = clock.after(limitMs, expire);
  try {
    await Promise.race([work, expired]);
  } finally {
    timer.cancel();
  }
}
