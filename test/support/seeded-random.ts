import { createHash } from 'node:crypto';
import type { Random } from '../../src/ports/random';

/** The same seed gives the same stream. */
export function seededRandom(seed: number): Random {
  let calls = 0;
  const bytes = (count: number) =>
    createHash('shake128', { outputLength: count }).update(`${seed}:${calls++}`).digest();
  return { bytes, below: (bound) => bytes(6).readUIntBE(0, 6) % bound };
}
