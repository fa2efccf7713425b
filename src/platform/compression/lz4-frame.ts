import { MAX_BLOCKS } from './limits';
import { xxhash32 } from './xxhash32';

export const LZ4_MAX_BLOCK_BYTES = 4 * 1024 * 1024;

const MAGIC = 0x184d2204;
const MIN_HEADER_BYTES = 7;
/** Version 1, independent blocks, no dictionary, reserved bit clear: the only frames that Java's clients can read. */
const REQUIRED_FLAGS = 0b0110_0000;
const HAS_BLOCK_CHECKSUMS = 0b0001_0000;
const HAS_CONTENT_SIZE = 0b0000_1000;
const HAS_CONTENT_CHECKSUM = 0b0000_0100;
const OPTIONAL_FLAGS = HAS_BLOCK_CHECKSUMS | HAS_CONTENT_SIZE | HAS_CONTENT_CHECKSUM;
const MAX_BLOCK_BYTES_BY_DESCRIPTOR = new Map([
  [0x40, 64 * 1024],
  [0x50, 256 * 1024],
  [0x60, 1024 * 1024],
  [0x70, LZ4_MAX_BLOCK_BYTES],
]);

export interface Lz4Block {
  readonly bytes: Buffer;
  /** The bytes are the content itself, which wouldn't compress. */
  readonly isStored: boolean;
  readonly checksum: number | undefined;
  readonly maxContentBytes: number;
}

/** As Kafka does, this leaves the content's size and checksum unchecked, and ignores what follows the first frame. */
export function lz4Blocks(source: Buffer): Lz4Block[] | 'corrupt' | 'too-large' {
  if (source.length < MIN_HEADER_BYTES || source.readUInt32LE(0) !== MAGIC) return 'corrupt';
  const flags = source.readUInt8(4);
  const maxContentBytes = MAX_BLOCK_BYTES_BY_DESCRIPTOR.get(source.readUInt8(5));
  if ((flags & ~OPTIONAL_FLAGS) !== REQUIRED_FLAGS || maxContentBytes === undefined) return 'corrupt';
  const descriptorEnd = flags & HAS_CONTENT_SIZE ? 14 : 6;
  if (descriptorEnd >= source.length) return 'corrupt';
  if (source[descriptorEnd] !== ((xxhash32(source, 4, descriptorEnd) >>> 8) & 0xff)) return 'corrupt';

  const checksumBytes = flags & HAS_BLOCK_CHECKSUMS ? 4 : 0;
  const blocks: Lz4Block[] = [];
  for (let at = descriptorEnd + 1; at + 4 <= source.length;) {
    const sizeField = source.readInt32LE(at);
    const sizeBytes = sizeField & 0x7fffffff;
    const end = at + 4 + sizeBytes;
    if (sizeBytes === 0) return flags & HAS_CONTENT_CHECKSUM && end + 4 > source.length ? 'corrupt' : blocks;
    if (sizeBytes > maxContentBytes || end + checksumBytes > source.length) return 'corrupt';
    if (blocks.length === MAX_BLOCKS) return 'too-large';
    const checksum = checksumBytes === 0 ? undefined : source.readUInt32LE(end);
    blocks.push({ bytes: source.subarray(at + 4, end), isStored: sizeField < 0, checksum, maxContentBytes });
    at = end + checksumBytes;
  }
  return 'corrupt';
}
