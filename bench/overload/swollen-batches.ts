import { gzipSync } from 'node:zlib';
import { crc32c } from '../../src/platform/checksum';
import type { CodecName } from '../../src/ports/compression';
import { withPayload } from '../../src/protocol/records/batch-builder';
import { compressWith, makeBatch } from '../../test/support/batches';
import { lz4Block, lz4Frame, Lz4Flags } from '../../test/support/codec-frames';

const MIB = 1024 * 1024;
/** Under the default `message.max.bytes`, with room for the header. */
const MAX_PAYLOAD_BYTES = 1_040_000;
const LZ4_BLOCKS_OF_4_MIB = 0x70;

export interface SwollenBatch {
  readonly name: string;
  readonly batch: Buffer;
}

function repeated(piece: Buffer, maxCount: number): Buffer[] {
  return new Array<Buffer>(Math.min(maxCount, Math.floor(MAX_PAYLOAD_BYTES / piece.length))).fill(piece);
}

/**
 * What each codec makes the most of, in a batch that the default size limit admits: 4 GiB in zstd, 1 GB in gzip, 260 MB
 * in lz4 and 22 MB in snappy. The formats of the last two allow no more, but snappy can also declare 4 GB falsely.
 */
export function swollenBatches(): SwollenBatch[] {
  // zstd would store one repeated byte as runs, which cost nothing to decode.
  const content = Buffer.alloc(32 * MIB, 'ab');
  const lz4Blocks = repeated(lz4Block(content.subarray(0, 4 * MIB)), 63);
  const payloads: [string, CodecName, Buffer][] = [
    ['zstd', 'zstd', Buffer.concat(repeated(withoutContentSize(compressWith('zstd', content)), 128))],
    ['gzip', 'gzip', Buffer.concat(repeated(gzipSync(content, { level: 9 }), 128))],
    ['lz4', 'lz4', lz4Frame(lz4Blocks, Lz4Flags.plain, LZ4_BLOCKS_OF_4_MIB)],
    ['snappy', 'snappy', compressWith('snappy', Buffer.alloc(22_000_000))],
    ['snappy, declared', 'snappy', Buffer.concat([Buffer.from('ffffffff0f', 'hex'), Buffer.alloc(1000)])],
  ];
  const header = makeBatch(['x'], { timestamp: Date.now() });
  return payloads.map(([name, codec, payload]) => {
    if (payload.length > MAX_PAYLOAD_BYTES) throw new Error(`The ${name} batch would be refused for its size alone.`);
    return { name, batch: withPayload(header, codec, payload, crc32c) };
  });
}

/** As Java's clients write it, so that only decoding shows how much it holds. */
function withoutContentSize(frame: Buffer): Buffer {
  const hasWindowAndFourByteSize = frame[4] === 0x80;
  if (!hasWindowAndFourByteSize) throw new Error('The zstd library wrote a frame header of another shape.');
  return Buffer.concat([frame.subarray(0, 4), Buffer.from([0, frame[5]]), frame.subarray(10)]);
}
