import { seededRandom } from './seeded-random';

/** Noise and copies of what came before, whose lengths are below 2 to the power given. */
export function noiseAndCopies(seed: number, length: number, noiseBits: number, copyBits: number, alphabet: number) {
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
