import { messageOf } from '../../../base/millrace-error';
import { Queue } from '../../../base/queue';
import type { Codec, Decompressed } from '../../../ports/compression';
import type { ClientHost } from '../../../ports/host';
import {
  baseOffsetOf,
  baseTimestampOf,
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  batchSizeOf,
  BatchField,
  codecOf,
  hasLogAppendTime,
  hasValidCrc,
  lastOffsetOf,
  leaderEpochOf,
  magicOf,
  maxTimestampOf,
  payloadOf,
  recordCountOf,
} from '../../../protocol/records/batch-header';
import { RecordCursor } from '../../../protocol/records/record-cursor';
import { MAX_INFLATED_BYTES } from '../../../protocol/records/record-reader';
import type { ConsumerRecord, Header, TopicPartition } from '../../api/common';
import { ClientError, type ClientErrorCode } from '../../client-error';
import { nameOf } from '../../partitions';
import type { BatchFacts } from '../batch-facts';
import { AbortFilter, type AbortedTransaction } from './abort-filter';

/** What a small fetch costs to keep, beyond its bytes. */
const CHUNK_OVERHEAD_BYTES = 256;
const NO_HEADERS: readonly Header[] = Object.freeze([]);

export interface StreamParts extends Pick<ClientHost, 'compression' | 'crc32c'> {
  readonly checkCrcs: boolean;
  readonly addsBatchFacts?: boolean;
}

interface StreamEvents {
  /** A batch that was decompressed off the event loop can be read, or has turned out to be damaged. */
  inflated(): void;
  /** A fetch's worth of bytes has been read. */
  drained(): void;
}

/** The whole batches that one fetch brought. */
interface Chunk {
  readonly bytes: Buffer;
  at: number;
  readonly filter: AbortFilter;
}

interface OpenBatch {
  readonly records: RecordCursor;
  unreadCount: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly baseTimestamp: number;
  readonly appendTimeMs: number | undefined;
  readonly epoch: number;
}

/** Turns the bytes fetched for one partition, from one offset on, into records. Each is made only when it is asked for. */
export class RecordStream {
  bufferedBytes = 0;
  fetchOffset: number;
  /** Of the last batch fetched. The leader uses it to tell us of a truncation. */
  fetchEpoch: number;
  /** Set when the next batch can't be read. The records before it have all been given. */
  damage: ClientError | undefined;
  /** What follows the buffer is missing or unreadable. The buffer is still good, and is read before that is faced. */
  isCutOff = false;
  private readonly chunks = new Queue<Chunk>();
  private batch: OpenBatch | undefined;
  private head: ConsumerRecord | undefined;
  private isInflating = false;

  constructor(
    private readonly source: TopicPartition,
    /** Of the next record. It moves past markers, aborted records and compacted gaps as `peek` meets them. */
    public position: number,
    /** Of the record before that, or −1. */
    public epoch: number,
    private readonly parts: StreamParts,
    private readonly events: StreamEvents,
  ) {
    this.fetchOffset = position;
    this.fetchEpoch = epoch;
  }

  /** Copies the whole batches, and drops a cut one at the end. False if none of them was new. */
  push(fetched: Buffer, aborts: readonly AbortedTransaction[]): boolean {
    const offsetBefore = this.fetchOffset;
    let end = 0;
    while (end + BatchField.magic < fetched.length) {
      const sizeBytes = batchSizeOf(fetched, end);
      if (magicOf(fetched, end) !== BATCH_MAGIC || sizeBytes < BATCH_HEADER_BYTES) {
        if (end === 0) this.refuseHeader(fetched);
        break;
      }
      if (end + sizeBytes > fetched.length) break;
      if (lastOffsetOf(fetched, end) >= this.fetchOffset) {
        this.fetchOffset = lastOffsetOf(fetched, end) + 1;
        this.fetchEpoch = leaderEpochOf(fetched, end);
      }
      end += sizeBytes;
    }
    if (this.fetchOffset === offsetBefore) return false;
    this.isCutOff = false;
    // Memory of its own, so that a slow partition keeps no other's bytes alive.
    const bytes = Buffer.allocUnsafeSlow(end);
    fetched.copy(bytes, 0, 0, end);
    this.chunks.push({ bytes, at: 0, filter: new AbortFilter(aborts) });
    this.bufferedBytes += end + CHUNK_OVERHEAD_BYTES;
    return true;
  }

  /** For a reply with bytes but nothing new. A broker sends its first batch whole, so asking again wouldn't help. */
  refuseFruitless(): void {
    this.refuse('CORRUPT_MESSAGE', 'is cut short or has the wrong offsets');
  }

  /** Undefined until more is fetched or decompressed, and after damage. */
  peek(): ConsumerRecord | undefined {
    while (this.head === undefined && !this.isInflating && this.damage === undefined) {
      if (this.batch !== undefined) this.readRecord(this.batch);
      else if (!this.openBatch()) break;
    }
    return this.head;
  }

  /** Past the record that `peek` gave. */
  advance(): void {
    if (this.head === undefined || this.batch === undefined) return;
    this.position = this.head.offset + 1;
    this.epoch = this.batch.epoch;
    this.head = undefined;
  }

  get mayFetch(): boolean {
    return this.damage === undefined && !(this.isCutOff && this.bufferedBytes > 0);
  }

  /** Whether `peek` may give more without another fetch. */
  get isWorking(): boolean {
    return this.isInflating;
  }

  private readRecord(batch: OpenBatch): void {
    const { records } = batch;
    if (batch.unreadCount-- <= 0) {
      if (records.isAtEnd) this.pass(batch.lastOffset, batch.epoch);
      else this.fail('CORRUPT_MESSAGE', 'has bytes after its last record');
      this.batch = undefined;
      return;
    }
    if (!records.next() || batch.baseOffset + records.offsetDelta > batch.lastOffset) {
      this.fail('CORRUPT_MESSAGE', 'has a malformed record');
      return;
    }
    const offset = batch.baseOffset + records.offsetDelta;
    if (offset < this.position) return;
    records.position = records.fieldsStart;
    this.head = {
      topic: this.source.topic,
      partition: this.source.partition,
      offset,
      timestamp: batch.appendTimeMs ?? batch.baseTimestamp + records.timestampDelta,
      key: records.field(),
      value: records.field(),
      headers: readHeaders(records),
    };
    if (this.parts.addsBatchFacts) Object.assign(this.head, factsOf(batch));
  }

  /** False if there is none. */
  private openBatch(): boolean {
    const chunk = this.chunks.first();
    if (chunk === undefined) return false;
    const { bytes, at } = chunk;
    if (at === bytes.length) {
      this.chunks.shift();
      this.bufferedBytes -= bytes.length + CHUNK_OVERHEAD_BYTES;
      this.events.drained();
      return true;
    }
    chunk.at += batchSizeOf(bytes, at);
    if (this.parts.checkCrcs && !hasValidCrc(bytes, at, this.parts.crc32c)) {
      this.fail('CORRUPT_MESSAGE', 'fails its checksum');
    } else if (chunk.filter.hides(bytes, at) || recordCountOf(bytes, at) === 0) {
      this.pass(lastOffsetOf(bytes, at), leaderEpochOf(bytes, at));
    } else {
      this.inflate(bytes, at);
    }
    return true;
  }

  private inflate(bytes: Buffer, at: number): void {
    const name = codecOf(bytes, at);
    const payload = payloadOf(bytes, at);
    if (name === undefined || name === 'uncompressed') {
      this.startOn(bytes, at, name === undefined ? 'corrupt' : payload);
      return;
    }
    let codec: Codec;
    try {
      codec = this.parts.compression.codec(name);
    } catch (error) {
      this.fail('UNSUPPORTED_COMPRESSION_TYPE', `needs ${name}, which didn't load (${messageOf(error)})`);
      return;
    }
    const light = codec.decompressSync(payload, MAX_INFLATED_BYTES);
    if (light !== 'heavy') {
      this.startOn(bytes, at, typeof light === 'string' ? light : Buffer.from(light));
      return;
    }
    this.isInflating = true;
    const resume = (result: Decompressed): void => {
      this.isInflating = false;
      this.startOn(bytes, at, result);
      this.events.inflated();
    };
    codec.decompress(payload, MAX_INFLATED_BYTES).then(resume, () => resume('corrupt'));
  }

  private startOn(bytes: Buffer, at: number, recordBytes: Decompressed): void {
    if (recordBytes === 'corrupt') this.fail('CORRUPT_MESSAGE', "can't be decompressed");
    else if (recordBytes === 'too-large') this.fail('RECORD_TOO_LARGE', `inflates to over ${MAX_INFLATED_BYTES} bytes`);
    else {
      this.batch = {
        records: new RecordCursor(recordBytes, 0),
        unreadCount: recordCountOf(bytes, at),
        baseOffset: baseOffsetOf(bytes, at),
        lastOffset: lastOffsetOf(bytes, at),
        baseTimestamp: baseTimestampOf(bytes, at),
        appendTimeMs: hasLogAppendTime(bytes, at) ? maxTimestampOf(bytes, at) : undefined,
        epoch: leaderEpochOf(bytes, at),
      };
    }
  }

  private pass(lastOffset: number, epoch: number): void {
    if (lastOffset < this.position) return;
    this.position = lastOffset + 1;
    this.epoch = epoch;
  }

  private refuseHeader(fetched: Buffer): void {
    const magic = magicOf(fetched, 0);
    if (magic === 0 || magic === 1)
      this.refuse('UNSUPPORTED_FOR_MESSAGE_FORMAT', 'is in a format from before Kafka 0.11');
    else this.refuse('CORRUPT_MESSAGE', 'has a malformed header');
  }

  private refuse(code: ClientErrorCode, problem: string): void {
    if (this.bufferedBytes > 0) this.isCutOff = true;
    else this.fail(code, problem);
  }

  private fail(code: ClientErrorCode, problem: string): void {
    const { source, position: offset } = this;
    const message = `The batch at offset ${offset} of ${nameOf(source)} ${problem}. To go on without it, start from an offset past it.`;
    this.damage ??= new ClientError(code, message, { topic: source.topic, partition: source.partition, offset });
  }
}

function factsOf({ appendTimeMs, epoch }: OpenBatch): BatchFacts {
  return { timestampType: appendTimeMs === undefined ? 'CreateTime' : 'LogAppendTime', leaderEpoch: epoch };
}

function readHeaders(records: RecordCursor): readonly Header[] {
  const count = records.varint();
  if (count === 0) return NO_HEADERS;
  const headers: Header[] = [];
  while (headers.length < count) headers.push({ key: records.field()?.toString() ?? '', value: records.field() });
  return headers;
}
