import { writeInt64 } from '../protocol/records/batch-header';

const LARGEST_INT64_AS_NUMBER = 2 ** 63 - 1024;

/** For a value that a client chose: the largest int64s, read as numbers, round up to one that doesn't fit. */
export function writeClampedInt64(buffer: Buffer, at: number, value: number): void {
  writeInt64(buffer, at, Math.min(value, LARGEST_INT64_AS_NUMBER));
}
