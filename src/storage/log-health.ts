import { asDiskError, type DiskError } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import type { LogContext } from './log-context';

/** Whether a log can serve now, and what a client hears when it can't. */
export class LogHealth {
  status: 'open' | 'closing' | 'closed' | 'offline' = 'open';

  private lastCut: Promise<ErrorCode> | undefined;

  constructor(
    private readonly context: LogContext,
    private readonly onOffline: (error: DiskError) => void,
  ) {}

  get isUsable(): boolean {
    return this.status === 'open' && this.lastCut === undefined;
  }

  /** The log is unusable until this truncation, and any that is asked for meanwhile, has ended. */
  pauseFor(cut: Promise<ErrorCode>): Promise<ErrorCode> {
    const outcome = cut.finally(() => {
      if (this.lastCut === outcome) this.lastCut = undefined;
    });
    return (this.lastCut = outcome);
  }

  whenSettled(): Promise<void> | undefined {
    return this.lastCut?.then(() => this.whenSettled());
  }

  unavailable(): ErrorCode {
    return this.status === 'offline' ? ErrorCode.KAFKA_STORAGE_ERROR : ErrorCode.NOT_LEADER_OR_FOLLOWER;
  }

  fail(cause: unknown): ErrorCode {
    const error = asDiskError(cause);
    const { folder, host } = this.context;
    if (this.status === 'closed' || this.status === 'offline') return this.unavailable();
    if (error.fault === 'full') {
      folder.reserve.release();
    } else if (error.fault === 'exhausted') {
      host.logger.warn('Out of open files or memory', { cause: error.message });
    } else {
      this.status = 'offline';
      this.onOffline(error);
    }
    return ErrorCode.KAFKA_STORAGE_ERROR;
  }
}
