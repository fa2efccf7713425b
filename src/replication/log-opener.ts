import { asDiskError } from '../ports/disk';
import type { Logger } from '../ports/logger';
import type { Log, LogIdentity } from '../storage/log';
import type { LogConfig } from '../storage/log-config';
import type { LogStore } from '../storage/log-store';

/** Makes the logs of new replicas. */
export class LogOpener {
  private lastOpenFailed = false;

  constructor(
    private readonly logs: Pick<LogStore, 'create' | 'named' | 'setAside'>,
    private readonly logger: Logger,
  ) {}

  /** Undefined when the disk refuses. */
  create(identity: LogIdentity, config: LogConfig): Log | undefined {
    const { logs, logger } = this;
    const { topic, partition } = identity;
    // Nothing proves that its topic was deleted, so it is kept.
    for (const stray of logs.named(topic, partition)) {
      logs.setAside(stray).catch((error: unknown) => {
        logger.error('Could not set aside a log of an unknown topic', { topic, cause: asDiskError(error).message });
      });
    }
    try {
      const log = logs.create(identity, config);
      this.lastOpenFailed = false;
      return log;
    } catch (error) {
      const cause = asDiskError(error).message;
      if (!this.lastOpenFailed) logger.error('Could not create a log; will keep trying', { topic, cause });
      this.lastOpenFailed = true;
      return undefined;
    }
  }
}
