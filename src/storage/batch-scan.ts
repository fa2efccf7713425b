import type { Crc32c } from '../ports/checksum';
import type { DiskFile } from '../ports/disk';
import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  batchSizeOf,
  hasValidCrc,
  lastOffsetDeltaOf,
  magicOf,
} from '../protocol/records/batch-header';

/** A look-up needs a few batches and a recovery needs all, so reads start small and grow. */
const FIRST_READ_BYTES = 16 * 1024;
const LARGEST_READ_BYTES = 1024 * 1024;

/** Returns whether to go on. The buffer is reused afterwards. */
export type BatchVisitor = (buffer: Buffer, at: number, position: number) => boolean | Promise<boolean>;

interface ScanEnd {
  /** After the last batch that the visitor took. */
  readonly position: number;
  /** What is there is no whole batch. */
  readonly isBroken: boolean;
}

/** Whether the header at `at` could be that of a batch which fits in `roomBytes`. */
export function isPlausibleHeader(buffer: Buffer, at: number, roomBytes: number): boolean {
  const sizeBytes = batchSizeOf(buffer, at);
  return (
    magicOf(buffer, at) === BATCH_MAGIC &&
    sizeBytes >= BATCH_HEADER_BYTES &&
    sizeBytes <= roomBytes &&
    lastOffsetDeltaOf(buffer, at) >= 0
  );
}

/** Reads the batches between two positions, off the event loop, for as long as each is whole and has the right CRC. */
export async function scanBatches(
  source: { readonly file: DiskFile },
  range: { readonly from: number; readonly to: number },
  crc32c: Crc32c,
  visit: BatchVisitor,
): Promise<ScanEnd> {
  let buffer = Buffer.alloc(0);
  let position = range.from;
  let neededBytes = BATCH_HEADER_BYTES;
  for (let readBytes = FIRST_READ_BYTES; position < range.to; readBytes = Math.min(readBytes * 2, LARGEST_READ_BYTES)) {
    const wantedBytes = Math.min(Math.max(readBytes, neededBytes), range.to - position);
    if (buffer.length < wantedBytes) buffer = Buffer.allocUnsafeSlow(wantedBytes);
    const filledBytes = await source.file.read(buffer, 0, wantedBytes, position);
    if (filledBytes < neededBytes) return { position, isBroken: true };
    for (let at = 0; ; at += neededBytes, position += neededBytes) {
      neededBytes = BATCH_HEADER_BYTES;
      if (at + neededBytes > filledBytes) break;
      if (!isPlausibleHeader(buffer, at, range.to - position)) return { position, isBroken: true };
      neededBytes = batchSizeOf(buffer, at);
      if (at + neededBytes > filledBytes) break;
      if (!hasValidCrc(buffer, at, crc32c)) return { position, isBroken: true };
      const goesOn = visit(buffer, at, position);
      if (goesOn !== true && !(await goesOn)) return { position, isBroken: false };
    }
  }
  return { position, isBroken: false };
}
