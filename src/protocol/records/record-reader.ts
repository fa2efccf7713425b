import type { Compression, Decompressed } from '../../ports/compression';
import type { RecordHeader } from './batch-builder';
import {
  baseOffsetOf,
  baseTimestampOf,
  codecOf,
  hasLogAppendTime,
  maxTimestampOf,
  payloadOf,
  recordCountOf,
} from './batch-header';
import { RecordCursor } from './record-cursor';

/** Whatever the settings, no stored batch's records take more than this once decompressed. */
export const MAX_INFLATED_BYTES = 512 * 1024 * 1024;

/** The key and the values are views: copy what you keep. */
export interface StoredRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: RecordHeader[];
}

/**
 * The records of the whole batch at `at`, compressed or not. The buffer must stay unchanged meanwhile.
 * It makes an object of each record in one step, so it is not for batches that clients wrote: walk those with a cursor.
 */
export async function readRecords(
  buffer: Buffer,
  at: number,
  compression: Compression,
): Promise<StoredRecord[] | 'corrupt' | 'too-large'> {
  const recordBytes = await inflateRecords(buffer, at, compression, MAX_INFLATED_BYTES);
  return typeof recordBytes === 'string' ? recordBytes : decodeRecords(buffer, at, recordBytes);
}

/** The uncompressed bytes of a batch's records: a view of the batch, or a buffer that the caller owns. */
export async function inflateRecords(
  buffer: Buffer,
  at: number,
  compression: Compression,
  limitBytes: number,
): Promise<Decompressed> {
  const codec = codecOf(buffer, at);
  if (codec === undefined) return 'corrupt';
  const payload = payloadOf(buffer, at);
  return codec === 'uncompressed' ? payload : compression.codec(codec).decompress(payload, limitBytes);
}

/** `recordBytes` are the batch's records, uncompressed: for a batch with no codec, its payload. */
export function decodeRecords(buffer: Buffer, at: number, recordBytes: Buffer): StoredRecord[] | 'corrupt' {
  const baseOffset = baseOffsetOf(buffer, at);
  const baseTimestamp = baseTimestampOf(buffer, at);
  const logAppendTimeMs = hasLogAppendTime(buffer, at) ? maxTimestampOf(buffer, at) : undefined;
  const cursor = new RecordCursor(recordBytes, 0);
  const records: StoredRecord[] = [];
  for (let left = recordCountOf(buffer, at); left > 0; left--) {
    if (!cursor.next()) return 'corrupt';
    cursor.position = cursor.fieldsStart;
    records.push({
      offset: baseOffset + cursor.offsetDelta,
      timestamp: logAppendTimeMs ?? baseTimestamp + cursor.timestampDelta,
      key: cursor.field(),
      value: cursor.field(),
      headers: Array.from({ length: cursor.varint() }, () => ({ key: String(cursor.field()), value: cursor.field() })),
    });
  }
  return cursor.isAtEnd ? records : 'corrupt';
}
