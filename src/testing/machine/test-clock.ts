import { SystemClock } from '../../platform/clock';
import type { Timer } from '../../ports/clock';

/** How far a cluster's time has been moved ahead. */
export interface Lead {
  readonly ms: number;
}

const NO_LEAD: Lead = { ms: 0 };

const NEVER: Timer = { cancel: () => undefined };

/** The system's clock, except that it can run ahead, and be stopped for good. */
export class TestClock extends SystemClock {
  private isStopped = false;

  constructor(
    private readonly wallLead: Lead,
    private readonly timerLead: Lead = NO_LEAD,
  ) {
    super();
  }

  override nowMs(): number {
    return super.nowMs() + this.wallLead.ms;
  }

  override monotonicMs(): number {
    return super.monotonicMs() + this.timerLead.ms;
  }

  override after(delayMs: number, callback: () => void): Timer {
    return this.isStopped ? NEVER : super.after(delayMs, callback);
  }

  override nextTurn(callback: () => void): void {
    super.nextTurn(() => {
      if (!this.isStopped) callback();
    });
  }

  /** Fires the timers that a greater lead has made due, and says whether there were any. */
  catchUp(): boolean {
    if (!this.isAnyDue) return false;
    this.fire();
    return true;
  }

  stop(): void {
    this.isStopped = true;
    this.forgetDeadlines();
  }
}
