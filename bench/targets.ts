import { type Figures, type Metric, rounded } from './figures';

interface Target {
  readonly metric: Metric;
  /** Whether the limit is on the ratio to Kafka, or on Millrace's own median. */
  readonly on: 'ratio' | 'median';
  readonly text: string;
  readonly isMetBy: (value: number) => boolean;
}

const TARGETS: readonly Target[] = [
  { metric: 'megabytesPerSecond', on: 'ratio', text: "throughput at least 0.9× Kafka's", isMetBy: (x) => x >= 0.9 },
  { metric: 'cpuSecondsPerGb', on: 'ratio', text: "CPU per GB at most 1.2× Kafka's", isMetBy: (x) => x <= 1.2 },
  { metric: 'startMs', on: 'median', text: 'ready in under 300 ms', isMetBy: (ms) => ms < 300 },
  { metric: 'idleMb', on: 'median', text: 'under 80 MB resident when idle', isMetBy: (mb) => mb < 80 },
  { metric: 'peakMb', on: 'median', text: 'under 250 MB resident under load', isMetBy: (mb) => mb < 250 },
];

export interface Verdict {
  readonly met: string[];
  readonly missed: string[];
  /** Targets for which this run measured nothing. */
  readonly unchecked: string[];
}

export function judge(figures: Figures): Verdict {
  const verdict: Verdict = { met: [], missed: [], unchecked: [] };
  for (const { metric, on, text, isMetBy } of TARGETS) {
    const readings = figures.compare(metric).flatMap(({ row, ratio, millrace }) => {
      const value = on === 'ratio' ? ratio : millrace?.median;
      return value === undefined ? [] : [{ row, value }];
    });
    const misses = readings.filter(({ value }) => !isMetBy(value));
    for (const { row, value } of misses) verdict.missed.push(`${text}: ${row} gave ${rounded(value)}`);
    if (readings.length === 0) verdict.unchecked.push(text);
    else if (misses.length === 0) verdict.met.push(text);
  }
  return verdict;
}
