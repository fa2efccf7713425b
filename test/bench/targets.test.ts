import { expect, test } from 'vitest';
import { ClientFigures } from '../../bench/clients/client-figures';
import { Figures, type Sample } from '../../bench/figures';
import { DEPLOYMENTS } from '../../bench/loads/workloads';
import { markdownReport } from '../../bench/report';
import { judge } from '../../bench/targets';

const ROW = '1 broker, produce 1 KiB plain';

function figuresOf(millrace: Sample[], kafka: Sample[]) {
  const figures = new Figures();
  for (const sample of millrace) figures.add(ROW, 'Millrace', sample);
  for (const sample of kafka) figures.add(ROW, 'Kafka', sample);
  return figures;
}

const KAFKA = {
  megabytesPerSecond: 100,
  cpuSecondsPerGb: 10,
  p99Ms: 10,
  startMs: 2990,
  clusterStartMs: 10_000,
  idleMb: 400,
  peakMb: 996,
  clusterPeakMb: 4000,
  toolMs: 1000,
  streamsThousandsPerSecond: 100,
};

const MEANS = DEPLOYMENTS.map((deployment) => `mean throughput on ${deployment} at least 1.25× Kafka's`);

test('figures just inside every limit meet all the targets that one row can', () => {
  const millrace = {
    megabytesPerSecond: 100,
    cpuSecondsPerGb: 7,
    p99Ms: 8,
    startMs: 299,
    clusterStartMs: 1000,
    idleMb: 79,
    peakMb: 249,
    clusterPeakMb: 1000,
    toolMs: 199,
  };
  const failover = { resumeMs: 7200, restartPauseMs: 1000, moveMs: 2000, idleCorePercent: 2.9 };
  const cleaning = { offsetsTopicMb: 149, loadMs: 1999, compactionMb: 134, compactionP99Ms: 49 };
  const kit = { kitOneMs: 49, kitThreeMs: 149, kitLeakedHandles: 0, kitGrownKb: 499 };
  const streams = { streamsThousandsPerSecond: 80, streamsAnonymousMb: 399, streamsExpiredKeys: 0 };
  const strain = {
    overloadMb: 511,
    overloadP99Ms: 99,
    overloadNewcomerMs: 4999,
    dataGrowthFactor: 1.99,
    soakGrowthPercent: 4.9,
  };
  const tail = { tailHeapMb: 19.9, tailNodeCount: 9999, tailServerMb: 249, tailGrowthPercent: 14.9 };
  const ui = { pageMs: 1000, ...tail, searchP99Ms: 19.9, searchPauseMs: 99 };

  const { met, ...rest } = judge(figuresOf([millrace, failover, cleaning, kit, streams, strain, ui], [KAFKA]));

  expect(met).toHaveLength(38);
  expect(rest).toEqual({ missed: [], unchecked: MEANS });
});

test('figures just outside every limit name each miss, with its row and value', () => {
  const millrace = {
    megabytesPerSecond: 99,
    cpuSecondsPerGb: 7.1,
    p99Ms: 8.1,
    clusterStartMs: 1010,
    clusterPeakMb: 1012,
    startMs: 300,
    idleMb: 80,
    peakMb: 250,
    toolMs: 200,
  };
  const worst = { resumeMs: 7201, restartPauseMs: 1001, moveMs: 2001, idleCorePercent: 3 };
  const usual = { resumeMs: 1, restartPauseMs: 1, moveMs: 1, idleCorePercent: 1 };
  const cleaning = { offsetsTopicMb: 150, loadMs: 2000, compactionMb: 135, compactionP99Ms: 50 };
  const kit = { kitOneMs: 50, kitThreeMs: 150, kitLeakedHandles: 1, kitGrownKb: 500 };
  const streams = { streamsThousandsPerSecond: 79, streamsAnonymousMb: 400, streamsExpiredKeys: 1 };
  const strain = {
    overloadMb: 512,
    overloadP99Ms: 100,
    overloadNewcomerMs: 5000,
    dataGrowthFactor: 2,
    soakGrowthPercent: 5,
  };
  const tail = { tailHeapMb: 20, tailNodeCount: 10_000, tailServerMb: 250, tailGrowthPercent: 15 };
  const ui = { pageMs: 1001, ...tail, searchP99Ms: 20, searchPauseMs: 100 };

  expect(judge(figuresOf([millrace, usual, worst, usual, cleaning, kit, streams, strain, ui], [KAFKA]))).toEqual({
    met: [],
    unchecked: MEANS,
    missed: [
      "throughput at least 1× Kafka's: produce gave 0.990",
      "CPU per GB at most 0.7× Kafka's: produce gave 0.710",
      "p99 at equal load at most 0.8× Kafka's: produce gave 0.810",
      "a broker's memory at most a quarter of Kafka's: produce gave 0.251",
      "three brokers' memory, with ZooKeeper's, at most a quarter of Kafka's: produce gave 0.253",
      "one broker starts in a tenth of Kafka's time: produce gave 0.100",
      "three start in a tenth of Kafka's time: produce gave 0.101",
      'ready in under 300 ms: produce gave 300',
      "a tool takes under a fifth of Kafka's time: produce gave 0.200",
      'under 80 MB resident when idle: produce gave 80.0',
      'under 250 MB resident under load: produce gave 250',
      'writes resume within the session timeout, a tick and 1 s (7200 ms): produce gave 7,201',
      'a restart pauses no send for over 1 s: produce gave 1,001',
      'leaders move within 2 s: produce gave 2,001',
      'under 3% of a core when idle: produce gave 3.00',
      '__consumer_offsets stays under 150 MB: produce gave 150',
      'offsets load in under 2 s: produce gave 2,000',
      "compaction stays within the cleaner's memory setting: produce gave 135",
      'produce p99 under 50 ms while compacting: produce gave 50.0',
      'the test kit starts one broker in under 50 ms: produce gave 50.0',
      'the test kit starts three in under 150 ms: produce gave 150',
      '200 clusters leave no handle open: produce gave 1.00',
      '200 clusters leave under 500 kB behind: produce gave 500',
      "streams at least 0.8× Kafka Streams' rate: produce gave 0.790",
      '5 million keys take under 400 MB of anonymous memory: produce gave 400',
      'under 512 MB when overloaded: produce gave 512',
      'a healthy p99 under 100 ms when overloaded: produce gave 100',
      'a newcomer writes within 5 s when overloaded: produce gave 5,000',
      'ten times the data costs under 2×: produce gave 2.00',
      'memory grows under 5% in the soak: produce gave 5.00',
      'expired windows leave the disk: produce gave 1.00',
      "the console's lists are usable within 1 s: produce gave 1,001",
      "a tail's page has under 20 MB of heap: produce gave 20.0",
      "a tail's page has under 10,000 nodes: produce gave 10,000",
      "a tail's server is under 250 MB resident: produce gave 250",
      'memory grows under 15% in a tail: produce gave 15.0',
      'produce p99 under 20 ms during a search: produce gave 20.0',
      'a search holds no write for 100 ms: produce gave 100',
    ].map((miss) => miss.replace('produce gave', `${ROW} gave`)),
  });
});

test('a target that was not measured is not reported as met', () => {
  const { met, unchecked } = judge(figuresOf([{ megabytesPerSecond: 500, startMs: 100 }], []));

  expect(met).toEqual(['ready in under 300 ms']);
  expect(unchecked).toHaveLength(39);
});

test('the report gives medians, their spread and their ratio', () => {
  const runs = (...values: number[]) => values.map((value) => ({ megabytesPerSecond: value, startMs: value }));
  const figures = figuresOf(runs(1200, 90, 300), runs(100, 300));

  const report = markdownReport('', figures, judge(figures));

  expect(report).toContain('| produce 1 KiB plain | 300 (90.0–1,200) | 200 (100–300) | 1.50 |');
  expect(report).toContain(`| ${ROW} | 300 (90.0–1,200) | 200 (100–300) | 1.50 |`);
});

test("the client's targets are ratios to its peers in each row, and a limit on its memory", () => {
  const verdictOf = (rates: Record<string, number>, grownMb: number) => {
    const figures = new ClientFigures();
    for (const [library, thousandsPerSecond] of Object.entries(rates)) {
      figures.samples.push({
        row: 'sends',
        library: library as never,
        variant: '',
        thousandsPerSecond,
        cpuMicrosPerRecord: 1,
      });
    }
    figures.memory = { grownMb, allowedMb: 176, lateMs: 0 };
    const verdict = { met: [], missed: [], unchecked: [] };
    figures.judge(verdict);
    return verdict;
  };

  expect(verdictOf({ Millrace: 120, kafkajs: 60, platformatic: 100 }, 176)).toMatchObject({
    missed: [],
    unchecked: [],
  });
  expect(verdictOf({ Millrace: 119, kafkajs: 60, platformatic: 100 }, 177).missed).toEqual([
    'the client is at least 2× as fast as kafkajs: sends gave 1.98',
    'the client is at least 1.2× as fast as platformatic: sends gave 1.19',
    "a producer's memory stays within its settings while the cluster is down: it grew by 177 of 176 MB",
  ]);
});
