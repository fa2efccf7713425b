import { BROKER_SETTINGS } from '../src/broker/settings/broker-settings';
import { TICK_TIME_MS } from '../test/interop/peers/zookeeper';
import { type Figures, type Metric, rounded } from './figures';
import { LOAD_LIMITS, loadRowsOf, meanThroughputRatio } from './loads/load-rows';
import { DEPLOYMENTS } from './loads/workloads';

interface Reading {
  readonly row: string;
  readonly value: number | undefined;
}

interface OfMetric {
  readonly metric: Metric;
  /** Whether the limit is on the ratio to Kafka, on Millrace's own median, or on its worst run. */
  readonly on: 'ratio' | 'median' | 'max';
}

type Target = (OfMetric | { readonly read: (figures: Figures) => Reading[] }) & {
  readonly text: string;
  readonly isMetBy: (value: number) => boolean;
};

const throughputRatios = (figures: Figures): Reading[] =>
  DEPLOYMENTS.flatMap((deployment) => loadRowsOf(figures, deployment))
    .filter(({ isClientBound }) => !isClientBound)
    .map(({ throughput }) => ({ row: throughput.row, value: throughput.ratio }));

const { throughput, meanThroughput, cpu, p99 } = LOAD_LIMITS;

const RESUME_LIMIT_MS = Number(BROKER_SETTINGS['zookeeper.session.timeout.ms'].default) + TICK_TIME_MS + 1000;

const CLEANER_MB = Number(BROKER_SETTINGS['log.cleaner.dedupe.buffer.size'].default) / 1e6;

const TARGETS: readonly Target[] = [
  { read: throughputRatios, text: `throughput at least ${throughput}× Kafka's`, isMetBy: (x) => x >= throughput },
  ...DEPLOYMENTS.map((row) => ({
    read: (figures: Figures) => [{ row, value: meanThroughputRatio(loadRowsOf(figures, row)) }],
    text: `mean throughput on ${row} at least ${meanThroughput}× Kafka's`,
    isMetBy: (x: number) => x >= meanThroughput,
  })),
  { metric: 'cpuSecondsPerGb', on: 'ratio', text: `CPU per GB at most ${cpu}× Kafka's`, isMetBy: (x) => x <= cpu },
  { metric: 'p99Ms', on: 'ratio', text: `p99 at equal load at most ${p99}× Kafka's`, isMetBy: (x) => x <= p99 },
  { metric: 'peakMb', on: 'ratio', text: "a broker's memory at most a quarter of Kafka's", isMetBy: (x) => x <= 0.25 },
  {
    metric: 'clusterPeakMb',
    on: 'ratio',
    text: "three brokers' memory, with ZooKeeper's, at most a quarter of Kafka's",
    isMetBy: (x) => x <= 0.25,
  },
  { metric: 'startMs', on: 'ratio', text: "one broker starts in a tenth of Kafka's time", isMetBy: (x) => x <= 0.1 },
  { metric: 'clusterStartMs', on: 'ratio', text: "three start in a tenth of Kafka's time", isMetBy: (x) => x <= 0.1 },
  { metric: 'startMs', on: 'median', text: 'ready in under 300 ms', isMetBy: (ms) => ms < 300 },
  { metric: 'toolMs', on: 'ratio', text: "a tool takes under a fifth of Kafka's time", isMetBy: (x) => x < 0.2 },
  { metric: 'idleMb', on: 'median', text: 'under 80 MB resident when idle', isMetBy: (mb) => mb < 80 },
  { metric: 'peakMb', on: 'median', text: 'under 250 MB resident under load', isMetBy: (mb) => mb < 250 },
  {
    metric: 'resumeMs',
    on: 'max',
    text: `writes resume within the session timeout, a tick and 1 s (${RESUME_LIMIT_MS} ms)`,
    isMetBy: (ms) => ms <= RESUME_LIMIT_MS,
  },
  { metric: 'restartPauseMs', on: 'max', text: 'a restart pauses no send for over 1 s', isMetBy: (ms) => ms <= 1000 },
  { metric: 'moveMs', on: 'max', text: 'leaders move within 2 s', isMetBy: (ms) => ms <= 2000 },
  { metric: 'idleCorePercent', on: 'max', text: 'under 3% of a core when idle', isMetBy: (percent) => percent < 3 },
  { metric: 'offsetsTopicMb', on: 'max', text: '__consumer_offsets stays under 150 MB', isMetBy: (mb) => mb < 150 },
  { metric: 'loadMs', on: 'max', text: 'offsets load in under 2 s', isMetBy: (ms) => ms < 2000 },
  {
    metric: 'compactionMb',
    on: 'max',
    text: "compaction stays within the cleaner's memory setting",
    isMetBy: (mb) => mb <= CLEANER_MB,
  },
  { metric: 'compactionP99Ms', on: 'max', text: 'produce p99 under 50 ms while compacting', isMetBy: (ms) => ms < 50 },
  { metric: 'kitOneMs', on: 'median', text: 'the test kit starts one broker in under 50 ms', isMetBy: (ms) => ms < 50 },
  { metric: 'kitThreeMs', on: 'median', text: 'the test kit starts three in under 150 ms', isMetBy: (ms) => ms < 150 },
  { metric: 'kitLeakedHandles', on: 'max', text: '200 clusters leave no handle open', isMetBy: (count) => count === 0 },
  // A single broker that stayed would take more.
  { metric: 'kitGrownKb', on: 'max', text: '200 clusters leave under 500 kB behind', isMetBy: (kb) => kb < 500 },
  {
    metric: 'streamsThousandsPerSecond',
    on: 'ratio',
    text: "streams at least 0.8× Kafka Streams' rate",
    isMetBy: (x) => x >= 0.8,
  },
  {
    metric: 'streamsAnonymousMb',
    on: 'max',
    text: '5 million keys take under 400 MB of anonymous memory',
    isMetBy: (mb) => mb < 400,
  },
  { metric: 'overloadMb', on: 'max', text: 'under 512 MB when overloaded', isMetBy: (mb) => mb < 512 },
  { metric: 'overloadP99Ms', on: 'max', text: 'a healthy p99 under 100 ms when overloaded', isMetBy: (ms) => ms < 100 },
  {
    metric: 'overloadNewcomerMs',
    on: 'max',
    text: 'a newcomer writes within 5 s when overloaded',
    isMetBy: (ms) => ms < 5000,
  },
  { metric: 'dataGrowthFactor', on: 'max', text: 'ten times the data costs under 2×', isMetBy: (x) => x < 2 },
  { metric: 'soakGrowthPercent', on: 'max', text: 'memory grows under 5% in the soak', isMetBy: (share) => share < 5 },
  { metric: 'streamsExpiredKeys', on: 'max', text: 'expired windows leave the disk', isMetBy: (count) => count === 0 },
  { metric: 'pageMs', on: 'max', text: "the console's lists are usable within 1 s", isMetBy: (ms) => ms <= 1000 },
  { metric: 'tailHeapMb', on: 'max', text: "a tail's page has under 20 MB of heap", isMetBy: (mb) => mb < 20 },
  {
    metric: 'tailNodeCount',
    on: 'max',
    text: "a tail's page has under 10,000 nodes",
    isMetBy: (count) => count < 10_000,
  },
  { metric: 'tailServerMb', on: 'max', text: "a tail's server is under 250 MB resident", isMetBy: (mb) => mb < 250 },
  { metric: 'tailGrowthPercent', on: 'max', text: 'memory grows under 15% in a tail', isMetBy: (share) => share < 15 },
  { metric: 'searchP99Ms', on: 'max', text: 'produce p99 under 20 ms during a search', isMetBy: (ms) => ms < 20 },
  { metric: 'searchPauseMs', on: 'max', text: 'a search holds no write for 100 ms', isMetBy: (ms) => ms < 100 },
];

export interface Verdict {
  readonly met: string[];
  readonly missed: string[];
  /** Targets for which this run measured nothing. */
  readonly unchecked: string[];
}

function readingsOf(figures: Figures, { metric, on }: OfMetric): Reading[] {
  return figures
    .compare(metric)
    .map(({ row, ratio, millrace }) => ({ row, value: on === 'ratio' ? ratio : millrace?.[on] }));
}

export function judge(figures: Figures): Verdict {
  const verdict: Verdict = { met: [], missed: [], unchecked: [] };
  for (const target of TARGETS) {
    const { text, isMetBy } = target;
    const all = 'read' in target ? target.read(figures) : readingsOf(figures, target);
    const readings = all.flatMap(({ row, value }) => (value === undefined ? [] : { row, value }));
    const misses = readings.filter(({ value }) => !isMetBy(value));
    for (const { row, value } of misses) verdict.missed.push(`${text}: ${row} gave ${rounded(value)}`);
    if (readings.length === 0) verdict.unchecked.push(text);
    else if (misses.length === 0) verdict.met.push(text);
  }
  return verdict;
}
