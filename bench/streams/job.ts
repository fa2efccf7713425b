export const WINDOW_MS = 60_000;
export const GRACE_MS = 5000;
export const STORE = 'results';

/** One run of an application, from a new group and an input that is already there. StreamsLoad.java reads it too. */
export interface Job {
  readonly topology: 'words' | 'sums' | 'keys';
  readonly broker: string;
  readonly applicationId: string;
  readonly stateDir: string;
  readonly input: string;
  readonly output: string;
  /** It is over when this many have reached the store. */
  readonly records: number;
  readonly guarantee: 'at_least_once' | 'exactly_once_v2';
  /** Left out, each library has its default. */
  readonly cacheBytes?: number;
  readonly commitIntervalMs?: number;
}

export interface Tally {
  /** From the first record until the last commit, which closing brings on. For 'keys', until the store is full. */
  readonly seconds: number;
  readonly cpuSeconds: number;
  /** For 'keys': how many its store has with the right value. */
  readonly rightKeys?: number;
}

export const valueOfKey = (key: string) => `${key.slice(-8)} is in good standing`;
