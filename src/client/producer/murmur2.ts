// Austin Appleby's MurmurHash2, with the seed that every Kafka client uses for keys.
const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

function murmur2(bytes: Uint8Array, length: number): number {
  let hash = SEED ^ length;
  let word = 0;
  for (let index = 0; index < length; index++) {
    word |= (bytes[index] ?? 0) << (8 * (index & 3));
    if ((index & 3) < 3) continue;
    word = Math.imul(word, MULTIPLIER);
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER);
    word = 0;
  }
  if ((length & 3) !== 0) hash = Math.imul(hash ^ word, MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return hash ^ (hash >>> 15);
}

/** For the key that is the first `length` bytes. The sign bit is masked, which is not the same as `Math.abs`. */
export function partitionOfKey(bytes: Uint8Array, length: number, partitionCount: number): number {
  return (murmur2(bytes, length) & 0x7fffffff) % partitionCount;
}
