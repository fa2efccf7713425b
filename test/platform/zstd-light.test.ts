import { expect, test } from 'vitest';
import { WASM_ZSTD_LIGHT_BYTES } from '../../src/platform/compression/limits';
import { zstdCodec } from '../../src/platform/compression/zstd';
import { WasmZstd } from '../../src/platform/compression/zstd-wasm';
import { compressWith } from '../support/batches';
import { zstdFrame } from '../support/codec-frames';
import { hex } from '../support/hex';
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

test("a frame that doesn't declare its size is held to the limit", () => {
  const frame = zstdFrame([1000, 1000]);

  expect(codec.decompressSync(frame, 2000)).toEqual(Buffer.alloc(2000));
  expect(codec.decompressSync(frame, 1999)).toBe('too-large');
});

test('many blocks in few bytes are left to the thread', async () => {
  expect(String(codec.decompressSync(tinyBlocks(4), LIMIT_BYTES))).toBe('aaaa');
  expect(codec.decompressSync(tinyBlocks(5), LIMIT_BYTES)).toBe('heavy');
  expect(String(await codec.decompress(tinyBlocks(5), LIMIT_BYTES))).toBe('aaaaa');
});

test('on any Node, a usual batch is decoded into the same memory each time', () => {
  const chosen = zstdCodec();
  const frame = compressWith('zstd', Buffer.alloc(100_000, 'abc'));
  const [first, second] = [1, 2].map(() => chosen.decompressSync(frame, LIMIT_BYTES) as Buffer);

  expect([first.length, first.buffer === second.buffer]).toEqual([100_000, true]);
});
