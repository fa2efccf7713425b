import { type Comparison, type Figures, rounded } from '../figures';
import { cell, comparisonCells, markdownTable } from '../markdown';
import {
  BUSY_CLIENT_CORE_PERCENT,
  cpuDriftOf,
  type LoadRow,
  loadRowsOf,
  meanThroughputRatio,
  MIN_KEPT_PACE_PERCENT,
} from './load-rows';
import { PACE_SHARE } from './pace';
import { type Deployment, DEPLOYMENTS } from './workloads';

const LEGEND = `Traffic counts record values before compression, and in the fan-out once for each group. CPU is that of the brokers and
ZooKeeper. "Client" is the load generator's share of all the CPU used, against Millrace and against Kafka. Where both are over
half and it kept over ${BUSY_CLIENT_CORE_PERCENT}% of a core busy, the row is client-bound (†), and is judged on CPU and not on throughput. Latency is
measured at ${100 * PACE_SHARE}% of the slower broker's throughput in its last warm-up, from when a request was due. "Samples" is the fewest
latencies that a run had. ‡ marks a row in which a broker did under ${MIN_KEPT_PACE_PERCENT}% of that rate.`;

const bothMedians = (comparison: Comparison | undefined, format: (value: number) => string) =>
  [comparison?.millrace, comparison?.kafka].map((summary) => (summary ? format(summary.median) : '–')).join(' / ');

function fullLoadTable(deployment: Deployment, rows: readonly LoadRow[]): string {
  const headings = ['Millrace, MB/s', 'Kafka, MB/s', 'Ratio', 'Millrace, CPU s/GB', 'Kafka, CPU s/GB', 'Ratio'];
  const lines = rows.map(({ name, throughput, cpu, clientShare, isClientBound }) => [
    isClientBound ? `${name} †` : name,
    ...comparisonCells(throughput),
    ...comparisonCells(cpu),
    bothMedians(clientShare, (percent) => percent.toFixed(0)),
  ]);
  const mean = meanThroughputRatio(rows);
  if (mean !== undefined) lines.push(['Geometric mean, without †', '', '', mean.toFixed(2), '', '', '', '']);
  return markdownTable([`${deployment} at full load`, ...headings, 'Client, %'], lines);
}

function equalLoadTable(deployment: Deployment, rows: readonly LoadRow[]): string {
  const headings = ['MB/s', 'Samples', 'Millrace, p50 ms', 'Kafka, p50 ms', 'Millrace, p99 ms', 'Kafka, p99 ms'];
  const lines = rows.map(({ name, pace, latencyCount, p50, p99, isOverpaced }) => {
    const counts = [latencyCount?.millrace, latencyCount?.kafka].flatMap((summary) => summary?.min ?? []);
    return [
      isOverpaced ? `${name} ‡` : name,
      cell(pace?.millrace ?? pace?.kafka),
      counts.length === 0 ? '–' : rounded(Math.min(...counts)),
      cell(p50?.millrace),
      cell(p50?.kafka),
      ...comparisonCells(p99),
    ];
  });
  return markdownTable([`${deployment} at equal load`, ...headings, 'Ratio'], lines);
}

function driftNotes(figures: Figures, deployment: Deployment): string[] {
  const factors = (['Millrace', 'Kafka'] as const).flatMap((contender) => {
    const drift = cpuDriftOf(figures, deployment, contender);
    return drift === undefined ? [] : `${drift.toFixed(2)} for ${contender}`;
  });
  if (factors.length === 0) return [];
  return [`On ${deployment}, CPU per GB in the last run over the first, across the rows: ${factors.join(', ')}.`];
}

export function loadSections(figures: Figures): string[] {
  const tables = DEPLOYMENTS.flatMap((deployment) => {
    const rows = loadRowsOf(figures, deployment);
    if (rows.length === 0) return [];
    return [fullLoadTable(deployment, rows), ...driftNotes(figures, deployment), equalLoadTable(deployment, rows)];
  });
  return tables.length === 0 ? [] : [LEGEND, ...tables];
}
