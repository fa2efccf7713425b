import type * as Snappy from 'snappy';
import type { Codec } from '../../ports/compression';
import { loadPackage } from '../load-package';
import { FAST_CODEC_LIGHT_BYTES, LIGHT_BLOCKS, MAX_BLOCKS } from './limits';
import { decodeSnappyInTurns } from './snappy-block';

/** Java's xerial framing: eight bytes of magic, a version, and the oldest version that can read the stream. */
const XERIAL_HEADER = Buffer.from('82534e41505059000000000100000001', 'hex');
const XERIAL_MAGIC_BYTES = 8;
const XERIAL_BLOCK_BYTES = 32 * 1024;
/** At best three bytes stand for 64. */
const MAX_EXPANSION = 22;
/** Without the copy, results are freed by finalizers: late, and at four times the CPU cost. */
const OWN_MEMORY = { copyOutputData: true };
/** That copy is one step on the event loop, of 1 to 3 ms for each MB. So we decode a longer block ourselves. */
export const MAX_LIBRARY_BLOCK_BYTES = 2 * FAST_CODEC_LIGHT_BYTES;

interface SnappyPayload {
  readonly blocks: Buffer[];
  readonly inflatedBytes: number;
}

/** Reads Java's xerial framing and the single raw block that other clients write. Writes the former. */
export function snappyCodec(): Codec {
  const snappy = loadPackage('snappy') as typeof Snappy;
  return {
    decompressSync(source, limitBytes) {
      const payload = parsePayload(source, limitBytes);
      if (typeof payload === 'string') return payload;
      if (Math.max(source.length, payload.inflatedBytes) > FAST_CODEC_LIGHT_BYTES) return 'heavy';
      if (payload.blocks.length > LIGHT_BLOCKS) return 'heavy';
      try {
        return joined(payload.blocks.map((block) => snappy.uncompressSync(block, OWN_MEMORY) as Buffer));
      } catch {
        return 'corrupt';
      }
    },

    async decompress(source, limitBytes) {
      const payload = parsePayload(source, limitBytes);
      if (typeof payload === 'string') return payload;
      const [first] = payload.blocks;
      if (first !== undefined && payload.blocks.length === 1 && payload.inflatedBytes <= MAX_LIBRARY_BLOCK_BYTES) {
        return (snappy.uncompress(first, OWN_MEMORY) as Promise<Buffer>).catch(() => 'corrupt');
      }
      const content = Buffer.allocUnsafe(payload.inflatedBytes);
      let end = 0;
      try {
        for (const block of payload.blocks) {
          const room = content.subarray(end, end + declaredBytes(block));
          if (room.length <= MAX_LIBRARY_BLOCK_BYTES) {
            end += ((await snappy.uncompress(block, OWN_MEMORY)) as Buffer).copy(room);
          } else {
            if (!(await decodeSnappyInTurns(block, room))) return 'corrupt';
            end += room.length;
          }
        }
      } catch {
        return 'corrupt';
      }
      return content.subarray(0, end);
    },

    async compress(source) {
      const pieces: Buffer[] = [XERIAL_HEADER];
      for (let at = 0; at < source.length; at += XERIAL_BLOCK_BYTES) {
        const block = await snappy.compress(source.subarray(at, at + XERIAL_BLOCK_BYTES), OWN_MEMORY);
        const length = Buffer.allocUnsafe(4);
        length.writeInt32BE(block.length);
        pieces.push(length, block);
      }
      return Buffer.concat(pieces);
    },
  };
}

/** The library allocates whatever a block declares, so every declaration is checked first. */
function parsePayload(source: Buffer, limitBytes: number): SnappyPayload | 'corrupt' | 'too-large' {
  const blocks = hasXerialHeader(source, 0) ? xerialBlocks(source) : [source];
  if (typeof blocks === 'string') return blocks;
  let inflatedBytes = 0;
  for (const block of blocks) {
    const declared = declaredBytes(block);
    if (declared > block.length * MAX_EXPANSION) return 'corrupt';
    inflatedBytes += declared;
  }
  return inflatedBytes > limitBytes ? 'too-large' : { blocks, inflatedBytes };
}

function hasXerialHeader(source: Buffer, at: number): boolean {
  if (at + XERIAL_HEADER.length > source.length || source[at] !== XERIAL_HEADER[0]) return false;
  return XERIAL_HEADER.compare(source, at, at + XERIAL_MAGIC_BYTES, 0, XERIAL_MAGIC_BYTES) === 0;
}

function xerialBlocks(source: Buffer): Buffer[] | 'corrupt' | 'too-large' {
  const blocks: Buffer[] = [];
  for (let at = 0, parts = 0; at < source.length; parts++) {
    if (parts > MAX_BLOCKS) return 'too-large';
    // Streams may follow each other, each with its header.
    if (hasXerialHeader(source, at)) {
      at += XERIAL_HEADER.length;
      continue;
    }
    const start = at + 4;
    if (start > source.length) return 'corrupt';
    at = start + source.readUInt32BE(at);
    if (at > source.length) return 'corrupt';
    blocks.push(source.subarray(start, at));
  }
  return blocks;
}

/** A raw block starts with its decoded length, as a varint. Infinity if it doesn't. */
function declaredBytes(block: Buffer): number {
  let length = 0;
  for (let index = 0; index < Math.min(5, block.length); index++) {
    const byte = block.readUInt8(index);
    length += (byte & 0x7f) * 128 ** index;
    if (byte < 0x80) return length;
  }
  return Infinity;
}

function joined(pieces: Buffer[]): Buffer {
  const [first] = pieces;
  return first !== undefined && pieces.length === 1 ? first : Buffer.concat(pieces);
}
