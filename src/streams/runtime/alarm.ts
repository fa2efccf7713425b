import { deferred, type Deferred } from '../../client/thenable';
import type { Clock } from '../../ports/clock';

/** Wakes the one loop that sleeps on it. The loop looks at its state, and sleeps, with no `await` between. */
export class Alarm {
  private waking: Deferred | undefined;

  constructor(private readonly clock: Clock) {}

  readonly ring = (): void => this.waking?.resolve();

  async sleep(timeoutMs = Infinity): Promise<void> {
    const timer = this.clock.after(Math.max(0, timeoutMs), this.ring);
    await (this.waking = deferred()).promise;
    this.waking = undefined;
    timer.cancel();
  }
}
