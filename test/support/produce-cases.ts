import { crc32c } from '../../src/platform/checksum';
import type { ErrorCode } from '../../src/protocol/error-codes';
import { withPayload } from '../../src/protocol/records/batch-builder';
import { BatchField, payloadOf, writeInt64, type BatchCodec } from '../../src/protocol/records/batch-header';
import { ALL_CODECS, compressWith, editBatch, makeBatch, withRecordBytes } from './batches';
import {
  flipped,
  inPieces,
  lz4Block,
  Lz4Flags,
  lz4Frame,
  XERIAL_HEADER,
  xerialStream,
  zstdFrame,
} from './codec-frames';

import { hex } from './hex';
import { seededRandom } from './seeded-random';

type ErrorName = keyof typeof ErrorCode;

/** One partition's produced bytes, and the answer. The unit tests ask the validator, and an interop test asks Kafka. */
export interface ProduceCase {
  name: string;
  records: Buffer;
  error: ErrorName;
  /** Where Kafka answers otherwise. */
  kafkaError?: ErrorName;
  badRecords?: number[];
  topic?: Record<string, string>;
  version?: number;
}

const HOUR_MS = 3_600_000;
const COMPACTED = { 'cleanup.policy': 'compact' };
const STAMPED = { 'message.timestamp.type': 'LogAppendTime' };
const SMALL = { 'max.message.bytes': '1000' };

type Details = Omit<ProduceCase, 'name' | 'records' | 'error'>;
const answer =
  (error: ErrorName) =>
  (name: string, records: Buffer, details?: Details): ProduceCase => ({ name, records, error, ...details });
const accepted = answer('NONE');
const invalid = answer('INVALID_RECORD');
const corrupt = answer('CORRUPT_MESSAGE');
const tooLarge = answer('MESSAGE_TOO_LARGE');
const badTime = answer('INVALID_TIMESTAMP');
const unreadable = answer('UNKNOWN_SERVER_ERROR');

const withInt32 = (batch: Buffer, at: number, value: number) =>
  editBatch(batch, (copy) => copy.writeInt32BE(value, at));
const withInt64 = (batch: Buffer, at: number, value: number) => editBatch(batch, (copy) => writeInt64(copy, at, value));
const withByte = (batch: Buffer, at: number, value: number) => editBatch(batch, (copy) => copy.writeUInt8(value, at));
const withAttribute = (batch: Buffer, bits: number) => withByte(batch, 22, batch[22] | bits);
const withCount = (batch: Buffer, count: number) =>
  withInt32(withInt32(batch, BatchField.recordCount, count), BatchField.lastOffsetDelta, count - 1);

export function produceCases(nowMs: number): ProduceCase[] {
  const perCodec = (['uncompressed', 'gzip'] as const).flatMap((codec) =>
    [...recordCases(nowMs, codec), ...policyCases(nowMs, codec)].map((each) => ({
      ...each,
      name: `${each.name} (${codec})`,
    })),
  );
  return [...framingCases(nowMs), ...headerCases(nowMs), ...perCodec, ...codecCases(nowMs)];
}

function framingCases(timestamp: number) {
  const good = makeBatch(['a', 'b'], { timestamp });
  const followedBy = (bytes: Buffer) => Buffer.concat([good, bytes]);
  const withLength = (length: number) => {
    const copy = Buffer.from(good);
    copy.writeInt32BE(length, BatchField.length);
    return copy;
  };
  const zstd = makeBatch(['a'], { timestamp, codec: 'zstd' });
  return [
    invalid('no bytes', Buffer.alloc(0)),
    invalid('less than a length', good.subarray(0, 11)),
    invalid('a length and no magic', good.subarray(0, 16)),
    invalid('a batch cut short', good.subarray(0, -1)),
    invalid('a length of 2^30', withLength(2 ** 30)),
    invalid('the largest length', withLength(2 ** 31 - 1), { kafkaError: 'UNKNOWN_SERVER_ERROR' }),
    corrupt('a negative length', withLength(-1)),
    corrupt('a length below any format', withLength(13)),
    corrupt('a batch shorter than its header', withLength(48).subarray(0, 60)),
    invalid('magic 1', withByte(good, BatchField.magic, 1)),
    corrupt('magic 3', withByte(good, BatchField.magic, 3)),
    corrupt('magic −1', withByte(good, BatchField.magic, 255)),
    invalid('two batches', followedBy(good)),
    accepted('a batch and a few stray bytes', followedBy(Buffer.alloc(11))),
    accepted('a batch and part of another', followedBy(good.subarray(0, -1))),
    corrupt('a batch and an impossible length', followedBy(Buffer.alloc(12))),
    answer('UNSUPPORTED_COMPRESSION_TYPE')('zstd in version 6', zstd, { version: 6 }),
    accepted('zstd in version 7', zstd, { version: 7 }),
    accepted('version 6 to a zstd topic', good, { version: 6, topic: { 'compression.type': 'zstd' } }),
  ];
}

function headerCases(timestamp: number) {
  const good = makeBatch(['a', 'b'], { timestamp });
  const ofSize = (bytes: number) => makeBatch(['x'.repeat(bytes - 70)], { timestamp });
  const squeezed = makeBatch(['x'.repeat(5000)], { timestamp, codec: 'gzip' });
  return [
    corrupt('a wrong CRC', flipped(good, BatchField.crc)),
    corrupt('a changed last byte', flipped(good, -1)),
    invalid('base offset 1', withInt64(good, BatchField.baseOffset, 1)),
    invalid('base offset 2^32', withInt64(good, BatchField.baseOffset, 2 ** 32)),
    invalid('a base offset and a wrong CRC', flipped(withInt64(good, BatchField.baseOffset, 1), -1)),
    accepted('a leader epoch', withInt32(good, BatchField.leaderEpoch, 77)),
    accepted('exactly max.message.bytes', ofSize(1000), { topic: SMALL }),
    tooLarge('one byte over max.message.bytes', ofSize(1001), { topic: SMALL }),
    tooLarge('too large with a wrong CRC', flipped(ofSize(1001), -1), { topic: SMALL }),
    accepted('too large only when decompressed', squeezed, { topic: SMALL }),
    tooLarge('too large once rewritten', squeezed, { topic: { ...SMALL, 'compression.type': 'uncompressed' } }),
    tooLarge('too large until compressed', ofSize(1001), { topic: { ...SMALL, 'compression.type': 'gzip' } }),
    unreadable('codec 5', withAttribute(good, 5)),
    corrupt('codec 5 with a wrong CRC', flipped(withAttribute(good, 5), -1)),
    invalid('no records', withCount(withRecordBytes(good, Buffer.alloc(0)), 0)),
    invalid('a negative count', withCount(good, -1)),
    invalid('a last offset delta past the count', withInt32(good, BatchField.lastOffsetDelta, 2)),
    invalid('a last offset delta short of the count', withInt32(good, BatchField.lastOffsetDelta, 0)),
    invalid('a control batch', withAttribute(good, 0x20)),
    invalid('a producer id with no sequence', makeBatch(['a'], { timestamp, producerId: 0, baseSequence: -1 })),
    accepted('producer id −2 with no sequence', withInt64(good, BatchField.producerId, -2)),
    accepted('producer id 2^53 − 1', makeBatch(['a'], { timestamp, producerId: 2 ** 53 - 1 })),
    invalid('producer id 2^53', makeBatch(['a'], { timestamp, producerId: 2 ** 53 }), { kafkaError: 'NONE' }),
  ];
}

function recordCases(timestamp: number, codec: BatchCodec) {
  const two = makeBatch(['a', 'b'], { timestamp, codec });
  const raw = (text: string, count = 1) => withCount(withRecordBytes(two, hex(text), codec), count);
  const isPlain = codec === 'uncompressed';
  const misnumbered = raw('0c000000000100 0c000000000100', 2);
  // Length, attributes, timestamp delta, offset delta, key, value, headers. Numbers are doubled, and 01 is −1.
  return [
    accepted('the smallest record', raw('0c 00 00 00 01 01 00')),
    invalid('fewer records than claimed', withCount(two, 3)),
    invalid('the largest count', withCount(two, 2 ** 31 - 1)),
    invalid('more records than claimed', withCount(two, 1)),
    invalid('a byte after the last record', raw('0c 00 00 00 01 01 00 00')),
    invalid('a record longer than its fields', raw('0e 00 00 00 01 01 00 00')),
    invalid('a record shorter than its fields', raw('0a 00 00 00 01 01 00'), isPlain ? {} : { kafkaError: 'NONE' }),
    invalid('a record of negative length', raw('0b 00 00 00 01 01 00')),
    invalid('a record cut before its headers', raw('0c 00 00 00 01 01')),
    invalid('a key that runs past the end', raw('0c 00 00 00 7e 01 00')),
    invalid('a value of the largest length', raw('14 00 00 00 01 feffffff0f 00')),
    accepted('a key of length −2', raw('0c 00 00 00 03 01 00')),
    accepted('a varint padded to five bytes', raw('14 00 00 8080808000 01 01 00')),
    invalid('a varint of six bytes', raw('16 00 00 808080808000 01 01 00')),
    accepted('a varlong padded to ten bytes', raw('1e 00 80808080808080808000 00 01 01 00')),
    invalid('a varlong of eleven bytes', raw('20 00 8080808080808080808000 00 01 01 00')),
    accepted('a header with an empty key and no value', raw('10 00 00 00 01 01 02 00 01')),
    accepted('a header key that is not UTF-8', raw('12 00 00 00 01 01 02 02ff 01')),
    invalid('a header with no key', raw('10 00 00 00 01 01 02 01 01')),
    invalid('a negative header count', raw('0c 00 00 00 01 01 01')),
    invalid('fewer headers than claimed', raw('10 00 00 00 01 01 04 00 01')),
    invalid('the largest header count', raw('14 00 00 00 01 01 feffffff0f')),
    (isPlain ? accepted : unreadable)('offset deltas that are all 0', misnumbered),
    (isPlain ? accepted : unreadable)('offset deltas that go backwards', raw('0c000002010100 0c000000010100', 2)),
    (isPlain ? accepted : unreadable)('wrong offset deltas on a compacted topic', misnumbered, { topic: COMPACTED }),
    accepted('wrong offset deltas and a codec to change to', misnumbered, { topic: { 'compression.type': 'lz4' } }),
  ];
}

function policyCases(nowMs: number, codec: BatchCodec) {
  const at = (...timestamps: number[]) =>
    makeBatch(
      timestamps.map((timestamp) => ({ timestamp })),
      { codec },
    );
  const keyed = (...keys: (string | null)[]) =>
    makeBatch(
      keys.map((key) => ({ key })),
      { codec, timestamp: nowMs },
    );
  const recent = { 'message.timestamp.before.max.ms': String(HOUR_MS) };
  const anyTime = { 'message.timestamp.after.max.ms': '9223372036854775807' };
  const late = nowMs + 2 * HOUR_MS;
  const mixed = makeBatch([{ timestamp: nowMs }, { key: 'k', timestamp: late }], { codec });
  const claimed = withAttribute(at(nowMs), 0x08);
  const ofBody = (bytes: number) => makeBatch(['x'.repeat(bytes - 7)], { codec, timestamp: nowMs });
  const smallRecords = { topic: { 'max.decompressed.message.bytes': '200' } };
  const huge = withInt64(at(nowMs), BatchField.baseTimestamp, 2 ** 60);
  return [
    accepted('a record of exactly max.decompressed.message.bytes', ofBody(200), smallRecords),
    (codec === 'uncompressed' ? accepted : invalid)('a record one byte larger', ofBody(201), smallRecords),
    accepted('empty keys on a compacted topic', keyed('', 'k'), { topic: COMPACTED }),
    invalid('null keys on a compacted topic', keyed(null, 'k', null), { topic: COMPACTED, badRecords: [0, 2] }),
    badTime('a timestamp too far ahead', at(nowMs, late, nowMs), { badRecords: [1] }),
    badTime('a timestamp too old', at(nowMs - 2 * HOUR_MS, nowMs), { topic: recent, badRecords: [0] }),
    accepted('no timestamp where old ones are refused', at(-1), { topic: recent }),
    accepted('a timestamp before 1970', at(-5000)),
    badTime('a null key and a bad timestamp apart', mixed, { topic: COMPACTED, badRecords: [0, 1] }),
    invalid('a null key and a bad timestamp together', at(late), { topic: COMPACTED, badRecords: [0] }),
    accepted('a bad timestamp where the broker stamps', at(late), { topic: STAMPED }),
    accepted('a wrong max timestamp', withInt64(at(nowMs), BatchField.maxTimestamp, late)),
    accepted('a claim of LogAppendTime', claimed),
    badTime('a claim of LogAppendTime where the broker stamps', claimed, { topic: STAMPED, badRecords: [0] }),
    accepted('timestamp 2^53 − 1 where any is allowed', at(2 ** 53 - 1), { topic: anyTime }),
    badTime('timestamp 2^60 where any is allowed', huge, { topic: anyTime, badRecords: [0], kafkaError: 'NONE' }),
    accepted('timestamp 2^60 where the broker stamps', huge, { topic: STAMPED }),
  ];
}

function codecCases(timestamp: number) {
  const plain = makeBatch(['x'.repeat(300), seededRandom(1).bytes(100)], { timestamp });
  const content = payloadOf(plain, 0);
  const pieces = inPieces(content, 250);
  const as = (codec: BatchCodec, ...parts: Buffer[]) => withPayload(plain, codec, Buffer.concat(parts), crc32c);
  const lz4 = (flags?: number, sizeCode?: number) => lz4Frame(pieces.map(lz4Block), flags, sizeCode);
  const gzip = compressWith('gzip', content);
  const junk = Buffer.from('not compressed at all');
  return [
    ...ALL_CODECS.slice(1).flatMap((codec) => [
      accepted(`${codec} as its library writes it`, as(codec, compressWith(codec, content))),
      unreadable(`${codec} that is not`, as(codec, junk)),
      unreadable(`${codec} cut in half`, as(codec, compressWith(codec, content).subarray(0, 60))),
      (codec === 'zstd' ? invalid : unreadable)(`${codec} of no bytes`, as(codec)),
    ]),
    accepted('gzip in two members', as('gzip', ...pieces.map((piece) => compressWith('gzip', piece)))),
    unreadable('gzip with a wrong CRC', as('gzip', flipped(gzip, -5))),
    unreadable('gzip and stray bytes', as('gzip', gzip, junk), { kafkaError: 'NONE' }),
    accepted('snappy in xerial framing', as('snappy', xerialStream(pieces))),
    accepted('snappy in two xerial streams', as('snappy', ...pieces.map((piece) => xerialStream([piece])))),
    accepted('snappy in xerial version 0', as('snappy', xerialStream(pieces).fill(0, 8, 12))),
    invalid('snappy with a header alone', as('snappy', XERIAL_HEADER)),
    accepted('lz4 in two blocks', as('lz4', lz4())),
    accepted('lz4 with a stored block', as('lz4', lz4Frame([{ stored: content }]))),
    accepted('lz4 with 4 MiB blocks', as('lz4', lz4(Lz4Flags.plain, 0x70))),
    accepted('lz4 with block checksums', as('lz4', lz4(Lz4Flags.blockChecksums))),
    accepted('lz4 with a wrong content size and checksum', as('lz4', lz4(Lz4Flags.all))),
    accepted('lz4 and stray bytes', as('lz4', lz4(), junk)),
    unreadable('lz4 with a wrong block checksum', as('lz4', flipped(lz4(Lz4Flags.blockChecksums), -5))),
    unreadable('lz4 with a wrong header checksum', as('lz4', flipped(lz4(), 6))),
    unreadable('lz4 with no room for its content checksum', as('lz4', lz4(Lz4Flags.contentChecksum).subarray(0, -1))),
    unreadable('lz4 with no end mark', as('lz4', lz4().subarray(0, -4))),
    unreadable('lz4 with linked blocks', as('lz4', lz4(0x40))),
    unreadable('lz4 with a dictionary', as('lz4', lz4(0x61))),
    unreadable('lz4 with an unknown block size', as('lz4', lz4(Lz4Flags.plain, 0x30))),
    accepted('zstd with no content size', as('zstd', zstdFrame(pieces))),
    accepted('zstd in two frames', as('zstd', ...pieces.map((piece) => compressWith('zstd', piece)))),
    accepted('zstd after a skippable frame', as('zstd', hex('5a2a4d18 01000000 ff'), zstdFrame(pieces))),
    accepted('zstd with a 128 MiB window', as('zstd', zstdFrame(pieces, 27))),
    unreadable('zstd with a 256 MiB window', as('zstd', zstdFrame(pieces, 28))),
    unreadable('zstd and stray bytes', as('zstd', zstdFrame(pieces), junk)),
  ];
}
