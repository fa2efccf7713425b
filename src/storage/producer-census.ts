import type { Host } from '../ports/host';

/** The logs are counted each time that this share of the limit has been added, and cut back by as much below it. */
const SLACK = 1 / 16;

export interface CountedLog {
  readonly producerCount: number;
  keepLatestProducers(count: number): void;
}

/** Limits the producers that all logs together remember. The logs with the most give theirs up, so a flood hits its own. */
export class ProducerCensus {
  private addedCount = 0;
  private isQueued = false;

  constructor(
    private readonly maxCount: number,
    private readonly logs: () => readonly CountedLog[],
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {}

  added(count: number): void {
    this.addedCount += count;
    if (this.addedCount < this.maxCount * SLACK || this.isQueued) return;
    this.isQueued = true;
    this.host.clock.nextTurn(() => {
      this.isQueued = false;
      this.take();
    });
  }

  private take(): void {
    this.addedCount = 0;
    const logs = this.logs();
    const counts = logs.map(({ producerCount }) => producerCount);
    const total = counts.reduce((sum, count) => sum + count, 0);
    if (total <= this.maxCount) return;
    const keptPerPartition = fairShare(counts, this.maxCount * (1 - SLACK));
    for (const log of logs) log.keepLatestProducers(keptPerPartition);
    this.host.logger.warn('Forgot idle producers, whose retries could now be written twice', {
      limit: 'millrace.producer.ids.max',
      total,
      keptPerPartition,
    });
  }
}

/** The most that each may keep for the sum to fit, and at least one. */
function fairShare(counts: readonly number[], maxTotal: number): number {
  let left = maxTotal;
  for (const [index, count] of counts.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (counts.length - index));
    if (count > share) return Math.max(share, 1);
    left -= count;
  }
  return Infinity;
}
