import { checkFunction, kindOf } from '../../client/arguments';
import { ignore, isThenable } from '../../client/thenable';

/** A user's function. The DSL's declared types are for its users: in here, keys and values are unknown. */
export type Callback = (first?: unknown, second?: unknown, third?: unknown) => unknown;

/** A promise in the place of a result would pass for an object, and its work would escape the commit. */
export function refusePromise<Result>(result: Result): Result {
  if (!isThenable(result)) return result;
  result.then(undefined, ignore);
  throw new TypeError('its function returned a promise. Use an async step, such as mapValuesAsync or foreachAsync');
}

export function asyncCallback(caller: string, given: unknown): Callback {
  checkFunction(caller, 'its argument', given);
  return given as Callback;
}

/** The result is null in the place of undefined. */
export function callback(caller: string, given: unknown): Callback {
  const call = asyncCallback(caller, given);
  // `peek(console.log)` would print a third argument.
  return (first, second, third) =>
    refusePromise(third === undefined ? call(first, second) : call(first, second, third)) ?? null;
}

export function pairFrom(result: unknown): readonly [key: unknown, value: unknown] {
  if (Array.isArray(result) && result.length === 2) return [result[0] ?? null, result[1] ?? null];
  throw new TypeError(`its function must give [key, value], and gave ${kindOf(result)}`);
}

/** A string is iterable too, but nobody means its characters. */
export function listFrom(result: unknown): Iterable<unknown> {
  if (typeof result === 'object' && result !== null && Symbol.iterator in result) return result as Iterable<unknown>;
  throw new TypeError(`its function must give an array or another iterable, and gave ${kindOf(result)}`);
}
