import type { CodecName } from '../../ports/compression';
import type { ErrorCode } from '../error-codes';

/** The topic's settings that bear on a produced batch. "No limit" is Infinity. */
export interface BatchRules {
  readonly compacts: boolean;
  readonly maxMessageBytes: number;
  /** For each record of a batch that arrives compressed. */
  readonly maxDecompressedMessageBytes: number;
  readonly compressionType: CodecName | 'uncompressed' | 'producer';
  readonly compressionLevel: number | undefined;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  readonly timestampBeforeMaxMs: number;
  readonly timestampAfterMaxMs: number;
}

export interface Acceptance {
  /** Ready to be stamped and appended. In a verdict that came synchronously, it is the input's own memory. */
  readonly batch: Buffer;
  /** −1 unless the topic stamps its records. */
  readonly logAppendTimeMs: number;
}

export interface RecordError {
  readonly batchIndex: number;
  readonly batchIndexErrorMessage: string;
}

export interface Refusal {
  readonly errorCode: ErrorCode;
  readonly errorMessage: string;
  readonly recordErrors: RecordError[];
}

/** Tell them apart with `'batch' in verdict`. */
export type Verdict = Acceptance | Refusal;

export function refusal(errorCode: ErrorCode, errorMessage: string, recordErrors: RecordError[] = []): Refusal {
  return { errorCode, errorMessage, recordErrors };
}
