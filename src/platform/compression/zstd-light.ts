import type { Codec } from '../../ports/compression';
import { WASM_ZSTD_LIGHT_BYTES } from './limits';
import { readLiteralsHeader, readSequenceCount, readTables, type SequenceTables, sequenceTables } from './zstd-block';
import { BlockType, MAX_BLOCK_BYTES, parseFrameHeader, parseZstdPayload } from './zstd-frames';
import { LiteralsDecoder } from './zstd-literals';
import { MAX_SEQUENCES, Place, TABLE_BYTES, type ZstdLoops, zstdLoops } from './zstd-loops';
import { streamTop } from './zstd-tables';

/** A block's tables take microseconds to build, however few bytes describe them, so further blocks must bring their share. */
const FREE_BLOCKS = 4;
const SOURCE_BYTES_PER_BLOCK = 2048;
const FIRST_DISTANCES = [1, 4, 8];

/**
 * Decodes one sound frame on the event loop, between reused buffers. Whatever else it meets is 'heavy', so libzstd has the
 * last word on a fault. libzstd as WebAssembly takes a third longer than this, and the system's, before 1.5.6, accepts
 * damaged frames that Kafka's version refuses.
 */
export function lightZstdDecoder(): Codec['decompressSync'] {
  const loops = zstdLoops();
  if (loops === undefined) return () => 'heavy';
  const decoder = new FrameDecoder(loops);
  return (source, limitBytes) => {
    if (source.length > WASM_ZSTD_LIGHT_BYTES) return 'heavy';
    const payload = parseZstdPayload(source, limitBytes);
    if (typeof payload === 'string') return payload;
    const [frame] = payload.frames;
    if (frame === undefined || payload.frames.length > 1) return 'heavy';
    if (payload.compressedBlocks.length > FREE_BLOCKS + source.length / SOURCE_BYTES_PER_BLOCK) return 'heavy';
    return decoder.decode(frame, Math.min(limitBytes, WASM_ZSTD_LIGHT_BYTES)) ?? 'heavy';
  };
}

class FrameDecoder {
  private readonly literals: LiteralsDecoder;
  private readonly tables: SequenceTables;

  constructor(private readonly loops: ZstdLoops) {
    const { buffer } = loops.memory;
    this.literals = new LiteralsDecoder(loops);
    this.tables = sequenceTables(
      (index) => new DataView(buffer, Place.sequenceTables + index * TABLE_BYTES, TABLE_BYTES),
    );
  }

  /** For a frame that `parseZstdPayload` has found, so its blocks lie within it. */
  decode(frame: Buffer, roomBytes: number): Buffer | undefined {
    const { memory, checksum } = this.loops;
    const header = parseFrameHeader(frame, 0);
    if (header === undefined || header.isUnusual) return undefined;
    memory.set(frame, Place.input);
    this.forgetLastFrame();
    const maxBlockBytes = Math.min(header.windowBytes, MAX_BLOCK_BYTES);
    const blocksEnd = frame.length - header.checksumBytes;
    let output: number = Place.output;
    for (let at = header.end; at < blocksEnd;) {
      const blockHeader = frame.readUIntLE(at, 3);
      const type = (blockHeader >> 1) & 3;
      const sizeBytes = blockHeader >> 3;
      const start = Place.input + at + 3;
      const limit = Math.min(output + maxBlockBytes, Place.output + roomBytes);
      if (sizeBytes > maxBlockBytes) return undefined;
      if (type === BlockType.compressed)
        output = this.decodeBlock(memory.subarray(start, start + sizeBytes), output, limit);
      else output = this.copyBlock(type, start, sizeBytes, output, limit);
      if (output < 0) return undefined;
      at += 3 + (type === BlockType.run ? 1 : sizeBytes);
    }
    if (header.declaredBytes !== undefined && header.declaredBytes !== output - Place.output) return undefined;
    if (header.checksumBytes > 0 && frame.readInt32LE(blocksEnd) !== checksum(Place.output, output)) return undefined;
    return memory.subarray(Place.output, output);
  }

  private forgetLastFrame(): void {
    this.literals.hasCodes = false;
    for (const table of this.tables) table.stateBits = undefined;
    FIRST_DISTANCES.forEach((distance, index) => this.loops.memory.writeInt32LE(distance, Place.distances + 4 * index));
  }

  /** Returns where the content ends, or −1. */
  private copyBlock(type: number, start: number, sizeBytes: number, output: number, limit: number): number {
    const { memory } = this.loops;
    const end = output + sizeBytes;
    if (end > limit) return -1;
    if (type === BlockType.raw) memory.copyWithin(output, start, start + sizeBytes);
    else if (type === BlockType.run) memory.fill(memory.readUInt8(start), output, end);
    else return -1;
    return end;
  }

  /** Likewise. */
  private decodeBlock(block: Buffer, output: number, limit: number): number {
    const header = readLiteralsHeader(block);
    const { contentBytes } = header;
    if (header.end >= block.length || output + contentBytes > limit || !this.literals.decode(block, header)) return -1;
    const { count, end } = readSequenceCount(block, header.end);
    if (count === 0 ? end !== block.length : !this.readSequences(block, end, count)) return -1;
    return this.loops.runSequences(count, Place.literals + contentBytes, output, limit);
  }

  /** They must use their stream up exactly. */
  private readSequences(block: Buffer, start: number, count: number): boolean {
    const streamStart = readTables(block, start, this.tables);
    const top = streamTop(block, block.length);
    if (count > MAX_SEQUENCES || streamStart === undefined || top < streamStart * 8) return false;
    const blockPosition = block.byteOffset * 8;
    const stateBits = this.tables.map((table) => table.stateBits ?? 0);
    return this.loops.readSequences(count, blockPosition + top, ...stateBits) === blockPosition + streamStart * 8;
  }
}
