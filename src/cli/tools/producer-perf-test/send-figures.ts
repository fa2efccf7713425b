import { createHistogram } from 'node:perf_hooks';
import { BYTES_PER_MB } from '../../load-tests/load-flags';
import { perSecond, Tally } from '../../load-tests/tally';

export interface Figures {
  readonly records: number;
  readonly bytes: number;
  readonly elapsedMs: number;
  readonly recordsPerSecond: number;
  readonly megabytesPerSecond: number;
  readonly averageLatencyMs: number;
  readonly maxLatencyMs: number;
}

export interface Summary extends Figures {
  readonly p50LatencyMs: number;
  readonly p95LatencyMs: number;
  readonly p99LatencyMs: number;
  readonly p999LatencyMs: number;
}

/** The records that were acknowledged in a stretch of time. */
export class Stretch {
  protected readonly latencies = new Tally();
  private bytes = 0;

  constructor(readonly startMs: number) {}

  add(latencyMs: number, bytes: number): void {
    this.latencies.add(latencyMs);
    this.bytes += bytes;
  }

  figures(endMs: number): Figures {
    const { latencies, bytes } = this;
    const elapsedMs = endMs - this.startMs;
    return {
      records: latencies.count,
      bytes,
      elapsedMs,
      recordsPerSecond: perSecond(latencies.count, elapsedMs),
      megabytesPerSecond: perSecond(bytes / BYTES_PER_MB, elapsedMs),
      averageLatencyMs: latencies.mean,
      maxLatencyMs: latencies.max,
    };
  }
}

/** With percentiles. They count every record, to three digits, in memory of a fixed size. */
export class SummedStretch extends Stretch {
  private readonly microseconds = createHistogram({ figures: 3 });

  override add(latencyMs: number, bytes: number): void {
    super.add(latencyMs, bytes);
    this.microseconds.record(Math.max(1, Math.round(latencyMs * 1000)));
  }

  summary(endMs: number): Summary {
    const percentile = (rank: number): number =>
      Math.min(this.microseconds.percentile(rank) / 1000, this.latencies.max);
    return {
      ...this.figures(endMs),
      p50LatencyMs: percentile(50),
      p95LatencyMs: percentile(95),
      p99LatencyMs: percentile(99),
      p999LatencyMs: percentile(99.9),
    };
  }
}
