import type { Crc32c } from '../../ports/checksum';
import { buildBatch, type NewRecord } from '../../protocol/records/batch-builder';
import { BATCH_HEADER_BYTES, NO_SEQUENCE, renewCrc, setTransactional } from '../../protocol/records/batch-header';
import type { RecordFormat, TransactionalProducer, Write } from './state-machine';

/** No record's lengths, attributes and deltas take more. */
const MAX_RECORD_OVERHEAD_BYTES = 32;

interface PackedBatch<Record> {
  readonly bytes: Buffer;
  readonly records: readonly Record[];
}

interface Packing<Record> {
  readonly format: RecordFormat<Record>;
  readonly maxBatchBytes: number;
  readonly timestamp: number;
  readonly crc32c: Crc32c;
}

/** A coordinator never sends a batch twice, so it needs no sequence. */
function transactionalBatch(records: readonly NewRecord[], producer: TransactionalProducer, crc32c: Crc32c): Buffer {
  const { producerId, producerEpoch } = producer;
  const batch = buildBatch(records, crc32c, { producerId, producerEpoch, baseSequence: NO_SEQUENCE });
  setTransactional(batch, 0, 'records');
  renewCrc(batch, 0, crc32c);
  return batch;
}

/** Encodes one batch at a time, and gives up early: many records that repeat a long key can dwarf their request. */
export function* packBatches<Record>(
  write: Write<Record>,
  { format, maxBatchBytes, timestamp, crc32c }: Packing<Record>,
): Generator<PackedBatch<Record> | 'too-large'> {
  let records: Record[] = [];
  let encoded: NewRecord[] = [];
  let leastBytes = BATCH_HEADER_BYTES;
  const finishBatch = (): PackedBatch<Record> | 'too-large' => {
    const bytes = write.producer ? transactionalBatch(encoded, write.producer, crc32c) : buildBatch(encoded, crc32c);
    return bytes.length > maxBatchBytes ? 'too-large' : { bytes, records };
  };

  for (const record of write.records) {
    const { key, value, headers } = format.encode(record);
    const recordBytes = (key?.length ?? 0) + (value?.length ?? 0);
    const mostBytes = leastBytes + recordBytes + (records.length + 1) * MAX_RECORD_OVERHEAD_BYTES;
    if (write.isDivisible === true && records.length > 0 && mostBytes > maxBatchBytes) {
      yield finishBatch();
      records = [];
      encoded = [];
      leastBytes = BATCH_HEADER_BYTES;
    }
    leastBytes += recordBytes;
    if (leastBytes > maxBatchBytes) {
      yield 'too-large';
      return;
    }
    records.push(record);
    encoded.push({ timestamp, key, value, headers });
  }
  if (records.length > 0) yield finishBatch();
}
