import type { Comparison, Contender, Figures, Metric } from '../figures';
import { type Deployment, rowOf, WORKLOADS } from './workloads';

/** Ratios to Kafka: the least for throughput, and the most for the others. */
export const LOAD_LIMITS = { throughput: 1, meanThroughput: 1.25, cpu: 0.7, p99: 0.8 } as const;

export const MIN_KEPT_PACE_PERCENT = 90;

/** A client that takes less of a core than this is waiting for something else, such as the disk. */
export const BUSY_CLIENT_CORE_PERCENT = 70;

export interface LoadRow {
  readonly name: string;
  readonly throughput: Comparison;
  readonly cpu: Comparison | undefined;
  readonly clientShare: Comparison | undefined;
  readonly pace: Comparison | undefined;
  readonly latencyCount: Comparison | undefined;
  readonly p50: Comparison | undefined;
  readonly p99: Comparison | undefined;
  /** Against both contenders the client was busy, and used more CPU than the brokers, so throughput is its doing. */
  readonly isClientBound: boolean;
  /** A broker fell behind the pace in most runs, so the load wasn't equal after all. */
  readonly isOverpaced: boolean;
}

const bothExceed = (comparison: Comparison | undefined, limit: number): boolean =>
  [comparison?.millrace, comparison?.kafka].every((summary) => summary !== undefined && summary.median > limit);

const geometricMean = (values: readonly number[]): number | undefined =>
  values.length === 0 ? undefined : Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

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
      isClientBound: bothExceed(clientShare, 50) && bothExceed(find('clientCorePercent'), BUSY_CLIENT_CORE_PERCENT),
      isOverpaced: [kept?.millrace, kept?.kafka].some((share) => share && share.median < MIN_KEPT_PACE_PERCENT),
    };
  });
}

/** The geometric mean over the rows that aren't client-bound. A choice of rows has none, since it could flatter. */
export function meanThroughputRatio(rows: readonly LoadRow[]): number | undefined {
  if (rows.filter(({ throughput }) => throughput.ratio !== undefined).length < WORKLOADS.length) return undefined;
  return geometricMean(rows.filter(({ isClientBound }) => !isClientBound).map(({ throughput }) => throughput.ratio!));
}

/** CPU per GB in each row's last run over its first, as the geometric mean. A broker that wasn't warm yet is well below 1. */
export function cpuDriftOf({ samples }: Figures, deployment: Deployment, contender: Contender): number | undefined {
  const drifts = WORKLOADS.flatMap(({ name }) => {
    const runs = samples.filter((each) => each.row === rowOf(deployment, name) && each.contender === contender);
    const costs = runs.flatMap(({ sample }) => sample.cpuSecondsPerGb ?? []);
    return costs.length < 2 ? [] : costs[costs.length - 1] / costs[0];
  });
  return geometricMean(drifts);
}
