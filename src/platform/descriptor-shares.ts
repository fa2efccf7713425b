import { readFileSync } from 'node:fs';

/** For Node itself, folder syncs and removals, and a codec that loads on first use, which can't survive a failure. */
const SPARE_DESCRIPTORS = 96;
const MIN_SHARE = 16;

/** The most that each may have open at once. */
interface DescriptorShares {
  readonly files: number;
  readonly connections: number;
}

/** Splits the process's limit, so that neither data files nor connections can starve the other. */
export function descriptorShares(brokersInProcess = 1): DescriptorShares {
  const share = Math.max(MIN_SHARE, Math.floor((descriptorLimit() - SPARE_DESCRIPTORS) / 2 / brokersInProcess));
  return { files: share, connections: share };
}

/** Node has raised it to the hard limit already. Infinity where there is none, or no `/proc` to tell it. */
export function descriptorLimit(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}
