import type { Uuid } from '../base/uuid';
import { asDiskError } from '../ports/disk';
import type { Host } from '../ports/host';
import type { Log, LogIdentity } from '../storage/log';
import type { LogConfig } from '../storage/log-config';
import type { LogStore } from '../storage/log-store';

/** After this many failures in a row, the rest of a topic is taken to fail too, without a try. */
const FAILURES_BEFORE_PAUSE = 64;
const PAUSE_MS = 500;

interface Failures {
  readonly topicId: Uuid;
  readonly count: number;
  readonly lastMs: number;
}

/** Makes the logs of new replicas. */
export class LogOpener {
  /** Undefined when the last try succeeded. */
  private failures: Failures | undefined;

  constructor(
    private readonly logs: Pick<LogStore, 'create' | 'named' | 'setAside'>,
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {}

  /** Undefined when the disk refuses. */
  create(identity: LogIdentity, config: LogConfig): Log | undefined {
    const { topic, topicId } = identity;
    const nowMs = this.host.clock.monotonicMs();
    const earlier = this.failures?.topicId === topicId ? this.failures : { count: 0, lastMs: nowMs };
    if (earlier.count >= FAILURES_BEFORE_PAUSE && nowMs - earlier.lastMs < PAUSE_MS) return undefined;
    this.freeName(identity);
    try {
      const log = this.logs.create(identity, config);
      this.failures = undefined;
      return log;
    } catch (error) {
      const fields = { topic, cause: asDiskError(error).message };
      if (this.failures === undefined) this.host.logger.error('Could not create a log; will keep trying', fields);
      this.failures = { topicId, count: earlier.count + 1, lastMs: nowMs };
      return undefined;
    }
  }

  /** Nothing proves that the topic of a log with the same name was deleted, so that log is kept. */
  private freeName({ topic, partition }: LogIdentity): void {
    for (const stray of this.logs.named(topic, partition)) {
      this.logs.setAside(stray).catch((error: unknown) => {
        const cause = asDiskError(error).message;
        this.host.logger.error('Could not set aside a log of an unknown topic', { topic, cause });
      });
    }
  }
}
