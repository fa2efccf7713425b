/** Kafka's admin calls act on nothing that a request names twice, and answer for it once. */
export function splitRepeated<T>(items: readonly T[], keyOf: (item: T) => string): { single: T[]; repeated: T[] } {
  const byKey = new Map<string, { first: T; count: number }>();
  for (const item of items) {
    const key = keyOf(item);
    const seen = byKey.get(key);
    if (seen === undefined) byKey.set(key, { first: item, count: 1 });
    else seen.count++;
  }
  const single: T[] = [];
  const repeated: T[] = [];
  for (const { first, count } of byKey.values()) (count === 1 ? single : repeated).push(first);
  return { single, repeated };
}
