import { assert, required } from '../../base/assert';
import type { Timer } from '../../ports/clock';
import type { Codec, CodecName } from '../../ports/compression';
import { withPayload } from '../../protocol/records/batch-builder';
import { NO_SEQUENCE, NO_TIMESTAMP, payloadOf } from '../../protocol/records/batch-header';
import { BatchWriter, encodeHeaders, SizedRecord } from '../../protocol/records/batch-writer';
import { decodeRecords } from '../../protocol/records/record-reader';
import type { TopicPartition } from '../api/common';
import type { ClientError } from '../client-error';
import { BATCH_OVERHEAD_BYTES, RECORD_OVERHEAD_BYTES } from '../settings/producer-settings';
import type { Receipt } from './receipts';

export const SEQUENCES = 2 ** 31;

/** Records of one partition that are sent, and succeed or fail, together. */
export class Batch {
  readonly writer: BatchWriter;
  /** It takes no more records. */
  isClosed = false;
  /** What is sent, once it is closed and compressed. */
  wire: Buffer | undefined;
  sequence = NO_SEQUENCE;
  tries = 0;
  isInFlight = false;
  /** It has come back from a broker, so no other batch of its partition may be in flight with it. */
  isRepeat = false;
  retryAtMs = 0;
  lastError: ClientError | undefined;
  isSettled = false;
  expiry: Timer | undefined;
  private readonly receipts: Receipt[] = [];
  private readonly indexes: number[] = [];
  private readonly timestamps: number[] = [];

  constructor(
    capacity: number,
    baseTimestamp: number,
    /** When its first record was sent by the caller. */
    readonly startMs: number,
  ) {
    this.writer = new BatchWriter(capacity, baseTimestamp);
  }

  /** Its share of `buffer.memory`. */
  get memoryBytes(): number {
    return BATCH_OVERHEAD_BYTES + this.writer.capacity + this.writer.count * RECORD_OVERHEAD_BYTES;
  }

  append(record: SizedRecord, receipt: Receipt, index: number): void {
    this.writer.append(record);
    this.receipts.push(receipt);
    this.indexes.push(index);
    this.timestamps.push(record.timestamp);
  }

  sealUncompressed(): Buffer {
    this.isClosed = true;
    return (this.wire = this.writer.finish());
  }

  async sealCompressed(name: CodecName, codec: Codec, level: number | undefined): Promise<void> {
    this.isClosed = true;
    const plain = this.writer.finish();
    // The checksum covers the sequence, so it is left until the batch is sent.
    this.wire = withPayload(plain, name, await codec.compress(payloadOf(plain, 0), level), () => 0);
  }

  /** `baseOffset` is −1 if the broker didn't tell it. */
  succeed({ topic, partition }: TopicPartition, baseOffset: number, appendTimeMs: number): void {
    // Kafka answers a repeat with the batch's own latest timestamp, whatever the topic's timestamp type.
    const isOwnTime = appendTimeMs === NO_TIMESTAMP || (this.tries > 1 && appendTimeMs === this.writer.maxTimestamp);
    this.receipts.forEach((receipt, place) => {
      const offset = baseOffset < 0 ? -1 : baseOffset + place;
      const timestamp = isOwnTime ? (this.timestamps[place] ?? NO_TIMESTAMP) : appendTimeMs;
      receipt.succeed({ topic, partition, offset, timestamp }, this.indexes[place] ?? 0);
    });
  }

  fail(error: Error): void {
    this.receipts.forEach((receipt, place) => receipt.fail(error, this.indexes[place] ?? 0));
  }

  /** Two batches with its records, its receipts and its range of sequences. */
  halves(): Batch[] {
    const plain = this.writer.finish();
    const stored = decodeRecords(plain, 0, payloadOf(plain, 0));
    assert(stored !== 'corrupt', 'a batch that we wrote can be read');
    const records = stored.map(
      (each) => new SizedRecord(each.timestamp, each.key, each.value, encodeHeaders(each.headers)),
    );
    const middle = records.length >> 1;
    return [this.part(records.slice(0, middle), 0), this.part(records.slice(middle), middle)];
  }

  private part(records: readonly SizedRecord[], start: number): Batch {
    const part = new Batch(BatchWriter.sizeOf(records), required(records[0], 'a record').timestamp, this.startMs);
    records.forEach((record, place) => {
      part.append(record, required(this.receipts[start + place], 'a receipt'), this.indexes[start + place] ?? 0);
    });
    part.isClosed = part.isRepeat = true;
    part.tries = this.tries - 1;
    if (this.sequence !== NO_SEQUENCE) part.sequence = (this.sequence + start) % SEQUENCES;
    return part;
  }
}
