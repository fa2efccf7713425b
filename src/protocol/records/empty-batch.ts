import type { Crc32c } from '../../ports/checksum';
import {
  baseOffsetOf,
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  BatchField,
  batchSizeOf,
  hasValidCrc,
  lastOffsetOf,
  leaderEpochOf,
  LOG_OVERHEAD_BYTES,
  NO_TIMESTAMP,
  producerIdOf,
  recordCountOf,
  renewCrc,
  stampBatch,
  writeInt64,
} from './batch-header';

// Compaction leaves batches with no records where a log would else lose track of its offsets, epochs or producers.

/** The offsets from `baseOffset` to `lastOffset`, all written in one leader epoch. */
export interface OffsetRun {
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly leaderEpoch: number;
}

export function offsetRunOf(buffer: Buffer, at: number): OffsetRun {
  return {
    baseOffset: baseOffsetOf(buffer, at),
    lastOffset: lastOffsetOf(buffer, at),
    leaderEpoch: leaderEpochOf(buffer, at),
  };
}

/** A filler stands for a run of batches that compaction has removed. */
export function isFiller(buffer: Buffer, at: number): boolean {
  return recordCountOf(buffer, at) === 0 && producerIdOf(buffer, at) < 0;
}

export function buildFiller(run: OffsetRun, crc32c: Crc32c): Buffer {
  const batch = emptyBatch(run);
  // The producer's id, its epoch and the sequence are all −1.
  batch.fill(0xff, BatchField.producerId, BatchField.recordCount);
  renewCrc(batch, 0, crc32c);
  return batch;
}

/** Keeps the batch's offsets and sequences. It is part of no transaction, so it needs no marker. */
export function withoutRecords(buffer: Buffer, at: number, crc32c: Crc32c): Buffer {
  const batch = emptyBatch(offsetRunOf(buffer, at));
  buffer.copy(batch, BatchField.producerId, at + BatchField.producerId, at + BatchField.recordCount);
  renewCrc(batch, 0, crc32c);
  return batch;
}

/** If the batches begin with a sound filler that holds the offset, it is changed in place to begin there. */
export function trimLeadingFiller(batches: Buffer, offset: number, crc32c: Crc32c): void {
  if (batches.length < BATCH_HEADER_BYTES || baseOffsetOf(batches, 0) >= offset || !isFiller(batches, 0)) return;
  const run = offsetRunOf(batches, 0);
  if (run.lastOffset < offset || batchSizeOf(batches, 0) !== BATCH_HEADER_BYTES) return;
  if (hasValidCrc(batches, 0, crc32c)) buildFiller({ ...run, baseOffset: offset }, crc32c).copy(batches);
}

/** It has no timestamps, so that no search by time ends at it. */
function emptyBatch({ baseOffset, lastOffset, leaderEpoch }: OffsetRun): Buffer {
  const batch = Buffer.allocUnsafe(BATCH_HEADER_BYTES).fill(0);
  stampBatch(batch, 0, baseOffset, leaderEpoch);
  batch.writeInt32BE(BATCH_HEADER_BYTES - LOG_OVERHEAD_BYTES, BatchField.length);
  batch.writeInt8(BATCH_MAGIC, BatchField.magic);
  batch.writeInt32BE(lastOffset - baseOffset, BatchField.lastOffsetDelta);
  writeInt64(batch, BatchField.baseTimestamp, NO_TIMESTAMP);
  writeInt64(batch, BatchField.maxTimestamp, NO_TIMESTAMP);
  return batch;
}
