import { Queue } from '../../../base/queue';
import type { Decompressed } from '../../../ports/compression';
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
  isControl,
  isTransactional,
  lastOffsetOf,
  leaderEpochOf,
  magicOf,
  maxTimestampOf,
  payloadOf,
  producerIdOf,
  recordCountOf,
} from '../../../protocol/records/batch-header';
import { RecordCursor } from '../../../protocol/records/record-cursor';
import { MAX_INFLATED_BYTES } from '../../../protocol/records/record-reader';
import type { ConsumerRecord, Header, TopicPartition } from '../../api/common';
import { ClientError, type ClientErrorCode } from '../../client-error';
import { nameOf } from '../../partitions';

/** What a small fetch costs to keep, beyond its bytes. */
const CHUNK_OVERHEAD_BYTES = 256;
const NO_HEADERS: readonly Header[] = Object.freeze([]);

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

export interface StreamParts extends Pick<ClientHost, 'compression' | 'crc32c'> {
  readonly checkCrcs: boolean;
}

export interface StreamEvents {
  /** A batch that was decompressed off the event loop can be read, or has turned out to be damaged. */
  inflated(): void;
  /** A fetch's worth of bytes has been read. */
  drained(): void;
}

/** The whole batches that one fetch brought. */
interface Chunk {
  readonly bytes: Buffer;
  at: number;
  /** Those that begin after the batches read so far, latest first. */
  readonly laterAborts: AbortedTransaction[];
  readonly abortingProducers: Set<number>;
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

  /** Copies the whole batches, and drops a cut one at the end. False if there were none. */
  push(fetched: Buffer, aborts: readonly AbortedTransaction[]): boolean {
    let end = 0;
    while (end + BatchField.magic < fetched.length) {
      const sizeBytes = batchSizeOf(fetched, end);
      if (magicOf(fetched, end) !== BATCH_MAGIC || sizeBytes < BATCH_HEADER_BYTES) {
        if (end === 0 && this.chunks.length === 0) this.refuse(fetched);
        break;
      }
      if (end + sizeBytes > fetched.length) break;
      this.fetchOffset = Math.max(this.fetchOffset, lastOffsetOf(fetched, end) + 1);
      this.fetchEpoch = leaderEpochOf(fetched, end);
      end += sizeBytes;
    }
    if (end === 0) return false;
    // Memory of its own, so that a slow partition keeps no other's bytes alive.
    const bytes = Buffer.allocUnsafeSlow(end);
    fetched.copy(bytes, 0, 0, end);
    const laterAborts = aborts.toSorted((left, right) => right.firstOffset - left.firstOffset);
    this.chunks.push({ bytes, at: 0, laterAborts, abortingProducers: new Set() });
    this.bufferedBytes += end + CHUNK_OVERHEAD_BYTES;
    return true;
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
    if (!records.next()) {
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
    } else if (isHidden(chunk, at) || recordCountOf(bytes, at) === 0) {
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
    const codec = this.parts.compression.codec(name);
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

  private refuse(fetched: Buffer): void {
    const magic = magicOf(fetched, 0);
    if (magic === 0 || magic === 1)
      this.fail('UNSUPPORTED_FOR_MESSAGE_FORMAT', 'is in a format from before Kafka 0.11');
    else this.fail('CORRUPT_MESSAGE', 'has a malformed header');
  }

  private fail(code: ClientErrorCode, problem: string): void {
    const { source, position: offset } = this;
    const message = `The batch at offset ${offset} of ${nameOf(source)} ${problem}. To go on without it, seek past it.`;
    this.damage = new ClientError(code, message, { topic: source.topic, partition: source.partition, offset });
  }
}

/** A marker, or records of an aborted transaction. Call it once for each batch, in order. */
function isHidden({ bytes, laterAborts, abortingProducers }: Chunk, at: number): boolean {
  if (!isTransactional(bytes, at)) return isControl(bytes, at);
  const lastOffset = lastOffsetOf(bytes, at);
  for (let next = laterAborts.at(-1); next !== undefined && next.firstOffset <= lastOffset; next = laterAborts.at(-1)) {
    abortingProducers.add(next.producerId);
    laterAborts.pop();
  }
  if (!isControl(bytes, at)) return abortingProducers.has(producerIdOf(bytes, at));
  abortingProducers.delete(producerIdOf(bytes, at));
  return true;
}

function readHeaders(records: RecordCursor): readonly Header[] {
  const count = records.varint();
  if (count === 0) return NO_HEADERS;
  const headers: Header[] = [];
  while (headers.length < count) headers.push({ key: records.field()?.toString() ?? '', value: records.field() });
  return headers;
}
