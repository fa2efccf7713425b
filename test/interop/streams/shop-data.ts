import type { Random } from '../../../src/ports/random';
import type { Outgoing } from '../transactions/commands';

export const PARTITIONS = [0, 1];
export const INPUTS = ['orders', 'payments'] as const;
export const OUTPUTS = ['orders-per-minute', 'paid-orders', 'spending'] as const;
export type Output = (typeof OUTPUTS)[number];

const MINUTE_MS = 60_000;
const PAYMENT_TERM_MS = 10_000;

export interface Order {
  readonly id: string;
  readonly customer: string;
  readonly product: string;
  readonly timestamp: number;
  readonly payment: { readonly amount: number; readonly timestamp: number } | undefined;
}

/** Orders come out of order by up to a minute. Some are paid too late, one in ten at the last moment, and some never. */
export function randomOrder(number: number, startMs: number, random: Random): Order {
  const timestamp = startMs + number * 200 + random.below(MINUTE_MS);
  const delayMs = random.below(10) === 0 ? PAYMENT_TERM_MS : random.below(1.25 * PAYMENT_TERM_MS);
  return {
    id: `order-${number}`,
    customer: `customer-${random.below(12)}`,
    product: `product-${random.below(6)}`,
    timestamp,
    payment: random.below(8) === 0 ? undefined : { amount: 1 + random.below(500), timestamp: timestamp + delayMs },
  };
}

/** What each output topic says in the end, by key. */
type Results = Record<Output, Record<string, unknown>>;

function grouped<T>(pairs: readonly (readonly [string, T])[]): Record<string, T[]> {
  const groups: Record<string, T[]> = {};
  for (const [key, value] of pairs) (groups[key] ??= []).push(value);
  return groups;
}

const mapValues = <T, U>(groups: Record<string, T>, change: (value: T) => U) =>
  Object.fromEntries(Object.entries(groups).map(([key, value]) => [key, change(value)]));

const ascending = (numbers: readonly number[]) => numbers.toSorted((a, b) => a - b);

/** The offline calculation. Every update counts, so a record that is processed twice shows even if it's overwritten. */
export function calculatedResults(orders: readonly Order[]): Results {
  const windows = orders.map(
    ({ product, timestamp }) => [`${product} ${timestamp - (timestamp % MINUTE_MS)}`, 1] as const,
  );
  const paid = orders.flatMap(({ id, customer, timestamp, payment }) =>
    payment && payment.timestamp - timestamp <= PAYMENT_TERM_MS ? [{ id, customer, amount: payment.amount }] : [],
  );
  return {
    'orders-per-minute': mapValues(grouped(windows), (all) => all.map((_, index) => String(index + 1))),
    'paid-orders': grouped(paid.map(({ id, customer, amount }) => [id, `${customer} ${amount}`])),
    spending: mapValues(grouped(paid.map(({ customer, amount }) => [customer, amount])), ascending),
  };
}

/** The order of a customer's payments depends on timing, so a running sum is judged by its steps. */
export function resultsIn(outputs: Record<Output, readonly Outgoing[]>): Results {
  const updates = (topic: Output) => grouped(outputs[topic].map(({ key, value }) => [key, value]));
  const steps = (sums: (string | null)[]) => sums.map((sum, index) => Number(sum) - Number(sums[index - 1] ?? 0));
  return {
    'orders-per-minute': updates('orders-per-minute'),
    'paid-orders': updates('paid-orders'),
    spending: mapValues(updates('spending'), (sums) => ascending(steps(sums))),
  };
}
