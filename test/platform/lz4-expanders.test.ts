import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Lz4Expander, OVERRUN_BYTES, portableExpander } from '../../src/platform/compression/lz4-expander';
import { wasmExpander } from '../../src/platform/compression/lz4-wasm';
import { lz4Block } from '../support/codec-frames';
import { hex } from '../support/hex';
import { seededRandom } from '../support/seeded-random';

const OUTPUT_START = 100;
const INPUT_START = 50_000;
const MEMORY_BYTES = 100_000;
const UNTOUCHED = 0xee;
const EXPANDERS = { wasm: wasmExpander(MEMORY_BYTES)!, portable: portableExpander(MEMORY_BYTES) };

/** Also checks that nothing is written outside the room. */
function expand({ memory, expand }: Lz4Expander, block: Buffer, roomBytes: number) {
  memory.fill(UNTOUCHED).set(block, INPUT_START);
  const end = expand(INPUT_START, INPUT_START + block.length, OUTPUT_START, OUTPUT_START + roomBytes);
  const outside = Buffer.concat([
    memory.subarray(0, OUTPUT_START),
    memory.subarray(OUTPUT_START + roomBytes + OVERRUN_BYTES, INPUT_START),
  ]);
  expect(outside.equals(Buffer.alloc(outside.length, UNTOUCHED))).toBe(true);
  return end < 0 ? 'corrupt' : memory.toString('hex', OUTPUT_START, end);
}

test.each(Object.entries(EXPANDERS))(
  '%s repeats patterns of every short length, in exactly their room',
  (_, expander) => {
    for (let period = 1; period <= 20; period++) {
      for (const length of [period + 16, 50, 300]) {
        const content = Buffer.alloc(length, seededRandom(period).bytes(period));
        expect(expand(expander, lz4Block(content), length)).toBe(content.toString('hex'));
        expect(expand(expander, lz4Block(content), length - 1)).toBe('corrupt');
      }
    }
  },
);

test.each([
  ['a match at distance 0', '10 61 0000 50 7878787878'],
  ['a match from before the block', '10 61 0200 50 7878787878'],
  ['too few closing literals', '10 61 0100 40 78787878'],
  ['a length that is cut off', 'f0'],
  ['a block that ends with a match', '1f 61 0100 ffffffffff00'],
])('both refuse %s', (_, block) => {
  for (const expander of Object.values(EXPANDERS)) expect(expand(expander, hex(block), 10_000)).toBe('corrupt');
});

test('both make the same of any damaged block', () => {
  const pieces = fc.array(fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 30 }), fc.nat(400)), { minLength: 1 });
  fc.assert(
    fc.property(pieces, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }), (patterns, edits) => {
      const content = Buffer.concat(patterns.map(([pattern, length]) => Buffer.alloc(length + 1, pattern)));
      const block = lz4Block(content);
      for (const [position, byte] of edits) block[position % block.length] = byte;
      const roomBytes = content.length + 20;
      expect(expand(EXPANDERS.wasm, block, roomBytes)).toBe(expand(EXPANDERS.portable, block, roomBytes));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
