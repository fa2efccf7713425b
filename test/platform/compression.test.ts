import fc from 'fast-check';
import * as lz4 from 'lz4-napi';
import { describe, expect, test } from 'vitest';
import { systemCompression } from '../../src/platform/compression/compression';
import {
  FAST_CODEC_LIGHT_BYTES,
  LIGHT_BLOCKS,
  MAX_BLOCKS,
  MAX_UNMEASURED_BYTES,
} from '../../src/platform/compression/limits';
import { xxhash32 } from '../../src/platform/compression/xxhash32';
import type { CodecName, Decompressed } from '../../src/ports/compression';
import { compressWith, decompressWith } from '../support/batches';
import { flipped, inPieces, lz4Block, lz4Frame, XERIAL_HEADER, xerialStream, zstdFrame } from '../support/codec-frames';
import { hex } from '../support/hex';
import { seededRandom } from '../support/seeded-random';

const KIB = 1024;
const MIB = 1024 * KIB;
const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;

/** Noise, runs and short repeating patterns, which take the decoders down all their paths. */
const content = fc
  .array(fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }), fc.nat(20), fc.nat(700)), {
    minLength: 1,
  })
  .map((parts) =>
    Buffer.concat(
      parts.flatMap(([noise, period, length]) => [noise, Buffer.alloc(length, noise.subarray(0, period + 1))]),
    ),
  );

/** Comparing buffers with `toEqual` is slow. */
const shown = (result: Decompressed) => (typeof result === 'string' ? result : result.toString('base64'));

/** Decompresses both ways, and checks that they agree. */
async function inflate(name: CodecName, source: Buffer, limitBytes = 64 * MIB) {
  const codec = systemCompression.codec(name);
  const light = codec.decompressSync(source, limitBytes);
  const lightShown = light === 'heavy' ? undefined : shown(light);
  const result = await codec.decompress(source, limitBytes);
  if (lightShown !== undefined) expect(lightShown).toBe(shown(result));
  return result;
}

const times = (count: number, bytes: Buffer) => Array<Buffer>(count).fill(bytes);

describe.each(CODECS)('%s', (name) => {
  const codec = systemCompression.codec(name);

  test('reads what its library writes, and writes what its library reads', async () => {
    await fc.assert(
      fc.asyncProperty(content, async (bytes) => {
        expect(shown(await inflate(name, compressWith(name, bytes)))).toBe(shown(bytes));
        expect(shown(decompressWith(name, await codec.compress(bytes)))).toBe(shown(bytes));
      }),
      { seed: 1 },
    );
  });

  test('content of exactly the limit passes, and one byte more is too large', async () => {
    await fc.assert(
      fc.asyncProperty(content, async (bytes) => {
        const source = compressWith(name, bytes);
        expect(shown(await inflate(name, source, bytes.length))).toBe(shown(bytes));
        expect(await inflate(name, source, bytes.length - 1)).toBe('too-large');
      }),
      { seed: 2, numRuns: 30 },
    );
  });

  test('input that is cut short is corrupt', async () => {
    const source = compressWith(name, Buffer.from('to be or not to be, '.repeat(9)));
    for (let length = 1; length < source.length; length++) {
      expect(await inflate(name, source.subarray(0, length))).toBe('corrupt');
    }
  });

  test('damaged input never throws or passes the limit, and leaves the codec working', async () => {
    await fc.assert(
      fc.asyncProperty(
        content,
        fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 }),
        async (bytes, edits) => {
          const source = await codec.compress(bytes);
          // Half of the damage goes to the headers.
          for (const [position, byte] of edits) source[(position >> 1) % (position & 1 ? 24 : source.length)] = byte;
          const limitBytes = bytes.length + 10;
          const result = await codec.decompress(source, limitBytes);
          const light = codec.decompressSync(source, limitBytes);
          // Damage can make it too large as well as corrupt, and then either fault may be met first.
          if (typeof result === 'string') return void expect(light).toBeTypeOf('string');
          expect(result.length).toBeLessThanOrEqual(limitBytes);
          if (light !== 'heavy') expect(shown(light)).toBe(shown(result));
        },
      ),
      { seed: 3, numRuns: 400 },
    );
    expect(String(await inflate(name, compressWith(name, Buffer.from('still here'))))).toBe('still here');
  });

  test('large content is left off the event loop, and jobs at once get each its own result', async () => {
    const contents = [1, 2, 3].map((seed) => Buffer.alloc(5 * MIB + seed, seededRandom(seed).bytes(999)));
    const sources = await Promise.all(contents.map((bytes) => codec.compress(bytes)));

    const results = await Promise.all(sources.map((source) => codec.decompress(source, 6 * MIB)));

    expect(codec.decompressSync(sources[0], 6 * MIB)).toBe('heavy');
    expect(results.map((result, index) => contents[index].equals(result as Buffer))).toEqual([true, true, true]);
  });

  test('content too long to keep unmeasured comes out whole', async () => {
    const content = Buffer.alloc(MAX_UNMEASURED_BYTES + 5 * MIB, seededRandom(4).bytes(999));
    const result = await codec.decompress(compressWith(name, content), content.length);
    expect(content.equals(result as Buffer)).toBe(true);
  });
});

test.each(['gzip', 'zstd'] as const)('a higher %s level compresses better', async (name) => {
  const random = seededRandom(1);
  const text = Buffer.from(Array.from({ length: 20_000 }, () => `word${random.below(500)}`).join(' '));
  const codec = systemCompression.codec(name);

  expect((await codec.compress(text, 9)).length).toBeLessThan((await codec.compress(text, 1)).length);
});

describe('bombs', () => {
  const zeros = Buffer.alloc(4 * MIB);
  const zstdRuns = (count: number) => Array<number>(count).fill(128 * KIB);
  const bombs: [string, CodecName, () => Buffer][] = [
    ['4 GiB in gzip members', 'gzip', () => Buffer.concat(times(1024, compressWith('gzip', zeros)))],
    ['256 MiB in snappy blocks', 'snappy', () => Buffer.concat(times(64, xerialStream([zeros])))],
    [
      'too many snappy blocks',
      'snappy',
      () => Buffer.concat([XERIAL_HEADER, ...times(MAX_BLOCKS + 1, hex('00000001 00'))]),
    ],
    ['4 GiB in lz4 blocks', 'lz4', () => lz4Frame(times(1024, lz4Block(zeros)), undefined, 0x70)],
    ['too many lz4 blocks', 'lz4', () => lz4Frame(times(MAX_BLOCKS + 1, hex('00')))],
    ['4 GiB in one zstd frame with the largest window', 'zstd', () => zstdFrame(zstdRuns(32 * KIB), 27)],
    ['4 GiB in small zstd frames', 'zstd', () => Buffer.concat(times(1024, zstdFrame(zstdRuns(32))))],
    ['a zstd frame that declares 2^63 bytes', 'zstd', () => hex('28b52ffd e0 0000000000000080 010000')],
    ['too many zstd frames', 'zstd', () => Buffer.concat(times(1025, zstdFrame([1])))],
    ['too many zstd blocks', 'zstd', () => zstdFrame(Array<number>(MAX_BLOCKS + 1).fill(1))],
  ];

  test.each(bombs)('%s: too large, at little cost in memory', async (_what, name, make) => {
    const source = make();
    const peakBeforeKib = process.resourceUsage().maxRSS;

    expect(await inflate(name, source, 8 * MIB)).toBe('too-large');
    expect(process.resourceUsage().maxRSS - peakBeforeKib).toBeLessThan(128 * KIB);
  });

  test('a snappy block that declares more than it could hold is corrupt, whatever the limit', async () => {
    expect(await inflate('snappy', hex('ffffffff0f 00 61'), 2 ** 33)).toBe('corrupt');
    expect(await inflate('snappy', hex('ffffffff0f 00 61'), 100)).toBe('corrupt');
  });

  test('many tiny blocks are left off the event loop', async () => {
    const bytes = seededRandom(1).bytes(LIGHT_BLOCKS + 1);
    const sources = { lz4: lz4Frame(inPieces(bytes, 1).map(lz4Block)), snappy: xerialStream(inPieces(bytes, 1)) };

    for (const name of ['lz4', 'snappy'] as const) {
      expect(systemCompression.codec(name).decompressSync(sources[name], MIB)).toBe('heavy');
      expect(await inflate(name, sources[name])).toEqual(bytes);
    }
  });

  test('lz4, which decodes on the event loop, gives it a turn after each slice', async () => {
    const source = lz4Frame(times(8, lz4Block(zeros.subarray(0, FAST_CODEC_LIGHT_BYTES + 1))), undefined, 0x70);
    let turns = 0;
    let next = setImmediate(function count() {
      turns++;
      next = setImmediate(count);
    });

    await systemCompression.codec('lz4').decompress(source, 64 * MIB);
    clearImmediate(next);

    expect(turns).toBeGreaterThanOrEqual(8);
  });
});

describe('lz4 blocks', () => {
  const closing = '50 7878787878';

  test.each([
    ['a match at distance 0', `10 61 0000 ${closing}`],
    ['a match from before the block', `10 61 0200 ${closing}`],
    ['literals that run past the end', '50 6161'],
    ['a literal length that never ends', 'f0 ffff'],
    ['a match length that never ends', '1f 61 0100 ffffffffffff'],
    ['too few closing literals', '10 61 0100 40 78787878'],
    ["content over the frame's block size", `1f 61 0100 ${'ff'.repeat(257)}00 ${closing}`],
  ])('%s is corrupt', async (_what, block) => {
    const before = lz4Block(Buffer.from('an earlier block'));

    expect(String(await inflate('lz4', lz4Frame([hex(`10 61 0100 ${closing}`)])))).toBe('aaaaaxxxxx');
    expect(await inflate('lz4', lz4Frame([before, hex(block)]))).toBe('corrupt');
  });

  test('whatever damaged block we decode, the library decodes alike', () => {
    fc.assert(
      fc.property(content, fc.nat(), (bytes, position) => {
        const block = lz4Block(bytes);
        const source = lz4Frame([flipped(block, position % block.length)]);
        const ours = systemCompression.codec('lz4').decompressSync(source, MIB);
        if (typeof ours !== 'string') expect(shown(ours)).toBe(shown(lz4.decompressFrameSync(source)));
      }),
      { seed: 4, numRuns: 1000 },
    );
  });

  test("our XXH32 is the library's", () => {
    fc.assert(
      fc.property(fc.uint8Array({ minLength: 1, maxLength: 100, size: 'max' }), (bytes) => {
        const frame = lz4.compressFrameSync(Buffer.from(bytes), { contentChecksum: true });
        expect(xxhash32(Buffer.from([9, ...bytes, 9]), 1, 1 + bytes.length)).toBe(frame.readUInt32LE(frame.length - 4));
      }),
      { seed: 5 },
    );
  });
});
