import type { Clock, Timer } from '../../ports/clock';
import type { Log } from '../log';
import type { PassLimits } from './pass';

/** The setting allows 0, which would keep an idle broker busy. */
const MIN_BACKOFF_MS = 50;
/** Time for the rolled segment's last records to be committed, and their transactions to end. */
const REST_AFTER_ROLL_MS = 500;
/** The rest of the cleaner's memory is for its reads, its writes and the batch at hand. */
const MAP_SHARE = 7 / 8;

interface CleanerLimits {
  /** `log.cleaner.backoff.ms` */
  readonly backoffMs: number;
  /** `log.cleaner.dedupe.buffer.size` */
  readonly memoryBytes: number;
  /** `log.cleaner.io.max.bytes.per.second` */
  readonly maxBytesPerSecond: number;
}

interface CleanerOptions {
  limits(): CleanerLimits;
  logs(): readonly Log[];
  /** For each log, an offset that every replica has cleaned up to: 0 when that isn't known. Never rejects. */
  replicasCleanedOffsets(logs: readonly Log[]): Promise<readonly number[]>;
}

/** Compacts a broker's logs, one at a time, in slices between its requests. */
export class Cleaner {
  private timer: Timer | undefined;
  private restEndMs = Infinity;
  private round: Promise<void> = Promise.resolve();
  private backoffMs: number | undefined;
  private isStopped = false;
  /** Calls of `cleanNow` that haven't ended. The regular round gives way to them. */
  private demandCount = 0;

  constructor(
    private readonly options: CleanerOptions,
    private readonly clock: Clock,
  ) {}

  /** The first call starts it. */
  applyLimits(): void {
    const isResting = this.timer !== undefined || this.backoffMs === undefined;
    if (isResting && this.backoffMs !== this.options.limits().backoffMs) this.rest();
  }

  /** Cuts the rest short, or a busy log would grow for all of it. */
  logRolled(log: Log): void {
    const isLongRest = this.timer !== undefined && this.restEndMs > this.clock.monotonicMs() + REST_AFTER_ROLL_MS;
    if (isLongRest && log.config.compacts) this.rest(REST_AFTER_ROLL_MS);
  }

  /** Compacts all that may be, the active segments too, however little of it is dirty. */
  cleanNow(logs: readonly Log[]): Promise<void> {
    this.timer?.cancel();
    this.timer = undefined;
    this.demandCount++;
    return (this.round = this.round.then(async () => {
      for (const log of logs) if (!this.isStopped) await this.cleanWhole(log);
      this.demandCount--;
      this.rest();
    }));
  }

  /** A pass under way ends at its next slice, and a question to other replicas must be ended by the caller. */
  stop(): Promise<void> {
    this.isStopped = true;
    this.timer?.cancel();
    return this.round;
  }

  private get restMs(): number {
    return Math.max(this.options.limits().backoffMs, MIN_BACKOFF_MS);
  }

  private rest(durationMs = this.restMs): void {
    this.timer?.cancel();
    if (this.isStopped || this.demandCount > 0) return;
    this.backoffMs = this.options.limits().backoffMs;
    this.restEndMs = this.clock.monotonicMs() + durationMs;
    this.timer = this.clock.after(durationMs, () => {
      this.timer = undefined;
      this.round = this.cleanAll();
    });
  }

  private async cleanAll(): Promise<void> {
    const logs = (): Log[] => this.options.logs().filter((log) => log.config.compacts);
    let nextRollMs = -Infinity;
    do {
      // A busy log may keep this loop going for good. But a roll in each round could do so itself.
      if (this.clock.monotonicMs() < nextRollMs) continue;
      for (const log of logs()) if (!this.isStopped) await log.compaction.rollIfOverdue();
      nextRollMs = this.clock.monotonicMs() + this.restMs;
    } while (!this.isStopped && this.demandCount === 0 && (await this.cleanDue(logs())));
    this.rest();
  }

  /** Gives each log that is due one pass, so that a busy one can't starve the rest. True when one was cleaned. */
  private async cleanDue(logs: readonly Log[]): Promise<boolean> {
    const { options } = this;
    const waiting = logs.filter((log) => log.compaction.awaitsClearance);
    const offsets = waiting.length === 0 ? [] : await options.replicasCleanedOffsets(waiting);
    const clearances = new Map(waiting.map((log, index) => [log, offsets[index]]));
    const due = logs.flatMap((log) => {
      const clearance = clearances.get(log) ?? 0;
      const urgency = log.compaction.urgency(clearance);
      return urgency === undefined ? [] : [{ log, clearance, urgency }];
    });
    let hasCleaned = false;
    for (const { log, clearance } of due.sort((left, right) => right.urgency - left.urgency)) {
      if (this.isStopped) break;
      const isCleaned = await log.compaction.clean(clearance, this.passLimits());
      hasCleaned ||= isCleaned;
    }
    return hasCleaned;
  }

  /** A pass ends where its table of keys is full, so it can take several. */
  private async cleanWhole(log: Log): Promise<void> {
    await log.upkeep.roll();
    const { compaction, logEndOffset } = log;
    for (let isCleaned = true; isCleaned && !this.isStopped;) {
      const [clearance = 0] = compaction.awaitsClearance ? await this.options.replicasCleanedOffsets([log]) : [];
      isCleaned = await compaction.clean(clearance, this.passLimits(), 0);
      if (compaction.cleanedOffset >= logEndOffset) return;
    }
  }

  private passLimits(): PassLimits {
    const { options } = this;
    return {
      mapBytes: options.limits().memoryBytes * MAP_SHARE,
      bytesPerSecond: () => options.limits().maxBytesPerSecond,
      isWanted: () => !this.isStopped,
    };
  }
}
