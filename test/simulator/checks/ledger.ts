import { FIRST_WALL_TIME_MS } from '../world/process';
import { Signal } from '../world/signal';
import type { World } from '../world/world';
import { describeBatch, type Batch } from './batches';

const recordCountOf = (batch: Batch) => batch.endOffset - batch.baseOffset;

/** What one partition has committed, as far as any client was told: by an acks=all reply, or by a fetch. */
export class Ledger {
  readonly committed = new Signal<[Batch]>();
  /** In the order in which they became known. */
  readonly batches: Batch[] = [];
  endOffset = 0;
  /** Somebody has asked to delete the records below this. */
  deletableBelow = 0;
  /** A batch that may still be retried lies at or above each of these. */
  readonly retryFloors = new Set<{ readonly offset: number }>();
  private readonly byOffset: (Batch | undefined)[] = [];
  /** By producer id and epoch, and then by the sequence of each record. */
  private readonly bySequence = new Map<string, (Batch | undefined)[]>();
  private readonly endOffsetsByEpoch: (number | undefined)[] = [];

  constructor(
    private readonly name: string,
    private readonly retentionMs: number,
    private readonly world: World,
  ) {}

  commit(batch: Batch) {
    for (let offset = batch.baseOffset; offset < batch.endOffset; offset++) {
      const known = this.byOffset[offset];
      if (known === undefined) continue;
      if (known.crc === batch.crc && known.baseOffset === batch.baseOffset) return;
      const detail = `${this.name} committed ${describeBatch(known)}, and now ${describeBatch(batch)}`;
      return this.world.verdict.fail('committed records never change', detail);
    }
    for (let offset = batch.baseOffset; offset < batch.endOffset; offset++) this.byOffset[offset] = batch;
    this.batches.push(batch);
    this.endOffset = Math.max(this.endOffset, batch.endOffset);
    if (batch.baseSequence >= 0) this.checkSequence(batch);
    this.committed.emit(batch);
  }

  /** Whether DeleteRecords or retention may have taken the record by now. If its age isn't known, retention may. */
  mayBeGone(offset: number, timestamp = this.byOffset[offset]?.maxTimestamp ?? 0) {
    if (offset < this.deletableBelow) return true;
    if (this.retentionMs === Infinity) return false;
    const { timeline, plan } = this.world;
    const latestWallTimeMs = FIRST_WALL_TIME_MS + timeline.nowMs + plan.maxSkewMs;
    return timestamp <= latestWallTimeMs - this.retentionMs;
  }

  sawEndOffset(leaderEpoch: number, endOffset: number) {
    this.endOffsetsByEpoch[leaderEpoch] = Math.max(endOffset, this.endOffsetsByEpoch[leaderEpoch] ?? 0);
  }

  /** A deposed leader can't know what its successors have shown, so later epochs don't count. */
  endOffsetSeenUpTo(leaderEpoch: number) {
    return this.endOffsetsByEpoch.slice(0, leaderEpoch + 1).reduce<number>((most, end) => Math.max(most, end ?? 0), 0);
  }

  private checkSequence(batch: Batch) {
    const producer = `${batch.producerId}/${batch.producerEpoch}`;
    if (!this.bySequence.has(producer)) this.bySequence.set(producer, []);
    const ofProducer = this.bySequence.get(producer)!;
    const endSequence = batch.baseSequence + recordCountOf(batch);
    const [before, same, after] = [batch.baseSequence - 1, batch.baseSequence, endSequence].map((at) => ofProducer[at]);
    const clash =
      same ??
      (before && before.baseOffset > batch.baseOffset ? before : undefined) ??
      (after && after.baseOffset < batch.baseOffset ? after : undefined);
    if (clash) {
      const detail = `${this.name} committed ${describeBatch(clash)} and ${describeBatch(batch)}`;
      this.world.verdict.fail('no write is doubled or reordered', detail);
    }
    for (let sequence = batch.baseSequence; sequence < endSequence; sequence++) ofProducer[sequence] = batch;
  }
}
