import { promisify } from 'node:util';
import type * as Zlib from 'node:zlib';
import type { Codec } from '../../ports/compression';
import { loadPackage } from '../load-package';
import { chunkBytesFor } from './chunk-size';
import { inflateOnLoop, inflateOnPool, POOL_CHUNK_BYTES, type ZlibOptions } from './zlib-calls';

export function gzipCodec(): Codec {
  const zlib = loadPackage('node:zlib') as typeof Zlib;
  const gzip = promisify(zlib.gzip);
  const gunzipSync = (source: Buffer, options: ZlibOptions): Buffer =>
    zlib.gunzipSync(source, { ...options, chunkSize: chunkBytesFor(source, zlib.constants.Z_DEFAULT_CHUNK) });
  return {
    decompressSync: (source, limitBytes) => inflateOnLoop(gunzipSync, source, limitBytes),
    decompress: (source, limitBytes) => inflateOnPool(zlib.createGunzip, source, limitBytes),
    compress: (source, level) => gzip(source, { level, chunkSize: chunkBytesFor(source, POOL_CHUNK_BYTES) }),
  };
}
