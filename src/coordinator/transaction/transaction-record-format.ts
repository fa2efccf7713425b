import { NO_PRODUCER_EPOCH, NO_PRODUCER_ID } from '../../protocol/records/batch-header';
import { compileDecoder, type Decoder } from '../../protocol/schema/decoder-compiler';
import { compileEncoder, type Encoder } from '../../protocol/schema/encoder-compiler';
import { array, int16, int32, int64, int8, nullableArray, string, struct } from '../../protocol/schema/fields';
import { Reader } from '../../protocol/wire/reader';
import { Writer } from '../../protocol/wire/writer';
import { type RecordBytes, type RecordFormat, UnreadableRecordError } from '../runtime/state-machine';
import { NO_PARTITIONS, topicsIn } from './partition-set';
import { STATUSES, type Transaction, type TransactionRecord } from './transaction';

const KEY_TYPE = 0;
const VALUE_VERSION = 1;

export const valueFields = {
  producerId: int64(),
  producerEpoch: int16(),
  timeoutMs: int32(),
  status: int8(),
  topics: nullableArray(struct({ topic: string(), partitions: array(int32()) })),
  updatedAtMs: int64(),
  startedAtMs: int64(),
  /** Only where the predecessor had another id. */
  previousProducerId: int64({ tag: 0, default: NO_PRODUCER_ID }),
  version: int16({ tag: 2 }),
  /**
   * Our own, which Kafka's readers pass over. "None" is not its default, and so takes room in an open transaction's
   * record: if that fits in a batch, so does the record that ends it.
   */
  previousProducerEpoch: int16({ tag: 100 }),
};

/** Kafka's own layout for `__transaction_state`, which its formatter reads. The codecs are compiled on first use. */
export class TransactionRecordFormat implements RecordFormat<TransactionRecord> {
  private readonly reader = new Reader();
  private encoder: Encoder<typeof valueFields> | undefined;
  private decoder: Decoder<typeof valueFields> | undefined;

  encode({ transactionalId, value }: TransactionRecord): RecordBytes {
    const key = new Writer();
    key.int16(KEY_TYPE);
    key.string(transactionalId, false);
    return { key: key.buffer.subarray(0, key.length), value: value && this.encodeValue(value) };
  }

  decode({ key, value }: RecordBytes): TransactionRecord {
    if (key === null) throw new UnreadableRecordError('the record has no key');
    const type = this.reader.reset(key).int16();
    if (type !== KEY_TYPE) throw new UnreadableRecordError(`the record has the unknown type ${type}`);
    const transactionalId = this.reader.string(this.reader.int16());
    return { transactionalId, value: value && this.decodeValue(value) };
  }

  private encodeValue(transaction: Transaction): Buffer {
    const { predecessor, producerId, status } = transaction;
    const writer = new Writer();
    writer.int16(VALUE_VERSION);
    this.encoder ??= compileEncoder('TransactionLogValue', valueFields, VALUE_VERSION, true);
    this.encoder(writer, {
      ...transaction,
      status: STATUSES.indexOf(status),
      topics: status === 'Empty' ? null : topicsIn(transaction.partitions),
      previousProducerId: predecessor?.producerId === producerId ? undefined : predecessor?.producerId,
      previousProducerEpoch: predecessor?.producerEpoch ?? NO_PRODUCER_EPOCH,
    });
    return writer.buffer.subarray(0, writer.length);
  }

  private decodeValue(bytes: Buffer): Transaction {
    const valueVersion = this.reader.reset(bytes).int16();
    if (valueVersion !== VALUE_VERSION) {
      throw new UnreadableRecordError(`TransactionLogValue has version ${valueVersion}, and we read ${VALUE_VERSION}`);
    }
    this.decoder ??= compileDecoder('TransactionLogValue', valueFields, VALUE_VERSION, true);
    const value = this.decoder(this.reader);
    const { producerId, producerEpoch, previousProducerId, previousProducerEpoch, topics } = value;
    const status = STATUSES[value.status];
    if (status === undefined) throw new UnreadableRecordError(`the transaction has the unknown status ${value.status}`);
    const predecessor = {
      producerId: previousProducerId === NO_PRODUCER_ID ? producerId : previousProducerId,
      producerEpoch: previousProducerEpoch,
    };
    return {
      producerId,
      producerEpoch,
      predecessor: previousProducerEpoch === NO_PRODUCER_EPOCH ? undefined : predecessor,
      status,
      partitions: topics?.length
        ? new Map(topics.map(({ topic, partitions }) => [topic, new Set(partitions)]))
        : NO_PARTITIONS,
      version: value.version === 2 ? 2 : 1,
      timeoutMs: value.timeoutMs,
      startedAtMs: value.startedAtMs,
      updatedAtMs: value.updatedAtMs,
    };
  }
}
