import { DiskError } from '../ports/disk';
import { syncFile, type PartitionFolder } from './partition-folder';
import type { Span } from './salvage';

const COPY_BYTES = 1024 * 1024;

/** Makes the file `to` these bytes of the file `from`, and syncs it. */
export async function copySpans(
  folder: PartitionFolder,
  from: string,
  spans: readonly Span[],
  to: string,
): Promise<void> {
  const buffer = Buffer.allocUnsafeSlow(COPY_BYTES);
  const source = folder.open(from);
  try {
    const target = folder.create(to);
    try {
      target.truncate(0);
      let copiedBytes = 0;
      for (const span of spans) {
        for (let position = span.from; position < span.to; position += COPY_BYTES) {
          const length = Math.min(COPY_BYTES, span.to - position);
          const filledBytes = await source.read(buffer, 0, length, position);
          folder.checkOpen();
          if (filledBytes < length) throw new DiskError('failed', `${source.path} shrank while it was copied`);
          target.writeSync(buffer, 0, length, copiedBytes);
          copiedBytes += length;
        }
      }
      await syncFile(target);
    } finally {
      target.close();
    }
  } finally {
    source.close();
  }
}
