import type { Terminal } from '../../shell/terminal';
import { Stretch, SummedStretch, type Figures, type Summary } from './send-figures';

export interface ScorePlan {
  readonly warmupCount: number;
  readonly reportingIntervalMs: number;
  readonly isJson: boolean;
}

/** Counts acknowledgements from the moment that it is made, and prints the progress and the summaries. */
export class Scoreboard {
  private readonly whole = new SummedStretch(performance.now());
  private interval = new Stretch(this.whole.startMs);
  /** The records after the warm-up. */
  private steady: SummedStretch | undefined;
  private hasAnnouncedSteady = false;

  constructor(
    private readonly plan: ScorePlan,
    private readonly terminal: Terminal,
  ) {
    if (plan.warmupCount === 0 || plan.isJson) return;
    terminal.print(
      `Warmup first ${plan.warmupCount} records. Steady state results will print after the complete test summary.`,
    );
  }

  noteSend(index: number, nowMs: number): void {
    if (index > 0 && index === this.plan.warmupCount) this.steady = new SummedStretch(nowMs);
  }

  noteAcknowledgement(index: number, sentAtMs: number, bytes: number): void {
    const nowMs = performance.now();
    const latencyMs = nowMs - sentAtMs;
    this.whole.add(latencyMs, bytes);
    this.interval.add(latencyMs, bytes);
    if (index >= this.plan.warmupCount) this.steady?.add(latencyMs, bytes);
    if (nowMs - this.interval.startMs < this.plan.reportingIntervalMs) return;
    this.printProgress(this.interval.figures(nowMs));
    this.interval = new Stretch(nowMs);
  }

  /** Returns the summary of the whole run. */
  printSummaries(): Summary {
    const endMs = performance.now();
    const whole = this.whole.summary(endMs);
    this.printSummary('summary', '', whole);
    if (this.steady) this.printSummary('steady-state', ' steady state', this.steady.summary(endMs));
    return whole;
  }

  private printProgress(figures: Figures): void {
    if (this.plan.isJson) {
      this.terminal.printJson({ type: 'progress', ...figures });
      return;
    }
    if (this.steady && !this.hasAnnouncedSteady) this.terminal.print('In steady state.');
    this.hasAnnouncedSteady = this.steady !== undefined;
    this.terminal.print(`${figures.records} records sent, ${ratesText(figures, 1, 1)}.`);
  }

  private printSummary(type: string, label: string, summary: Summary): void {
    if (this.plan.isJson) {
      this.terminal.printJson({ type, ...summary });
      return;
    }
    const { records, p50LatencyMs, p95LatencyMs, p99LatencyMs, p999LatencyMs } = summary;
    this.terminal.print(
      `${records}${label} records sent, ${ratesText(summary, 6, 2)}, ${p50LatencyMs.toFixed(0)} ms 50th, ` +
        `${p95LatencyMs.toFixed(0)} ms 95th, ${p99LatencyMs.toFixed(0)} ms 99th, ${p999LatencyMs.toFixed(0)} ms 99.9th.`,
    );
  }
}

function ratesText(figures: Figures, rateDigits: number, latencyDigits: number): string {
  const { recordsPerSecond, megabytesPerSecond, averageLatencyMs, maxLatencyMs } = figures;
  return (
    `${recordsPerSecond.toFixed(rateDigits)} records/sec (${megabytesPerSecond.toFixed(2)} MB/sec), ` +
    `${averageLatencyMs.toFixed(latencyDigits)} ms avg latency, ${maxLatencyMs.toFixed(latencyDigits)} ms max latency`
  );
}
