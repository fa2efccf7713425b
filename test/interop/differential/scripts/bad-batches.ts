import { crc32c } from '../../../../src/platform/checksum';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { withPayload } from '../../../../src/protocol/records/batch-builder';
import { BatchField, payloadOf } from '../../../../src/protocol/records/batch-header';
import { ALL_CODECS, compressWith, editBatch, makeBatch, withRecordBytes } from '../../../support/batches';
import { inLatestVersion } from '../script';
import type { Session } from '../session';
import { checkContents, createTopic, produceTo } from '../topic-steps';

const good = makeBatch(['a', 'b']);

const setInt32 = (batch: Buffer, at: number, value: number) => editBatch(batch, (copy) => copy.writeInt32BE(value, at));
const setByte = (at: number, value: number) => editBatch(good, (copy) => (copy[at] = value));
const withAttributes = (bits: number) => setByte(BatchField.attributes + 1, bits);

/** Small numbers as the one-byte signed varints of a record. */
const varints = (...values: number[]) => Buffer.from(values.map((value) => (value << 1) ^ (value >> 31)));

/** After its length: attributes, time delta, offset delta, key length, value length and header count. */
const record = (...fields: number[]) => varints(fields.length, ...fields);
const emptyRecord = (offsetDelta: number) => record(0, 0, offsetDelta, -1, -1, 0);

/** Each case has a partition of its own, so that one disagreement doesn't shift the offsets of the rest. */
async function offer(s: Session, cases: Record<string, Buffer | null>) {
  const topic = await createTopic(s, 't', Object.keys(cases).length);
  for (const [partition, [name, records]] of Object.entries(cases).entries()) {
    await s.check(name, produceApi, produceTo(topic, records, partition), {
      view: (reply) => ({ ...reply.responses[0].partitionResponses[0], index: undefined }),
    });
    await checkContents(s, `the log after ${name}`, topic, partition);
  }
}

const framing = inLatestVersion(produceApi, 'badly framed batches', (s) =>
  offer(s, {
    'no bytes': Buffer.alloc(0),
    'five bytes': good.subarray(0, 5),
    'half a header': good.subarray(0, 30),
    'a batch that lacks its last byte': good.subarray(0, -1),
    'a few bytes after the batch': Buffer.concat([good, Buffer.alloc(3)]),
    'half a batch after the batch': Buffer.concat([good, good.subarray(0, 40)]),
    'zeros after the batch': Buffer.concat([good, Buffer.alloc(40)]),
    'two batches': Buffer.concat([good, good]),
    'a wrong checksum': Buffer.concat([good.subarray(0, -1), Buffer.from([1])]),
    'a negative length': Buffer.from(good).fill(0xff, BatchField.length, BatchField.length + 4),
    'a length shorter than a header': Buffer.from(good.subarray(0, 32)).fill(20, 11, 12),
    'magic 0': setByte(BatchField.magic, 0),
    'magic 1': setByte(BatchField.magic, 1),
    'magic 3': setByte(BatchField.magic, 3),
  }),
);

const headers = inLatestVersion(produceApi, 'bad batch headers', (s) =>
  offer(s, {
    'a base offset': makeBatch(['a'], { baseOffset: 5 }),
    'a leader epoch': makeBatch(['a'], { leaderEpoch: 5 }),
    'a count of zero': setInt32(good, BatchField.recordCount, 0),
    'a negative count': setInt32(good, BatchField.recordCount, -1),
    'a count that disagrees with the offsets': setInt32(good, BatchField.recordCount, 3),
    'a negative last offset': setInt32(good, BatchField.lastOffsetDelta, -1),
    'an unknown codec': withAttributes(0x05),
    "the broker's timestamp type": withAttributes(0x08),
    'a control batch': withAttributes(0x20),
    'a transactional batch outside a transaction': withAttributes(0x10),
    'a delete horizon': withAttributes(0x40),
    'an unused attribute': setByte(BatchField.attributes, 0x01),
    'a producer id with no sequence': makeBatch(['a'], { producerId: 1, baseSequence: -1 }),
    'a producer id with no epoch': makeBatch(['a'], { producerId: 1, producerEpoch: -1 }),
    'a negative time': makeBatch(['a'], { timestamp: -2 }),
  }),
);

const records = (['uncompressed', 'gzip'] as const).map((codec) =>
  inLatestVersion(produceApi, `bad records, ${codec}`, (s) => {
    const holding = (...parts: Buffer[]) => withRecordBytes(good, Buffer.concat(parts), codec);
    const endingIn = (last: Buffer) => holding(emptyRecord(0), last);
    return offer(s, {
      'two sound records': endingIn(emptyRecord(1)),
      'fewer records than counted': holding(emptyRecord(0)),
      'more records than counted': holding(emptyRecord(0), emptyRecord(1), emptyRecord(2)),
      'a gap in the offsets': endingIn(emptyRecord(5)),
      'a repeated offset': endingIn(emptyRecord(0)),
      'a record longer than the batch': endingIn(varints(20, 0, 0, 1, -1, -1, 0)),
      'a record with a negative length': endingIn(varints(-3, 0, 0, 1, -1, -1, 0)),
      'a record with spare bytes': endingIn(record(0, 0, 1, -1, -1, 0, 0)),
      'a key longer than its record': endingIn(record(0, 0, 1, 30, -1, 0)),
      'a negative header count': endingIn(record(0, 0, 1, -1, -1, -1)),
      'more headers than bytes': endingIn(record(0, 0, 1, -1, -1, 30)),
      'a null header key': endingIn(record(0, 0, 1, -1, -1, 1, -1, -1)),
      'an endless varint': endingIn(Buffer.alloc(12, 0xff)),
      'a wrong greatest time': setInt32(endingIn(emptyRecord(1)), BatchField.maxTimestamp + 4, 7),
    });
  }),
);

const payloads = inLatestVersion(produceApi, 'bad compressed payloads', (s) => {
  const cases = ALL_CODECS.slice(1).flatMap((codec) => {
    const packed = compressWith(codec, payloadOf(good, 0));
    return [
      [`garbage as ${codec}`, withPayload(good, codec, Buffer.from('\x10this was never compressed'), crc32c)],
      [`half of the ${codec}`, withPayload(good, codec, packed.subarray(0, packed.length >> 1), crc32c)],
      [`nothing as ${codec}`, withPayload(good, codec, Buffer.alloc(0), crc32c)],
    ];
  });
  return offer(s, Object.fromEntries(cases));
});

export const badBatchScripts = [framing, headers, ...records, payloads];
