import { ErrorCode } from '../error-codes';
import { baseTimestampOf, codecOf, hasLogAppendTime, NO_TIMESTAMP, recordCountOf } from './batch-header';
import { RecordCursor, WALK_SLICE_BYTES } from './record-cursor';
import { refusal, type BatchRules, type RecordError, type Refusal } from './verdict';

/** A few compressed bytes can hold millions of bad records, so a reply names only the first ones. */
export const MAX_RECORD_ERRORS = 100;

/** One pass over a produced batch's records, which checks each and gathers what the header must say of them. */
export class RecordChecks {
  maxTimestamp = NO_TIMESTAMP;
  /** The offset deltas don't count 0, 1, 2…, which some old clients get wrong. */
  isMisnumbered = false;

  private readonly cursor: RecordCursor;
  private readonly count: number;
  private readonly baseTimestamp: number;
  private readonly claimsLogAppendTime: boolean;
  private readonly earliestMs: number;
  private readonly latestMs: number;
  private readonly maxRecordBytes: number;
  private index = 0;
  /** What ended the walk early. */
  private fault: string | undefined;
  private badRecordCount = 0;
  private hasBadTimestamp = false;
  private recordErrors: RecordError[] | undefined;

  /** The uncompressed records are in `bytes`, from `start` on. */
  constructor(
    batch: Buffer,
    bytes: Buffer,
    start: number,
    private readonly rules: BatchRules,
    nowMs: number,
  ) {
    this.cursor = new RecordCursor(bytes, start);
    this.count = recordCountOf(batch, 0);
    this.baseTimestamp = baseTimestampOf(batch, 0);
    this.claimsLogAppendTime = hasLogAppendTime(batch, 0);
    this.maxRecordBytes = codecOf(batch, 0) === 'uncompressed' ? Infinity : rules.maxDecompressedMessageBytes;
    this.earliestMs = Math.max(nowMs - rules.timestampBeforeMaxMs, Number.MIN_SAFE_INTEGER);
    this.latestMs = Math.min(nowMs + rules.timestampAfterMaxMs, Number.MAX_SAFE_INTEGER);
  }

  /** Checks about `WALK_SLICE_BYTES` more, and says whether that was all. */
  checkSlice(): boolean {
    const { cursor, count, baseTimestamp, earliestMs, latestMs, maxRecordBytes } = this;
    const needsKey = this.rules.compacts;
    const isPlain = !this.claimsLogAppendTime && Number.isSafeInteger(baseTimestamp);
    const sliceEnd = cursor.position + WALK_SLICE_BYTES;
    let { index, maxTimestamp } = this;
    for (; index < count && cursor.position <= sliceEnd; index++) {
      if (!cursor.next()) {
        this.fault = 'is malformed or missing';
        break;
      }
      if (cursor.position - cursor.bodyStart > maxRecordBytes) {
        this.fault = `is larger than the topic's max.decompressed.message.bytes, ${maxRecordBytes}`;
        break;
      }
      if (cursor.offsetDelta !== index) this.isMisnumbered = true;
      const timestamp = baseTimestamp + cursor.timestampDelta;
      if (timestamp > maxTimestamp) maxTimestamp = timestamp;
      const isInBounds = timestamp >= earliestMs && timestamp <= latestMs;
      const isExact = Math.abs(cursor.timestampDelta) <= Number.MAX_SAFE_INTEGER;
      if (needsKey && !cursor.hasKey) this.note(index, 'A compacted topic needs a key in every record.');
      else if (!(isPlain && isInBounds && isExact)) this.checkOddTimestamp(index, timestamp, isInBounds, isExact);
    }
    this.index = index;
    this.maxTimestamp = maxTimestamp;
    return this.fault !== undefined || index === count;
  }

  /** Once all is checked. */
  refusal(): Refusal | undefined {
    if (this.fault !== undefined) {
      return refusal(ErrorCode.INVALID_RECORD, `Record ${this.index} of the batch ${this.fault}.`);
    }
    if (!this.cursor.isAtEnd) {
      return refusal(ErrorCode.INVALID_RECORD, `Bytes are left over after the batch's ${this.count} records.`);
    }
    const first = this.recordErrors?.[0];
    if (first === undefined) return undefined;
    const errorCode = this.hasBadTimestamp ? ErrorCode.INVALID_TIMESTAMP : ErrorCode.INVALID_RECORD;
    const message = `${this.badRecordCount} of the batch's records can't be accepted. ${first.batchIndexErrorMessage}`;
    return refusal(errorCode, message, this.recordErrors);
  }

  private checkOddTimestamp(index: number, timestamp: number, isInBounds: boolean, isExact: boolean): void {
    const isKept = this.rules.timestampType === 'CreateTime';
    let fault: string;
    if (isKept && !(isExact && Number.isSafeInteger(this.baseTimestamp) && Number.isSafeInteger(timestamp))) {
      fault = 'The timestamp is more than 2^53 ms from 1970.';
    } else if (isKept && timestamp !== NO_TIMESTAMP) {
      if (isInBounds) return;
      fault =
        timestamp < this.earliestMs
          ? "The timestamp is older than the topic's message.timestamp.before.max.ms allows."
          : "The timestamp is further ahead than the topic's message.timestamp.after.max.ms allows.";
    } else {
      if (!this.claimsLogAppendTime) return;
      fault = 'Only the broker may mark a timestamp as LogAppendTime.';
    }
    this.hasBadTimestamp = true;
    this.note(index, fault);
  }

  private note(batchIndex: number, batchIndexErrorMessage: string): void {
    this.recordErrors ??= [];
    if (++this.badRecordCount <= MAX_RECORD_ERRORS) this.recordErrors.push({ batchIndex, batchIndexErrorMessage });
  }
}
