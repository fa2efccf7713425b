import type { Clock, Timer } from '../ports/clock';

const STEPS_PER_TURN = 512;
/** Making or renaming a folder blocks, so it counts for this many steps. */
const FOLDER_STEPS = 8;
const RETRY_MS = 1000;

export type StepOutcome = 'done' | 'done-on-disk' | 'refused-by-disk';

export interface RoleChange {
  /** Clients wait for a leader, so those go first. */
  readonly isToLead: boolean;
  step(): StepOutcome;
}

/** Spreads role changes over turns of the event loop, so that thousands of them starve no request or heartbeat. */
export class RoleQueue {
  private readonly leaders = new Set<RoleChange>();
  private readonly others = new Set<RoleChange>();
  /** Apart, or they would keep those behind them waiting. */
  private readonly refused = new Set<RoleChange>();
  private isScheduled = false;
  private retry: Timer | undefined;

  constructor(private readonly clock: Clock) {}

  add(change: RoleChange): void {
    this.delete(change);
    (change.isToLead ? this.leaders : this.others).add(change);
    this.runSoon();
  }

  delete(change: RoleChange): void {
    this.leaders.delete(change);
    this.others.delete(change);
    if (this.refused.delete(change) && this.refused.size === 0) {
      this.retry?.cancel();
      this.retry = undefined;
    }
  }

  /** One turn's share, now. */
  run(): void {
    let steps = 0;
    let hasDiskRefused = false;
    for (const waiting of [this.leaders, this.others]) {
      for (const change of waiting) {
        if (steps >= STEPS_PER_TURN) break;
        waiting.delete(change);
        const outcome = change.step();
        steps += outcome === 'done' ? 1 : FOLDER_STEPS;
        if (outcome !== 'refused-by-disk') continue;
        hasDiskRefused = true;
        this.refused.add(change);
      }
    }
    if (this.leaders.size + this.others.size > 0) this.runSoon();
    if (hasDiskRefused) this.retrySoon();
  }

  private runSoon(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.clock.nextTurn(() => {
      this.isScheduled = false;
      this.run();
    });
  }

  private retrySoon(): void {
    this.retry ??= this.clock.after(RETRY_MS, () => {
      this.retry = undefined;
      this.tryRefused();
    });
  }

  /** One tells whether the disk has recovered. If not, it goes last, in case the fault is its own. */
  private tryRefused(): void {
    const [first] = this.refused;
    if (first === undefined) return;
    this.refused.delete(first);
    if (first.step() === 'refused-by-disk') {
      this.refused.add(first);
      this.retrySoon();
      return;
    }
    for (const change of this.refused) this.add(change);
    this.run();
  }
}
