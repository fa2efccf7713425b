import { ErrorCode } from '../protocol/error-codes';
import { baseOffsetOf, hasLogAppendTime, lastOffsetOf, maxTimestampOf } from '../protocol/records/batch-header';

export interface AppendResult {
  readonly errorCode: ErrorCode;
  /** Meant for the client, so it names no path. */
  readonly errorMessage: string | null;
  readonly baseOffset: number;
  readonly lastOffset: number;
  /** −1 unless the broker set the batch's time. For a retry it is the first try's max timestamp, as in Kafka. */
  readonly logAppendTimeMs: number;
}

export function refusedAppend(errorCode: ErrorCode, errorMessage: string): AppendResult {
  return { errorCode, errorMessage, baseOffset: -1, lastOffset: -1, logAppendTimeMs: -1 };
}

/** For a batch that has just been stamped and written. */
export function acceptedAppend(batch: Buffer): AppendResult {
  return {
    errorCode: ErrorCode.NONE,
    errorMessage: null,
    baseOffset: baseOffsetOf(batch, 0),
    lastOffset: lastOffsetOf(batch, 0),
    logAppendTimeMs: hasLogAppendTime(batch, 0) ? maxTimestampOf(batch, 0) : -1,
  };
}
