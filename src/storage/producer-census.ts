import type { Host } from '../ports/host';
import type { LogFields } from '../ports/logger';
import { MAX_PRODUCERS_PER_LOG } from './producer-states';

/** The logs are counted each time that this share of the limit has been added, and cut back by as much below it. */
const SLACK = 1 / 16;
/** Clients can cause the warning at will. */
const WARNING_INTERVAL_MS = 60_000;

interface CountedLog {
  readonly topic: string;
  readonly partition: number;
  readonly producerCount: number;
  keepLatestProducers(count: number): void;
}

/** Limits the producers that all logs together remember. The logs with the most give theirs up, so a flood hits its own. */
export class ProducerCensus {
  /** At this limit, or at that of one log. */
  forgottenCount = 0;
  private readonly warnedMsByLimit = new Map<string, number>();
  private addedCount = 0;
  private isQueued = false;

  constructor(
    private readonly maxCount: number,
    private readonly logs: () => readonly CountedLog[],
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {}

  added({ topic, partition }: CountedLog, count: number, evictedCount: number): void {
    if (evictedCount > 0) this.forgot(evictedCount, `${MAX_PRODUCERS_PER_LOG} for a partition`, { topic, partition });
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
    const forgottenCount = total - logs.reduce((sum, { producerCount }) => sum + producerCount, 0);
    if (forgottenCount > 0) this.forgot(forgottenCount, 'millrace.producer.ids.max', { total, keptPerPartition });
  }

  private forgot(count: number, limit: string, fields: LogFields): void {
    const { clock, logger } = this.host;
    this.forgottenCount += count;
    if (clock.monotonicMs() - (this.warnedMsByLimit.get(limit) ?? -Infinity) < WARNING_INTERVAL_MS) return;
    this.warnedMsByLimit.set(limit, clock.monotonicMs());
    logger.warn('Forgot idle producers, whose retries could now be written twice', { limit, count, ...fields });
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
