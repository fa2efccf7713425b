import {
  BATCH_HEADER_BYTES,
  BatchField,
  codecOf,
  hasLogAppendTime,
  NO_TIMESTAMP,
  readInt64,
  setDeleteHorizon,
  writeInt64,
} from '../../protocol/records/batch-header';
import { withPayload } from '../../protocol/records/batch-builder';
import { varintBytes, writeVarint } from '../../protocol/records/varint';
import { MAX_VARLONG_BYTES } from '../../protocol/records/record-cursor';
import type { StorageHost } from '../log-context';
import type { KeyedRecords } from './keyed-records';
import type { Pacer } from './pacer';

/** A new timestamp delta may take the most bytes where the old took one, and the record's length one more. */
const MAX_RECORD_GROWTH_BYTES = MAX_VARLONG_BYTES;

/** Which of a batch's records stay. */
export interface Selection {
  readonly records: KeyedRecords;
  /** By a record's place in the batch: 1 if it stays. */
  readonly stays: Uint8Array;
  readonly count: number;
  readonly bytes: number;
}

/**
 * The batch with only the selected records, in its own codec. Its offsets and sequences stay as they were, and so does
 * each record's timestamp, also under a new delete horizon.
 */
export async function rewriteBatch(
  batch: Buffer,
  { records, stays, count, bytes }: Selection,
  newHorizonMs: number | undefined,
  { pacer, host }: { pacer: Pacer; host: Pick<StorageHost, 'compression' | 'crc32c'> },
): Promise<Buffer> {
  const baseTimestamp = readInt64(batch, BatchField.baseTimestamp);
  const shift = newHorizonMs === undefined ? 0n : batch.readBigInt64BE(BatchField.baseTimestamp) - BigInt(newHorizonMs);
  const kept = Buffer.allocUnsafe(bytes + (shift === 0n ? 0 : count * MAX_RECORD_GROWTH_BYTES));
  let keptBytes = 0;
  let maxDelta = -Infinity;
  records.rewind();
  for (let index = 0; records.next(); index++) {
    if (stays[index] !== 1) continue;
    maxDelta = Math.max(maxDelta, records.cursor.timestampDelta);
    if (shift === 0n) keptBytes += records.bytes.copy(kept, keptBytes, records.start, records.end);
    else keptBytes = copyShifted(records, shift, kept, keptBytes);
    if (pacer.work(records.end - records.start)) await pacer.rest();
  }

  const header = Buffer.from(batch.subarray(0, BATCH_HEADER_BYTES));
  header.writeInt32BE(count, BatchField.recordCount);
  const isExact = [baseTimestamp, maxDelta, baseTimestamp + maxDelta].every(Number.isSafeInteger);
  if (isExact && !hasLogAppendTime(batch, 0)) {
    writeInt64(header, BatchField.maxTimestamp, Math.max(baseTimestamp + maxDelta, NO_TIMESTAMP));
  }
  if (newHorizonMs !== undefined) setDeleteHorizon(header, 0, newHorizonMs);
  const codec = codecOf(batch, 0) ?? 'uncompressed';
  const payload = kept.subarray(0, keptBytes);
  const stored = codec === 'uncompressed' ? payload : await host.compression.codec(codec).compress(payload);
  return withPayload(header, codec, stored, host.crc32c);
}

/** Copies the current record with `shift` added to its timestamp delta, and returns the position after it. */
function copyShifted({ bytes, cursor, end }: KeyedRecords, shift: bigint, target: Buffer, at: number): number {
  const delta = shiftedVarlong(bytes.subarray(cursor.bodyStart + 1, cursor.offsetDeltaStart), shift);
  const bodyBytes = 1 + delta.length + end - cursor.offsetDeltaStart;
  const bodyStart = at + varintBytes(bodyBytes);
  writeVarint(target, at, bodyBytes);
  target.writeUInt8(bytes.readUInt8(cursor.bodyStart), bodyStart);
  target.set(delta, bodyStart + 1);
  bytes.copy(target, bodyStart + 1 + delta.length, cursor.offsetDeltaStart, end);
  return bodyStart + bodyBytes;
}

/** In all 64 bits, since a producer may choose any timestamp. */
function shiftedVarlong(varlong: Uint8Array, shift: bigint): number[] {
  const bits = varlong.reduceRight((high, byte) => (high << 7n) | BigInt(byte & 0x7f), 0n);
  const zigzag = BigInt.asUintN(64, bits);
  const value = BigInt.asIntN(64, ((zigzag >> 1n) ^ -(zigzag & 1n)) + shift);
  const groups: number[] = [];
  let rest = (value << 1n) ^ (value >> 63n);
  for (; rest >= 0x80n; rest >>= 7n) groups.push(Number(rest & 0x7fn) | 0x80);
  return [...groups, Number(rest)];
}
