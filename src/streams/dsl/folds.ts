import type { Fold } from '../operators/aggregates';
import { callback } from '../operators/callbacks';

export const countUp: Fold = (_key, _value, count) => ((count as number | null) ?? 0) + 1;
export const countDown: Fold = (_key, _value, count) => (count as number) - 1;

export function reducing(given: unknown): Fold {
  const reducer = callback('reduce', given);
  return (_key, value, aggregate) => (aggregate === null ? value : reducer(aggregate, value));
}

export function folding(initializer: unknown, given: unknown): Fold {
  const [initial, aggregator] = [callback('aggregate', initializer), callback('aggregate', given)];
  return (key, value, aggregate) => aggregator(key, value, aggregate ?? initial());
}
