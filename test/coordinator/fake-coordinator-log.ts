import type { CoordinatorLog } from '../../src/coordinator/coordinator-log';
import { crc32c } from '../../src/platform/checksum';
import type { Clock } from '../../src/ports/clock';
import { ErrorCode } from '../../src/protocol/error-codes';
import { lastOffsetOf, recordCountOf, stampBatch } from '../../src/protocol/records/batch-header';
import { buildMarker, type Marker } from '../../src/protocol/records/control-batch';

export class FakeCoordinatorLog implements CoordinatorLog {
  epoch = 0;
  batches: Buffer[] = [];
  endOffset: number;
  maxBatchBytes = 1024 * 1024;
  /** What every append returns. */
  refusal: ErrorCode = ErrorCode.NONE;
  failsReads = false;
  /** While set, nothing is committed until `commit`. */
  holdsCommits = false;
  readonly reads: { offset: number; bytes: number }[] = [];
  private committedOffset: number;
  private markerListener: ((marker: Marker) => void) | undefined;
  private readonly waiting = new Set<(errorCode: ErrorCode) => void>();

  constructor(
    private readonly clock: Clock,
    readonly startOffset = 0,
  ) {
    this.endOffset = this.committedOffset = startOffset;
  }

  get committedBatches() {
    return this.batches.filter((batch) => lastOffsetOf(batch, 0) < this.committedOffset);
  }

  suspectDamageAt() {}

  async read(offset: number, maxBytes: number) {
    const taken: Buffer[] = [];
    let bytes = 0;
    for (const batch of this.batches) {
      if (lastOffsetOf(batch, 0) < offset) continue;
      if (taken.length > 0 && bytes + batch.length > maxBytes) break;
      taken.push(batch);
      bytes += batch.length;
    }
    this.reads.push({ offset, bytes });
    if (this.failsReads) throw new Error('The disk failed');
    return Buffer.concat(taken);
  }

  append(batch: Buffer): ErrorCode {
    if (this.refusal !== ErrorCode.NONE) return this.refusal;
    if (batch.length > this.maxBatchBytes) throw new Error('The coordinator appended a batch over the limit');
    const copy = Buffer.from(batch);
    stampBatch(copy, 0, this.endOffset, 0);
    this.batches.push(copy);
    this.endOffset += recordCountOf(copy, 0);
    if (!this.holdsCommits) this.commit();
    return ErrorCode.NONE;
  }

  onMarker(listener: (marker: Marker) => void) {
    this.markerListener = listener;
  }

  appendMarker(marker: Marker) {
    this.append(buildMarker(marker, this.clock.nowMs(), crc32c));
    this.markerListener?.(marker);
  }

  whenCommitted(endOffset: number, timeoutMs: number, done: (errorCode: ErrorCode) => void) {
    if (endOffset <= this.committedOffset) return done(ErrorCode.NONE);
    const finish = (errorCode: ErrorCode) => {
      timer.cancel();
      this.waiting.delete(finish);
      done(errorCode);
    };
    const timer = this.clock.after(timeoutMs, () => finish(ErrorCode.REQUEST_TIMED_OUT));
    this.waiting.add(finish);
  }

  commit() {
    this.committedOffset = this.endOffset;
    for (const finish of [...this.waiting]) finish(ErrorCode.NONE);
  }

  get isAwaited() {
    return this.waiting.size > 0;
  }

  /** As when another leader's log wins. */
  loseUncommitted(errorCode: ErrorCode = ErrorCode.NOT_LEADER_OR_FOLLOWER) {
    this.batches = this.committedBatches;
    this.endOffset = this.committedOffset;
    for (const finish of [...this.waiting]) finish(errorCode);
  }
}
