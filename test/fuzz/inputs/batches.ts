import { gzipSync } from 'node:zlib';
import * as snappy from 'snappy';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression } from '../../../src/platform/compression/compression';
import type { CodecName } from '../../../src/ports/compression';
import { buildBatch, withPayload } from '../../../src/protocol/records/batch-builder';
import * as header from '../../../src/protocol/records/batch-header';
import { buildMarker } from '../../../src/protocol/records/control-batch';
import type { Chance } from '../../simulator/world/chance';
import { inPieces, lz4Block, Lz4Flags, lz4Frame, xerialStream, zstdFrame } from '../../support/codec-frames';
import { edgeInt32, mutated } from './mutation';

const { BatchField, BATCH_HEADER_BYTES, LOG_OVERHEAD_BYTES } = header;
export const NOW_MS = 1_700_000_000_000;
export const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;

interface Producer {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
}

/** It has repeats, so that the codecs write matches. */
export const content = (length: number, chance: Chance) => Buffer.alloc(length, chance.bytes(chance.spread(1, 200)));

export function validBatch(chance: Chance, producer?: Producer) {
  const field = () => (chance.oneIn(8) ? null : content(chance.spread(1, 100) - 1, chance));
  const records = Array.from({ length: chance.spread(1, 6) }, () => ({
    timestamp: NOW_MS + chance.between(-1000, 1000),
    key: field(),
    value: field(),
    headers: Array.from({ length: chance.spread(1, 4) - 1 }, () => ({ key: 'h', value: field() })),
  }));
  return buildBatch(records, crc32c, producer);
}

export const markerBatch = ({ producerId, producerEpoch }: Producer, isCommit: boolean) =>
  buildMarker({ producerId, producerEpoch, isCommit, coordinatorEpoch: 0 }, NOW_MS, crc32c);

/** In one of the framings that clients write. zstd's blocks are stored ones. */
export function packed(codec: CodecName, bytes: Buffer, chance: Chance): Buffer {
  const pieces = inPieces(bytes, Math.min(60_000, Math.ceil(bytes.length / chance.spread(1, 4)) || 1));
  switch (codec) {
    case 'gzip':
      return gzipSync(bytes, { level: chance.below(10), memLevel: 1 });
    case 'snappy':
      return chance.oneIn(2) ? snappy.compressSync(bytes) : xerialStream(pieces);
    case 'lz4': {
      const blocks = pieces.map((piece) => (chance.oneIn(5) ? { stored: piece } : lz4Block(piece)));
      return lz4Frame(blocks, chance.oneIn(4) ? Lz4Flags.blockChecksums : Lz4Flags.plain);
    }
    case 'zstd':
      return zstdFrame(pieces, chance.between(17, 21));
  }
}

export const packedByUs = (codec: CodecName, bytes: Buffer) => systemCompression.codec(codec).compress(bytes);

/** Makes the length and the CRC fit, so that the damage is met further in. */
export function repaired(batch: Buffer) {
  if (batch.length < BATCH_HEADER_BYTES) return batch;
  batch.writeInt32BE(batch.length - LOG_OVERHEAD_BYTES, BatchField.length);
  header.renewCrc(batch, 0, crc32c);
  return batch;
}

/** Sound, or damaged in its records, in their compressed form, in one field of its header, or anywhere. */
export function fuzzedBatch(chance: Chance, producer?: Producer): Buffer {
  const plain = producer && chance.oneIn(20) ? markerBatch(producer, true) : validBatch(chance, producer);
  if (producer && chance.oneIn(3)) header.setTransactional(plain, 0, 'records');
  const damage = chance.pick(['none', 'none', 'records', 'records', 'payload', 'field', 'field', 'anywhere', 'raw']);
  const codec = chance.oneIn(3) ? chance.pick(CODECS) : 'uncompressed';
  let payload = header.payloadOf(plain, 0);
  if (damage === 'records') payload = mutated(payload, chance);
  if (codec !== 'uncompressed') payload = packed(codec, payload, chance);
  if (damage === 'payload') payload = mutated(payload, chance);
  const batch = withPayload(plain, codec, payload, crc32c);
  if (damage === 'field') return repaired(withOddField(batch, chance));
  if (damage === 'anywhere') return repaired(mutated(batch, chance));
  return damage === 'raw' ? mutated(batch, chance) : batch;
}

export function withOddField(batch: Buffer, chance: Chance) {
  const starts = [...Object.values(BatchField), BATCH_HEADER_BYTES];
  const index = chance.below(starts.length - 1);
  const [start, end] = [starts[index]!, starts[index + 1]!];
  const value = Buffer.alloc(8);
  const small = chance.oneIn(2) ? chance.below(64) : edgeInt32(chance);
  value.writeBigInt64BE(BigInt(small) << (chance.oneIn(4) ? 32n : 0n));
  value.copy(batch, start, 8 - (end - start));
  return batch;
}
