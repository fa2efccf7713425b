import type { Decompressed } from '../../ports/compression';
import { SLOW_CODEC_LIGHT_BYTES } from './limits';

export interface ZlibOptions {
  maxOutputLength?: number;
  chunkSize?: number;
}

export type ZlibCallback = (error: Error | null, result: Buffer) => void;

/** Each chunk of output is a trip to the thread pool and back. */
export const POOL_CHUNK_BYTES = 128 * 1024;

/** Gives node:zlib's one-call decoders, which throw on bad input and on too much output, the form of our port. */
export function inflateOnLoop(
  decode: (source: Buffer, options: ZlibOptions) => Buffer,
  source: Buffer,
  limitBytes: number,
): Decompressed | 'heavy' {
  if (source.length > SLOW_CODEC_LIGHT_BYTES) return 'heavy';
  try {
    return within(limitBytes, decode(source, { maxOutputLength: Math.min(limitBytes + 1, SLOW_CODEC_LIGHT_BYTES) }));
  } catch (error) {
    const failure = failureOf(error);
    return failure === 'too-large' && limitBytes >= SLOW_CODEC_LIGHT_BYTES ? 'heavy' : failure;
  }
}

export function inflateOnPool(
  decode: (source: Buffer, options: ZlibOptions, callback: ZlibCallback) => void,
  source: Buffer,
  limitBytes: number,
): Promise<Decompressed> {
  return new Promise((resolve) => {
    // One more than the limit, because node:zlib refuses a limit of 0.
    decode(source, { maxOutputLength: limitBytes + 1, chunkSize: POOL_CHUNK_BYTES }, (error, result) => {
      resolve(error === null ? within(limitBytes, result) : failureOf(error));
    });
  });
}

function within(limitBytes: number, result: Buffer): Decompressed {
  return result.length > limitBytes ? 'too-large' : result;
}

function failureOf(error: unknown): 'corrupt' | 'too-large' {
  return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'corrupt';
}
