import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  BatchField,
  batchSizeOf,
  lastOffsetDeltaOf,
  magicOf,
} from '../../../protocol/records/batch-header';
import type { ReadOnlyFile } from './read-only-file';

/** Above any request that a broker takes by default. A damaged length must not decide how much memory is used. */
const MAX_BATCH_MIB = 128;
const SMALLEST_OLD_MESSAGE_BYTES = 26;

/** The header of a batch that lies wholly within the file, or why there is none at that position. */
export async function headerAt(file: ReadOnlyFile, position: number): Promise<Buffer | string> {
  const bytesLeft = file.size - position;
  if (position < 0 || bytesLeft <= 0) return `the segment has only ${file.size} bytes`;
  const header = await file.read(position, Math.min(bytesLeft, BATCH_HEADER_BYTES));
  if (bytesLeft <= BatchField.magic) return `the last ${bytesLeft} bytes are too few for a batch`;
  const sizeBytes = batchSizeOf(header, 0);
  if (sizeBytes > bytesLeft) return `a batch claims ${sizeBytes} bytes, but the file has only ${bytesLeft} more`;
  const magic = magicOf(header, 0);
  if (magic < BATCH_MAGIC && sizeBytes >= SMALLEST_OLD_MESSAGE_BYTES) {
    return `a batch has magic ${magic}, so it is damaged, or in a format from before Kafka 0.11 that this tool doesn't read`;
  }
  if (sizeBytes < BATCH_HEADER_BYTES) return `a batch claims ${sizeBytes} bytes, which is less than its header`;
  if (sizeBytes <= MAX_BATCH_MIB * 1024 * 1024) return header;
  return `a batch claims ${sizeBytes} bytes, which is over the limit of ${MAX_BATCH_MIB} MiB`;
}

/** With all its bits, which a damaged one may use. */
export function exactLastOffsetOf(header: Buffer): bigint {
  return BigInt.asIntN(64, header.readBigInt64BE(BatchField.baseOffset) + BigInt(lastOffsetDeltaOf(header, 0)));
}
