import type { Batch } from './batches';

/** A batch as its leader wrote it. */
interface Original {
  readonly batch: Batch;
  /** The one before it in that leader's log. */
  readonly previous: Original | undefined;
  readonly writtenAtMs: number;
}

/** One leader writes each offset once, so an epoch and an offset name one batch on all disks. */
export const placeOf = (leaderEpoch: number, offset: number) => leaderEpoch * 2 ** 20 + offset;
const lastPlaceOf = ({ leaderEpoch, endOffset }: Batch) => placeOf(leaderEpoch, endOffset - 1);

/**
 * All that was ever written to a compacted partition, committed or not. Each batch points to the one before it, so the
 * last batch of a replica tells what its log would hold if nothing had been cleaned.
 */
export class Lineage {
  private readonly originals = new Map<number, Original>();
  private readonly highestOffsetsByKey = new Map<string | null, number>();

  add(batch: Batch, previous: Batch | undefined, writtenAtMs: number) {
    this.originals.set(lastPlaceOf(batch), { batch, previous: previous && this.originalOf(previous), writtenAtMs });
    if (batch.kind === 'marker') return;
    for (const { key, offset } of batch.records) {
      this.highestOffsetsByKey.set(key, Math.max(offset, this.highestOffsetsByKey.get(key) ?? 0));
    }
  }

  /** For a filler, the last batch that it stands for. */
  originalOf(batch: Batch) {
    return this.originals.get(lastPlaceOf(batch));
  }

  /** The whole log that ends with this batch, from the batch that holds `fromOffset`. */
  upTo(last: Batch | undefined, fromOffset = 0) {
    const log: Batch[] = [];
    for (let at = last && this.originalOf(last); at && at.batch.endOffset > fromOffset; at = at.previous) {
      log.push(at.batch);
    }
    return log.reverse();
  }

  /** Whether any leader has written the key at a higher offset. */
  isOverwritten(key: string | null, offset: number) {
    return this.highestOffsetsByKey.get(key)! > offset;
  }
}
