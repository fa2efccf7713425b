import { promisify } from 'node:util';
import type * as Zlib from 'node:zlib';
import type { Codec } from '../../ports/compression';
import { loadPackage } from '../load-package';
import { inflateOnLoop, inflateOnPool, POOL_CHUNK_BYTES } from './zlib-calls';

export function gzipCodec(): Codec {
  const zlib = loadPackage('node:zlib') as typeof Zlib;
  const gzip = promisify(zlib.gzip);
  return {
    decompressSync: (source, limitBytes) => inflateOnLoop(zlib.gunzipSync, source, limitBytes),
    decompress: (source, limitBytes) => inflateOnPool(zlib.createGunzip, source, limitBytes),
    compress: (source, level) => gzip(source, { level, chunkSize: POOL_CHUNK_BYTES }),
  };
}
