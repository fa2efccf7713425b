import type { Crc32c } from '../../ports/checksum';
import { buildBatch } from './batch-builder';
import {
  BATCH_HEADER_BYTES,
  batchSizeOf,
  isControl,
  NO_SEQUENCE,
  producerEpochOf,
  producerIdOf,
  recordCountOf,
  renewCrc,
  setTransactional,
} from './batch-header';
import { varintBytes } from './varint';

/** The end of a producer's transaction in one partition. */
export interface Marker {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly coordinatorEpoch: number;
  readonly isCommit: boolean;
}

// The one record's key is a version and a type. Its value is a version and the coordinator's epoch.
const VERSION_BYTES = 2;
const KEY_BYTES = VERSION_BYTES + 2;
const VALUE_BYTES = VERSION_BYTES + 4;
const ABORT = 0;
const COMMIT = 1;
/** The record's length, attributes, timestamp delta and offset delta. */
const FIELDS_BEFORE_KEY = 4;
const VARINT_CONTINUES = 0x80;

export function buildMarker(marker: Marker, timestamp: number, crc32c: Crc32c): Buffer {
  const { producerId, producerEpoch, coordinatorEpoch, isCommit } = marker;
  const key = Buffer.alloc(KEY_BYTES);
  key.writeInt16BE(isCommit ? COMMIT : ABORT, VERSION_BYTES);
  const value = Buffer.alloc(VALUE_BYTES);
  value.writeInt32BE(coordinatorEpoch, VERSION_BYTES);
  const producer = { producerId, producerEpoch, baseSequence: NO_SEQUENCE };
  const batch = buildBatch([{ timestamp, key, value }], crc32c, producer);
  setTransactional(batch, 0, 'marker');
  renewCrc(batch, 0, crc32c);
  return batch;
}

/** Undefined for records, for any other control batch, and for a marker that the cleaner has emptied. */
export function markerOf(buffer: Buffer, at: number): Marker | undefined {
  if (!isControl(buffer, at) || recordCountOf(buffer, at) !== 1) return undefined;
  const end = Math.min(buffer.length, at + batchSizeOf(buffer, at));
  let position = at + BATCH_HEADER_BYTES;
  // The timestamp delta grows once the batch has a delete horizon.
  for (let fields = 0; fields < FIELDS_BEFORE_KEY && position < end; position++) {
    if (buffer.readUInt8(position) < VARINT_CONTINUES) fields++;
  }
  const keyAt = position + varintBytes(KEY_BYTES);
  const valueAt = keyAt + KEY_BYTES + varintBytes(VALUE_BYTES);
  if (valueAt + VALUE_BYTES > end) return undefined;
  const type = buffer.readInt16BE(keyAt + VERSION_BYTES);
  if (type !== COMMIT && type !== ABORT) return undefined;
  return {
    producerId: producerIdOf(buffer, at),
    producerEpoch: producerEpochOf(buffer, at),
    coordinatorEpoch: buffer.readInt32BE(valueAt + VERSION_BYTES),
    isCommit: type === COMMIT,
  };
}
