/** A bug in Millrace. Nothing catches it: state that broke an invariant must not reach the disk or a client. */
class InvariantError extends Error {
  override readonly name = 'InvariantError';
}

/** Guards our own logic. Client input must be checked before it can get here. */
export function assert(condition: boolean, invariant: string): asserts condition {
  if (!condition) throw new InvariantError(`Broken invariant: ${invariant}`);
}

export function required<T>(value: T | undefined | null, what: string): T {
  if (value === undefined || value === null) throw new InvariantError(`Broken invariant: ${what} is missing`);
  return value;
}
