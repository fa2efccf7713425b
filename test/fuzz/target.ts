import type { Chance } from '../simulator/world/chance';

/** Cases that share one setup, such as a broker. A case may depend on those before it in its round. */
export const CASES_PER_ROUND = 500;

interface Round {
  /** Returns a few words for how the input fared. Whatever it throws is a finding. */
  run(chance: Chance): Promise<string> | string;
  close?(): Promise<void>;
}

export interface Target {
  /** Of the buffers that one case allocates, added up. No input is larger than a few dozen KiB. */
  readonly maxAllocatedBytes: number;
  open(chance: Chance): Promise<Round> | Round;
}

export type FindingKind = 'crash' | 'wrong result' | 'hang' | 'allocation';

/** Thrown by a target for what isn't a plain crash. */
export class Fault extends Error {
  constructor(
    readonly kind: FindingKind,
    message: string,
  ) {
    super(message);
  }
}

export function demand(holds: boolean, message: string): asserts holds {
  if (!holds) throw new Fault('wrong result', message);
}

export const MIB = 1024 * 1024;
