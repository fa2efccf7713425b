import { ErrorCode } from '../protocol/error-codes';
import {
  baseOffsetOf,
  batchSizeOf,
  lastOffsetOf,
  leaderEpochOf,
  maxTimestampOf,
  NO_TIMESTAMP,
} from '../protocol/records/batch-header';
import { firstRecordAtOrAfter, recordWithMaxTimestamp, type TimeSearchResult } from '../protocol/records/time-search';
import type { BatchVisitor } from './batch-scan';
import type { LogState } from './log-state';
import type { Segment } from './segment';

interface FoundOffset {
  readonly offset: number;
  readonly timestamp: number;
  readonly leaderEpoch: number;
}

/** Undefined when there is no such record. A number is an error code, and never NONE. */
export type TimeLookupResult = FoundOffset | undefined | ErrorCode;

/** One look-up among the records that are readable when it is made. It rejects with a DiskError. */
export class TimeLookup {
  private readonly startOffset: number;
  private readonly endOffset: number;
  private readonly endByte: number;
  private readonly segments: Segment[];

  constructor(private readonly state: LogState) {
    this.startOffset = state.startOffset;
    this.endOffset = state.committed.offset;
    this.endByte = state.committed.byte;
    this.segments = state.segments.filter(
      (segment) => segment.endOffset > this.startOffset && segment.baseOffset < this.endOffset,
    );
  }

  async firstAtOrAfter(timestamp: number): Promise<TimeLookupResult> {
    for (const segment of this.segments) {
      if (segment.index.maxTimestamp < timestamp) continue;
      await segment.loadIndex();
      const found = await this.firstInSegment(segment, timestamp);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /** Of the records that share the largest timestamp, the first. */
  async largest(): Promise<TimeLookupResult> {
    let timestamp = NO_TIMESTAMP;
    for (const segment of this.segments.toSorted((left, right) => right.index.maxTimestamp - left.index.maxTimestamp)) {
      if (segment.index.maxTimestamp <= timestamp) break;
      await segment.loadIndex();
      await this.scanFrom(segment, segment.index.offsetBeforeMaxTime(this.endOffset), async (buffer, at) => {
        timestamp = Math.max(timestamp, await this.maxReadableTimestamp(buffer, at));
        return timestamp < segment.index.maxTimestamp;
      });
    }
    return timestamp === NO_TIMESTAMP ? undefined : this.firstAtOrAfter(timestamp);
  }

  private async firstInSegment(segment: Segment, timestamp: number): Promise<TimeLookupResult> {
    let found: TimeLookupResult;
    await this.scanFrom(segment, segment.index.offsetBeforeTime(timestamp), (buffer, at) => {
      if (maxTimestampOf(buffer, at) < timestamp) return true;
      const batch = buffer.subarray(at, at + batchSizeOf(buffer, at));
      return firstRecordAtOrAfter(this.state.context.host, batch, 0, timestamp, this.startOffset).then((record) => {
        found = withEpoch(record, leaderEpochOf(batch, 0));
        return found === undefined;
      });
    });
    return found;
  }

  private async maxReadableTimestamp(buffer: Buffer, at: number): Promise<number> {
    if (baseOffsetOf(buffer, at) >= this.startOffset) return maxTimestampOf(buffer, at);
    const record = await recordWithMaxTimestamp(this.state.context.host, buffer, at, this.startOffset);
    // The search for the record itself then meets the same fault, and reports it.
    if (typeof record === 'string') return maxTimestampOf(buffer, at);
    return record?.timestamp ?? NO_TIMESTAMP;
  }

  private scanFrom(segment: Segment, offset: number, visit: BatchVisitor): Promise<void> {
    const fromOffset = Math.max(offset, this.startOffset);
    const endPosition = Math.min(segment.sizeBytes, this.endByte - segment.startByte);
    return segment.scan(
      segment.positionsAround(fromOffset).from,
      endPosition,
      (buffer, at, position) => lastOffsetOf(buffer, at) < fromOffset || visit(buffer, at, position),
    );
  }
}

function withEpoch(record: TimeSearchResult, leaderEpoch: number): TimeLookupResult {
  return typeof record === 'string' ? ErrorCode.CORRUPT_MESSAGE : record && { ...record, leaderEpoch };
}
