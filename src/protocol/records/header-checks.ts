import type { Crc32c } from '../../ports/checksum';
import { ErrorCode } from '../error-codes';
import {
  baseOffsetOf,
  baseSequenceOf,
  BATCH_MAGIC,
  BatchField,
  batchSizeOf,
  codecOf,
  hasValidCrc,
  isControl,
  lastOffsetDeltaOf,
  LOG_OVERHEAD_BYTES,
  magicOf,
  producerIdOf,
  recordCountOf,
} from './batch-header';
import { refusal, type BatchRules, type Refusal } from './verdict';

// The order of the checks is Kafka's, because it decides the error code of a batch with several faults.

/** The smallest message of the oldest format. Anything shorter is damage, not an old client. */
const MIN_ENTRY_BYTES = 26;
const FIRST_PRODUCE_VERSION_WITH_ZSTD = 7;

/** Checks that the bytes hold one whole batch of the current format. A fragment after it is dropped, as in Kafka. */
export function checkFraming(records: Buffer, produceVersion: number): Refusal | undefined {
  const first = entryAt(records, 0);
  if (first === 'damaged') return damagedFraming();
  if (first === 'partial') return invalid("The partition's data holds no whole record batch.");
  if (magicOf(records, 0) !== BATCH_MAGIC) {
    return invalid(`The batch has format version ${magicOf(records, 0)}, and only ${BATCH_MAGIC} is accepted.`);
  }
  if (produceVersion < FIRST_PRODUCE_VERSION_WITH_ZSTD && codecOf(records, 0) === 'zstd') {
    const message = `zstd needs Produce version ${FIRST_PRODUCE_VERSION_WITH_ZSTD} or later.`;
    return refusal(ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, message);
  }
  const second = entryAt(records, batchSizeOf(records, 0));
  if (second === 'damaged') return damagedFraming();
  return second === 'whole' ? invalid('A request may hold only one record batch for each partition.') : undefined;
}

/** For a batch that passed `checkFraming`, cut to its own length. */
export function checkHeader(batch: Buffer, rules: BatchRules, crc32c: Crc32c): Refusal | undefined {
  if (baseOffsetOf(batch, 0) !== 0) return invalid("A produced batch's base offset must be 0.");
  const tooLarge = checkSize(batch, rules);
  if (tooLarge !== undefined) return tooLarge;
  if (!hasValidCrc(batch, 0, crc32c)) return refusal(ErrorCode.CORRUPT_MESSAGE, 'The batch does not match its CRC.');
  return undefined;
}

/** For a batch that passed `checkHeader`. */
export function checkClaims(batch: Buffer): Refusal | undefined {
  const count = recordCountOf(batch, 0);
  if (count <= 0) return invalid(`The batch claims ${count} records, and needs at least one.`);
  if (count !== lastOffsetDeltaOf(batch, 0) + 1) {
    return invalid(`The batch claims ${count} records, but a last offset delta of ${lastOffsetDeltaOf(batch, 0)}.`);
  }
  const producerId = producerIdOf(batch, 0);
  if (producerId >= 0 && baseSequenceOf(batch, 0) < 0) return invalid('A batch with a producer id needs a sequence.');
  if (isControl(batch, 0)) return invalid('Only the broker may write control batches.');
  // Two such ids could round to one number, and one producer's batches be dropped as the other's retries.
  if (producerId > Number.MAX_SAFE_INTEGER) return invalid('The producer id is above 2^53, so no broker issued it.');
  return undefined;
}

export function checkSize(batch: Buffer, { maxMessageBytes }: BatchRules): Refusal | undefined {
  if (batch.length <= maxMessageBytes) return undefined;
  const message = `The batch takes ${batch.length} bytes, and the topic's max.message.bytes is ${maxMessageBytes}.`;
  return refusal(ErrorCode.MESSAGE_TOO_LARGE, message);
}

function entryAt(records: Buffer, at: number): 'whole' | 'partial' | 'damaged' {
  const leftBytes = records.length - at;
  if (leftBytes < LOG_OVERHEAD_BYTES) return 'partial';
  const sizeBytes = batchSizeOf(records, at);
  if (sizeBytes < MIN_ENTRY_BYTES) return 'damaged';
  if (leftBytes <= BatchField.magic) return 'partial';
  const magic = magicOf(records, at);
  if (magic < 0 || magic > BATCH_MAGIC) return 'damaged';
  return sizeBytes <= leftBytes ? 'whole' : 'partial';
}

function damagedFraming(): Refusal {
  return refusal(ErrorCode.CORRUPT_MESSAGE, "The partition's data has an impossible batch length or format version.");
}

function invalid(message: string): Refusal {
  return refusal(ErrorCode.INVALID_RECORD, message);
}
