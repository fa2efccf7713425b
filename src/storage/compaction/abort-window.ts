import { baseOffsetOf, isTransactional, producerIdOf } from '../../protocol/records/batch-header';
import type { LogState } from '../log-state';
import type { AbortedTransaction } from '../transactions/abort-index';
import { abortedBetween } from '../transactions/aborted-between';

/** Bounds the aborted transactions in memory, however many the log has. */
const WINDOW_OFFSETS = 65_536;

/** Tells the batches of aborted transactions, for one walk up a log's stable part. */
export class AbortWindow {
  private endOffset = -1;
  /** The latest first. */
  private readonly byProducer = new Map<number, AbortedTransaction[]>();

  constructor(private readonly state: LogState) {}

  /** For a batch of records, not a marker. */
  isAborted(buffer: Buffer, at: number): boolean | Promise<boolean> {
    if (!isTransactional(buffer, at)) return false;
    const offset = baseOffsetOf(buffer, at);
    const producerId = producerIdOf(buffer, at);
    if (offset < this.endOffset) return this.covers(producerId, offset);
    return this.moveTo(offset).then(() => this.covers(producerId, offset));
  }

  private covers(producerId: number, offset: number): boolean {
    const transactions = this.byProducer.get(producerId) ?? [];
    while ((transactions.at(-1)?.lastOffset ?? Infinity) < offset) transactions.pop();
    return (transactions.at(-1)?.firstOffset ?? Infinity) <= offset;
  }

  private async moveTo(offset: number): Promise<void> {
    this.endOffset = offset + WINDOW_OFFSETS;
    this.byProducer.clear();
    for (const aborted of (await abortedBetween(this.state.segments, offset, this.endOffset)).reverse()) {
      const transactions = this.byProducer.get(aborted.producerId);
      if (transactions === undefined) this.byProducer.set(aborted.producerId, [aborted]);
      else transactions.push(aborted);
    }
  }
}
