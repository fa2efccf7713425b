import type { CoordinatorLog } from '../coordinator/coordinator-log';
import type { TopicPolicy } from '../metadata/topic-policy';
import type { Clock } from '../ports/clock';
import { DiskError } from '../ports/disk';
import { ErrorCode, errorNameOf } from '../protocol/error-codes';
import { batchSizeOf, LOG_OVERHEAD_BYTES } from '../protocol/records/batch-header';
import type { Marker } from '../protocol/records/control-batch';
import type { Leader } from '../replication/leader';
import { waitAtMost } from '../replication/offset-waiters';

/** A partition that we lead, as a coordinator sees it. */
export class LeaderLog implements CoordinatorLog {
  constructor(
    private readonly leader: Leader,
    private readonly policy: () => TopicPolicy,
    private readonly clock: Clock,
  ) {}

  get epoch(): number {
    return this.leader.epoch;
  }

  get startOffset(): number {
    return this.leader.log.logStartOffset;
  }

  get endOffset(): number {
    return this.leader.log.logEndOffset;
  }

  get maxBatchBytes(): number {
    const { maxMessageBytes, segmentBytes } = this.policy();
    return Math.min(maxMessageBytes, segmentBytes);
  }

  async read(offset: number, maxBytes: number): Promise<Buffer> {
    const { log } = this.leader;
    const { errorCode, region } = await log.read(offset, maxBytes, true, 'log-end');
    if (errorCode !== ErrorCode.NONE)
      throw new Error(`Reading offset ${offset} gave ${errorNameOf(errorCode) ?? errorCode}`);
    if (region === null) return Buffer.alloc(0);
    try {
      const bytes = Buffer.allocUnsafeSlow(region.length);
      return wholeBatches(bytes, await region.file.read(bytes, 0, region.length, region.position));
    } catch (error) {
      if (error instanceof DiskError) log.readFailed(error, region.file);
      throw error;
    } finally {
      region.file.release();
    }
  }

  suspectDamageAt(offset: number): void {
    this.leader.suspectDamageAt(offset);
  }

  append(batch: Buffer): ErrorCode {
    const { leader } = this;
    if (leader.closedWith !== ErrorCode.NONE) return leader.closedWith;
    return leader.isUnderMinimumIsr ? ErrorCode.NOT_ENOUGH_REPLICAS : leader.append(batch).errorCode;
  }

  onMarker(listener: (marker: Marker) => void): void {
    this.leader.onMarker = listener;
  }

  whenCommitted(endOffset: number, timeoutMs: number, done: (errorCode: ErrorCode) => void): void {
    waitAtMost(this.clock, timeoutMs, (answer) => this.leader.whenCommitted(endOffset, answer), done);
  }
}

function wholeBatches(bytes: Buffer, length: number): Buffer {
  let end = 0;
  while (end + LOG_OVERHEAD_BYTES <= length) {
    const size = batchSizeOf(bytes, end);
    if (size <= LOG_OVERHEAD_BYTES || end + size > length) break;
    end += size;
  }
  return bytes.subarray(0, end);
}
