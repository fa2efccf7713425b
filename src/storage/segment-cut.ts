import { TEMPORARY_SUFFIX } from '../ports/whole-files';
import { baseOffsetOf, BatchField, lastOffsetOf, leaderEpochOf } from '../protocol/records/batch-header';
import { scanBatches } from './batch-scan';
import type { LogContext } from './log-context';
import { syncFile } from './partition-folder';
import type { Segment } from './segment';
import { copySpans } from './span-copy';
import { hasFault } from './storage-errors';

// Cutting a file in place zeroes the rest of its last page, also in a reply that the kernel has yet to deliver.
// Closing the connection can't take those bytes back, so where a receiver might believe them, the file is replaced.

/** Every page size is a multiple of it. */
const SMALLEST_PAGE_BYTES = 4096;
/** The kernel may cache a file in far larger pages, and zeroes all the rest of one. */
const LARGEST_PAGE_BYTES = 16 * 1024 * 1024;

/** Durably makes the segment's file as short as the segment. `dropsCommitted`: a consumer may be getting the rest. */
export async function cutFile(segment: Segment, dropsCommitted: boolean, context: LogContext): Promise<void> {
  const { folder, host } = context;
  const { sizeBytes } = segment;
  if (sizeBytes === 0) return replaceFile(segment, context);
  const needsCopy = dropsCommitted || (await couldZerosMisleadFollower(segment, context));
  if (needsCopy && !folder.reserve.isSpent && host.disk.space(folder.path).usableBytes > 2 * sizeBytes) {
    try {
      await replaceFile(segment, context);
      return;
    } catch (error) {
      if (!hasFault(error, 'full')) throw error;
      folder.discard(segment.fileName + TEMPORARY_SUFFIX);
    }
  }
  segment.file.truncate(sizeBytes);
  await syncFile(segment.file);
}

async function replaceFile(segment: Segment, { folder }: LogContext): Promise<void> {
  const { fileName, sizeBytes } = segment;
  await copySpans(folder, fileName, [{ from: 0, to: sizeBytes }], fileName + TEMPORARY_SUFFIX);
  segment.closeFile();
  folder.rename(fileName + TEMPORARY_SUFFIX, fileName);
}

/**
 * Zeros spoil a batch unless they end before its magic byte, and then they only lower its offset or its epoch.
 * A follower sees that too, if the batch should have gone on from the one before it in both.
 */
async function couldZerosMisleadFollower(segment: Segment, { host }: LogContext): Promise<boolean> {
  const dropped = { from: segment.sizeBytes, to: segment.file.size() };
  // The first batch that is dropped may be the first that a follower gets.
  let before = { endOffset: NaN, epoch: NaN };
  let couldMislead = false;
  await scanBatches(segment, dropped, host.crc32c, (buffer, at, position) => {
    const epoch = leaderEpochOf(buffer, at);
    const goesOn = baseOffsetOf(buffer, at) === before.endOffset && epoch === before.epoch;
    couldMislead = !goesOn && SMALLEST_PAGE_BYTES - (position % SMALLEST_PAGE_BYTES) <= BatchField.magic;
    before = { endOffset: lastOffsetOf(buffer, at) + 1, epoch };
    return !couldMislead && position < dropped.from + LARGEST_PAGE_BYTES;
  });
  return couldMislead;
}
