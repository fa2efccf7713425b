import {
  baseOffsetOf,
  isControl,
  isTransactional,
  producerIdOf,
  recordCountOf,
} from '../../protocol/records/batch-header';
import { markerOf } from '../../protocol/records/control-batch';
import type { AbortedTransaction } from './abort-index';

export const NO_MARKER = -1;
/** Only a long read of a log, with its watermark far behind, gets here. */
export const MAX_ENDED_TRANSACTIONS = 10_000;

export interface UnstableTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  /** Of its first batch, in that batch's segment. */
  readonly position: number;
  /** NO_MARKER while it is open. */
  markerOffset: number;
}

/**
 * The transactions that hold a log's last stable offset back: the open ones, and those whose marker is at or above
 * the high watermark. A truncation could still take such a marker, and the outcome with it.
 */
export class UnstableTransactions {
  /** The one that began first. */
  first: UnstableTransaction | undefined;
  /** In the order in which they began. */
  readonly all: Set<UnstableTransaction>;

  private readonly openByProducer = new Map<number, UnstableTransaction>();
  /** In the order of their markers. */
  private readonly ended: UnstableTransaction[];

  /** `forgottenMarkerOffset` is the highest marker whose transaction is no longer known here. */
  constructor(
    all: readonly UnstableTransaction[] = [],
    public forgottenMarkerOffset = NO_MARKER,
  ) {
    this.all = new Set(all);
    this.first = all[0];
    for (const each of all) if (each.markerOffset === NO_MARKER) this.openByProducer.set(each.producerId, each);
    this.ended = all
      .filter(({ markerOffset }) => markerOffset !== NO_MARKER)
      .sort((left, right) => left.markerOffset - right.markerOffset);
  }

  get open(): ReadonlyMap<number, UnstableTransaction> {
    return this.openByProducer;
  }

  /** Takes note of a batch that is in the log. If that aborts a transaction, returns its entry for the index. */
  addBatch(buffer: Buffer, at: number, position: number): AbortedTransaction | undefined {
    if (!isTransactional(buffer, at)) return undefined;
    const producerId = producerIdOf(buffer, at);
    // No marker could end it.
    if (producerId < 0) return undefined;
    const open = this.openByProducer.get(producerId);
    if (isControl(buffer, at)) {
      return open && this.end(open, baseOffsetOf(buffer, at), markerOf(buffer, at)?.isCommit === false);
    }
    // The cleaner keeps a producer's last batch, emptied, for its sequence alone.
    if (open !== undefined || recordCountOf(buffer, at) === 0) return undefined;
    const begun = { producerId, firstOffset: baseOffsetOf(buffer, at), position, markerOffset: NO_MARKER };
    this.openByProducer.set(producerId, begun);
    this.all.add(begun);
    this.first ??= begun;
    return undefined;
  }

  /** Forgets those whose marker is below the high watermark. */
  settleBelow(highWatermark: number): void {
    const { ended } = this;
    for (let oldest = ended[0]; oldest !== undefined && oldest.markerOffset < highWatermark; oldest = ended[0]) {
      ended.shift();
      this.forget(oldest, oldest.markerOffset);
    }
  }

  /** As they were when the log ended at the offset. Undefined when only the log's batches can tell. */
  below(endOffset: number): UnstableTransactions | undefined {
    if (this.forgottenMarkerOffset >= endOffset) return undefined;
    const kept = [...this.all]
      .filter(({ firstOffset }) => firstOffset < endOffset)
      .map((each) => ({ ...each, markerOffset: each.markerOffset < endOffset ? each.markerOffset : NO_MARKER }));
    return new UnstableTransactions(kept, this.forgottenMarkerOffset);
  }

  private end(open: UnstableTransaction, markerOffset: number, isAbort: boolean): AbortedTransaction | undefined {
    const { producerId, firstOffset } = open;
    this.openByProducer.delete(producerId);
    open.markerOffset = markerOffset;
    if (this.ended.push(open) > MAX_ENDED_TRANSACTIONS) this.mergeOldestEnded();
    if (!isAbort) return undefined;
    const lastStableOffset = this.openByProducer.values().next().value?.firstOffset ?? markerOffset + 1;
    return { producerId, firstOffset, lastOffset: markerOffset, lastStableOffset };
  }

  /** One that spans both holds the last stable offset back at least as far, and as long. */
  private mergeOldestEnded(): void {
    const older = this.ended.shift();
    const newer = this.ended[0];
    if (older === undefined || newer === undefined) return;
    const [kept, dropped] = older.firstOffset < newer.firstOffset ? [older, newer] : [newer, older];
    kept.markerOffset = newer.markerOffset;
    this.ended[0] = kept;
    this.forget(dropped, kept.markerOffset);
  }

  private forget(transaction: UnstableTransaction, markerOffset: number): void {
    this.all.delete(transaction);
    this.forgottenMarkerOffset = Math.max(this.forgottenMarkerOffset, markerOffset);
    if (transaction === this.first) this.first = this.all.values().next().value;
  }
}
