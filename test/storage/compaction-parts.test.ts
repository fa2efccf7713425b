import { describe, expect, test } from 'vitest';
import { BatchField, deleteHorizonOf, payloadOf } from '../../src/protocol/records/batch-header';
import { CleanedFile } from '../../src/storage/compaction/cleaned-file';
import { KeyDigest } from '../../src/storage/compaction/key-digest';
import { KeyMap } from '../../src/storage/compaction/key-map';
import { UnreadableBatch } from '../../src/storage/compaction/keyed-records';
import { DEFAULT_TIMESTAMP, editBatch, withRecordBytes } from '../support/batches';
import { seededRandom } from '../support/seeded-random';
import { range, readAll } from '../support/storage-rig';
import { batchesOf, clean, keyed, openCompacted, putSegment } from './compaction-rig';

describe('a digest', () => {
  const digestOf = (key: Buffer, seed = 1, start = 0, end = key.length) => {
    const digest = new KeyDigest(seededRandom(seed));
    digest.compute(key, start, end);
    return [...digest.words];
  };

  test('tells apart keys that differ in one bit, in length, or in what looks like padding', () => {
    const keys = range(0, 50).flatMap((length) => [
      Buffer.alloc(length),
      ...range(0, length * 8).map((bit) => Buffer.alloc(length).fill(1 << (bit % 8), bit >> 3, (bit >> 3) + 1)),
    ]);
    const digest = new KeyDigest(seededRandom(1));
    const digests = keys.map((key) => (digest.compute(key, 0, key.length), digest.words.join()));
    expect(new Set(digests).size).toBe(keys.length);
  });

  test('depends on the secret, and not on the bytes around the key', () => {
    const bytes = seededRandom(2).bytes(60);
    for (const end of range(3, 40)) {
      const key = Buffer.from(bytes.subarray(3, end));
      expect(digestOf(bytes, 1, 3, end)).toEqual(digestOf(key));
      expect(digestOf(key, 2).filter((word, index) => word === digestOf(key)[index])).toEqual([]);
    }
  });
});

describe('the table of keys', () => {
  const FIRST = 2 ** 40;

  function table(endOffset: number, maxBytes: number, seed = 1) {
    const map = new KeyMap(FIRST, endOffset, maxBytes, seededRandom(seed));
    const span = (key: unknown) => [Buffer.from(String(key)), 0, String(key).length] as const;
    return {
      map,
      put: (key: unknown, offset: number) => map.put(...span(key), offset),
      hasLater: (key: unknown, offset: number) => map.hasLater(...span(key), offset),
    };
  }

  test.each(range(0, 5))('when full, refuses new keys and still follows the old (secret %i)', (seed) => {
    const { map, put, hasLater } = table(FIRST + 1000, 500, seed);
    expect(range(0, 21).map((key) => put(key, FIRST + key))).toEqual([...Array(20).fill(true), false]);
    expect([put(0, FIRST + 21), map.size, map.memoryBytes]).toEqual([true, 20, 500]);
    expect(range(0, 21).filter((key) => hasLater(key, FIRST + key))).toEqual([0]);
    expect(range(0, 21).filter((key) => !hasLater(key, FIRST + key - 1))).toEqual([20]);
  });

  test('takes only what its offsets can need, holds one key at least, and gives its memory back', () => {
    const { map, put } = table(FIRST + 100, 2 ** 30);
    expect([range(0, 100).every((key) => put(key, FIRST + key)), map.memoryBytes]).toEqual([true, 2540]);
    map.free();
    expect([map.memoryBytes, table(FIRST + 100, 0).put('', FIRST)]).toEqual([0, true]);
  });

  test('refuses an offset that it could not tell from an earlier one', () => {
    const { put, hasLater } = table(FIRST + 2 ** 33, 500);
    const last = FIRST + 2 ** 31 - 2;
    expect([put('a', last), put('a', last + 1)]).toEqual([true, false]);
    expect([hasLater('a', last - 1), hasLater('a', last)]).toEqual([true, false]);
  });
});

describe("a horizon leaves a record's timestamp as a 64-bit reader sees it", () => {
  const [MIN, MAX] = [-(2n ** 63n), 2n ** 63n - 1n];

  function varlong(value: bigint) {
    const zigzag = value < 0n ? -2n * value - 1n : 2n * value;
    const count = Math.ceil(zigzag.toString(2).length / 7);
    return range(0, count).map((at) => Number((zigzag >> BigInt(7 * at)) & 0x7fn) + (at < count - 1 ? 0x80 : 0));
  }

  /** Of a batch's one record, which is under 64 bytes. */
  function timestampOf(batch: Buffer) {
    const bytes = [...payloadOf(batch, 0).subarray(2)];
    const groups = bytes.slice(0, bytes.findIndex((byte) => byte < 0x80) + 1);
    const zigzag = groups.reduce((sum, byte, at) => sum + (BigInt(byte & 0x7f) << BigInt(7 * at)), 0n) % 2n ** 64n;
    const delta = zigzag % 2n === 0n ? zigzag / 2n : -(zigzag + 1n) / 2n;
    return BigInt.asIntN(64, batch.readBigInt64BE(BatchField.baseTimestamp) + delta);
  }

  test.each([
    ['none', -1n, varlong(0n)],
    ['the largest', MAX, varlong(0n)],
    ['the smallest', 0n, varlong(MIN)],
    ['one just past 2^53', 2n ** 53n, varlong(1n)],
    ['a small one, as the sum of two huge numbers', MIN + 7n, varlong(MAX)],
    ['one that wraps around', MAX, varlong(MAX)],
    ['one whose delta has bits beyond the 64th', 5n, [...Array(9).fill(0x80), 0x7e]],
  ])('%s', async (_name, base, delta) => {
    const tombstone = [0, ...delta, 0, 2, 0x61, 1, 0];
    const batch = editBatch(withRecordBytes(keyed('a='), Buffer.of(2 * tombstone.length, ...tombstone)), (copy) =>
      copy.writeBigInt64BE(base, BatchField.baseTimestamp),
    );
    const { log } = await openCompacted();
    await putSegment(log, batch);
    await clean(log);
    const [cleaned] = await batchesOf(log);
    expect(deleteHorizonOf(cleaned!.bytes, 0)).toBeGreaterThan(DEFAULT_TIMESTAMP);
    expect([timestampOf(cleaned!.bytes), cleaned!.records]).toMatchObject([timestampOf(batch), [{ key: 'a' }]]);
  });

  test('also with no end to delete.retention.ms, and when the batch is rewritten again', async () => {
    const { log } = await openCompacted({ config: { deleteRetentionMs: Infinity } });
    await putSegment(log, 'a= b=1');
    await clean(log);
    await putSegment(log, 'b=2');
    await clean(log);
    expect((await readAll(log))[0]).toMatchObject({ key: 'a', timestamp: DEFAULT_TIMESTAMP });
    expect(await log.offsetForTimestamp(DEFAULT_TIMESTAMP)).toMatchObject({ offset: 0 });
  });
});

test("a cleaned file that has grown refuses a batch beyond an index's reach", async () => {
  const { log } = await openCompacted();
  const cleaned = new CleanedFile(log['state'].context, 0, 1);
  const batch = keyed('a=1');
  cleaned.segment.sizeBytes = cleaned['writtenBytes'] = 2 ** 31;
  expect(() => cleaned.add(batch, batch)).toThrow(UnreadableBatch);
});
