import type { LogSurroundings, ScannableSegment } from '../log-context';
import { ClosedError } from '../storage-errors';
import { AbortIndex, NO_ABORTS } from './abort-index';
import { UnstableTransactions } from './unstable-transactions';

/**
 * The entries for the markers in a segment's first `sizeBytes`, from the batches themselves. None of their transactions
 * began below `firstOffset`. It rejects with a DiskError.
 */
export async function rebuildAborts(
  log: LogSurroundings,
  segment: ScannableSegment,
  { firstOffset, sizeBytes }: { readonly firstOffset: number; readonly sizeBytes: number },
): Promise<AbortIndex> {
  // The scan may not see the start of a transaction that is open now, and that may yet be aborted in this segment.
  const stableOffset = log.firstUnstableOffset;
  const transactions = await transactionsBefore(log, segment, firstOffset);
  const rebuilt = new AbortIndex(NO_ABORTS);
  await segment.scan(0, sizeBytes, (buffer, at, position) => {
    const aborted = transactions.addBatch(buffer, at, position);
    if (aborted) rebuilt.add({ ...aborted, lastStableOffset: Math.min(aborted.lastStableOffset, stableOffset) });
    transactions.settleBelow(Infinity);
    return true;
  });
  return rebuilt;
}

async function transactionsBefore(
  log: LogSurroundings,
  segment: ScannableSegment,
  firstOffset: number,
): Promise<UnstableTransactions> {
  const earlier = log.segments.filter((each) => each.endOffset > firstOffset && each.baseOffset < segment.baseOffset);
  try {
    return await transactionsAfter(earlier, Infinity);
  } catch (error) {
    // Retention or the cleaner took one from under the scan.
    const isOvertaken = error instanceof ClosedError && earlier.some((each) => !log.segments.includes(each));
    if (isOvertaken) return transactionsBefore(log, segment, firstOffset);
    throw error;
  }
}

/** Reads the segments whole. It rejects with a DiskError. */
export async function transactionsAfter(
  segments: readonly ScannableSegment[],
  highWatermark: number,
): Promise<UnstableTransactions> {
  const transactions = new UnstableTransactions();
  for (const segment of segments) {
    await segment.scan(0, segment.sizeBytes, (buffer, at, position) => {
      transactions.addBatch(buffer, at, position);
      transactions.settleBelow(highWatermark);
      return true;
    });
  }
  return transactions;
}
