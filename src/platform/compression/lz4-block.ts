import { LZ4_MAX_BLOCK_BYTES, type Lz4Block } from './lz4-frame';
import { xxhash32 } from './xxhash32';

const MIN_MATCH_BYTES = 4;
/** After literals that a match follows come its distance, then at least a token and the five closing literals. */
const MIN_BYTES_AFTER_LITERALS = 8;
/** Up to here a loop of word copies beats a call into the runtime. */
const WORD_COPY_MAX_BYTES = 128;
/** Word copies go in steps of this size, so they touch up to this much past their end. */
const STEP_BYTES = 16;
const SHORT_PATTERNS_PERIOD = 12;

export interface Lz4BlockDecoder {
  /** Where the content goes. */
  readonly workspace: Buffer;
  /** Writes the block's content at `at` and returns where it ends, or −1 if the block is corrupt. */
  decode(block: Lz4Block, at: number): number;
}

/**
 * Decodes into one reused buffer, at any position up to `maxStart`. The library's decoder is about as fast, but leaves
 * a buffer a block to the garbage collector, which costs 45 to 75 MB of resident memory under load.
 *
 * The shape is for the optimiser, and worth a third of the time: the buffer is a constant of the closure, and `| 0`
 * spares the overflow checks (no sum can pass 2^31, as a block is at most 4 MiB). The input is copied into the same
 * buffer, so that a long copy is one `copyWithin`.
 */
export function lz4BlockDecoder(maxStart: number): Lz4BlockDecoder {
  const inputStart = maxStart + LZ4_MAX_BLOCK_BYTES + STEP_BYTES;
  // Pages that are never touched take no memory.
  const bytes = Buffer.alloc(inputStart + LZ4_MAX_BLOCK_BYTES + STEP_BYTES);
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

  const copyWords = (to: number, from: number, end: number): void => {
    let target = to;
    let source = from;
    do {
      words.setInt32(target, words.getInt32(source, true), true);
      words.setInt32((target + 4) | 0, words.getInt32((source + 4) | 0, true), true);
      words.setInt32((target + 8) | 0, words.getInt32((source + 8) | 0, true), true);
      words.setInt32((target + 12) | 0, words.getInt32((source + 12) | 0, true), true);
      target = (target + STEP_BYTES) | 0;
      source = (source + STEP_BYTES) | 0;
    } while (target < end);
  };

  /** A match at a distance of 1 to 3 repeats that many bytes, and so also repeats at 12, where words can be copied. */
  const repeat = (to: number, distance: number, end: number): void => {
    const wordsStart = to + SHORT_PATTERNS_PERIOD;
    for (let at = to; at < wordsStart; at++) words.setUint8(at, words.getUint8(at - distance));
    if (wordsStart < end) copyWords(wordsStart, to, end);
  };

  const expand = (inputEnd: number, outputStart: number, outputLimit: number): number => {
    let input = inputStart;
    let output = outputStart | 0;
    for (;;) {
      const token = words.getUint8(input);
      input = (input + 1) | 0;
      let literalBytes = token >> 4;
      for (let more = literalBytes === 15 ? 255 : 0; more === 255 && input < inputEnd; input = (input + 1) | 0) {
        more = words.getUint8(input);
        literalBytes = (literalBytes + more) | 0;
      }
      const literalsEnd = (input + literalBytes) | 0;
      const matchStart = (output + literalBytes) | 0;
      if (literalsEnd > inputEnd || matchStart > outputLimit) return -1;
      if (literalBytes > WORD_COPY_MAX_BYTES) bytes.copyWithin(output, input, literalsEnd);
      else copyWords(output, input, matchStart);
      if (literalsEnd === inputEnd) return matchStart;
      if (((inputEnd - literalsEnd) | 0) < MIN_BYTES_AFTER_LITERALS) return -1;

      const distance = words.getUint16(literalsEnd, true);
      input = (literalsEnd + 2) | 0;
      let matchBytes = token & 15;
      for (let more = matchBytes === 15 ? 255 : 0; more === 255 && input < inputEnd; input = (input + 1) | 0) {
        more = words.getUint8(input);
        matchBytes = (matchBytes + more) | 0;
      }
      const match = (matchStart - distance) | 0;
      output = (matchStart + matchBytes + MIN_MATCH_BYTES) | 0;
      if (distance === 0 || match < outputStart || output > outputLimit) return -1;
      if (distance >= 4) copyWords(matchStart, match, output);
      else repeat(matchStart, distance, output);
    }
  };

  return {
    workspace: bytes,
    decode({ bytes: block, isStored, checksum, maxContentBytes }, at) {
      if (checksum !== undefined && checksum !== xxhash32(block, 0, block.length)) return -1;
      bytes.set(block, isStored ? at : inputStart);
      return isStored ? at + block.length : expand(inputStart + block.length, at, at + maxContentBytes);
    },
  };
}
