import type { ReplicaReport } from '../metadata/replica-control';
import type { Clock, Timer } from '../ports/clock';

const REPEAT_MS = 1000;
const MAX_REPORTS_PER_CALL = 5000;

export interface Reporter {
  /** What the controller should hear now; undefined once the image agrees. */
  report(): ReplicaReport | undefined;
}

/** Tells the controller of offline logs and of the log ends that an election needs, until the image shows that it heard. */
export class ReplicaReports {
  private readonly outstanding = new Set<Reporter>();
  private readonly unsent = new Set<Reporter>();
  /** Stands for the call that is in flight, or about to be. */
  private round: object | undefined;
  private repeat: Timer | undefined;

  constructor(
    private readonly send: (reports: readonly ReplicaReport[]) => Promise<void>,
    private readonly clock: Clock,
  ) {}

  review(reporter: Reporter): void {
    if (reporter.report() === undefined) return;
    this.outstanding.add(reporter);
    this.unsent.add(reporter);
    this.sendSoon();
  }

  /** The new one hasn't heard, and the old one may never answer. */
  controllerChanged(): void {
    this.round = undefined;
    this.sendAgain();
  }

  close(): void {
    this.outstanding.clear();
    this.unsent.clear();
    this.repeat?.cancel();
  }

  private sendAgain(): void {
    for (const reporter of this.outstanding) this.unsent.add(reporter);
    this.sendSoon();
  }

  private sendSoon(): void {
    if (this.round !== undefined || this.unsent.size === 0) return;
    const round = {};
    this.round = round;
    this.clock.nextTurn(() => void this.sendRound(round));
  }

  private async sendRound(round: object): Promise<void> {
    const reports = this.takeUnsent();
    if (reports.length > 0) await this.send(reports);
    if (this.round !== round) return;
    this.round = undefined;
    this.sendSoon();
    if (this.outstanding.size === 0) return;
    this.repeat ??= this.clock.after(REPEAT_MS, () => {
      this.repeat = undefined;
      this.sendAgain();
    });
  }

  private takeUnsent(): ReplicaReport[] {
    const reports: ReplicaReport[] = [];
    for (const reporter of this.unsent) {
      this.unsent.delete(reporter);
      const report = reporter.report();
      if (report === undefined) this.outstanding.delete(reporter);
      else if (reports.push(report) === MAX_REPORTS_PER_CALL) break;
    }
    return reports;
  }
}
