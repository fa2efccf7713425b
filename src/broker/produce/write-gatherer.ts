import { groupBy } from '../../base/group-by';
import type { Clock } from '../../ports/clock';
import type { Leader } from '../../replication/leader';
import type { PartitionWrite } from './partition-write';

export const MAX_GATHERED_BYTES = 512 * 1024;
export const MAX_GATHERED_BATCHES = 1024;
/** For a larger one, the copy costs as much as a shared write saves. */
export const MAX_GATHERED_BATCH_BYTES = 64 * 1024;

/** It hears one of the two for each batch, in the order of their coming. `batch` is reused afterwards. */
export interface BatchOwner {
  /** The batch is in the log, and has been given its offset. */
  appendedWithOthers(write: PartitionWrite, leader: Leader, batch: Buffer): void;
  /** Nothing has been decided. */
  takeAlone(write: PartitionWrite, leader: Leader, batch: Buffer): void;
}

interface Gathered {
  readonly owner: BatchOwner;
  readonly write: PartitionWrite;
  readonly leader: Leader;
  /** Its place in the buffer. */
  start: number;
  readonly length: number;
  isAppended: boolean;
}

/**
 * Holds small batches until the event loop has read all that has arrived, so that those of one partition share a write.
 * The kernel takes half as long for a byte that way. Nothing is decided or answered before a batch is written.
 */
export class WriteGatherer {
  private gathered: Gathered[] = [];
  /** The batches as they came, and behind them room to put each partition's end to end. */
  private buffer: Buffer | undefined;
  private usedBytes = 0;
  private isTurnQueued = false;

  constructor(private readonly clock: Clock) {}

  /** Copies the batch, which is valid and within `MAX_GATHERED_BATCH_BYTES`. */
  add(owner: BatchOwner, write: PartitionWrite, leader: Leader, batch: Buffer): void {
    const { length } = batch;
    if (this.usedBytes + length > MAX_GATHERED_BYTES || this.gathered.length === MAX_GATHERED_BATCHES) this.flush();
    (this.buffer ??= Buffer.allocUnsafeSlow(2 * MAX_GATHERED_BYTES)).set(batch, this.usedBytes);
    this.gathered.push({ owner, write, leader, start: this.usedBytes, length, isAppended: false });
    this.usedBytes += length;
    leader.beforeClose = this.flush;
    if (this.isTurnQueued) return;
    this.isTurnQueued = true;
    this.clock.nextTurn(this.endTurn);
  }

  /** Call it before deciding on a batch that isn't gathered, which would otherwise overtake these. */
  readonly flush = (): void => {
    const { gathered, buffer } = this;
    if (buffer === undefined || gathered.length === 0) return;
    this.gathered = [];
    for (const [leader, run] of groupBy(gathered, leaderOf)) if (run.length > 1) this.appendRun(leader, run, buffer);
    // A connection's requests came together, so in this order their replies share a write too.
    for (const { owner, write, leader, start, length, isAppended } of gathered) {
      const batch = buffer.subarray(start, start + length);
      if (isAppended) owner.appendedWithOthers(write, leader, batch);
      else owner.takeAlone(write, leader, batch);
    }
    this.usedBytes = 0;
  };

  private readonly endTurn = (): void => {
    this.isTurnQueued = false;
    this.flush();
  };

  private appendRun(leader: Leader, run: readonly Gathered[], buffer: Buffer): void {
    const runStart = this.usedBytes;
    for (const each of run) {
      buffer.copyWithin(this.usedBytes, each.start, each.start + each.length);
      each.start = this.usedBytes;
      this.usedBytes += each.length;
    }
    const appendedEnd = runStart + leader.appendRun(buffer.subarray(runStart, this.usedBytes));
    for (const each of run) each.isAppended = each.start < appendedEnd;
  }
}

function leaderOf({ leader }: Gathered): Leader {
  return leader;
}
