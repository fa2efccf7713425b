import { required } from '../../base/assert';
import type { Crc32c } from '../../ports/checksum';
import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  BatchField,
  LOG_OVERHEAD_BYTES,
  NO_LEADER_EPOCH,
  NO_PRODUCER_EPOCH,
  NO_PRODUCER_ID,
  NO_SEQUENCE,
  NO_TIMESTAMP,
  renewCrc,
  setCodec,
  stampBatch,
  writeInt64,
  type BatchCodec,
} from './batch-header';
import { varintBytes, writeVarint } from './varint';

export interface RecordHeader {
  readonly key: string;
  readonly value: Buffer | null;
}

export interface NewRecord {
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers?: readonly RecordHeader[];
}

export interface BatchProducer {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
}

const NO_PRODUCER: BatchProducer = {
  producerId: NO_PRODUCER_ID,
  producerEpoch: NO_PRODUCER_EPOCH,
  baseSequence: NO_SEQUENCE,
};

/** One uncompressed batch of at least one record, as a producer sends it: at offset 0, with no leader epoch. */
export function buildBatch(records: readonly NewRecord[], crc32c: Crc32c, producer = NO_PRODUCER): Buffer {
  const baseTimestamp = required(records[0], "a batch's first record").timestamp;
  let sizeBytes = BATCH_HEADER_BYTES;
  let maxTimestamp = NO_TIMESTAMP;
  records.forEach((record, index) => {
    const bodyBytes = recordBodyBytes(record, index, baseTimestamp);
    sizeBytes += varintBytes(bodyBytes) + bodyBytes;
    maxTimestamp = Math.max(maxTimestamp, record.timestamp);
  });

  const batch = Buffer.alloc(sizeBytes);
  stampBatch(batch, 0, 0, NO_LEADER_EPOCH);
  batch.writeInt32BE(sizeBytes - LOG_OVERHEAD_BYTES, BatchField.length);
  batch.writeInt8(BATCH_MAGIC, BatchField.magic);
  batch.writeInt32BE(records.length - 1, BatchField.lastOffsetDelta);
  writeInt64(batch, BatchField.baseTimestamp, baseTimestamp);
  writeInt64(batch, BatchField.maxTimestamp, maxTimestamp);
  writeInt64(batch, BatchField.producerId, producer.producerId);
  batch.writeInt16BE(producer.producerEpoch, BatchField.producerEpoch);
  batch.writeInt32BE(producer.baseSequence, BatchField.baseSequence);
  batch.writeInt32BE(records.length, BatchField.recordCount);
  let position = BATCH_HEADER_BYTES;
  records.forEach((record, index) => {
    position = writeRecord(batch, position, record, index, baseTimestamp);
  });
  renewCrc(batch, 0, crc32c);
  return batch;
}

/** A new batch with the header of `batch` and another payload, which is already in the form that `codec` names. */
export function withPayload(batch: Buffer, codec: BatchCodec, payload: Buffer, crc32c: Crc32c): Buffer {
  const rebuilt = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), payload]);
  rebuilt.writeInt32BE(rebuilt.length - LOG_OVERHEAD_BYTES, BatchField.length);
  setCodec(rebuilt, 0, codec);
  renewCrc(rebuilt, 0, crc32c);
  return rebuilt;
}

function recordBodyBytes(record: NewRecord, offsetDelta: number, baseTimestamp: number): number {
  const { timestamp, key, value, headers = [] } = record;
  let bytes = 1 + varintBytes(timestamp - baseTimestamp) + varintBytes(offsetDelta);
  bytes += fieldBytes(key) + fieldBytes(value) + varintBytes(headers.length);
  for (const header of headers) {
    const keyBytes = Buffer.byteLength(header.key);
    bytes += varintBytes(keyBytes) + keyBytes + fieldBytes(header.value);
  }
  return bytes;
}

function fieldBytes(field: Buffer | null): number {
  return field === null ? 1 : varintBytes(field.length) + field.length;
}

function writeRecord(batch: Buffer, at: number, record: NewRecord, offsetDelta: number, baseTimestamp: number): number {
  const { timestamp, key, value, headers = [] } = record;
  let position = writeVarint(batch, at, recordBodyBytes(record, offsetDelta, baseTimestamp));
  position++; // A record's attributes have no use yet, and stay 0.
  position = writeVarint(batch, position, timestamp - baseTimestamp);
  position = writeVarint(batch, position, offsetDelta);
  position = writeField(batch, position, key);
  position = writeField(batch, position, value);
  position = writeVarint(batch, position, headers.length);
  for (const header of headers) {
    position = writeField(batch, position, Buffer.from(header.key));
    position = writeField(batch, position, header.value);
  }
  return position;
}

function writeField(batch: Buffer, at: number, field: Buffer | null): number {
  if (field === null) return writeVarint(batch, at, -1);
  const position = writeVarint(batch, at, field.length);
  batch.set(field, position);
  return position + field.length;
}
