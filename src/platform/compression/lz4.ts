import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as Lz4Napi from 'lz4-napi';
import type { Codec } from '../../ports/compression';
import { loadPackage } from '../load-package';
import { FAST_CODEC_LIGHT_BYTES, LIGHT_BLOCKS, needsMeasuring } from './limits';
import { type Lz4BlockDecoder, lz4BlockDecoder } from './lz4-block';
import { type Lz4Block, lz4Blocks } from './lz4-frame';

/** Writes at one fixed level, whatever is asked: the library has no others. */
export function lz4Codec(): Codec {
  const decoder = lz4BlockDecoder(FAST_CODEC_LIGHT_BYTES);
  return {
    decompressSync(source, limitBytes) {
      if (source.length > FAST_CODEC_LIGHT_BYTES) return 'heavy';
      const blocks = lz4Blocks(source);
      if (typeof blocks === 'string') return blocks;
      if (blocks.length > LIGHT_BLOCKS) return 'heavy';
      let end = 0;
      for (const block of blocks) {
        if (end > FAST_CODEC_LIGHT_BYTES) return 'heavy';
        end = decoder.decode(block, end);
        if (end < 0) return 'corrupt';
        if (end > limitBytes) return 'too-large';
      }
      return end > FAST_CODEC_LIGHT_BYTES ? 'heavy' : decoder.workspace.subarray(0, end);
    },

    async decompress(source, limitBytes) {
      const blocks = lz4Blocks(source);
      if (typeof blocks === 'string') return blocks;
      const maxBytes = blocks.reduce((sum, block) => sum + block.maxContentBytes, 0);
      const roomBytes = needsMeasuring(maxBytes, source.length)
        ? await decodeInTurns(decoder, blocks, limitBytes)
        : Math.min(maxBytes, limitBytes);
      if (typeof roomBytes === 'string') return roomBytes;
      // Only the pages that get written take memory, and there are no pieces to join in one long step.
      const content = Buffer.allocUnsafe(roomBytes);
      const totalBytes = await decodeInTurns(decoder, blocks, limitBytes, content);
      return typeof totalBytes === 'string' ? totalBytes : content.subarray(0, totalBytes);
    },

    compress: (source) => (loadPackage('lz4-napi') as typeof Lz4Napi).compressFrame(source),
  };
}

/** Decodes a light load's worth in each turn of the event loop. Resolves to the content's length. */
async function decodeInTurns(
  decoder: Lz4BlockDecoder,
  blocks: readonly Lz4Block[],
  limitBytes: number,
  content?: Buffer,
): Promise<number | 'corrupt' | 'too-large'> {
  let totalBytes = 0;
  let end = 0;
  await nextTurn();
  for (const [index, block] of blocks.entries()) {
    end = decoder.decode(block, end);
    if (end < 0) return 'corrupt';
    if (totalBytes + end > limitBytes) return 'too-large';
    const isLast = index === blocks.length - 1;
    if (!isLast && end <= FAST_CODEC_LIGHT_BYTES && (index + 1) % LIGHT_BLOCKS !== 0) continue;
    if (content !== undefined) decoder.workspace.copy(content, totalBytes, 0, end);
    totalBytes += end;
    end = 0;
    if (!isLast) await nextTurn();
  }
  return totalBytes;
}
