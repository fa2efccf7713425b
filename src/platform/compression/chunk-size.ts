const MIN_CHUNK_BYTES = 1024;
const LIKELY_EXPANSION = 16;

/**
 * node:zlib allocates a chunk of output for each call, which V8 counts towards its next full collection. Thousands of small
 * batches with large chunks set off several a second, and V8 answers that by letting its heap grow fourfold.
 */
export function chunkBytesFor(source: Buffer, maxChunkBytes: number): number {
  return Math.min(Math.max(source.length * LIKELY_EXPANSION, MIN_CHUNK_BYTES), maxChunkBytes);
}
