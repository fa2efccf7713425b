import { crc32c } from '../../../src/platform/checksum';
import {
  BATCH_HEADER_BYTES,
  baseOffsetOf,
  baseSequenceOf,
  BatchField,
  batchSizeOf,
  hasValidCrc,
  isControl,
  isTransactional,
  lastOffsetOf,
  leaderEpochOf,
  maxTimestampOf,
  payloadOf,
  producerEpochOf,
  producerIdOf,
  recordCountOf,
} from '../../../src/protocol/records/batch-header';
import { decodeRecords } from '../../../src/protocol/records/record-reader';

/** A control record's key is a version and then a type, each of two bytes. */
const COMMIT_KEY = '\0\0\0\x01';

/** The key and the value have one character for each byte. */
export interface BatchRecord {
  readonly offset: number;
  readonly key: string | null;
  readonly value: string | null;
}

/** The CRC stands for the content: a broker stores the workload's batches as they were sent, until it compacts them. */
export class Batch {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly crc: number;
  readonly leaderEpoch: number;
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
  readonly maxTimestamp: number;
  readonly sizeBytes: number;
  readonly kind: 'plain' | 'transactional' | 'marker';
  /** It has no records and no producer, and stands for a run of batches that compaction has removed. */
  readonly isFiller: boolean;
  private decoded: readonly BatchRecord[] | undefined;

  /** The bytes must not change. */
  constructor(
    private readonly bytes: Buffer,
    private readonly at = 0,
  ) {
    this.baseOffset = baseOffsetOf(bytes, at);
    this.endOffset = lastOffsetOf(bytes, at) + 1;
    this.crc = bytes.readUInt32BE(at + BatchField.crc);
    this.leaderEpoch = leaderEpochOf(bytes, at);
    this.producerId = producerIdOf(bytes, at);
    this.producerEpoch = producerEpochOf(bytes, at);
    this.baseSequence = baseSequenceOf(bytes, at);
    this.maxTimestamp = maxTimestampOf(bytes, at);
    this.sizeBytes = batchSizeOf(bytes, at);
    this.kind = isControl(bytes, at) ? 'marker' : isTransactional(bytes, at) ? 'transactional' : 'plain';
    this.isFiller = this.producerId < 0 && recordCountOf(bytes, at) === 0;
  }

  get records() {
    return (this.decoded ??= this.decode());
  }

  /** Undefined for all but a marker. */
  get outcome() {
    if (this.kind !== 'marker') return undefined;
    return this.records[0]!.key === COMMIT_KEY ? 'committed' : 'aborted';
  }

  /** Whether it is that batch, with perhaps some records taken out, and perhaps no longer part of a transaction. */
  isRemainderOf(original: Batch) {
    if (this.isFiller) return this.endOffset === original.endOffset;
    const fields = ['baseOffset', 'endOffset', 'producerId', 'producerEpoch', 'baseSequence'] as const;
    if (fields.some((field) => this[field] !== original[field])) return false;
    if (this.crc === original.crc) return true;
    const isResolved = this.kind === 'plain' && original.kind === 'transactional';
    if (this.records.length > 0 && this.kind !== original.kind && !isResolved) return false;
    return this.records.every(({ offset, key, value }) => {
      const written = original.records[offset - original.baseOffset];
      return written?.key === key && written.value === value;
    });
  }

  private decode() {
    const records = decodeRecords(this.bytes, this.at, payloadOf(this.bytes, this.at));
    if (records === 'corrupt') throw new Error(`The records of ${describeBatch(this)} are malformed`);
    const textOf = (field: Buffer | null) => field?.toString('latin1') ?? null;
    return records.map(({ offset, key, value }) => ({ offset, key: textOf(key), value: textOf(value) }));
  }
}

/** Up to the first that is cut short or damaged. */
export function wholeBatchesIn(bytes: Buffer, start = 0) {
  const batches: Batch[] = [];
  for (let at = start; at + BATCH_HEADER_BYTES <= bytes.length; at += batchSizeOf(bytes, at)) {
    if (!hasValidCrc(bytes, at, crc32c)) break;
    batches.push(new Batch(bytes, at));
  }
  return batches;
}

/** The marker that ends the transaction of each batch, in a log that lacks nothing. An open one has none. */
export function markersIn(log: readonly Batch[]) {
  const markers = new Map<Batch, Batch>();
  const nextMarkers = new Map<number, Batch>();
  for (const batch of log.toReversed()) {
    if (batch.kind === 'marker') nextMarkers.set(batch.producerId, batch);
    const marker = batch.kind === 'transactional' && nextMarkers.get(batch.producerId);
    if (marker) markers.set(batch, marker);
  }
  return markers;
}

export function describeBatch({ baseOffset, endOffset, crc, kind, producerId, producerEpoch, baseSequence }: Batch) {
  const producer = `producer ${producerId}, epoch ${producerEpoch}`;
  if (kind === 'marker') return `the marker at ${baseOffset} (${producer})`;
  const origin = producerId < 0 ? `CRC ${crc}` : `${producer}, sequence ${baseSequence}`;
  return `the batch at ${baseOffset}..${endOffset - 1} (${origin})`;
}
