import fc from 'fast-check';
import * as snappy from 'snappy';
import { expect, test } from 'vitest';
import { systemCompression } from '../../src/platform/compression/compression';
import { MAX_LIBRARY_BLOCK_BYTES } from '../../src/platform/compression/snappy';
import { decodeSnappyInTurns, SNAPPY_BYTES_PER_TURN } from '../../src/platform/compression/snappy-block';
import { xerialStream } from '../support/codec-frames';
import { hex } from '../support/hex';
import { seededRandom } from '../support/seeded-random';

async function decoded(block: Buffer, length: number): Promise<string> {
  const content = Buffer.alloc(length, '?');
  return (await decodeSnappyInTurns(block, content)) ? content.toString('latin1') : 'corrupt';
}

test.each([
  ['a copy with a distance of one byte', '06 04 6162 01 02', 'ababab'],
  ['of two', '05 04 6162 0a 0200', 'ababa'],
  ['of four', '05 04 6162 0b 02000000', 'ababa'],
  ['a literal whose length takes four bytes', '02 fc 01000000 6162', 'ab'],
  ['a literal of 4 GiB', '02 fc ffffffff 6162', 'corrupt'],
  ['a copy at distance 0', '05 00 61 01 00', 'corrupt'],
  ['a copy from before the block', '05 00 61 01 02', 'corrupt'],
  ['a copy that is cut short', '05 04 6162 0a 02', 'corrupt'],
  ['a copy past the declared length', '04 00 61 01 01', 'corrupt'],
  ['a literal past it', '01 04 6162', 'corrupt'],
  ['less than is declared', '03 04 6162', 'corrupt'],
  ['bytes left over', '02 04 6162 00', 'corrupt'],
])('%s', async (_what, bytes, expected) => {
  expect(await decoded(hex(bytes), hex(bytes)[0])).toBe(expected);
});

test('agrees with the library, on whole blocks and on damaged ones', async () => {
  const pieces = fc.array(fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }), fc.nat(700)));
  const property = fc.asyncProperty(pieces, fc.nat(), fc.nat(255), async (parts, place, flip) => {
    const content = Buffer.concat([Buffer.alloc(128), ...parts.map(([noise, more]) => Buffer.alloc(1 + more, noise))]);
    const block = snappy.compressSync(content);
    expect(await decoded(block, content.length)).toBe(content.toString('latin1'));
    block[2 + (place % (block.length - 2))] ^= flip;
    const expected = await snappy.uncompress(block).then(
      (result) => result.toString('latin1'),
      () => 'corrupt',
    );
    expect(await decoded(block, content.length)).toBe(expected);
  });
  await fc.assert(property, { numRuns: 300 });
});

test.each([
  ['alone', (content: Buffer) => snappy.compressSync(content)],
  [
    'among short ones',
    (content: Buffer) => xerialStream([content.subarray(0, 5), content.subarray(5, -5), content.subarray(-5)]),
  ],
])('a long block is decoded %s, and refused if it is cut short', async (_how, compress) => {
  const noise = seededRandom(1).bytes(SNAPPY_BYTES_PER_TURN + 1000);
  const content = Buffer.concat([noise, Buffer.alloc(MAX_LIBRARY_BLOCK_BYTES, 'abc')]);
  const source = compress(content);
  const result = await systemCompression.codec('snappy').decompress(source, content.length);
  expect(content.equals(result as Buffer)).toBe(true);
  const cutShort = snappy.compressSync(content).subarray(0, -1);
  expect(await systemCompression.codec('snappy').decompress(cutShort, content.length)).toBe('corrupt');
});

test('a long block takes one turn for each step', async () => {
  const steps = MAX_LIBRARY_BLOCK_BYTES / SNAPPY_BYTES_PER_TURN + 1;
  const source = snappy.compressSync(Buffer.alloc(steps * SNAPPY_BYTES_PER_TURN));
  let isDone = false;
  let turns = 0;
  void systemCompression
    .codec('snappy')
    .decompress(source, 2 ** 26)
    .then(() => (isDone = true));
  for (; !isDone; turns++) await new Promise(setImmediate);
  expect([steps, steps + 1]).toContain(turns);
});
