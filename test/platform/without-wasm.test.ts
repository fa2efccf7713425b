import zlib from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import { lz4Codec } from '../../src/platform/compression/lz4';
import { zstdCodec } from '../../src/platform/compression/zstd';
import { WasmZstd } from '../../src/platform/compression/zstd-wasm';
import { compressWith } from '../support/batches';

const content = Buffer.from('to be or not to be, '.repeat(9));

class Refused {
  constructor() {
    throw new RangeError('Out of memory: Cannot allocate Wasm memory for new instance');
  }
}

afterEach(() => void vi.unstubAllGlobals());

test.each([
  ['is missing', undefined],
  ['gets no memory', { Module: Object, Instance: Refused }],
])('where WebAssembly %s, lz4 is still decoded, and zstd is left to node:zlib or to a thread', (_, webAssembly) => {
  const sources = { lz4: compressWith('lz4', content), zstd: compressWith('zstd', content) };
  vi.stubGlobal('WebAssembly', webAssembly);

  expect(lz4Codec().decompressSync(sources.lz4, 1000)).toEqual(content);
  expect(new WasmZstd().decompressSync(sources.zstd, 1000)).toBe('heavy');
  expect(zstdCodec().decompressSync(sources.zstd, 1000)).toEqual('zstdCompress' in zlib ? content : 'heavy');
});
