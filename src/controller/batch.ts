/** A broker may have this many partitions to speak of at once. Beyond it, callers are turned away and try again. */
export const MAX_BATCHED_ITEMS = 200_000;

interface Call<Item, Outcome> {
  readonly items: readonly Item[];
  readonly resolve: (outcomes: Outcome[]) => void;
}

/** Gathers the items of many calls while the controller is busy, so that they share one decision and one write. */
export class Batch<Item, Outcome> {
  private calls: Call<Item, Outcome>[] = [];
  private itemCount = 0;

  constructor(
    /** Gives an outcome for each item, in order. */
    private readonly decide: (items: readonly Item[]) => Promise<Outcome[]>,
    private readonly turnedAway: Outcome,
  ) {}

  /** Resolves in the next `flush`. */
  add(items: readonly Item[]): Promise<Outcome[]> {
    if (items.length === 0 || this.itemCount >= MAX_BATCHED_ITEMS) {
      return Promise.resolve(items.map(() => this.turnedAway));
    }
    this.itemCount += items.length;
    return new Promise((resolve) => this.calls.push({ items, resolve }));
  }

  async flush(): Promise<void> {
    const { calls } = this;
    if (calls.length === 0) return;
    this.calls = [];
    this.itemCount = 0;
    const outcomes = await this.decide(calls.flatMap(({ items }) => items));
    let start = 0;
    for (const { items, resolve } of calls) resolve(outcomes.slice(start, (start += items.length)));
  }
}
