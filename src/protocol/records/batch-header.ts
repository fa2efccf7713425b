import type { Crc32c } from '../../ports/checksum';
import type { CodecName } from '../../ports/compression';

/** The base offset and the length: the bytes that the length doesn't count. */
export const LOG_OVERHEAD_BYTES = 12;
export const BATCH_HEADER_BYTES = 61;
export const BATCH_MAGIC = 2;

export const NO_TIMESTAMP = -1;
export const NO_PRODUCER_ID = -1;
export const NO_PRODUCER_EPOCH = -1;
export const NO_SEQUENCE = -1;
export const NO_LEADER_EPOCH = -1;

/** Where each field starts. The CRC covers everything from `attributes` to the end of the batch. */
export const BatchField = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  recordCount: 57,
} as const;

export type BatchCodec = CodecName | 'uncompressed';

/** By their number in the attributes. */
const CODECS: readonly BatchCodec[] = ['uncompressed', 'gzip', 'snappy', 'lz4', 'zstd'];
const CODEC_BITS = 0x07;
const LOG_APPEND_TIME_BIT = 0x08;
const TRANSACTIONAL_BIT = 0x10;
const CONTROL_BIT = 0x20;
const DELETE_HORIZON_BIT = 0x40;

const TWO_TO_32 = 2 ** 32;
export const SEQUENCE_MODULUS = 2 ** 31;

/** Exact up to 2^53, and rounded beyond. */
export function readInt64(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at) * TWO_TO_32 + buffer.readUInt32BE(at + 4);
}

export function writeInt64(buffer: Buffer, at: number, value: number): void {
  const high = Math.floor(value / TWO_TO_32);
  buffer.writeInt32BE(high, at);
  buffer.writeUInt32BE(value - high * TWO_TO_32, at + 4);
}

// Below, `at` is where the batch starts, and the caller has made sure that the field lies inside the buffer.

export function baseOffsetOf(buffer: Buffer, at: number): number {
  return readInt64(buffer, at + BatchField.baseOffset);
}

export function lastOffsetDeltaOf(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at + BatchField.lastOffsetDelta);
}

export function lastOffsetOf(buffer: Buffer, at: number): number {
  return baseOffsetOf(buffer, at) + lastOffsetDeltaOf(buffer, at);
}

/** The whole batch, overhead included. Damaged bytes can make it anything, negative too. */
export function batchSizeOf(buffer: Buffer, at: number): number {
  return LOG_OVERHEAD_BYTES + buffer.readInt32BE(at + BatchField.length);
}

export function leaderEpochOf(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at + BatchField.leaderEpoch);
}

export function magicOf(buffer: Buffer, at: number): number {
  return buffer.readInt8(at + BatchField.magic);
}

export function baseTimestampOf(buffer: Buffer, at: number): number {
  return readInt64(buffer, at + BatchField.baseTimestamp);
}

export function maxTimestampOf(buffer: Buffer, at: number): number {
  return readInt64(buffer, at + BatchField.maxTimestamp);
}

/** Any negative id means that there is no producer. */
export function producerIdOf(buffer: Buffer, at: number): number {
  return readInt64(buffer, at + BatchField.producerId);
}

export function producerEpochOf(buffer: Buffer, at: number): number {
  return buffer.readInt16BE(at + BatchField.producerEpoch);
}

export function baseSequenceOf(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at + BatchField.baseSequence);
}

/** Sequences wrap to 0 at 2^31. */
export function lastSequenceOf(buffer: Buffer, at: number): number {
  const baseSequence = baseSequenceOf(buffer, at);
  if (baseSequence === NO_SEQUENCE) return NO_SEQUENCE;
  return (baseSequence + lastOffsetDeltaOf(buffer, at)) % SEQUENCE_MODULUS;
}

export function recordCountOf(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at + BatchField.recordCount);
}

/** Undefined for a number that names no codec. */
export function codecOf(buffer: Buffer, at: number): BatchCodec | undefined {
  return CODECS[attributesOf(buffer, at) & CODEC_BITS];
}

/** Then every record's timestamp is the batch's max timestamp, whatever the record says. */
export function hasLogAppendTime(buffer: Buffer, at: number): boolean {
  return (attributesOf(buffer, at) & LOG_APPEND_TIME_BIT) !== 0;
}

export function isTransactional(buffer: Buffer, at: number): boolean {
  return (attributesOf(buffer, at) & TRANSACTIONAL_BIT) !== 0;
}

export function isControl(buffer: Buffer, at: number): boolean {
  return (attributesOf(buffer, at) & CONTROL_BIT) !== 0;
}

/** When the batch's tombstones, or its marker, may go. It takes the place of the base timestamp. */
export function deleteHorizonOf(buffer: Buffer, at: number): number | undefined {
  return (attributesOf(buffer, at) & DELETE_HORIZON_BIT) === 0 ? undefined : baseTimestampOf(buffer, at);
}

/** A view of what follows the header: the records, compressed or not. */
export function payloadOf(buffer: Buffer, at: number): Buffer {
  return buffer.subarray(at + BATCH_HEADER_BYTES, at + batchSizeOf(buffer, at));
}

/** False too when the batch is shorter than a header, or runs past the end of the buffer. */
export function hasValidCrc(buffer: Buffer, at: number, crc32c: Crc32c): boolean {
  const sizeBytes = batchSizeOf(buffer, at);
  if (sizeBytes < BATCH_HEADER_BYTES || at + sizeBytes > buffer.length) return false;
  return buffer.readUInt32BE(at + BatchField.crc) === computeCrc(buffer, at, crc32c);
}

/** Both fields are outside the CRC. */
export function stampBatch(buffer: Buffer, at: number, baseOffset: number, leaderEpoch: number): void {
  writeInt64(buffer, at + BatchField.baseOffset, baseOffset);
  buffer.writeInt32BE(leaderEpoch, at + BatchField.leaderEpoch);
}

/** Leaves the CRC stale. */
export function setCodec(buffer: Buffer, at: number, codec: BatchCodec): void {
  setAttributeBits(buffer, at, CODEC_BITS, CODECS.indexOf(codec));
}

/** Leaves the CRC stale. */
export function setMaxTimestamp(buffer: Buffer, at: number, timestamp: number, isLogAppendTime: boolean): void {
  setAttributeBits(buffer, at, LOG_APPEND_TIME_BIT, isLogAppendTime ? LOG_APPEND_TIME_BIT : 0);
  writeInt64(buffer, at + BatchField.maxTimestamp, timestamp);
}

/** Leaves the CRC stale. */
export function setTransactional(buffer: Buffer, at: number, holds: 'records' | 'marker'): void {
  const bits = TRANSACTIONAL_BIT | CONTROL_BIT;
  setAttributeBits(buffer, at, bits, holds === 'marker' ? bits : TRANSACTIONAL_BIT);
}

/** Leaves the CRC stale. */
export function clearTransactional(buffer: Buffer, at: number): void {
  setAttributeBits(buffer, at, TRANSACTIONAL_BIT, 0);
}

/** Leaves the CRC stale, and the records' timestamp deltas too. */
export function setDeleteHorizon(buffer: Buffer, at: number, horizonMs: number): void {
  setAttributeBits(buffer, at, DELETE_HORIZON_BIT, DELETE_HORIZON_BIT);
  writeInt64(buffer, at + BatchField.baseTimestamp, horizonMs);
}

export function renewCrc(buffer: Buffer, at: number, crc32c: Crc32c): void {
  buffer.writeUInt32BE(computeCrc(buffer, at, crc32c), at + BatchField.crc);
}

function computeCrc(buffer: Buffer, at: number, crc32c: Crc32c): number {
  const coveredBytes = batchSizeOf(buffer, at) - BatchField.attributes;
  // A plain view costs less to make than a Buffer.
  return crc32c(new Uint8Array(buffer.buffer, buffer.byteOffset + at + BatchField.attributes, coveredBytes));
}

function attributesOf(buffer: Buffer, at: number): number {
  return buffer.readUInt16BE(at + BatchField.attributes);
}

function setAttributeBits(buffer: Buffer, at: number, mask: number, bits: number): void {
  buffer.writeUInt16BE((attributesOf(buffer, at) & ~mask) | bits, at + BatchField.attributes);
}
