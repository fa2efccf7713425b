import type { ByteString } from '../../ports/key-value-store';

const MAX_RUN_KEYS = 256;

/** The first index at which `isBefore` is false. */
function boundary<Item>(items: readonly Item[], isBefore: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A set of keys in order. They lie in short runs, so that an insertion moves few. */
export class SortedKeys {
  /** None is empty. */
  private readonly runs: ByteString[][] = [];

  constructor(sorted: readonly ByteString[]) {
    const step = MAX_RUN_KEYS / 2;
    for (let start = 0; start < sorted.length; start += step) this.runs.push(sorted.slice(start, start + step));
  }

  /** It must not be there yet. */
  add(key: ByteString): void {
    const index = Math.min(this.runFor(key), this.runs.length - 1);
    const run = this.runs[index];
    if (run === undefined) {
      this.runs.push([key]);
      return;
    }
    run.splice(
      boundary(run, (each) => each < key),
      0,
      key,
    );
    if (run.length > MAX_RUN_KEYS) this.runs.splice(index + 1, 0, run.splice(MAX_RUN_KEYS / 2));
  }

  /** It must be there. */
  delete(key: ByteString): void {
    const index = this.runFor(key);
    const run = this.runs[index] ?? [];
    run.splice(
      boundary(run, (each) => each < key),
      1,
    );
    if (run.length === 0) this.runs.splice(index, 1);
  }

  /** The first `limit` of those with `from <= key < to`, or the last ones, from the end. */
  between(from: ByteString, to: ByteString, limit: number, isReverse: boolean): ByteString[] {
    const [edge, step] = isReverse ? [to, -1] : [from, 1];
    const found: ByteString[] = [];
    let runIndex = Math.min(this.runFor(edge), this.runs.length - 1);
    let run = this.runs[runIndex];
    let index = boundary(run ?? [], (each) => each < edge) - Number(isReverse);
    while (run !== undefined && found.length < limit) {
      const key = run[index];
      if (key === undefined) {
        run = this.runs[(runIndex += step)];
        index = isReverse ? (run?.length ?? 0) - 1 : 0;
      } else if (key >= from && key < to) {
        found.push(key);
        index += step;
      } else break;
    }
    return found;
  }

  all(): ByteString[] {
    return this.runs.flat();
  }

  /** The first run whose last key isn't before this one. */
  private runFor(key: ByteString): number {
    return boundary(this.runs, (run) => (run[run.length - 1] ?? '') < key);
  }
}
