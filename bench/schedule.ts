import { type Contender, Figures, rounded, type Sample } from './figures';
import type { Options } from './options';

/** Says which rows are measured, by whom and how often, and keeps what they give. */
export class Schedule {
  readonly figures = new Figures();
  readonly contenders: readonly Contender[];

  constructor(readonly options: Options) {
    const { broker } = options;
    this.contenders = (['Millrace', 'Kafka'] as const).filter((name) => !broker || name.toLowerCase() === broker);
  }

  isChosen(row: string): boolean {
    return this.options.rows?.test(row) ?? true;
  }

  /** Those of the rows that are chosen, for a part that only Millrace runs. */
  chosenForMillrace(rows: readonly string[]): string[] {
    return this.contenders.includes('Millrace') ? rows.filter((row) => this.isChosen(row)) : [];
  }

  /** Runs count from 1; warm-ups come before. Whoever went first in one run goes last in the next. */
  turns(warmUps: number): { run: number; order: readonly Contender[] }[] {
    return Array.from({ length: warmUps + this.options.runs }, (_, index) => ({
      run: index - warmUps + 1,
      order: index % 2 === 0 ? this.contenders : this.contenders.toReversed(),
    }));
  }

  note(run: number, row: string, contender: Contender, sample: Sample): void {
    if (!this.isChosen(row)) return;
    if (run >= 1) this.figures.add(row, contender, sample);
    const values = Object.entries(sample).map(([metric, value]) => `${metric}=${rounded(value)}`);
    console.error(`${run >= 1 ? `run ${run}` : 'warm-up'}, ${row}, ${contender}: ${values.join(' ')}`);
  }
}
