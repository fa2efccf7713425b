import type { Random } from '../../../src/ports/random';

export const APPLICATION_ID = 'revenue';
export const PARTITION_COUNT = 4;
export const MINUTE_MS = 60_000;
export const GRACE_MS = 20_000;
export const WINDOW_STORE = 'minutes';

/** The last two are in no table, so the join drops their orders. */
const BUYERS = Array.from({ length: 26 }, (_, number) => `customer-${number}`);
export const REGIONS = new Map(BUYERS.slice(0, -2).map((customer, number) => [customer, `region-${number % 7}`]));

export interface Order {
  readonly customer: string;
  readonly cents: number;
  readonly timestamp: number;
}

export interface Total {
  readonly count: number;
  readonly cents: number;
}

export interface MinuteTotal extends Total {
  readonly region: string;
  readonly start: number;
}

interface Results {
  /** `customer start region count cents`, sorted. */
  readonly minutes: string[];
  /** By region. The order of its sales depends on timing, so a running total is judged by its steps. */
  readonly steps: Record<string, string[]>;
}

const minuteLine = (customer: string | null, { start, region, count, cents }: MinuteTotal) =>
  [customer, start, region, count, cents].join(' ');

/** Out of order by up to the grace, and one in twenty by so much more that its window may have closed. */
export function randomOrder(nowMs: number, random: Random): Order {
  const delayMs = random.below(random.below(20) === 0 ? 3 * MINUTE_MS : GRACE_MS);
  return { customer: BUYERS[random.below(BUYERS.length)], cents: 1 + random.below(10_000), timestamp: nowMs - delayMs };
}

/** The offline calculation, from each partition's orders in their order. */
export function calculatedResults(partitions: readonly (readonly Order[])[]): Results & { lateCount: number } {
  const minutes: string[] = [];
  const steps: Results['steps'] = {};
  let lateCount = 0;
  for (const orders of partitions) {
    const totals = new Map<string, MinuteTotal & { customer: string }>();
    let eventTime = 0;
    const isClosed = (start: number) => start + MINUTE_MS + GRACE_MS <= eventTime;
    for (const { customer, cents, timestamp } of orders) {
      const region = REGIONS.get(customer);
      if (region === undefined) continue;
      (steps[region] ??= []).push(`1 ${cents}`);
      eventTime = Math.max(eventTime, timestamp);
      const start = timestamp - (timestamp % MINUTE_MS);
      if (isClosed(start)) {
        lateCount++;
        continue;
      }
      const total = totals.get(`${customer} ${start}`) ?? { count: 0, cents: 0 };
      totals.set(`${customer} ${start}`, {
        customer,
        region,
        start,
        count: total.count + 1,
        cents: total.cents + cents,
      });
    }
    for (const total of totals.values()) if (isClosed(total.start)) minutes.push(minuteLine(total.customer, total));
  }
  for (const each of Object.values(steps)) each.sort();
  return { minutes: minutes.sort(), steps, lateCount };
}

interface Output<Value> {
  readonly key: string | null;
  readonly value: Value | null;
}

export function resultsIn(minutes: readonly Output<MinuteTotal>[], regions: readonly Output<Total>[]): Results {
  const steps: Results['steps'] = {};
  const latest = new Map<string | null, Total>();
  for (const { key, value } of regions) {
    const before = latest.get(key) ?? { count: 0, cents: 0 };
    (steps[key!] ??= []).push(`${value!.count - before.count} ${value!.cents - before.cents}`);
    latest.set(key, value!);
  }
  for (const each of Object.values(steps)) each.sort();
  return { minutes: minutes.map(({ key, value }) => minuteLine(key, value!)).sort(), steps };
}
