import { expect } from 'vitest';

const countsByFile = new Map<string | undefined, number>();

/** Counts from 0 in each test file, so that the files before it in the same process make no difference. */
export function nextSeed(): number {
  const { testPath } = expect.getState();
  const seed = countsByFile.get(testPath) ?? 0;
  countsByFile.set(testPath, seed + 1);
  return seed;
}
