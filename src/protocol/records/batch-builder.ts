import { required } from '../../base/assert';
import type { Crc32c } from '../../ports/checksum';
import {
  BATCH_HEADER_BYTES,
  BatchField,
  LOG_OVERHEAD_BYTES,
  NO_PRODUCER_EPOCH,
  NO_PRODUCER_ID,
  NO_SEQUENCE,
  renewCrc,
  setCodec,
  writeInt64,
  type BatchCodec,
} from './batch-header';
import { BatchWriter, encodeHeaders, SizedRecord } from './batch-writer';

export interface RecordHeader {
  readonly key: string;
  readonly value: Buffer | null;
}

export interface NewRecord {
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers?: readonly RecordHeader[];
}

export interface BatchProducer {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
}

const NO_PRODUCER: BatchProducer = {
  producerId: NO_PRODUCER_ID,
  producerEpoch: NO_PRODUCER_EPOCH,
  baseSequence: NO_SEQUENCE,
};

/** One uncompressed batch of at least one record, as a producer sends it: at offset 0, with no leader epoch. */
export function buildBatch(records: readonly NewRecord[], crc32c: Crc32c, producer = NO_PRODUCER): Buffer {
  const sized = records.map(
    ({ timestamp, key, value, headers = [] }) => new SizedRecord(timestamp, key, value, encodeHeaders(headers)),
  );
  const writer = new BatchWriter(BatchWriter.sizeOf(sized), required(sized[0], "a batch's first record").timestamp);
  for (const record of sized) writer.append(record);
  const batch = writer.finish();
  stampProducer(batch, producer, crc32c);
  return batch;
}

/** Renews the CRC. */
export function stampProducer(batch: Buffer, producer: BatchProducer, crc32c: Crc32c): void {
  writeInt64(batch, BatchField.producerId, producer.producerId);
  batch.writeInt16BE(producer.producerEpoch, BatchField.producerEpoch);
  batch.writeInt32BE(producer.baseSequence, BatchField.baseSequence);
  renewCrc(batch, 0, crc32c);
}

/** A new batch with the header of `batch` and another payload, which is already in the form that `codec` names. */
export function withPayload(batch: Buffer, codec: BatchCodec, payload: Buffer, crc32c: Crc32c): Buffer {
  const rebuilt = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), payload]);
  rebuilt.writeInt32BE(rebuilt.length - LOG_OVERHEAD_BYTES, BatchField.length);
  setCodec(rebuilt, 0, codec);
  renewCrc(rebuilt, 0, crc32c);
  return rebuilt;
}
