import { yieldTurn, type Clock } from '../../ports/clock';
import { RecordCursor } from './record-cursor';
import { varintBytes, writeVarint } from './varint';

/** Copying a record costs far more than walking it. */
const RECORDS_PER_TURN = 10_000;
/** An offset delta can grow from one byte to five, and the record's length by one byte with it. */
const MAX_GROWTH_BYTES = 5;

/** A copy of `count` well-formed records, with offset deltas that count from 0. */
export async function renumbered(recordBytes: Buffer, count: number, clock: Clock): Promise<Buffer> {
  const copy = Buffer.alloc(recordBytes.length + count * MAX_GROWTH_BYTES);
  const cursor = new RecordCursor(recordBytes, 0);
  let at = 0;
  for (let index = 0; index < count && cursor.next(); index++) {
    const { bodyStart, offsetDeltaStart, fieldsStart, position: end } = cursor;
    at = writeVarint(copy, at, offsetDeltaStart - bodyStart + varintBytes(index) + end - fieldsStart);
    at += recordBytes.copy(copy, at, bodyStart, offsetDeltaStart);
    at = writeVarint(copy, at, index);
    at += recordBytes.copy(copy, at, fieldsStart, end);
    if ((index + 1) % RECORDS_PER_TURN === 0) await yieldTurn(clock);
  }
  return copy.subarray(0, at);
}
