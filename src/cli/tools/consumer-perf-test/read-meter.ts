import type { ConsumerRecord } from '../../../client/api/common';
import { BYTES_PER_MB } from '../../load-tests/load-flags';
import { perSecond } from '../../load-tests/tally';

/** The totals at one moment. */
interface Reading {
  readonly atMs: number;
  readonly records: number;
  readonly bytes: number;
  readonly rebalanceMs: number;
}

/** `records` and `bytes` count from the start of the test, and the rest from `startTime`. */
export interface ReadFigures {
  readonly startTime: number;
  readonly endTime: number;
  readonly records: number;
  readonly bytes: number;
  readonly recordsPerSecond: number;
  readonly megabytesPerSecond: number;
  readonly rebalanceMs: number;
  readonly fetchMs: number;
  readonly fetchRecordsPerSecond: number;
  readonly fetchMegabytesPerSecond: number;
}

/** Counts what a consumer reads, and the time in which it waits for partitions. That begins when the meter is made. */
export class ReadMeter {
  records = 0;
  readonly start: Reading = { atMs: performance.now(), records: 0, bytes: 0, rebalanceMs: 0 };
  private readonly startTime = Date.now();
  private bytes = 0;
  private endedRebalancesMs = 0;
  private rebalanceStartMs: number | undefined = this.start.atMs;

  add(records: readonly ConsumerRecord[]): void {
    this.records += records.length;
    for (const { key, value } of records) this.bytes += (key?.length ?? 0) + (value?.length ?? 0);
    // In a cooperative rebalance it goes on with the partitions that it keeps.
    this.endRebalance();
  }

  beginRebalance(): void {
    this.rebalanceStartMs ??= performance.now();
  }

  endRebalance(): void {
    if (this.rebalanceStartMs !== undefined) this.endedRebalancesMs += performance.now() - this.rebalanceStartMs;
    this.rebalanceStartMs = undefined;
  }

  reading(): Reading {
    const atMs = performance.now();
    const rebalanceMs = this.endedRebalancesMs + (atMs - (this.rebalanceStartMs ?? atMs));
    return { atMs, records: this.records, bytes: this.bytes, rebalanceMs };
  }

  figures(from: Reading, to: Reading): ReadFigures {
    const elapsedMs = to.atMs - from.atMs;
    const rebalanceMs = to.rebalanceMs - from.rebalanceMs;
    const fetchMs = Math.max(0, elapsedMs - rebalanceMs);
    const records = to.records - from.records;
    const megabytes = (to.bytes - from.bytes) / BYTES_PER_MB;
    return {
      startTime: this.timeOf(from),
      endTime: this.timeOf(to),
      records: to.records,
      bytes: to.bytes,
      recordsPerSecond: perSecond(records, elapsedMs),
      megabytesPerSecond: perSecond(megabytes, elapsedMs),
      rebalanceMs,
      fetchMs,
      fetchRecordsPerSecond: perSecond(records, fetchMs),
      fetchMegabytesPerSecond: perSecond(megabytes, fetchMs),
    };
  }

  private timeOf({ atMs }: Reading): number {
    return this.startTime + Math.round(atMs - this.start.atMs);
  }
}
