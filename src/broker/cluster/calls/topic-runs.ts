/**
 * Neighbouring items of one topic. A client names a topic once for any number of partitions, and so must the wire
 * between brokers, or a megabyte of request could become gigabytes.
 */
export interface TopicRun<Item> {
  readonly topic: string;
  readonly items: readonly Item[];
}

export function runsOf<Item extends { readonly topic: string }>(items: readonly Item[]): TopicRun<Item>[] {
  const runs: { topic: string; items: Item[] }[] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last?.topic === item.topic) last.items.push(item);
    else runs.push({ topic: item.topic, items: [item] });
  }
  return runs;
}

export function itemsOf<Item>(runs: readonly TopicRun<Item>[]): (Item & { topic: string })[] {
  return runs.flatMap(({ topic, items }) => items.map((item) => ({ ...item, topic })));
}
