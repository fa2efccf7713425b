import { yieldTurn } from '../../ports/clock';
import type { Host } from '../../ports/host';
import {
  baseOffsetOf,
  baseTimestampOf,
  codecOf,
  hasLogAppendTime,
  maxTimestampOf,
  recordCountOf,
} from './batch-header';
import { RecordCursor, WALK_SLICE_BYTES } from './record-cursor';
import { inflateRecords, MAX_INFLATED_BYTES } from './record-reader';

interface TimedOffset {
  readonly offset: number;
  readonly timestamp: number;
}

/** Undefined when the batch has no such record. */
export type TimeSearchResult = TimedOffset | undefined | 'corrupt' | 'too-large';

type SearchHost = Pick<Host, 'clock' | 'compression'>;

// Both searches are of the whole batch at `at`, from `minOffset` on. The buffer must stay unchanged meanwhile.

export async function firstRecordAtOrAfter(
  host: SearchHost,
  buffer: Buffer,
  at: number,
  timestamp: number,
  minOffset: number,
): Promise<TimeSearchResult> {
  if (maxTimestampOf(buffer, at) < timestamp) return undefined;
  const latest = await latestRecordUntil(host, buffer, at, timestamp, minOffset);
  return typeof latest === 'object' && latest.timestamp < timestamp ? undefined : latest;
}

/** Of the records that share the largest timestamp, the first. */
export function recordWithMaxTimestamp(
  host: SearchHost,
  buffer: Buffer,
  at: number,
  minOffset: number,
): Promise<TimeSearchResult> {
  return latestRecordUntil(host, buffer, at, maxTimestampOf(buffer, at), minOffset);
}

/** The record with the largest timestamp, looking no further than the first one that reaches `stopTimestamp`. */
async function latestRecordUntil(
  host: SearchHost,
  buffer: Buffer,
  at: number,
  stopTimestamp: number,
  minOffset: number,
): Promise<TimeSearchResult> {
  const recordBytes = await inflateRecords(buffer, at, host.compression, MAX_INFLATED_BYTES);
  if (typeof recordBytes === 'string') return recordBytes;

  const baseOffset = baseOffsetOf(buffer, at);
  const baseTimestamp = baseTimestampOf(buffer, at);
  const logAppendTimeMs = hasLogAppendTime(buffer, at) ? maxTimestampOf(buffer, at) : undefined;
  const cursor = new RecordCursor(recordBytes, 0);
  let latest: TimedOffset | undefined;
  let sliceEnd = WALK_SLICE_BYTES;
  for (let left = recordCountOf(buffer, at); left > 0; left--) {
    if (!cursor.next()) return 'corrupt';
    const offset = baseOffset + cursor.offsetDelta;
    const timestamp = logAppendTimeMs ?? baseTimestamp + cursor.timestampDelta;
    if (offset >= minOffset && (latest === undefined || timestamp > latest.timestamp)) {
      latest = { offset, timestamp };
      if (timestamp >= stopTimestamp) break;
    }
    if (cursor.position < sliceEnd) continue;
    sliceEnd = cursor.position + WALK_SLICE_BYTES;
    await yieldTurn(host.clock);
  }
  if (codecOf(buffer, at) !== 'uncompressed') host.compression.discard?.(recordBytes);
  return latest;
}
