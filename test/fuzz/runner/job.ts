import type { TargetName } from '../shares';
import type { FindingKind } from '../target';

/** The first cases of one round. */
export interface Job {
  readonly target: TargetName;
  readonly firstSeed: number;
  readonly count: number;
  /** A case that takes this long hangs. */
  readonly hangMs?: number;
}

export interface Finding {
  readonly target: TargetName;
  readonly seed: number;
  readonly kind: FindingKind;
  readonly detail: string;
}

export interface JobResult {
  readonly outcomes: Record<string, number>;
  readonly cpuMs: number;
  readonly finding?: Finding;
}
