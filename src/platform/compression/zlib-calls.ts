import type { Transform } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Decompressed } from '../../ports/compression';
import { freeNow } from './free-now';
import { FAST_CODEC_LIGHT_BYTES, needsMeasuring, SLOW_CODEC_LIGHT_BYTES } from './limits';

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

export type CreateDecoder = (options: ZlibOptions) => Transform & { readonly bytesWritten: number };

/** Through streams, since the one-call decoders keep all their output, and join it in one step however long it is. */
export async function inflateOnPool(
  createDecoder: CreateDecoder,
  source: Buffer,
  limitBytes: number,
): Promise<Decompressed> {
  const kept = { pieces: [] as Buffer[], isWhole: true };
  const totalBytes = await decodeInPieces(createDecoder, source, limitBytes, (piece, at, readBytes) => {
    if (needsMeasuring(at + piece.length, readBytes)) kept.isWhole = false;
    kept.pieces.push(piece);
    if (!kept.isWhole) kept.pieces.splice(0).forEach(dropPiece);
  });
  if (typeof totalBytes === 'string') {
    kept.pieces.forEach(dropPiece);
    return totalBytes;
  }
  if (kept.isWhole) return joinedInTurns(kept.pieces);
  const content = Buffer.allocUnsafe(totalBytes);
  const again = await decodeInPieces(createDecoder, source, totalBytes, (piece, at) => {
    piece.copy(content, at);
    dropPiece(piece);
  });
  return again === totalBytes ? content : 'corrupt';
}

/** For pieces in their order. The decoder writes to a chunk until that is full, so it goes with its last piece. */
function dropPiece({ buffer, byteOffset, length }: Buffer): void {
  if (buffer.byteLength === POOL_CHUNK_BYTES && byteOffset + length === POOL_CHUNK_BYTES) freeNow(buffer);
}

/** Resolves to the content's length. */
function decodeInPieces(
  createDecoder: CreateDecoder,
  source: Buffer,
  limitBytes: number,
  take: (piece: Buffer, at: number, readBytes: number) => void,
): Promise<number | 'corrupt' | 'too-large'> {
  return new Promise((resolve) => {
    const decoder = createDecoder({ chunkSize: POOL_CHUNK_BYTES });
    let totalBytes = 0;
    const end = (outcome: number | 'corrupt' | 'too-large'): void => {
      decoder.destroy();
      resolve(outcome);
    };
    decoder.on('data', (piece: Buffer) => {
      const at = totalBytes;
      totalBytes += piece.length;
      if (totalBytes > limitBytes) end('too-large');
      else take(piece, at, decoder.bytesWritten);
    });
    decoder.on('error', () => end('corrupt'));
    decoder.on('end', () => end(totalBytes));
    decoder.end(source);
  });
}

/** Copies a light load's worth in each turn of the event loop. */
export async function joinedInTurns(pieces: readonly Buffer[]): Promise<Buffer> {
  const whole = Buffer.allocUnsafe(pieces.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  let turnEnd = FAST_CODEC_LIGHT_BYTES;
  for (const piece of pieces) {
    for (let from = 0; from < piece.length;) {
      if (at === turnEnd) {
        await nextTurn();
        turnEnd += FAST_CODEC_LIGHT_BYTES;
      }
      const count = piece.copy(whole, at, from, from + turnEnd - at);
      from += count;
      at += count;
    }
  }
  return whole;
}

function within(limitBytes: number, result: Buffer): Decompressed {
  return result.length > limitBytes ? 'too-large' : result;
}

function failureOf(error: unknown): 'corrupt' | 'too-large' {
  return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'corrupt';
}
