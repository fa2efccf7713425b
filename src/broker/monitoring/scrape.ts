import { yieldTurn, type Clock } from '../../ports/clock';
import type { Labels, MetricFamily, Sample } from '../../ports/metrics';
import { CATALOG, type MetricName } from './catalog';

const STEPS_PER_TURN = 2000;

/** Stands for the topics past the limit. No topic can have this name. */
export const OTHER_TOPICS = '(other)';

/** The samples of one scrape, as they are gathered. */
export class Scrape {
  private readonly samples = new Map<MetricName, Sample[]>();
  private steps = 0;

  constructor(private readonly clock: Clock) {}

  add(name: MetricName, value: number, labels: Labels = {}, suffix?: Sample['suffix']): void {
    const samples = this.samples.get(name) ?? [];
    this.samples.set(name, samples);
    samples.push(suffix === undefined ? { labels, value } : { labels, value, suffix });
  }

  /** A loop over partitions, topics or offsets asks this at each step, and on true awaits `rest`. */
  isTired(): boolean {
    return ++this.steps % STEPS_PER_TURN === 0;
  }

  rest(): Promise<void> {
    return yieldTurn(this.clock);
  }

  get families(): MetricFamily[] {
    return Object.entries(CATALOG).map(([name, definition]) => ({
      name: `millrace_${name}`,
      ...definition,
      samples: this.samples.get(name as MetricName) ?? [],
    }));
  }
}
