import type { Comparison, Figures, Metric } from '../figures';
import { type Deployment, rowOf, WORKLOADS } from './workloads';

/** Ratios to Kafka: the least for throughput, and the most for the others. */
export const LOAD_LIMITS = { throughput: 1, meanThroughput: 1.25, cpu: 0.7, p99: 0.8 } as const;

export const MIN_KEPT_PACE_PERCENT = 90;

export interface LoadRow {
  readonly name: string;
  readonly throughput: Comparison;
  readonly cpu: Comparison | undefined;
  readonly clientShare: Comparison | undefined;
  readonly pace: Comparison | undefined;
  readonly latencyCount: Comparison | undefined;
  readonly p50: Comparison | undefined;
  readonly p99: Comparison | undefined;
  /** The client used more CPU than the brokers, against both contenders, so throughput is mostly its doing. */
  readonly isClientBound: boolean;
  /** A broker fell behind the pace in most runs, so the load wasn't equal after all. */
  readonly isOverpaced: boolean;
}

/** Those that were measured. */
export function loadRowsOf(figures: Figures, deployment: Deployment): LoadRow[] {
  return WORKLOADS.flatMap(({ name }) => {
    const find = (metric: Metric) => figures.compare(metric).find(({ row }) => row === rowOf(deployment, name));
    const [throughput, clientShare] = [find('megabytesPerSecond'), find('clientCpuPercent')];
    if (throughput === undefined) return [];
    const kept = find('keptPacePercent');
    return {
      name,
      throughput,
      cpu: find('cpuSecondsPerGb'),
      clientShare,
      pace: find('pacedMegabytesPerSecond'),
      latencyCount: find('latencyCount'),
      p50: find('p50Ms'),
      p99: find('p99Ms'),
      isClientBound: [clientShare?.millrace, clientShare?.kafka].every((share) => (share?.median ?? 0) > 50),
      isOverpaced: [kept?.millrace, kept?.kafka].some((share) => share && share.median < MIN_KEPT_PACE_PERCENT),
    };
  });
}

/** The geometric mean over the rows that aren't client-bound. A choice of rows has none, since it could flatter. */
export function meanThroughputRatio(rows: readonly LoadRow[]): number | undefined {
  if (rows.filter(({ throughput }) => throughput.ratio !== undefined).length < WORKLOADS.length) return undefined;
  const logs = rows.filter(({ isClientBound }) => !isClientBound).map(({ throughput }) => Math.log(throughput.ratio!));
  return logs.length === 0 ? undefined : Math.exp(logs.reduce((sum, log) => sum + log) / logs.length);
}
