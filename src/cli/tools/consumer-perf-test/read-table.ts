import { BYTES_PER_MB } from '../../load-tests/load-flags';
import type { Terminal } from '../../shell/terminal';
import type { ReadFigures } from './read-meter';

const COLUMNS =
  'data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, nMsg.sec, rebalance.time.ms, fetch.time.ms, fetch.MB.sec, fetch.nMsg.sec';

export interface TablePlan {
  readonly isDetailed: boolean;
  readonly showsHeader: boolean;
  readonly formatDate: (timeMs: number) => string;
  readonly timeoutMs: number;
  readonly isJson: boolean;
}

export type Ending = 'done' | 'timed-out' | 'stopped' | 'failed';

/** Kafka's columns, or JSON. */
export class ReadTable {
  constructor(
    private readonly plan: TablePlan,
    private readonly terminal: Terminal,
  ) {}

  printHeader(): void {
    const { showsHeader, isJson, isDetailed } = this.plan;
    if (showsHeader && !isJson)
      this.terminal.print(`${isDetailed ? 'time, threadId' : 'start.time, end.time'}, ${COLUMNS}`);
  }

  printInterval(figures: ReadFigures): void {
    if (this.plan.isJson) this.terminal.printJson({ type: 'progress', ...figures });
    else this.terminal.print(`${this.plan.formatDate(figures.endTime)}, 0, ${cellsOf(figures)}`);
  }

  printSummary(figures: ReadFigures, ending: Ending): void {
    const { isJson, isDetailed, formatDate, timeoutMs } = this.plan;
    if (isJson) {
      this.terminal.printJson({ type: 'summary', ...figures, ending });
      return;
    }
    if (ending === 'timed-out') {
      this.terminal.print(
        `WARNING: Exiting before consuming the expected number of records: timeout (${timeoutMs} ms) exceeded. ` +
          'You can use the --timeout option to increase the timeout.',
      );
    }
    if (isDetailed) return;
    this.terminal.print(`${formatDate(figures.startTime)}, ${formatDate(figures.endTime)}, ${cellsOf(figures)}`);
  }
}

function cellsOf(figures: ReadFigures): string {
  return [
    (figures.bytes / BYTES_PER_MB).toFixed(4),
    figures.megabytesPerSecond.toFixed(4),
    figures.records,
    figures.recordsPerSecond.toFixed(4),
    Math.round(figures.rebalanceMs),
    Math.round(figures.fetchMs),
    figures.fetchMegabytesPerSecond.toFixed(4),
    figures.fetchRecordsPerSecond.toFixed(4),
  ].join(', ');
}
