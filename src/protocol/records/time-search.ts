import { yieldTurn } from '../../ports/clock';
import type { Host } from '../../ports/host';
import { baseOffsetOf, baseTimestampOf, hasLogAppendTime, maxTimestampOf, recordCountOf } from './batch-header';
import { RecordCursor, WALK_SLICE_BYTES } from './record-cursor';
import { inflateRecords, MAX_INFLATED_BYTES } from './record-reader';

export interface TimedOffset {
  readonly offset: number;
  readonly timestamp: number;
}

/** Undefined when the batch has no such record. */
export type TimeSearchResult = TimedOffset | undefined | 'corrupt' | 'too-large';

/**
 * The first record of the whole batch at `at` whose timestamp is at least `timestamp` and whose offset is at least
 * `minOffset`. The buffer must stay unchanged meanwhile.
 */
export async function firstRecordAtOrAfter(
  host: Pick<Host, 'clock' | 'compression'>,
  buffer: Buffer,
  at: number,
  timestamp: number,
  minOffset: number,
): Promise<TimeSearchResult> {
  if (maxTimestampOf(buffer, at) < timestamp) return undefined;
  const recordBytes = await inflateRecords(buffer, at, host.compression, MAX_INFLATED_BYTES);
  if (typeof recordBytes === 'string') return recordBytes;

  const baseOffset = baseOffsetOf(buffer, at);
  const baseTimestamp = baseTimestampOf(buffer, at);
  const logAppendTimeMs = hasLogAppendTime(buffer, at) ? maxTimestampOf(buffer, at) : undefined;
  const cursor = new RecordCursor(recordBytes, 0);
  let sliceEnd = WALK_SLICE_BYTES;
  for (let left = recordCountOf(buffer, at); left > 0; left--) {
    if (!cursor.next()) return 'corrupt';
    const offset = baseOffset + cursor.offsetDelta;
    const recordTimestamp = logAppendTimeMs ?? baseTimestamp + cursor.timestampDelta;
    if (recordTimestamp >= timestamp && offset >= minOffset) return { offset, timestamp: recordTimestamp };
    if (cursor.position < sliceEnd) continue;
    sliceEnd = cursor.position + WALK_SLICE_BYTES;
    await yieldTurn(host.clock);
  }
  return undefined;
}

/** The first record that carries the batch's max timestamp. */
export function recordWithMaxTimestamp(
  host: Pick<Host, 'clock' | 'compression'>,
  buffer: Buffer,
  at: number,
): Promise<TimeSearchResult> {
  return firstRecordAtOrAfter(host, buffer, at, maxTimestampOf(buffer, at), baseOffsetOf(buffer, at));
}
