import type { Compression } from '../../ports/compression';
import { baseOffsetOf, codecOf, payloadOf } from '../../protocol/records/batch-header';
import { RecordCursor } from '../../protocol/records/record-cursor';
import { inflateRecords, MAX_INFLATED_BYTES } from '../../protocol/records/record-reader';
import type { Pacer } from './pacer';

/** Decoded on the event loop. The way round it allocates for a large batch, and a log of small ones would swamp the collector. */
const SMALL_PAYLOAD_BYTES = 16 * 1024;
/** Starting a decoder takes about as long as this many bytes of small records. */
const DECODER_COST_BYTES = 1024;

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
  static of(buffer: Buffer, at: number, compression: Compression, pacer: Pacer): KeyedRecords | Promise<KeyedRecords> {
    const baseOffset = baseOffsetOf(buffer, at);
    const codec = codecOf(buffer, at);
    const payload = payloadOf(buffer, at);
    if (codec === 'uncompressed') return new KeyedRecords(payload, baseOffset);
    if (codec !== undefined && payload.length <= SMALL_PAYLOAD_BYTES) {
      pacer.work(DECODER_COST_BYTES);
      const bytes = compression.codec(codec).decompressSync(payload, MAX_INFLATED_BYTES);
      // The codec may reuse its buffer while the pass rests.
      if (typeof bytes !== 'string') return new KeyedRecords(Buffer.from(bytes), baseOffset);
    }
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
