import type { ErrorCode } from '../protocol/error-codes';
import type { Flusher } from './flusher';
import type { LogState } from './log-state';
import type { LogTail } from './log-tail';
import type { Roller } from './roller';

/** What everything that changes an open log works with. */
export interface LogParts {
  readonly state: LogState;
  readonly tail: LogTail;
  readonly flusher: Flusher;
  readonly roller: Roller;
  /** Deals with a failed task, and says what a client should hear. */
  readonly onError: (error: unknown) => ErrorCode;
}
