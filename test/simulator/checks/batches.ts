import { crc32c } from '../../../src/platform/checksum';
import {
  BATCH_HEADER_BYTES,
  baseOffsetOf,
  baseSequenceOf,
  BatchField,
  batchSizeOf,
  hasValidCrc,
  lastOffsetOf,
  leaderEpochOf,
  maxTimestampOf,
  producerIdOf,
} from '../../../src/protocol/records/batch-header';

/** The CRC stands for the content: a broker stores the workload's batches as they were sent. */
export interface Batch {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly crc: number;
  readonly leaderEpoch: number;
  readonly producerId: number;
  readonly baseSequence: number;
  readonly maxTimestamp: number;
  readonly sizeBytes: number;
}

/** Up to the first that is cut short or damaged. */
export function wholeBatchesIn(bytes: Buffer, start = 0) {
  const batches: Batch[] = [];
  for (let at = start; at + BATCH_HEADER_BYTES <= bytes.length; at += batchSizeOf(bytes, at)) {
    if (!hasValidCrc(bytes, at, crc32c)) break;
    batches.push({
      baseOffset: baseOffsetOf(bytes, at),
      endOffset: lastOffsetOf(bytes, at) + 1,
      crc: bytes.readUInt32BE(at + BatchField.crc),
      leaderEpoch: leaderEpochOf(bytes, at),
      producerId: producerIdOf(bytes, at),
      baseSequence: baseSequenceOf(bytes, at),
      maxTimestamp: maxTimestampOf(bytes, at),
      sizeBytes: batchSizeOf(bytes, at),
    });
  }
  return batches;
}

export function describeBatch({ baseOffset, endOffset, crc, producerId, baseSequence }: Batch) {
  const origin = producerId < 0 ? `CRC ${crc}` : `producer ${producerId}, sequence ${baseSequence}`;
  return `the batch at ${baseOffset}..${endOffset - 1} (${origin})`;
}
