export type Contender = 'Millrace' | 'Kafka';

/** The load rows have tables of their own for these. */
export type LoadMetric =
  | 'megabytesPerSecond'
  | 'cpuSecondsPerGb'
  | 'clientCpuPercent'
  | 'clientCorePercent'
  | 'pacedMegabytesPerSecond'
  | 'keptPacePercent'
  | 'latencyCount'
  | 'p50Ms'
  | 'p99Ms';

export type Metric =
  | LoadMetric
  | 'startMs'
  | 'clusterStartMs'
  | 'startWithZooKeeperMs'
  | 'toolMs'
  | 'idleMb'
  | 'peakMb'
  | 'clusterPeakMb'
  | 'resumeMs'
  | 'restartPauseMs'
  | 'moveMs'
  | 'idleCorePercent'
  | 'offsetsTopicMb'
  | 'loadMs'
  | 'kitOneMs'
  | 'kitThreeMs'
  | 'kitOtherMs'
  | 'kitLeakedHandles'
  | 'kitGrownKb'
  | 'compactionSeconds'
  | 'compactionMb'
  | 'compactionP99Ms'
  | 'overloadMb'
  | 'overloadP99Ms'
  | 'overloadNewcomerMs'
  | 'openDescriptors'
  | 'wideAnonymousMb'
  | 'cleanStartMs'
  | 'coldFetchMs'
  | 'cachedFetchMs'
  | 'readerMb'
  | 'dataGrowthFactor'
  | 'soakMb'
  | 'soakGrowthPercent'
  | 'streamsThousandsPerSecond'
  | 'streamsCpuMicros'
  | 'streamsAnonymousMb'
  | 'streamsSeconds'
  | 'streamsExpiredKeys'
  | 'pageMs'
  | 'tailRecordsPerSecond'
  | 'tailHeapMb'
  | 'tailNodeCount'
  | 'tailServerMb'
  | 'tailGrowthPercent'
  | 'searchSeconds'
  | 'searchP99Ms'
  | 'searchPauseMs';

export type Sample = Partial<Record<Metric, number>>;

export interface Summary {
  readonly median: number;
  readonly min: number;
  readonly max: number;
}

export interface Comparison {
  readonly row: string;
  readonly millrace: Summary | undefined;
  readonly kafka: Summary | undefined;
  /** Millrace's median over Kafka's. */
  readonly ratio: number | undefined;
}

interface Reading {
  readonly row: string;
  readonly contender: Contender;
  readonly sample: Sample;
}

/** All that was measured. */
export class Figures {
  readonly #samples: Reading[] = [];
  onAdded: (() => void) | undefined;

  get samples(): readonly Reading[] {
    return this.#samples;
  }

  get isEmpty(): boolean {
    return this.#samples.length === 0;
  }

  add(row: string, contender: Contender, sample: Sample): void {
    this.#samples.push({ row, contender, sample });
    this.onAdded?.();
  }

  /** One for each row that has the metric. */
  compare(metric: Metric): Comparison[] {
    const samples = this.#samples.filter(({ sample }) => metric in sample);
    return [...new Set(samples.map(({ row }) => row))].map((row) => {
      const summaryOf = (contender: Contender) => {
        const own = samples.filter((each) => each.row === row && each.contender === contender);
        return summarize(own.map(({ sample }) => Number(sample[metric])));
      };
      const [millrace, kafka] = [summaryOf('Millrace'), summaryOf('Kafka')];
      return { row, millrace, kafka, ratio: millrace && kafka && millrace.median / kafka.median };
    });
  }
}

export function summarize(values: number[]): Summary | undefined {
  if (values.length === 0) return undefined;
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (Number(sorted[Math.floor(middle)]) + Number(sorted[Math.ceil(middle)])) / 2;
  return { median, min: Math.min(...values), max: Math.max(...values) };
}

/** Three significant digits, but whole numbers in full. */
export function rounded(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString('en-US') : value.toPrecision(3);
}
