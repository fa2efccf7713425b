import type { Clock, Timer } from '../ports/clock';

const STEPS_PER_TURN = 512;
/** Making or renaming a folder blocks, so it counts for this many steps. */
const FOLDER_STEPS = 8;
const RETRY_MS = 1000;
const TRIES_PER_RETRY = 64;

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
        steps += outcome === 'done-on-disk' ? FOLDER_STEPS : 1;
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

  /** A few tell whether the disk has recovered. Those that fail go last, in case the fault is their own. */
  private tryRefused(): void {
    let hasRecovered = false;
    for (const change of [...this.refused].slice(0, TRIES_PER_RETRY)) {
      this.refused.delete(change);
      if (change.step() === 'refused-by-disk') this.refused.add(change);
      else hasRecovered = true;
    }
    if (hasRecovered) for (const change of this.refused) this.add(change);
    else if (this.refused.size > 0) this.retrySoon();
  }
}
