import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crc32c } from '../../../src/platform/checksum';
import * as header from '../../../src/protocol/records/batch-header';
import { ALL_CODECS, makeBatch, readBatches, recordsIn } from '../../support/batches';

const require = createRequire(import.meta.url);

test('the checksum is CRC-32C', () => {
  expect(crc32c(Buffer.from('123456789'))).toBe(0xe3069283);
});

test('a batch is byte for byte what kafkajs writes', async () => {
  const { RecordBatch } = require('kafkajs/src/protocol/recordBatch/v0');
  const kafkajsRecord = require('kafkajs/src/protocol/recordBatch/record/v0');
  const long = 'x'.repeat(20_000);
  const theirs = await RecordBatch({
    firstOffset: 2 ** 40,
    partitionLeaderEpoch: 3,
    firstTimestamp: 5_000,
    maxTimestamp: 905_000,
    lastOffsetDelta: 2,
    producerId: 2 ** 33,
    producerEpoch: 4,
    firstSequence: 17,
    records: [
      kafkajsRecord({ offsetDelta: 0, timestampDelta: 0, key: 'k', value: long, headers: { ключ: 'v' } }),
      kafkajsRecord({ offsetDelta: 1, timestampDelta: 900_000, key: null, value: '' }),
      kafkajsRecord({ offsetDelta: 2, timestampDelta: -65, key: '', value: null }),
    ],
  });

  const ours = makeBatch(
    [
      { key: 'k', value: long, timestamp: 5_000, headers: [['ключ', 'v']] },
      { value: '', timestamp: 905_000 },
      { key: '', timestamp: 4_935 },
    ],
    { baseOffset: 2 ** 40, leaderEpoch: 3, producerId: 2 ** 33, producerEpoch: 4, baseSequence: 17 },
  );

  expect(ours.toString('hex')).toBe(theirs.buffer.toString('hex'));
});

test('records come back as they were written, with null apart from empty and header keys repeated', () => {
  const text = fc.option(fc.string({ unit: 'grapheme', maxLength: 80 }));
  const record = fc.record({
    key: text,
    value: text,
    timestamp: fc.oneof(fc.nat(300), fc.maxSafeNat()),
    headers: fc.array(fc.tuple(fc.constantFrom('', 'a', 'é'), text), { maxLength: 4 }),
  });
  fc.assert(
    fc.property(fc.array(record, { minLength: 1 }), fc.constantFrom(...ALL_CODECS), (records, codec) => {
      expect(recordsIn(makeBatch(records, { codec }))).toEqual(records.map((each, offset) => ({ ...each, offset })));
    }),
    { seed: 1 },
  );
});

test.each([2 ** 31 - 2, 2 ** 32 - 2, 2 ** 53 - 3])('offsets from %d on are exact, and outside the CRC', (first) => {
  const batch = makeBatch(['a', 'b', 'c']);
  header.stampBatch(batch, 0, first, 9);

  expect(batch.readBigInt64BE(0)).toBe(BigInt(first));
  expect(readBatches(batch)).toMatchObject([{ baseOffset: first, lastOffset: first + 2, leaderEpoch: 9 }]);
});

test('the last sequence wraps to 0 at 2^31', () => {
  const lastOf = (baseSequence: number) =>
    header.lastSequenceOf(makeBatch(['a', 'b', 'c'], { producerId: 1, baseSequence }), 0);

  expect([lastOf(2 ** 31 - 3), lastOf(2 ** 31 - 2), lastOf(2 ** 31 - 1)]).toEqual([2 ** 31 - 1, 0, 1]);
  expect(header.lastSequenceOf(makeBatch(['a', 'b', 'c']), 0)).toBe(-1);
});

test('a batch that is cut short fails its CRC, even where the rest still lies in the same memory', () => {
  const bytes = Buffer.concat([Buffer.alloc(5), makeBatch(['a'])]);

  expect(header.hasValidCrc(bytes, 5, crc32c)).toBe(true);
  expect(header.hasValidCrc(bytes.subarray(0, -1), 5, crc32c)).toBe(false);
});
