import type { ImageSource } from '../metadata/cluster-image';
import type { IsrOutcome, IsrProposal, ReplicaControl } from '../metadata/replica-control';
import type { Timer } from '../ports/clock';
import type { Host } from '../ports/host';
import type { Throttle } from './throttle';

const CHECKS_PER_LAG_TIME = 4;
const LONGEST_CHECK_INTERVAL_MS = 1000;
/** A shorter stall of ours is too short for the controller to replace us. */
const LONG_PAUSE_MS = 1000;
/** By then the fetches that waited through a pause have ended, and the silence after them shows. */
const WAKING_MS = 2000;
const MAX_PROPOSALS_PER_CALL = 1000;

interface IsrKeeperParts extends Pick<Host, 'clock' | 'logger'> {
  readonly brokerId: number;
  readonly brokerEpoch: () => number;
  readonly cluster: ImageSource;
  readonly control: ReplicaControl;
  readonly lagTimeMaxMs: number;
  readonly leaderThrottle: Throttle;
}

export interface IsrAttempt {
  readonly proposal: IsrProposal;
  /** The followers that it drops. */
  readonly laggards: readonly number[];
  settle(outcome: IsrOutcome): void;
}

export interface Proposer {
  /** Asked at the moment of sending, so that a proposal is never older than it must be. */
  nextAttempt(): IsrAttempt | undefined;
}

export interface Checked {
  /** Looks at what changes without notice: how long followers have been behind, and which brokers live. */
  check(): void;
}

/** What a broker's leaders share: one timer for their followers' lag, and one call at a time to the controller. */
export class IsrKeeper {
  private readonly checked = new Set<Checked>();
  private readonly proposers = new Set<Proposer>();
  private timer: Timer | undefined;
  private checkDueMs = Infinity;
  private pausedMs = 0;
  private wokeMs = -Infinity;
  private isSending = false;
  private isClosed = false;

  constructor(readonly parts: IsrKeeperParts) {}

  /** The time that followers are judged by. It stops while a check is overdue: our own pause isn't their fault. */
  awakeMs(): number {
    return Math.min(this.parts.clock.monotonicMs(), this.checkDueMs) - this.pausedMs;
  }

  /** What we seem to hear from followers may be from before a long pause of ours. */
  get isWaking(): boolean {
    const nowMs = this.parts.clock.monotonicMs();
    return nowMs - this.checkDueMs > LONG_PAUSE_MS || nowMs - this.wokeMs < WAKING_MS;
  }

  startChecking(leader: Checked): void {
    this.checked.add(leader);
    if (this.timer === undefined) this.scheduleCheck();
  }

  stopChecking(leader: Checked): void {
    this.checked.delete(leader);
  }

  /** Sends on the next turn, so that all that one fetch or one check brings about goes in one call. */
  enqueue(proposer: Proposer): void {
    this.proposers.add(proposer);
    if (this.isSending) return;
    this.isSending = true;
    this.parts.clock.nextTurn(() => void this.sendAll());
  }

  close(): void {
    this.isClosed = true;
    this.timer?.cancel();
  }

  private scheduleCheck(): void {
    if (this.isClosed) return;
    const { clock, lagTimeMaxMs } = this.parts;
    const intervalMs = Math.min(Math.max(1, lagTimeMaxMs / CHECKS_PER_LAG_TIME), LONGEST_CHECK_INTERVAL_MS);
    this.checkDueMs = clock.monotonicMs() + intervalMs;
    this.timer = clock.after(intervalMs, () => {
      const lateMs = Math.max(0, clock.monotonicMs() - this.checkDueMs);
      this.pausedMs += lateMs;
      if (lateMs > LONG_PAUSE_MS) this.wokeMs = clock.monotonicMs();
      this.checkDueMs = Infinity;
      this.timer = undefined;
      if (this.checked.size > 0) this.scheduleCheck();
      for (const leader of this.checked) leader.check();
    });
  }

  private async sendAll(): Promise<void> {
    const { brokerId, brokerEpoch, control } = this.parts;
    for (let attempts = this.takeAttempts(); attempts.length > 0; attempts = this.takeAttempts()) {
      const proposals = attempts.map(({ proposal }) => proposal);
      const outcomes = await control.alterIsrs({ id: brokerId, epoch: brokerEpoch() }, proposals);
      for (const [index, attempt] of attempts.entries()) attempt.settle(outcomes[index] ?? 'unknown');
      this.logDropped(attempts.filter(({ laggards }, index) => laggards.length > 0 && outcomes[index] === 'accepted'));
    }
    this.isSending = false;
  }

  private takeAttempts(): IsrAttempt[] {
    const attempts: IsrAttempt[] = [];
    for (const proposer of this.proposers) {
      if (this.isClosed || attempts.length === MAX_PROPOSALS_PER_CALL) break;
      this.proposers.delete(proposer);
      const attempt = proposer.nextAttempt();
      if (attempt !== undefined) attempts.push(attempt);
    }
    return attempts;
  }

  private logDropped(shrinks: readonly IsrAttempt[]): void {
    if (shrinks.length === 0) return;
    const brokers = [...new Set(shrinks.flatMap(({ laggards }) => laggards))].join(',');
    this.parts.logger.warn('Followers were behind for longer than replica.lag.time.max.ms, and have left the ISR', {
      brokers,
      partitions: shrinks.length,
    });
  }
}
