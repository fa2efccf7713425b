import type { Compression } from '../../ports/compression';
import { baseOffsetOf, codecOf, payloadOf } from '../../protocol/records/batch-header';
import { RecordCursor } from '../../protocol/records/record-cursor';
import { inflateRecords, MAX_INFLATED_BYTES } from '../../protocol/records/record-reader';

/** A batch has the right checksum, and yet its records can't be read or rewritten. */
export class UnreadableBatch extends Error {
  constructor(baseOffset: number, reason: string) {
    super(`The records of the batch at offset ${baseOffset} are ${reason}`);
  }
}

/** Steps through a batch's records, and finds the key of each. Positions are in `bytes`. */
export class KeyedRecords {
  offset = 0;
  start = 0;
  end = 0;
  keyStart = 0;
  keyEnd = 0;
  hasKey = false;
  hasValue = false;
  readonly cursor: RecordCursor;

  /** `bytes` are the records, uncompressed. */
  constructor(
    readonly bytes: Buffer,
    private readonly baseOffset: number,
  ) {
    this.cursor = new RecordCursor(bytes, 0);
  }

  /** The buffer must stay unchanged while they are in use. Rejects with UnreadableBatch. */
  static of(buffer: Buffer, at: number, compression: Compression): KeyedRecords | Promise<KeyedRecords> {
    const baseOffset = baseOffsetOf(buffer, at);
    if (codecOf(buffer, at) === 'uncompressed') return new KeyedRecords(payloadOf(buffer, at), baseOffset);
    return inflateRecords(buffer, at, compression, MAX_INFLATED_BYTES).then((bytes) => {
      if (typeof bytes === 'string') throw new UnreadableBatch(baseOffset, bytes);
      return new KeyedRecords(bytes, baseOffset);
    });
  }

  /** False at the end. Throws UnreadableBatch. */
  next(): boolean {
    const { cursor } = this;
    if (cursor.isAtEnd) return false;
    this.start = cursor.position;
    if (!cursor.next()) throw new UnreadableBatch(this.baseOffset, 'corrupt');
    this.end = cursor.position;
    this.offset = this.baseOffset + cursor.offsetDelta;
    cursor.position = cursor.fieldsStart;
    const keyBytes = cursor.varint();
    this.hasKey = keyBytes >= 0;
    this.keyStart = cursor.position;
    this.keyEnd = cursor.position += Math.max(0, keyBytes);
    this.hasValue = cursor.varint() >= 0;
    cursor.position = this.end;
    return true;
  }

  rewind(): void {
    this.cursor.position = 0;
  }
}
