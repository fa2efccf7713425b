export const MIN_MATCH_BYTES = 4;
/** After literals that a match follows come its distance, then at least a token and the five closing literals. */
export const MIN_BYTES_AFTER_LITERALS = 8;
/** An expander may touch this much past the end of its input, and past the limit of its output. */
export const OVERRUN_BYTES = 64;
const STEP_BYTES = 16;
/** Up to here a loop of word copies beats a call into the runtime. */
const WORD_COPY_MAX_BYTES = 128;
const SHORT_PATTERNS_PERIOD = 12;

/** Decodes one compressed block, within its own memory. No sum can pass 2^31, as a block is at most 4 MiB. */
export interface Lz4Expander {
  /** Pages that are never touched take no memory. */
  readonly memory: Buffer;
  /** Returns where the content ends, or −1 if the block is corrupt. */
  readonly expand: (inputStart: number, inputEnd: number, outputStart: number, outputLimit: number) => number;
}

/**
 * For where WebAssembly can't run. The shape is for the optimiser, and worth a third of the time: the buffer is a
 * constant of the closure, and `| 0` spares the overflow checks.
 */
export function portableExpander(memoryBytes: number): Lz4Expander {
  const bytes = Buffer.alloc(memoryBytes);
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

  const expand = (inputStart: number, inputEnd: number, outputStart: number, outputLimit: number): number => {
    let input = inputStart | 0;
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

  return { memory: bytes, expand };
}
