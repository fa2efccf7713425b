type Action = 'single' | 'batched' | 'consume';

/** What a worker is asked to do. `java/ClientLoad.java` takes the same. */
export interface Job {
  readonly action: Action;
  /** One of those that the worker lists for the action. */
  readonly variant: string;
  readonly broker: string;
  readonly topic: string;
  readonly valueBytes: number;
  /** How many await a send at any time. */
  readonly callers: number;
  readonly recordsPerCall: number;
  readonly seconds: number;
  /** Consuming ends here, if the time isn't up before. */
  readonly storedRecords: number;
}

export interface Tally {
  /** In the time measured. */
  readonly records: number;
  readonly seconds: number;
  /** With those before the clock started. */
  readonly allRecords: number;
}

/** A worker's first line: the settings that are worth trying, by name. */
export type Variants = Readonly<Record<Action, readonly string[]>>;
