import { rounded, summarize, type Summary } from '../figures';
import { cell, markdownTable } from '../markdown';
import type { Verdict } from '../targets';
import { LIBRARIES, type Library } from './workers';

const LEAST_RATIOS = { kafkajs: 2, platformatic: 1.2 } as const;

export interface ClientSample {
  readonly row: string;
  readonly library: Library;
  readonly variant: string;
  readonly thousandsPerSecond: number;
  readonly cpuMicrosPerRecord: number;
}

type Metric = 'thousandsPerSecond' | 'cpuMicrosPerRecord';

/** Of a producer whose cluster is down. */
export interface MemoryReading {
  readonly grownMb: number;
  readonly allowedMb: number;
  /** The most that a send's failure came after its deadline. */
  readonly lateMs: number;
}

/** What the client rows measured. */
export class ClientFigures {
  readonly samples: ClientSample[] = [];
  setup = '';
  memory: MemoryReading | undefined;

  get isEmpty(): boolean {
    return this.samples.length === 0 && this.memory === undefined;
  }

  get #rows(): string[] {
    return [...new Set(this.samples.map(({ row }) => row))];
  }

  markdown(): string[] {
    const { memory } = this;
    const flood = memory
      ? [
          `With its cluster down, a flooded producer grew by ${rounded(memory.grownMb)} of ${rounded(memory.allowedMb)} MB, and its sends failed at most ${rounded(memory.lateMs)} ms late.`,
        ]
      : [];
    if (this.samples.length === 0) return flood;
    const peers = LIBRARIES.slice(1);
    const table = (heading: string, columns: readonly Library[], text: (row: string, library: Library) => string) =>
      markdownTable(
        [heading, ...columns],
        this.#rows.map((row) => [row, ...columns.map((each) => text(row, each))]),
      );
    return [
      this.setup,
      table('Thousand records a second', LIBRARIES, (row, each) =>
        cell(this.#summary('thousandsPerSecond', row, each)),
      ),
      table("Millrace's rate over", peers, (row, each) => this.#ratio(row, each).toFixed(2)),
      table("The client's CPU, µs a record", LIBRARIES, (row, each) =>
        cell(this.#summary('cpuMicrosPerRecord', row, each)),
      ),
      table('The fastest settings', LIBRARIES, (row, each) => this.#of(row, each)[0].variant),
      ...flood,
    ];
  }

  judge(verdict: Verdict): void {
    for (const [peer, least] of Object.entries(LEAST_RATIOS) as [Library, number][]) {
      const text = `the client is at least ${least}× as fast as ${peer}`;
      const misses = this.#rows.filter((row) => !(this.#ratio(row, peer) >= least));
      for (const row of misses) verdict.missed.push(`${text}: ${row} gave ${rounded(this.#ratio(row, peer))}`);
      if (misses.length === 0) (this.#rows.length > 0 ? verdict.met : verdict.unchecked).push(text);
    }
    const text = "a producer's memory stays within its settings while the cluster is down";
    if (this.memory === undefined) verdict.unchecked.push(text);
    else if (this.memory.grownMb <= this.memory.allowedMb) verdict.met.push(text);
    else
      verdict.missed.push(
        `${text}: it grew by ${rounded(this.memory.grownMb)} of ${rounded(this.memory.allowedMb)} MB`,
      );
  }

  #of(row: string, library: Library): ClientSample[] {
    return this.samples.filter((sample) => sample.row === row && sample.library === library);
  }

  #summary(metric: Metric, row: string, library: Library): Summary | undefined {
    return summarize(this.#of(row, library).map((sample) => sample[metric]));
  }

  #ratio(row: string, peer: Library): number {
    const medianOf = (library: Library) => this.#summary('thousandsPerSecond', row, library)?.median ?? NaN;
    return medianOf('Millrace') / medianOf(peer);
  }
}
