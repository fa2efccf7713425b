import { required } from '../../base/assert';
import type { Outcome } from '../api/admin';
import { ClientError } from '../client-error';

type Failure = Extract<Outcome<never>, { ok: false }>;

/** At least one item of an admin's call failed. Its code, topic and partition are those of the first that did. */
export class ItemsError extends ClientError {
  override readonly name: string = 'ItemsError';
  /** Of every item, with those that succeeded. */
  readonly outcomes: readonly Outcome<unknown>[];

  constructor(first: ClientError, outcomes: readonly Outcome<unknown>[]) {
    const failures = failuresOf(outcomes);
    const tally = outcomes.length > 1 ? ` (${failures.length} of ${outcomes.length} items failed: see outcomes.)` : '';
    super(first.code, first.message + tally, {
      cause: first,
      retriable: failures.every(({ error }) => error.retriable),
      topic: first.topic,
      partition: first.partition,
    });
    this.outcomes = outcomes;
  }
}

/** Each item's outcome, whether or not some failed. It still rejects if the call failed as a whole. */
export async function outcomesOf<Value>(call: Promise<Value[]>): Promise<Outcome<Value>[]> {
  try {
    return (await call).map((value) => ({ ok: true, value }));
  } catch (error) {
    if (error instanceof ItemsError) return [...error.outcomes] as Outcome<Value>[];
    throw error;
  }
}

export function failuresOf(outcomes: readonly Outcome<unknown>[]): Failure[] {
  return outcomes.filter((outcome) => !outcome.ok);
}

export function successesOf<Value>(outcomes: readonly Outcome<Value>[]): Value[] {
  return outcomes.filter((outcome) => outcome.ok).map(({ value }) => value);
}

/** Throws unless all succeeded. */
export function valuesOf<Value>(outcomes: readonly Outcome<Value>[]): Value[] {
  const failures = failuresOf(outcomes);
  const first = failures.find(({ error }) => error.code !== 'OPERATION_NOT_ATTEMPTED') ?? failures[0];
  if (first !== undefined) throw new ItemsError(first.error, outcomes);
  return successesOf(outcomes);
}

export function mapOutcomes<From, To>(outcomes: readonly Outcome<From>[], map: (value: From) => To): Outcome<To>[] {
  return outcomes.map((outcome) => (outcome.ok ? { ok: true, value: map(outcome.value) } : outcome));
}

/** For items whose result is a list: each element becomes an outcome of its own. */
export function flatOutcomes<Value>(outcomes: readonly Outcome<readonly Value[]>[]): Outcome<Value>[] {
  return outcomes.flatMap((outcome): Outcome<Value>[] =>
    outcome.ok ? outcome.value.map((value) => ({ ok: true, value })) : [outcome],
  );
}

/** Takes the items that succeeded through a further step, which gives one outcome for each, in order. */
export async function continueWith<From, To>(
  outcomes: readonly Outcome<From>[],
  step: (values: From[]) => Promise<Outcome<To>[]>,
): Promise<Outcome<To>[]> {
  const next = (await step(successesOf(outcomes))).values();
  return outcomes.map((outcome) => (outcome.ok ? required(next.next().value, 'an outcome') : outcome));
}
