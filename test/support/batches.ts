import { gunzipSync, gzipSync } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import * as lz4 from 'lz4-napi';
import * as snappy from 'snappy';
import { crc32c } from '../../src/platform/checksum';
import { buildBatch, withPayload } from '../../src/protocol/records/batch-builder';
import * as header from '../../src/protocol/records/batch-header';
import type { BatchCodec } from '../../src/protocol/records/batch-header';
import { decodeRecords } from '../../src/protocol/records/record-reader';

await zstd.init();

type Bytes = string | Buffer | null;

/** A bare string, Buffer or null is a value with no key. */
export type TestRecord =
  Bytes | { key?: Bytes; value?: Bytes; timestamp?: number; headers?: [key: string, value: Bytes][] };

export interface BatchOptions {
  codec?: BatchCodec;
  /** For records that give none. The default is where a FakeClock starts. */
  timestamp?: number;
  /** With an id, the epoch and the sequence default to 0. */
  producerId?: number;
  producerEpoch?: number;
  baseSequence?: number;
  baseOffset?: number;
  leaderEpoch?: number;
}

export const DEFAULT_TIMESTAMP = 1_700_000_000_000;
export const ALL_CODECS = ['uncompressed', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

/** `makeBatch(['a', { key: 'k', value: null }], { codec: 'lz4', producerId: 7 })` */
export function makeBatch(records: readonly TestRecord[], options: BatchOptions = {}): Buffer {
  const { codec = 'uncompressed', timestamp = DEFAULT_TIMESTAMP, producerId, baseOffset = 0 } = options;
  const { producerEpoch = 0, baseSequence = 0, leaderEpoch = -1 } = options;
  const plain = buildBatch(
    records.map((record) => {
      const fields =
        record === null || typeof record === 'string' || Buffer.isBuffer(record) ? { value: record } : record;
      return {
        timestamp: fields.timestamp ?? timestamp,
        key: toBuffer(fields.key),
        value: toBuffer(fields.value),
        headers: fields.headers?.map(([key, value]) => ({ key, value: toBuffer(value) })),
      };
    }),
    crc32c,
    producerId === undefined ? undefined : { producerId, producerEpoch, baseSequence },
  );
  const batch = withRecordBytes(plain, header.payloadOf(plain, 0), codec);
  header.stampBatch(batch, 0, baseOffset, leaderEpoch);
  return batch;
}

/** The header of `batch` over other records, given as their uncompressed bytes. */
export function withRecordBytes(batch: Buffer, recordBytes: Buffer, codec: BatchCodec = 'uncompressed') {
  return withPayload(batch, codec, compressWith(codec, recordBytes), crc32c);
}

/** A changed copy with a good CRC: `editBatch(batch, (copy) => copy.writeInt32BE(9, BatchField.recordCount))`. */
export function editBatch(batch: Buffer, edit: (copy: Buffer) => void) {
  const copy = Buffer.from(batch);
  edit(copy);
  header.renewCrc(copy, 0, crc32c);
  return copy;
}

/** Each whole batch, with keys and values as text. Like a consumer, it ignores a cut-off last batch. Damage throws. */
export function readBatches(bytes: Buffer | null) {
  const batches = [];
  for (let at = 0; bytes !== null && at + header.BATCH_HEADER_BYTES <= bytes.length;) {
    const end = at + header.batchSizeOf(bytes, at);
    if (end > bytes.length) break;
    batches.push(readBatch(bytes.subarray(at, end)));
    at = end;
  }
  return batches;
}

export const recordsIn = (bytes: Buffer | null) => readBatches(bytes).flatMap((batch) => batch.records);
export const valuesIn = (bytes: Buffer | null) => recordsIn(bytes).map((record) => record.value);
export const offsetsIn = (bytes: Buffer | null) => recordsIn(bytes).map((record) => record.offset);

function readBatch(batch: Buffer) {
  const codec = header.codecOf(batch, 0);
  if (!header.hasValidCrc(batch, 0, crc32c) || codec === undefined) throw new Error('The batch is damaged');
  const records = decodeRecords(batch, 0, decompressWith(codec, header.payloadOf(batch, 0)));
  if (records === 'corrupt') throw new Error("The batch's records are damaged");
  return {
    bytes: batch,
    codec,
    baseOffset: header.baseOffsetOf(batch, 0),
    lastOffset: header.lastOffsetOf(batch, 0),
    leaderEpoch: header.leaderEpochOf(batch, 0),
    maxTimestamp: header.maxTimestampOf(batch, 0),
    hasLogAppendTime: header.hasLogAppendTime(batch, 0),
    producerId: header.producerIdOf(batch, 0),
    producerEpoch: header.producerEpochOf(batch, 0),
    baseSequence: header.baseSequenceOf(batch, 0),
    records: records.map(({ offset, timestamp, key, value, headers }) => ({
      offset,
      timestamp,
      key: toText(key),
      value: toText(value),
      headers: headers.map((each) => [each.key, toText(each.value)]),
    })),
  };
}

// These two go straight to the libraries, so that they can judge the broker's own framing code.

export function compressWith(codec: BatchCodec, bytes: Buffer): Buffer {
  if (codec === 'gzip') return gzipSync(bytes);
  if (codec === 'snappy') return snappy.compressSync(bytes);
  if (codec === 'lz4') return lz4.compressFrameSync(bytes);
  if (codec === 'zstd') return Buffer.from(zstd.compress(bytes));
  return bytes;
}

export function decompressWith(codec: BatchCodec, bytes: Buffer): Buffer {
  if (codec === 'gzip') return gunzipSync(bytes);
  if (codec === 'snappy')
    return Buffer.concat(snappyBlocksOf(bytes).map((block) => snappy.uncompressSync(block) as Buffer));
  if (codec === 'lz4') return lz4.decompressFrameSync(bytes);
  if (codec === 'zstd') return Buffer.from(zstd.decompress(bytes, { defaultHeapSize: 16 * 1024 * 1024 }));
  return bytes;
}

function snappyBlocksOf(bytes: Buffer) {
  if (bytes.toString('latin1', 0, 7) !== '\x82SNAPPY') return [bytes];
  const blocks = [];
  for (let at = 16; at < bytes.length; at += 4 + bytes.readInt32BE(at)) {
    blocks.push(bytes.subarray(at + 4, at + 4 + bytes.readInt32BE(at)));
  }
  return blocks;
}

const toBuffer = (bytes: Bytes = null) => (typeof bytes === 'string' ? Buffer.from(bytes) : bytes);
const toText = (bytes: Buffer | null) => bytes?.toString() ?? null;
