import type { Labels } from '../../ports/metrics';
import type { MetricName } from './catalog';
import type { Scrape } from './scrape';

const BOUNDS_MS = [0.25, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 30_000, Infinity];

/** A histogram that allocates nothing as it counts. */
export class Durations {
  count = 0;
  private sumMs = 0;
  private readonly counts = new Float64Array(BOUNDS_MS.length);

  add(durationMs: number): void {
    let bucket = 0;
    while (durationMs > (BOUNDS_MS[bucket] ?? Infinity)) bucket++;
    this.counts[bucket] = (this.counts[bucket] ?? 0) + 1;
    this.count++;
    this.sumMs += durationMs;
  }

  report(scrape: Scrape, name: MetricName, labels: Labels = {}): void {
    let atMost = 0;
    for (const [bucket, boundMs] of BOUNDS_MS.entries()) {
      atMost += this.counts[bucket] ?? 0;
      scrape.add(name, atMost, { ...labels, le: boundMs === Infinity ? '+Inf' : String(boundMs / 1000) }, '_bucket');
    }
    scrape.add(name, this.sumMs / 1000, labels, '_sum');
    scrape.add(name, this.count, labels, '_count');
  }
}
