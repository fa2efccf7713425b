import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression } from '../../../src/platform/compression/compression';
import type { Compression } from '../../../src/ports/compression';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { withPayload } from '../../../src/protocol/records/batch-builder';
import { BatchField, payloadOf, writeInt64 } from '../../../src/protocol/records/batch-header';
import {
  BatchValidator,
  INFLATED_BYTES_PER_TURN,
  INFLATED_LIMIT_BYTES,
  MAX_HEAVY_JOBS,
  MAX_SWOLLEN_JOBS,
  type BatchRules,
  type Verdict,
} from '../../../src/protocol/records/batch-validator';
import { MAX_RECORD_ERRORS } from '../../../src/protocol/records/record-checks';
import { WALK_SLICE_BYTES } from '../../../src/protocol/records/record-cursor';
import {
  ALL_CODECS,
  DEFAULT_TIMESTAMP,
  editBatch,
  makeBatch,
  readBatches,
  recordsIn,
  withRecordBytes,
} from '../../support/batches';
import { topicPolicy } from '../../support/broker-settings';
import { zstdFrame } from '../../support/codec-frames';
import { FakeClock, settle } from '../../support/fake-clock';
import { hex } from '../../support/hex';

const NOW_MS = DEFAULT_TIMESTAMP;
const MIB = 1024 * 1024;
const DEFAULTS = topicPolicy();

function validation(rules: Partial<BatchRules> = {}, compression = systemCompression, clock = new FakeClock(NOW_MS)) {
  const validator = new BatchValidator({ clock, compression, crc32c });
  return (records: Buffer | null) => validator.validate(records, { ...DEFAULTS, ...rules }, 12);
}

function acceptedBatch(verdict: Verdict) {
  if (!('batch' in verdict)) throw new Error(`Refused: ${verdict.errorMessage}`);
  const [batch] = readBatches(verdict.batch);
  expect(batch.bytes.length).toBe(verdict.batch.length);
  return batch;
}

/** Sizes and times on both sides of each varint's length. */
const field = fc.option(fc.constantFrom(0, 1, 63, 64, 100, 8191, 8192).map((length) => 'x'.repeat(length)));
const anyRecords = fc.array(
  fc.record({
    key: field,
    value: field,
    timestamp: fc.constantFrom(0, 1, -64, 64, -8192, 8191, 8192, -(2 ** 35)).map((offsetMs) => NOW_MS + offsetMs),
    headers: fc.oneof(fc.constant([]), fc.array(fc.tuple(fc.string(), field), { maxLength: 2 })),
  }),
  { minLength: 1 },
);
const anyCodec = fc.constantFrom(...ALL_CODECS);

test.each(['uncompressed', 'gzip', 'snappy', 'lz4'] as const)(
  'a light %s batch is accepted at once, as it is',
  (codec) => {
    const batch = makeBatch(['a', 'b'], { codec });
    const original = Buffer.from(batch);

    const verdict = validation({ compressionType: codec })(batch);

    expect(verdict).toEqual({ batch: original, logAppendTimeMs: -1 });
    expect('batch' in verdict && verdict.batch).toBe(batch);
  },
);

test("any built batch is stored with the same records and producer, in the topic's codec", async () => {
  await fc.assert(
    fc.asyncProperty(anyRecords, anyCodec, fc.option(anyCodec), async (records, codec, topicCodec) => {
      const producer = { producerId: 2 ** 40, producerEpoch: 3, baseSequence: 9 };
      const batch = makeBatch(records, { codec, ...producer });
      const original = Buffer.from(batch);

      const stored = acceptedBatch(await validation({ compressionType: topicCodec ?? 'producer' })(batch));

      expect(stored).toMatchObject({ ...producer, codec: topicCodec ?? codec });
      expect(stored.records).toEqual(records.map((record, offset) => ({ ...record, offset })));
      expect(stored.bytes.equals(original)).toBe(stored.codec === codec);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a damaged batch with a good CRC is refused, or else stored with a header that is true of its records', async () => {
  const outcomes = new Set<number>();
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.nat(4))), { minLength: 1, maxLength: 3 });
  const small = fc.option(fc.string({ maxLength: 3 }));
  const records = fc.array(
    fc.record({
      key: small,
      value: small,
      headers: fc.array(fc.tuple(fc.string({ maxLength: 1 }), small), { maxLength: 1 }),
    }),
    { minLength: 1 },
  );
  await fc.assert(
    fc.asyncProperty(records, anyCodec, edits, async (built, codec, changes) => {
      const plain = editBatch(makeBatch(built), (copy) => {
        for (const [position, byte] of changes)
          copy[BatchField.attributes + (position % (copy.length - BatchField.attributes))] = byte;
      });

      const verdict = await validation()(withRecordBytes(plain, payloadOf(plain, 0), codec));

      outcomes.add('batch' in verdict ? ErrorCode.NONE : verdict.errorCode);
      if (!('batch' in verdict)) return;
      const stored = acceptedBatch(verdict);
      expect(stored.records.map((record) => record.offset)).toEqual(built.map((_, offset) => offset));
      expect(stored.maxTimestamp).toBe(Math.max(-1, ...stored.records.map((record) => record.timestamp)));
    }),
    { seed: 2, numRuns: 1500 },
  );
  expect([...outcomes]).toEqual(
    expect.arrayContaining([ErrorCode.NONE, ErrorCode.INVALID_RECORD, ErrorCode.INVALID_TIMESTAMP]),
  );
});

test('any bytes at all get a verdict', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.nat(90),
      fc.nat(90),
      fc.uint8Array({ minLength: 90, maxLength: 90 }),
      async (length, claimed, noise) => {
        const bytes = Buffer.from(noise).fill(0, 0, 11).fill(claimed, 11, 12).fill(2, 16, 17);
        expect(await validation()(bytes.subarray(0, length))).toHaveProperty('errorCode');
      },
    ),
    { seed: 3, numRuns: 1000 },
  );
  expect(validation()(null)).toMatchObject({ errorCode: ErrorCode.INVALID_RECORD });
});

test('a fragment after the batch is not stored', async () => {
  const batch = makeBatch(['a']);

  expect(await validation()(Buffer.concat([batch, hex('010203')]))).toMatchObject({ batch });
});

test.each(ALL_CODECS)('a wrong max timestamp is corrected (%s)', async (codec) => {
  const honest = makeBatch([{ timestamp: 5 }, { timestamp: 9 }, { timestamp: 7 }], { codec });

  for (const claimed of [-1, 8, 10]) {
    const batch = editBatch(honest, (copy) => writeInt64(copy, BatchField.maxTimestamp, claimed));
    expect(await validation()(batch)).toEqual({ batch: honest, logAppendTimeMs: -1 });
  }
});

test.each(ALL_CODECS)("a LogAppendTime topic gives every record the broker's time (%s)", async (codec) => {
  const verdict = await validation({ timestampType: 'LogAppendTime' })(makeBatch(['a', 'b'], { codec, timestamp: 5 }));

  expect(verdict).toMatchObject({ logAppendTimeMs: NOW_MS });
  expect(acceptedBatch(verdict)).toMatchObject({ codec, records: [{ timestamp: NOW_MS }, { timestamp: NOW_MS }] });
});

test("a client's claim of LogAppendTime is removed", async () => {
  const honest = makeBatch(['a']);

  expect(await validation()(editBatch(honest, (copy) => (copy[22] |= 0x08)))).toMatchObject({ batch: honest });
});

test('timestamps exactly at the bounds pass, and those just outside are named', async () => {
  const records = [-11, -10, 20, 21].map((offsetMs) => ({ timestamp: NOW_MS + offsetMs }));

  expect(await validation({ timestampBeforeMaxMs: 10, timestampAfterMaxMs: 20 })(makeBatch(records))).toMatchObject({
    errorCode: ErrorCode.INVALID_TIMESTAMP,
    recordErrors: [
      { batchIndex: 0, batchIndexErrorMessage: expect.stringContaining('before.max.ms') },
      { batchIndex: 3, batchIndexErrorMessage: expect.stringContaining('after.max.ms') },
    ],
  });
});

test('a timestamp that only rounding brings into range is refused', async () => {
  // The delta is 2^53 + 1.
  const batch = withRecordBytes(makeBatch([{ timestamp: 1 - 2 ** 53 }]), hex('1a 00 8280808080808020 00 01 01 00'));

  expect(await validation()(batch)).toMatchObject({ errorCode: ErrorCode.INVALID_TIMESTAMP });
});

test('a refusal names only the first bad records, but a later bad timestamp still decides its code', async () => {
  const records = [...Array<string>(500).fill('no key'), { key: 'k', timestamp: NOW_MS * 2 }];

  const verdict = await validation({ compacts: true })(makeBatch(records));

  expect(verdict).toMatchObject({
    errorCode: ErrorCode.INVALID_TIMESTAMP,
    errorMessage: expect.stringMatching(/^501 /),
  });
  expect(verdict).toHaveProperty('recordErrors.length', MAX_RECORD_ERRORS);
});

test('records that all claim offset 0 are numbered', async () => {
  const count = 20_000;
  const expected = makeBatch(Array<string>(count).fill('x'.repeat(57)));
  const record = payloadOf(makeBatch(['x'.repeat(57)]), 0);

  const verdict = await validation({ maxMessageBytes: 2 * MIB })(
    withRecordBytes(expected, Buffer.alloc(count * record.length, record)),
  );

  expect(acceptedBatch(verdict).bytes.equals(expected)).toBe(true);
});

test.each(ALL_CODECS)('a heavy %s batch is decided later, on a copy, and checked to its end', async (codec) => {
  const records = Array.from({ length: 5 }, () => ({ key: 'k', value: 'x'.repeat(WALK_SLICE_BYTES / 2) }));
  const validate = validation({ maxMessageBytes: 8 * MIB, compacts: true });
  const batch = makeBatch(records, { codec });
  const original = Buffer.from(batch);

  const verdict = validate(batch);
  batch.fill(0);

  expect(verdict).toBeInstanceOf(Promise);
  expect(acceptedBatch(await verdict).bytes.equals(original)).toBe(true);
  expect(await validate(makeBatch([...records, 'no key'], { codec }))).toMatchObject({
    recordErrors: [{ batchIndex: 5 }],
  });
});

test('a long walk gives the event loop a turn after each slice', async () => {
  const clock = new FakeClock(NOW_MS);
  let turns = 0;
  clock.nextTurn = (callback) => void setImmediate(() => (turns++, callback()));

  await validation(
    { maxMessageBytes: 16 * MIB },
    systemCompression,
    clock,
  )(makeBatch(Array(5).fill('x'.repeat(WALK_SLICE_BYTES))));

  expect(turns).toBeGreaterThanOrEqual(5);
});

test('a batch that inflates past the limit is too large, unless max.message.bytes is larger still', async () => {
  const runs = Array<number>(INFLATED_LIMIT_BYTES / (128 * 1024)).fill(128 * 1024);
  const bomb = withPayload(makeBatch(['a']), 'zstd', zstdFrame([...runs, 1]), crc32c);

  expect(await validation()(bomb)).toMatchObject({ errorCode: ErrorCode.MESSAGE_TOO_LARGE });
  // It is opened, and found to hold only zeros.
  expect(await validation({ maxMessageBytes: INFLATED_LIMIT_BYTES + 1 })(bomb)).toMatchObject({
    errorCode: ErrorCode.INVALID_RECORD,
  });
});

test('light batches count as heavy once they add up in one turn, and are light again in the next', async () => {
  const validate = validation();
  const batch = makeBatch(['x'.repeat(MIB)], { codec: 'lz4' });

  const verdicts = Array.from({ length: INFLATED_BYTES_PER_TURN / MIB + 2 }, () => validate(batch));

  expect(verdicts.findIndex((verdict) => verdict instanceof Promise)).toBe(INFLATED_BYTES_PER_TURN / MIB);
  for (const verdict of verdicts) expect(await verdict).toHaveProperty('batch');
  expect(validate(batch)).toHaveProperty('batch');
});

test("only a few heavy jobs run at once, each at the topic's level, and the rest follow in order", async () => {
  const started: { level: number | undefined; finish: () => void }[] = [];
  const heldBack: Compression = {
    codec: (name) => ({
      ...systemCompression.codec(name),
      compress: (source, level) =>
        new Promise((resolve) =>
          started.push({ level, finish: () => resolve(systemCompression.codec(name).compress(source)) }),
        ),
    }),
  };
  const validate = validation({ compressionType: 'gzip', compressionLevel: 7 }, heldBack);
  const values = ['a', 'b', 'c', 'd', 'e'];

  const verdicts = values.map((value) => validate(makeBatch([value])));

  for (const [index, value] of values.entries()) {
    await settle();
    expect(started).toHaveLength(Math.min(values.length, index + MAX_HEAVY_JOBS));
    expect(started[index].level).toBe(7);
    started[index].finish();
    expect(recordsIn(acceptedBatch(await verdicts[index]).bytes)).toMatchObject([{ value }]);
  }
});

test('batches that expand greatly are decided one at a time, hold up no others, and wait in bounded numbers', async () => {
  const swollen = makeBatch(['swollen'], { codec: 'gzip' });
  const isSwollen = (source: Buffer) => swollen.subarray(-source.length).equals(source);
  const running: (() => void)[] = [];
  const slow: Compression = {
    codec: (name) => ({
      compress: vi.fn(),
      decompressSync: () => 'heavy',
      decompress(source, limitBytes) {
        if (!isSwollen(source)) return systemCompression.codec(name).decompress(source, limitBytes);
        if (limitBytes < INFLATED_LIMIT_BYTES) return Promise.resolve('too-large');
        return new Promise((resolve) => running.push(() => resolve('too-large')));
      },
    }),
  };
  const validate = validation({}, slow);
  const verdicts = Array.from({ length: MAX_SWOLLEN_JOBS + 1 }, () => validate(swollen));

  expect(await validate(makeBatch(['usual'], { codec: 'gzip' }))).toHaveProperty('batch');
  expect(await verdicts.pop()).toMatchObject({ errorCode: ErrorCode.REQUEST_TIMED_OUT });
  for (const verdict of verdicts) {
    await settle();
    expect(running).toHaveLength(1);
    running.pop()!();
    expect(await verdict).toMatchObject({ errorCode: ErrorCode.MESSAGE_TOO_LARGE });
  }
});

test.each(['gzip', 'snappy', 'lz4', 'zstd'] as const)(
  'a valid %s batch that expands greatly is stored whole, and its content let go',
  async (codec) => {
    const value = Buffer.alloc(9_000_000, 'ab');
    const discard = vi.spyOn(systemCompression, 'discard');
    const validate = validation({ compressionType: 'uncompressed', maxMessageBytes: 10_000_000 });
    const { records } = acceptedBatch(await validate(makeBatch([value], { codec })));
    expect(records[0].value === value.toString()).toBe(true);
    expect(discard.mock.calls.map(([content]) => content.length)).toEqual([0]);
    discard.mockRestore();
  },
);
