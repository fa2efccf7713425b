import fc from 'fast-check';
import { expect, test } from 'vitest';
import { systemCompression } from '../../src/platform/compression/compression';
import { parseZstdPayload, type ZstdPayload } from '../../src/platform/compression/zstd-frames';
import { outgrows } from '../../src/platform/compression/zstd-measure';
import { compressWith } from '../support/batches';
import { flipped, zstdFrame } from '../support/codec-frames';
import { hex } from '../support/hex';
import { seededRandom } from '../support/seeded-random';

const MIB = 1024 * 1024;
const codec = systemCompression.codec('zstd');

const isOver = (source: Buffer, limitBytes: number) =>
  outgrows(source, parseZstdPayload(source, Infinity) as ZstdPayload, limitBytes);

async function expectLength(source: Buffer, length: number) {
  expect([await isOver(source, length - 1), await isOver(source, length)]).toEqual([true, false]);
}

/** Noise and copies of what came before, whose lengths are below 2 to the power given. */
function content(seed: number, length: number, noiseBits: number, copyBits: number, alphabet: number) {
  const random = seededRandom(seed);
  const bytes = Buffer.from(random.bytes(length).map((byte) => byte % alphabet));
  // Drawn at once, which is far quicker. Five for each round, which covers four bytes or more.
  const draws = Buffer.from(random.bytes(4 * length + 15));
  let drawn = 0;
  const below = (bound: number) => draws.readUIntLE(3 * drawn++, 3) % bound;
  const lengthOf = (bits: number) => 1 + below(2 ** below(bits + 1));
  for (let at = 0; at < length;) {
    at += lengthOf(noiseBits);
    const distance = 1 + below(at);
    for (let left = 2 + lengthOf(copyBits); left > 0 && at < length; left--) bytes[at] = bytes[at++ - distance];
  }
  return bytes;
}

test("the length of what the library wrote is found to the byte, whatever the blocks' shape", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.nat(),
      fc.constantFrom(20, 300, 5000, 40_000, 280_000),
      fc.nat(17),
      fc.nat(17),
      fc.constantFrom(2, 30, 256),
      fc.constantFrom(-5, 1, 3, 9),
      async (seed, length, noiseBits, copyBits, alphabet, level) => {
        await expectLength(await codec.compress(content(seed, length, noiseBits, copyBits, alphabet), level), length);
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

test('frames add up, with their runs', async () => {
  const frame = compressWith('zstd', Buffer.alloc(300_000, 'ab'));

  await expectLength(Buffer.concat([frame, zstdFrame([1000, 7]), frame]), 601_007);
});

test('a block with the longest form of sequence count is measured, in turns', async () => {
  // 32,512 matches of 3 bytes, each from tables of one symbol, which take no bits.
  const block = '00 ff0000 54 000000 01';
  const source = hex(`28b52ffd 0058 420000 61 ${`4c0000 ${block} `.repeat(2)} 4d0000 ${block}`);
  let hadTurn = false;
  setImmediate(() => (hadTurn = true));

  await expectLength(source, 8 + 3 * 3 * 32_512);

  expect(hadTurn).toBe(true);
  expect(await codec.decompress(source, MIB)).toHaveLength(8 + 3 * 3 * 32_512);
});

test('damaged blocks that the library still decodes are never overcounted', async () => {
  const whole = compressWith('zstd', content(1, 1500, 3, 5, 30));
  let decoded = 0;
  for (let at = 10; at < whole.length; at++) {
    const source = flipped(whole, at);
    if (typeof parseZstdPayload(source, Infinity) === 'string') continue;
    if (!(await isOver(source, 1500))) decoded += Number(typeof (await codec.decompress(source, MIB)) !== 'string');
    else expect(await codec.decompress(source, MIB)).toBe('corrupt');
  }
  expect(decoded).toBeGreaterThan(0);
});

test('content over the limit is refused before a decoder is asked', async () => {
  const source = Buffer.concat(Array<Buffer>(3).fill(compressWith('zstd', Buffer.alloc(MIB, 'ab'))));
  // No other thread's answer can arrive within this turn of the event loop.
  const turnEnded = new Promise((resolve) => process.nextTick(() => setImmediate(resolve, 'still working')));

  const refusals = Promise.all([1, 2, 3].map(() => codec.decompress(source, 2 * MIB)));

  expect(await Promise.race([refusals, turnEnded])).toEqual(['too-large', 'too-large', 'too-large']);
});
