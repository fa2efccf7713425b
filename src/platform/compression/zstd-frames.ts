import { MAX_BLOCKS } from './limits';

const MAGIC = 0xfd2fb528;
/** The low four bits of a skippable frame's magic are free. */
const SKIPPABLE_MAGIC = 0x184d2a5;
/** What the highest level uses, and the most that Java's clients accept. */
const MAX_WINDOW_BYTES = 128 * 1024 * 1024;
const MAX_BLOCK_BYTES = 128 * 1024;
/** Each frame takes a new decoder. Clients write one. */
const MAX_FRAMES = 1024;

const IS_SINGLE_SEGMENT = 0x20;
const HAS_CHECKSUM = 0x04;
const BlockType = { run: 1, compressed: 2 } as const;

export interface ZstdPayload {
  readonly frames: Buffer[];
  /** The content can't be longer than this. Java's frames don't declare their size. */
  readonly maxContentBytes: number;
  /** The content of the blocks that state its length. */
  readonly plainBytes: number;
  /** Where the headers of the others are, for `blockAt`. There may be tens of thousands, so they get no objects. */
  readonly compressedBlocks: readonly number[];
}

/**
 * Finds the frames by their headers alone, before a decoder allocates what they declare.
 * This also catches cut input and finds later frames, both of which some versions of node:zlib miss.
 */
export function parseZstdPayload(source: Buffer, limitBytes: number): ZstdPayload | 'corrupt' | 'too-large' {
  const frames: Buffer[] = [];
  const compressedBlocks: number[] = [];
  let plainBytes = 0;
  let blockCount = 0;
  let at = 0;
  for (let frameCount = 0; at < source.length; frameCount++) {
    if (frameCount === MAX_FRAMES) return 'too-large';
    const start = at;
    if (start + 8 > source.length) return 'corrupt';
    if (source.readUInt32LE(start) >>> 4 === SKIPPABLE_MAGIC) {
      at += 8 + source.readUInt32LE(start + 4);
      continue;
    }
    const header = parseFrameHeader(source, start);
    if (header === undefined) return 'corrupt';
    if (header.declaredBytes > limitBytes) return 'too-large';
    if (header.windowBytes > MAX_WINDOW_BYTES) return 'corrupt';
    at = header.end;
    for (let isLast = false; !isLast;) {
      if (at + 3 > source.length) return 'corrupt';
      if (++blockCount > MAX_BLOCKS) return 'too-large';
      const blockHeader = source.readUIntLE(at, 3);
      const type = (blockHeader >> 1) & 3;
      const sizeBytes = blockHeader >> 3;
      if (sizeBytes > MAX_BLOCK_BYTES) return 'corrupt';
      isLast = (blockHeader & 1) === 1;
      if (type === BlockType.compressed) compressedBlocks.push(at);
      else plainBytes += sizeBytes;
      at += 3 + (type === BlockType.run ? 1 : sizeBytes);
    }
    at += header.checksumBytes;
    frames.push(source.subarray(start, at));
  }
  const maxContentBytes = plainBytes + compressedBlocks.length * MAX_BLOCK_BYTES;
  return at === source.length ? { frames, maxContentBytes, plainBytes, compressedBlocks } : 'corrupt';
}

/** A compressed block, without its header. */
export function blockAt(source: Buffer, headerAt: number): Buffer {
  const start = headerAt + 3;
  return source.subarray(start, start + (source.readUIntLE(headerAt, 3) >> 3));
}

interface FrameHeader {
  readonly end: number;
  /** 0 if the frame doesn't say. */
  readonly declaredBytes: number;
  readonly windowBytes: number;
  readonly checksumBytes: number;
}

function parseFrameHeader(source: Buffer, start: number): FrameHeader | undefined {
  if (source.readUInt32LE(start) !== MAGIC) return undefined;
  const descriptor = source.readUInt8(start + 4);
  const isSingleSegment = (descriptor & IS_SINGLE_SEGMENT) !== 0;
  const dictionaryIdBytes = (1 << (descriptor & 3)) >> 1;
  const sizeFieldBytes = descriptor >> 6 > 0 || isSingleSegment ? 1 << (descriptor >> 6) : 0;
  const sizeFieldStart = start + (isSingleSegment ? 5 : 6) + dictionaryIdBytes;
  const end = sizeFieldStart + sizeFieldBytes;
  if (end > source.length) return undefined;

  let declaredBytes = 0;
  for (let at = end - 1; at >= sizeFieldStart; at--) declaredBytes = declaredBytes * 256 + source.readUInt8(at);
  if (sizeFieldBytes === 2) declaredBytes += 256;
  const window = source.readUInt8(start + 5);
  const windowBytes = isSingleSegment ? declaredBytes : 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
  return { end, declaredBytes, windowBytes, checksumBytes: descriptor & HAS_CHECKSUM ? 4 : 0 };
}
