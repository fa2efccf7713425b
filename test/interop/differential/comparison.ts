import type { Observation } from './session';

/** One value on which the brokers disagree. */
export interface Mismatch {
  readonly script: string;
  readonly version: number;
  readonly step: string;
  /** Within the normalised reply. */
  readonly path: string;
  readonly kafka: unknown;
  readonly millrace: unknown;
}

export interface Difference {
  /** The first cell of its row in docs/differences.md. */
  readonly row: string;
  /** Left out, any script. */
  readonly script?: string;
  /** Left out, any step. */
  readonly steps?: readonly string[];
  readonly values: readonly (readonly [pathEnd: string, kafka: unknown, millrace: unknown])[];
}

type ValueMismatch = Pick<Mismatch, 'path' | 'kafka' | 'millrace'>;

export function mismatchesOf(kafka: readonly Observation[], millrace: readonly Observation[]) {
  const steps = new Set([...kafka, ...millrace].map(({ step }) => step));
  return [...steps].flatMap((step) => {
    const [theirs, ours] = [kafka, millrace].map((side) => side.find((each) => each.step === step)?.seen);
    return compare(theirs, ours, '').map((mismatch) => ({ step, ...mismatch }));
  });
}

export function explains({ script, steps, values }: Difference, mismatch: Mismatch): boolean {
  if ((script ?? mismatch.script) !== mismatch.script || steps?.includes(mismatch.step) === false) return false;
  return values.some(
    ([pathEnd, kafka, millrace]) =>
      mismatch.path.endsWith(`/${pathEnd}`) && mismatch.kafka === kafka && mismatch.millrace === millrace,
  );
}

/** One difference for each step and for each value that it lists, so that each can be seen to occur. */
export function claimsOf(difference: Difference): Difference[] {
  return [
    ...(difference.steps ?? []).map((step) => ({ ...difference, steps: [step] })),
    ...difference.values.map((value) => ({ ...difference, values: [value] })),
  ];
}

function compare(kafka: unknown, millrace: unknown, path: string): ValueMismatch[] {
  if (!isObject(kafka) || !isObject(millrace)) {
    return kafka === millrace ? [] : [{ path, kafka: summary(kafka), millrace: summary(millrace) }];
  }
  const names = new Set([...Object.keys(kafka), ...Object.keys(millrace)]);
  return [...names].flatMap((name) => compare(kafka[name], millrace[name], `${path}/${name}`));
}

/** What only one side has is told by its presence and its error. */
function summary(value: unknown) {
  if (value === undefined) return 'absent';
  if (!isObject(value)) return value;
  if ((value.errorCode ?? 'NONE') !== 'NONE') return `present, with ${value.errorCode}`;
  return Object.keys(value).length === 0 ? 'empty' : 'present';
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}
