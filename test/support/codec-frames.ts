import * as lz4 from 'lz4-napi';
import * as snappy from 'snappy';
import { xxhash32 } from '../../src/platform/compression/xxhash32';
import { hex } from './hex';

// Each codec's framing by hand, for shapes that the libraries won't write.

function uint32LE(value: number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

export function inPieces(bytes: Buffer, pieceBytes: number) {
  const count = Math.ceil(bytes.length / pieceBytes);
  return Array.from({ length: count }, (_, index) => bytes.subarray(index * pieceBytes, (index + 1) * pieceBytes));
}

export const XERIAL_HEADER = hex('82534e4150505900 00000001 00000001');

export function xerialStream(pieces: Buffer[]) {
  const blocks = pieces.map((piece) => snappy.compressSync(piece));
  return Buffer.concat([XERIAL_HEADER, ...blocks.flatMap((block) => [uint32LE(block.length).reverse(), block])]);
}

export const Lz4Flags = { plain: 0x60, blockChecksums: 0x70, contentSize: 0x68, contentChecksum: 0x64, all: 0x7c };

/** The library puts the content's length first. */
export const lz4Block = (content: Buffer) => lz4.compressSync(content).subarray(4);

/** A content size or checksum that the flags call for is wrong: zero. */
export function lz4Frame(blocks: (Buffer | { stored: Buffer })[], flags = Lz4Flags.plain, sizeCode = 0x40) {
  const descriptor = Buffer.concat([Buffer.of(flags, sizeCode), Buffer.alloc(flags & 0x08 ? 8 : 0)]);
  const parts = [hex('04224d18'), descriptor, Buffer.of(xxhash32(descriptor, 0, descriptor.length) >>> 8)];
  for (const block of blocks) {
    const bytes = 'stored' in block ? block.stored : block;
    parts.push(uint32LE(bytes.length + ('stored' in block ? 2 ** 31 : 0)), bytes);
    if (flags & 0x10) parts.push(uint32LE(xxhash32(bytes, 0, bytes.length)));
  }
  return Buffer.concat([...parts, Buffer.alloc(flags & 0x04 ? 8 : 4)]);
}

/** With no content size, as Java writes it. A number is a run of that many zeros. */
export function zstdFrame(blocks: (Buffer | number)[], windowLog = 21) {
  const parts = blocks.flatMap((block, index) => {
    const isRun = typeof block === 'number';
    const header = (isRun ? block * 8 + 2 : block.length * 8) + (index === blocks.length - 1 ? 1 : 0);
    return [uint32LE(header).subarray(0, 3), isRun ? Buffer.of(0) : block];
  });
  return Buffer.concat([hex('28b52ffd 00'), Buffer.of((windowLog - 10) << 3), ...parts]);
}

/** A copy with one byte inverted. A negative position counts from the end. */
export function flipped(bytes: Buffer, position: number) {
  const copy = Buffer.from(bytes);
  copy[position < 0 ? copy.length + position : position] ^= 0xff;
  return copy;
}
