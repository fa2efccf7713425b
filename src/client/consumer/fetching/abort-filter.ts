import { isControl, isTransactional, lastOffsetOf, producerIdOf } from '../../../protocol/records/batch-header';

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

/** Tells which batches of one fetch the user must not see: markers, and the records of aborted transactions. */
export class AbortFilter {
  /** Those that begin after the batches seen so far, latest first. */
  private readonly later: AbortedTransaction[];
  private readonly abortingProducers = new Set<number>();

  constructor(aborts: readonly AbortedTransaction[]) {
    this.later = aborts.toSorted((left, right) => right.firstOffset - left.firstOffset);
  }

  /** Call it once for each batch, in order. */
  hides(bytes: Buffer, at: number): boolean {
    if (!isTransactional(bytes, at)) return isControl(bytes, at);
    const { later, abortingProducers } = this;
    const lastOffset = lastOffsetOf(bytes, at);
    for (let next = later.at(-1); next !== undefined && next.firstOffset <= lastOffset; next = later.at(-1)) {
      abortingProducers.add(next.producerId);
      later.pop();
    }
    if (!isControl(bytes, at)) return abortingProducers.has(producerIdOf(bytes, at));
    abortingProducers.delete(producerIdOf(bytes, at));
    return true;
  }
}
