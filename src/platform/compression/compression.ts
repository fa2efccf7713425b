import { JobLimiter } from '../../base/job-limiter';
import type { Codec, CodecName, Compression } from '../../ports/compression';
import { freeNow } from './free-now';
import { gzipCodec } from './gzip';
import { lz4Codec } from './lz4';
import { snappyCodec } from './snappy';
import { zstdCodec } from './zstd';

/** Bounds memory, and leaves half of Node's four pool threads to the disk. */
const MAX_RUNNING_JOBS = 2;
/** A result this large shares its memory with nothing. */
const MIN_DISCARDED_BYTES = 8 * 1024 * 1024;

const LOADERS: Record<CodecName, () => Codec> = {
  gzip: gzipCodec,
  snappy: snappyCodec,
  lz4: lz4Codec,
  zstd: zstdCodec,
};

class SystemCompression implements Compression {
  private readonly loaded: Partial<Record<CodecName, Codec>> = {};
  private readonly jobs = new JobLimiter(MAX_RUNNING_JOBS);

  codec(name: CodecName): Codec {
    return (this.loaded[name] ??= this.limited(LOADERS[name]()));
  }

  /** By now it is old, and would wait for a full collection. */
  discard({ buffer, length }: Buffer): void {
    if (length >= MIN_DISCARDED_BYTES) freeNow(buffer);
  }

  private limited(codec: Codec): Codec {
    return {
      decompressSync: (source, limitBytes) => codec.decompressSync(source, limitBytes),
      decompress: (source, limitBytes) => this.jobs.run(() => codec.decompress(source, limitBytes)),
      compress: (source, level) => this.jobs.run(() => codec.compress(source, level)),
    };
  }
}

/** One for the process, as the thread pool is. */
export const systemCompression: Compression = new SystemCompression();
