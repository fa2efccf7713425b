import * as library from '@bokuweb/zstd-wasm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WASM_ZSTD_LIGHT_BYTES } from '../../src/platform/compression/limits';
import { Place, zstdLoops } from '../../src/platform/compression/zstd-loops';
import { WasmZstd } from '../../src/platform/compression/zstd-wasm';
import { compressWith } from '../support/batches';
import { flipped, zstdFrame } from '../support/codec-frames';
import { hex } from '../support/hex';
import { noiseAndCopies } from '../support/noise-and-copies';
import { seededRandom } from '../support/seeded-random';

const LIMIT_BYTES = 64 * 1024 * 1024;
const codec = new WasmZstd();

/** Each block holds one literal, and no sequence. */
const tinyBlocks = (count: number) => hex(`28b52ffd 0058 ${'1c0000 086100'.repeat(count - 1)} 1d0000 086100`);

test('content of up to the light size is decoded at once, and one byte more is left to the thread', () => {
  const content = Buffer.from(
    seededRandom(1)
      .bytes(WASM_ZSTD_LIGHT_BYTES)
      .map((byte) => byte % 16),
  );
  const longer = Buffer.concat([content, Buffer.of(1)]);

  expect(content.equals(codec.decompressSync(compressWith('zstd', content), LIMIT_BYTES) as Buffer)).toBe(true);
  expect(codec.decompressSync(compressWith('zstd', longer), LIMIT_BYTES)).toBe('heavy');
});

test("a frame that doesn't declare its size is held to the limit", async () => {
  const frame = zstdFrame([1000, 1000]);

  expect(codec.decompressSync(frame, 2000)).toEqual(Buffer.alloc(2000));
  expect(codec.decompressSync(frame, 1999)).toBe('heavy');
  expect(await codec.decompress(frame, 1999)).toBe('too-large');
});

test('many blocks in few bytes are left to the thread', async () => {
  expect(String(codec.decompressSync(tinyBlocks(4), LIMIT_BYTES))).toBe('aaaa');
  expect(codec.decompressSync(tinyBlocks(5), LIMIT_BYTES)).toBe('heavy');
  expect(String(await codec.decompress(tinyBlocks(5), LIMIT_BYTES))).toBe('aaaaa');
});

const framesOf = (...lengths: number[]) =>
  fc
    .tuple(
      fc.nat(),
      fc.constantFrom(...lengths),
      fc.nat(12),
      fc.nat(12),
      fc.constantFrom(2, 30, 130, 256),
      fc.constantFrom(-5, 1, 3, 9, 19),
    )
    .map(([seed, length, noiseBits, copyBits, alphabet, level]) => {
      const content = noiseAndCopies(seed, length, noiseBits, copyBits, alphabet);
      return { content, frame: Buffer.from(library.compress(content, level)) };
    });

test("what the library wrote is decoded at once, whatever the blocks' shape", () => {
  fc.assert(
    fc.property(framesOf(1, 20, 300, 5000, 40_000, 200_000), ({ content, frame }) => {
      const result = codec.decompressSync(frame, LIMIT_BYTES);
      expect(typeof result === 'string' ? result : result.equals(content)).toBe(true);
    }),
    { seed: 1, numRuns: 120 },
  );
});

test('with any one bit flipped, it decodes only what the library decodes alike', () => {
  let decodedCount = 0;
  for (const { frame } of fc.sample(framesOf(60, 700), { seed: 2, numRuns: 25 })) {
    for (let bit = 0; bit < frame.length * 8; bit++) {
      const source = Buffer.from(frame);
      source[bit >> 3] ^= 1 << (bit & 7);
      const result = codec.decompressSync(source, LIMIT_BYTES);
      if (typeof result === 'string') continue;
      if (!result.equals(library.decompress(source))) expect.fail(`${source.toString('hex')} was misread`);
      decodedCount++;
    }
  }
  expect(decodedCount).toBeGreaterThan(1000);
});

test("a frame's checksum is the library's, and a wrong one is left for the library to refuse", async () => {
  const { memory, checksum } = zstdLoops()!;
  for (const length of [1, 3, 4, 7, 8, 15, 31, 32, 33, 63, 64, 1000]) {
    const content = Buffer.from(seededRandom(length).bytes(length));
    memory.set(content, Place.output);
    const frame = Buffer.concat([zstdFrame([content]), Buffer.alloc(4)]);
    frame[4] = 0x04;
    frame.writeInt32LE(checksum(Place.output, Place.output + length), frame.length - 4);

    expect(await codec.decompress(frame, LIMIT_BYTES)).toEqual(content);
    expect(codec.decompressSync(frame, LIMIT_BYTES)).toEqual(content);
    expect(codec.decompressSync(flipped(frame, -1), LIMIT_BYTES)).toBe('heavy');
    expect(await codec.decompress(flipped(frame, -1), LIMIT_BYTES)).toBe('corrupt');
  }
});

test.each([
  ['tables', '420000 61 3c0000 00 01 54 000000 01 250000 00 01 fc 01', '420000 61 250000 00 01 fc 01'],
  ['codes', '3c0000 12c000 80 10 02 00 2d0000 134000 02 00', '2d0000 134000 02 00'],
])('a block may take over the %s of an earlier block, but not those of an earlier frame', (_, sound, borrowing) => {
  expect(codec.decompressSync(hex(`28b52ffd 0058 ${sound}`), LIMIT_BYTES)).toBeInstanceOf(Buffer);
  expect(codec.decompressSync(hex(`28b52ffd 0058 ${borrowing}`), LIMIT_BYTES)).toBe('heavy');
});
