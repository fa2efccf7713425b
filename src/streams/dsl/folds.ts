import type { Serde } from '../../client/api/serde';
import { serdes } from '../../client/serdes';
import type { Fold } from '../operators/aggregates';
import { callback } from '../operators/callbacks';

/** A number, written as Java's Long. */
export const COUNT_SERDE: Serde<unknown> = {
  serialize: (count, topic) => serdes.int64.serialize(count as number, topic),
  deserialize: (bytes, topic) =>
    bytes.length === 8
      ? bytes.readInt32BE(0) * 2 ** 32 + bytes.readUInt32BE(4)
      : serdes.int64.deserialize(bytes, topic),
};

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
