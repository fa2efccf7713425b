/** The most that lz4 and snappy decode on the event loop. Twice Kafka's usual largest batch, and about 2 ms of work. */
export const FAST_CODEC_LIGHT_BYTES = 2 * 1024 * 1024;

/** The same for gzip and zstd in node:zlib, which are several times slower. */
export const SLOW_CODEC_LIGHT_BYTES = 256 * 1024;

/** The same for zstd as WebAssembly, which allocates nothing. It covers the largest batch that clients send by default. */
export const WASM_ZSTD_LIGHT_BYTES = 1024 * 1024;

/** Each block has a fixed cost however small it is, so the event loop takes only this many at once. */
export const LIGHT_BLOCKS = 256;

/** A payload with more blocks is too large. Clients write blocks of 32 KiB or more, so this is 2 GiB of theirs. */
export const MAX_BLOCKS = 65_536;

export const MAX_UNMEASURED_BYTES = 16 * 1024 * 1024;
const MAX_UNMEASURED_EXPANSION = 32;

/** Content that may well be too large is first only measured, and decoded again if it fits. It takes no memory until then. */
export function needsMeasuring(contentBytes: number, sourceBytes: number): boolean {
  const usualBytes = Math.max(2 * FAST_CODEC_LIGHT_BYTES, sourceBytes * MAX_UNMEASURED_EXPANSION);
  return contentBytes > Math.min(usualBytes, MAX_UNMEASURED_BYTES);
}
