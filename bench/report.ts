import type { Figures, LoadMetric, Metric } from './figures';
import { loadSections } from './loads/load-tables';
import { comparisonCells, markdownTable } from './markdown';
import type { Verdict } from './targets';

type ListedMetric = Exclude<Metric, LoadMetric>;

const HEADINGS: Readonly<Record<ListedMetric, string>> = {
  startMs: 'Start time, ms',
  clusterStartMs: 'Start time with ZooKeeper running, ms',
  startWithZooKeeperMs: "Start time with ZooKeeper's own added, ms",
  toolMs: "A command-line tool's whole run, ms",
  idleMb: 'Resident memory when idle, MB',
  peakMb: 'Peak resident memory, MB',
  clusterPeakMb: 'The sum of the peaks of resident memory, MB',
  resumeMs: 'Longest send after a crash, ms',
  restartPauseMs: 'Longest send during restarts, ms',
  moveMs: 'From a noticed death to writes on all new leaders, ms',
  idleCorePercent: "The busiest broker's CPU, % of a core",
  offsetsTopicMb: 'The largest that __consumer_offsets gets, MB',
  loadMs: 'From the spawn to served offsets, after a crash, ms',
  compactionSeconds: 'Compaction time, s',
  compactionMb: 'Growth of resident memory while compacting, MB',
  compactionP99Ms: 'Produce latency p99 while compacting, ms',
  kitOneMs: 'startCluster with one broker, ms',
  kitThreeMs: 'startCluster with three brokers, ms',
  kitOtherMs: "The test kit's import and other starts, ms",
  kitLeakedHandles: 'Handles left open by closed clusters',
  kitGrownKb: 'Growth of the heap and of buffers, kB',
  overloadMb: 'Peak anonymous resident memory under misbehaving clients, MB',
  overloadP99Ms: "A healthy client's p99 among them, from due to read back, ms",
  overloadNewcomerMs: 'The slowest newcomer among them, from connecting until 500 kB are written, ms',
  openDescriptors: 'The most descriptors seen open',
  wideAnonymousMb: 'Peak anonymous resident memory with many partitions, MB',
  cleanStartMs: 'A start after a clean stop, ms',
  coldFetchMs: 'A fetch at a random offset, from the disk, ms',
  cachedFetchMs: 'A fetch at a random offset, from the page cache, ms',
  readerMb: 'Peak resident memory through a start and those fetches, MB',
  dataGrowthFactor: 'The figure with 10 GB over that with 1 GB',
  soakMb: 'Anonymous resident memory in the soak, MB',
  soakGrowthPercent: "Its growth from the soak's second quarter to its last, %",
  streamsThousandsPerSecond: 'Beside Kafka Streams on one Millrace broker, thousand words or orders a second',
  streamsCpuMicros: "The streams application's CPU, µs a word or order",
  streamsAnonymousMb: "The streams application's peak anonymous resident memory, MB",
  streamsSeconds: 'Time to fill a store, s',
  streamsExpiredKeys: "Keys of expired windows left in a store's files",
  pageMs: 'From navigation until a list shows its rows, with 1,000 topics and 200 groups, ms',
  tailRecordsPerSecond: 'Records that a tail counts in a second',
  tailHeapMb: "The page's largest heap after a collection, MB",
  tailNodeCount: 'Its most DOM nodes',
  tailServerMb: "The console's peak resident memory, MB",
  tailGrowthPercent: "Growth of that heap or memory from the tail's second quarter to its last, %",
  searchSeconds: 'A search of a million records, s',
  searchP99Ms: 'Produce latency p99 with --ui, ms',
  searchPauseMs: 'The slowest of those writes, ms',
};

const LEGEND = `Each figure is the median of the runs, with the lowest and highest in brackets. A ratio is Millrace's median
over Kafka's. MB and GB are 10^6 and 10^9 bytes.`;

export function markdownReport(
  setup: string,
  figures: Figures,
  { met, missed, unchecked }: Verdict,
  clientSections: readonly string[] = [],
): string {
  const tables = (Object.keys(HEADINGS) as ListedMetric[]).flatMap((metric) => {
    const rows = figures.compare(metric).map((comparison) => [comparison.row, ...comparisonCells(comparison)]);
    return rows.length === 0 ? [] : markdownTable([HEADINGS[metric], 'Millrace', 'Kafka', 'Ratio'], rows);
  });
  const targets = [
    ...met.map((text) => `- Met: ${text}`),
    ...unchecked.map((text) => `- Not measured: ${text}`),
    ...missed.map((text) => `- **Missed**: ${text}`),
  ];
  return [setup, LEGEND, ...loadSections(figures), ...tables, ...clientSections, targets.join('\n')].join('\n\n');
}
