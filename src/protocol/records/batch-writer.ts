import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  BatchField,
  LOG_OVERHEAD_BYTES,
  NO_LEADER_EPOCH,
  NO_TIMESTAMP,
  stampBatch,
  writeInt64,
} from './batch-header';
import { varintBytes, writeVarint } from './varint';

/** A string stands for its UTF-8, and is written without a copy in between. */
export type RecordField = Uint8Array | string | null;

/** Up to this length, a loop is cheaper than a call into Node's string code. */
const SHORT_TEXT_LENGTH = 24;
/** A record's attributes, and its two deltas if they are 0. */
const FIRST_RECORD_PREFIX_BYTES = 3;

/** A record whose fields have been measured, which is most of the work of placing it. */
export class SizedRecord {
  readonly keyBytes: number;
  readonly valueBytes: number;
  /** The key, the value and the headers, with their lengths. */
  readonly fieldsBytes: number;

  constructor(
    readonly timestamp: number,
    readonly key: RecordField,
    readonly value: RecordField,
    /** From `encodeHeaders`. */
    readonly headers: Uint8Array | undefined,
  ) {
    this.keyBytes = lengthOf(key);
    this.valueBytes = lengthOf(value);
    this.fieldsBytes = withLength(this.keyBytes) + withLength(this.valueBytes) + (headers?.length ?? 1);
  }

  /** As the first record of a batch. */
  get loneRecordBytes(): number {
    return withLength(FIRST_RECORD_PREFIX_BYTES + this.fieldsBytes);
  }

  get loneBatchBytes(): number {
    return BATCH_HEADER_BYTES + this.loneRecordBytes;
  }

  bodyBytes(timestampDelta: number, offsetDelta: number): number {
    return 1 + varintBytes(timestampDelta) + varintBytes(offsetDelta) + this.fieldsBytes;
  }
}

/** Undefined for none. */
export function encodeHeaders(
  headers: readonly { readonly key: string; readonly value: RecordField }[],
): Buffer | undefined {
  if (headers.length === 0) return undefined;
  let sizeBytes = varintBytes(headers.length);
  for (const { key, value } of headers) sizeBytes += withLength(lengthOf(key)) + withLength(lengthOf(value));
  const encoded = Buffer.allocUnsafe(sizeBytes);
  let position = writeVarint(encoded, 0, headers.length);
  for (const { key, value } of headers) {
    position = writeField(encoded, position, key, lengthOf(key));
    position = writeField(encoded, position, value, lengthOf(value));
  }
  return encoded;
}

/** Writes an uncompressed batch, a record at a time. */
export class BatchWriter {
  length = BATCH_HEADER_BYTES;
  count = 0;
  maxTimestamp = NO_TIMESTAMP;
  /** Not from Node's pool, where a small batch would keep its neighbours' bytes alive. */
  private buffer: Buffer;

  constructor(
    capacity: number,
    /** The first record's. */
    private readonly baseTimestamp: number,
  ) {
    this.buffer = Buffer.allocUnsafeSlow(capacity);
  }

  /** Of a batch with exactly these records. */
  static sizeOf(records: readonly SizedRecord[]): number {
    const baseTimestamp = records[0]?.timestamp ?? 0;
    return records.reduce(
      (bytes, record, index) => bytes + withLength(record.bodyBytes(record.timestamp - baseTimestamp, index)),
      BATCH_HEADER_BYTES,
    );
  }

  get capacity(): number {
    return this.buffer.length;
  }

  /** What `append` would add to the length. */
  bytesFor(record: SizedRecord): number {
    return withLength(record.bodyBytes(record.timestamp - this.baseTimestamp, this.count));
  }

  growTo(capacity: number): void {
    const larger = Buffer.allocUnsafeSlow(capacity);
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }

  /** There must be room. */
  append(record: SizedRecord): void {
    const { buffer } = this;
    const { timestamp, headers } = record;
    const timestampDelta = timestamp - this.baseTimestamp;
    let position = writeVarint(buffer, this.length, record.bodyBytes(timestampDelta, this.count));
    buffer[position++] = 0; // A record's attributes have no use yet.
    position = writeVarint(buffer, position, timestampDelta);
    position = writeVarint(buffer, position, this.count++);
    position = writeField(buffer, position, record.key, record.keyBytes);
    position = writeField(buffer, position, record.value, record.valueBytes);
    if (headers === undefined) buffer[position] = 0;
    else buffer.set(headers, position);
    this.length = position + (headers?.length ?? 1);
    if (timestamp > this.maxTimestamp) this.maxTimestamp = timestamp;
  }

  /** At offset 0, with no leader epoch. The producer's fields and the CRC are still to be written. */
  finish(): Buffer {
    const { buffer, length, count } = this;
    buffer.fill(0, 0, BATCH_HEADER_BYTES);
    stampBatch(buffer, 0, 0, NO_LEADER_EPOCH);
    buffer.writeInt32BE(length - LOG_OVERHEAD_BYTES, BatchField.length);
    buffer.writeInt8(BATCH_MAGIC, BatchField.magic);
    buffer.writeInt32BE(count - 1, BatchField.lastOffsetDelta);
    writeInt64(buffer, BatchField.baseTimestamp, this.baseTimestamp);
    writeInt64(buffer, BatchField.maxTimestamp, this.maxTimestamp);
    buffer.writeInt32BE(count, BatchField.recordCount);
    return length === buffer.length ? buffer : buffer.subarray(0, length);
  }
}

/** −1 for null. */
function lengthOf(field: RecordField): number {
  if (field === null) return -1;
  return typeof field === 'string' ? Buffer.byteLength(field) : field.length;
}

function withLength(length: number): number {
  return length < 0 ? 1 : varintBytes(length) + length;
}

function writeField(buffer: Buffer, at: number, field: RecordField, length: number): number {
  const position = writeVarint(buffer, at, length);
  if (field === null) return position;
  if (typeof field !== 'string') buffer.set(field, position);
  else if (length !== field.length) buffer.write(field, position, length, 'utf8');
  // From here on it is ASCII, since anything else takes more bytes than characters.
  else if (length > SHORT_TEXT_LENGTH) buffer.write(field, position, length, 'latin1');
  else for (let index = 0; index < length; index++) buffer[position + index] = field.charCodeAt(index);
  return position + length;
}
