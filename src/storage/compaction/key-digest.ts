import type { Random } from '../../ports/random';

const BLOCK_BYTES = 16;
const ROUNDS = 8;

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

/**
 * 128 bits that stand for a key. Two keys with one digest would lose a value, so it is a keyed function (a chain over
 * Chaskey's permutation) with a secret seed: a producer can't choose keys that collide.
 */
export class KeyDigest {
  /** The result of `compute`. */
  readonly words = new Int32Array(4);
  private readonly seed: Int32Array;

  constructor(random: Random) {
    const bytes = random.bytes(2 * BLOCK_BYTES);
    this.seed = Int32Array.from({ length: 8 }, (_, index) => bytes.readInt32LE(index * 4));
  }

  compute(bytes: Uint8Array, start: number, end: number): void {
    const { seed, words } = this;
    let a = seed[0] ?? 0;
    let b = seed[1] ?? 0;
    let c = seed[2] ?? 0;
    let d = seed[3] ?? 0;
    for (let at = start; at <= end; at += BLOCK_BYTES) {
      a ^= paddedWord(bytes, at, end);
      b ^= paddedWord(bytes, at + 4, end);
      c ^= paddedWord(bytes, at + 8, end);
      d ^= paddedWord(bytes, at + 12, end);
      if (at + BLOCK_BYTES > end) {
        a ^= seed[4] ?? 0;
        b ^= seed[5] ?? 0;
        c ^= seed[6] ?? 0;
        d ^= seed[7] ?? 0;
      }
      for (let round = 0; round < ROUNDS; round++) {
        a = (a + b) | 0;
        b = rotate(b, 5) ^ a;
        c = (c + d) | 0;
        d = rotate(d, 8) ^ c;
        a = (rotate(a, 16) + d) | 0;
        d = rotate(d, 13) ^ a;
        c = (c + b) | 0;
        b = rotate(b, 7) ^ c;
        c = rotate(c, 16);
      }
    }
    words[0] = a;
    words[1] = b;
    words[2] = c;
    words[3] = d;
  }
}

/** Four bytes of the key, which is followed by a one and then by zeros. */
function paddedWord(bytes: Uint8Array, at: number, end: number): number {
  if (at + 4 <= end) {
    return (bytes[at] ?? 0) | ((bytes[at + 1] ?? 0) << 8) | ((bytes[at + 2] ?? 0) << 16) | ((bytes[at + 3] ?? 0) << 24);
  }
  if (at > end) return 0;
  let word = 1;
  for (let index = end - 1; index >= at; index--) word = (word << 8) | (bytes[index] ?? 0);
  return word;
}
