import { lastOffsetOf } from '../protocol/records/batch-header';
import type { Segment } from './segment';

/**
 * Reads the batch that holds the offset, or else the next one, and rejects with a LogDamageError unless it is sound.
 * No checksum covers a batch's offset, so this takes in the batches on either side, which bound it.
 */
export async function spotCheck(segment: Segment, offset: number): Promise<void> {
  const offsetBefore = offset - 1;
  // The cache may drop the index again before we are back.
  while (!segment.isIndexLoadedFor(offsetBefore)) await segment.loadIndex();
  let batchesLeft = 2;
  const { from } = segment.positionsAround(offsetBefore);
  await segment.scan(from, segment.sizeBytes, (buffer, at) => lastOffsetOf(buffer, at) < offset || --batchesLeft > 0);
}
