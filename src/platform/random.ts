import { randomBytes } from 'node:crypto';
import type { Random } from '../ports/random';

export const systemRandom: Random = {
  below: (bound) => Math.floor(Math.random() * bound),
  bytes: (count) => randomBytes(count),
};
