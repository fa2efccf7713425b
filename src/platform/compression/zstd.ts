import { promisify } from 'node:util';
import type { Codec } from '../../ports/compression';
import { loadPackage } from '../load-package';
import { chunkBytesFor } from './chunk-size';
import {
  type CreateDecoder,
  inflateOnLoop,
  inflateOnPool,
  joinedInTurns,
  POOL_CHUNK_BYTES,
  type ZlibCallback,
  type ZlibOptions,
} from './zlib-calls';
import { parseZstdPayload } from './zstd-frames';
import { lightZstdDecoder } from './zstd-light';
import { outgrows } from './zstd-measure';
import { WasmZstd } from './zstd-wasm';

/** What node:zlib has had since Node 22.15. */
interface ZlibWithZstd {
  zstdDecompressSync: (source: Buffer, options: ZlibOptions) => Buffer;
  createZstdDecompress: CreateDecoder;
  zstdCompress: (
    source: Buffer,
    options: ZlibOptions & { params: Record<number, number> },
    callback: ZlibCallback,
  ) => void;
  constants: { ZSTD_c_compressionLevel: number };
}

const DEFAULT_LEVEL = 3;

export function zstdCodec(): Codec {
  const zlib = loadPackage('node:zlib') as object;
  return 'zstdCompress' in zlib ? nativeZstd(zlib as ZlibWithZstd) : new WasmZstd();
}

function nativeZstd(zlib: ZlibWithZstd): Codec {
  const compress = promisify(zlib.zstdCompress);
  return {
    decompressSync: lightZstdDecoder((source, limitBytes) => {
      const payload = parseZstdPayload(source, limitBytes);
      if (typeof payload === 'string') return payload;
      const [frame] = payload.frames;
      if (frame === undefined || payload.frames.length > 1) return 'heavy';
      return inflateOnLoop(zlib.zstdDecompressSync, frame, limitBytes);
    }),

    async decompress(source, limitBytes) {
      const payload = parseZstdPayload(source, limitBytes);
      if (typeof payload === 'string') return payload;
      if (await outgrows(source, payload, limitBytes)) return 'too-large';
      const pieces: Buffer[] = [];
      let leftBytes = limitBytes;
      for (const frame of payload.frames) {
        const piece = await inflateOnPool(zlib.createZstdDecompress, frame, leftBytes);
        if (typeof piece === 'string' || payload.frames.length === 1) return piece;
        pieces.push(piece);
        leftBytes -= piece.length;
      }
      return joinedInTurns(pieces);
    },

    compress: (source, level = DEFAULT_LEVEL) =>
      compress(source, {
        chunkSize: chunkBytesFor(source, POOL_CHUNK_BYTES),
        params: { [zlib.constants.ZSTD_c_compressionLevel]: level },
      }),
  };
}
