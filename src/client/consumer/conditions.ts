import type { WaitOptions } from '../api/common';
import type { Waits } from '../cluster/waits';
import { deferred } from '../thenable';

/** Waits for states, which are looked at again whenever something may have changed. */
export class Conditions {
  /** For an owner that watches the state itself. */
  onCheck: (() => void) | undefined;
  private readonly waiters = new Set<() => void>();
  private isCheckDue = false;

  constructor(private readonly waits: Waits) {}

  get isAwaited(): boolean {
    return this.waiters.size > 0;
  }

  /** Once for a run of changes, since a look may go through every partition. */
  check(): void {
    this.onCheck?.();
    if (this.waiters.size === 0 || this.isCheckDue) return;
    this.isCheckDue = true;
    queueMicrotask(() => {
      this.isCheckDue = false;
      for (const waiter of this.waiters) waiter();
    });
  }

  /** `holds` may throw, which ends the wait. */
  async until(
    doing: string,
    wait: WaitOptions,
    holds: () => boolean,
    lastError?: () => Error | undefined,
  ): Promise<void> {
    if (holds()) return;
    const { promise, resolve, reject } = deferred();
    const waiter = (): void => {
      try {
        if (holds()) resolve();
      } catch (error) {
        reject(error);
      }
    };
    this.waiters.add(waiter);
    await this.waits.within(doing, wait, () => promise, lastError).finally(() => this.waiters.delete(waiter));
  }
}
