import type { Clock } from '../../ports/clock';
import type { SizedRecord } from '../../protocol/records/batch-writer';
import { eventChannel, type Events } from '../channels';
import type { ClientError } from '../client-error';
import type { ClientHost } from '../../ports/host';
import { BATCH_OVERHEAD_BYTES, RECORD_OVERHEAD_BYTES, type ProducerSettings } from '../settings/producer-settings';
import { Batch } from './batch';
import type { PartitionQueue } from './partition-queue';
import type { Receipt } from './receipts';

const SMALLEST_BATCH_BYTES = 256;
/** Records share their batch's deadline, so it takes none after this share of `delivery.timeout.ms`. */
const OPEN_SHARE = 0.1;

interface AccumulatorEvents {
  /** There is a new batch, or one has filled up. */
  batchReady(): void;
  memoryFreed(): void;
  /** The error for a batch that has reached its deadline. */
  expired(queue: PartitionQueue, batch: Batch): ClientError;
}

/** Gathers records into batches, within `buffer.memory`, and keeps each batch until it settles. */
export class Accumulator {
  /** The queues that have batches. Those that were served longest ago come first. */
  readonly busy = new Set<PartitionQueue>();
  private freeBytes: number;
  private readonly maxBatchBytes: number;
  private readonly clock: Clock;
  private readonly settled: Events<'millrace:batch'>;

  constructor(
    private readonly settings: ProducerSettings,
    host: Pick<ClientHost, 'clock' | 'diagnostics'>,
    private readonly events: AccumulatorEvents,
  ) {
    this.freeBytes = settings.bufferMemory;
    this.maxBatchBytes = Math.min(settings.batchSize, settings.maxRequestSize);
    this.clock = host.clock;
    this.settled = eventChannel(host.diagnostics, 'millrace:batch');
  }

  /** False if there isn't the memory. `sentAtMs` is given for a record that has had to wait. */
  append(queue: PartitionQueue, record: SizedRecord, receipt: Receipt, index: number, sentAtMs?: number): boolean {
    const last = queue.batches[queue.batches.length - 1];
    const batch = last?.isClosed === false ? this.withRoom(last, record) : undefined;
    if (batch === 'no-memory') return false;
    const target = batch ?? this.open(queue, record, sentAtMs ?? this.clock.monotonicMs());
    if (target === undefined) return false;
    this.freeBytes -= RECORD_OVERHEAD_BYTES;
    target.append(record, receipt, index);
    const { count, length } = target.writer;
    queue.lastBatchBytes = length;
    if (count >= this.settings.batchNumMessages || length >= this.maxBatchBytes) this.close(target);
    return true;
  }

  succeed(queue: PartitionQueue, batch: Batch, baseOffset: number, appendTimeMs: number): void {
    if (!this.release(queue, batch, false)) return;
    batch.succeed(queue, baseOffset, appendTimeMs);
    this.announce(queue, batch);
  }

  fail(queue: PartitionQueue, batch: Batch, error: Error): void {
    if (!this.release(queue, batch, true)) return;
    batch.fail(error);
    this.announce(queue, batch, error);
  }

  failAll(error: Error, isAffected: (queue: PartitionQueue) => boolean = () => true): void {
    for (const queue of [...this.busy].filter(isAffected)) {
      for (const batch of [...queue.batches]) this.fail(queue, batch, error);
    }
  }

  /** For a batch that the broker found too large. Its records are each retried until they pass or stand alone. */
  split(queue: PartitionQueue, batch: Batch): void {
    const halves = batch.halves();
    queue.batches.splice(queue.batches.indexOf(batch) + 1, 0, ...halves);
    for (const half of halves) {
      this.freeBytes -= half.memoryBytes;
      this.setDeadline(queue, half);
    }
    this.release(queue, batch, false);
  }

  /** Undefined if the record belongs in a new batch. */
  private withRoom(batch: Batch, record: SizedRecord): Batch | 'no-memory' | undefined {
    const { writer } = batch;
    const neededBytes = writer.length + writer.bytesFor(record);
    if (neededBytes > this.maxBatchBytes) {
      this.close(batch);
      return undefined;
    }
    const affordableBytes = writer.capacity + this.freeBytes - RECORD_OVERHEAD_BYTES;
    if (Math.max(neededBytes, writer.capacity) > affordableBytes) return 'no-memory';
    if (neededBytes > writer.capacity) {
      const capacity = Math.min(2 * neededBytes, this.maxBatchBytes, Math.floor((neededBytes + affordableBytes) / 2));
      this.freeBytes -= capacity - writer.capacity;
      writer.growTo(capacity);
    }
    return batch;
  }

  private open(queue: PartitionQueue, record: SizedRecord, startMs: number): Batch | undefined {
    const neededBytes = record.loneBatchBytes;
    const affordableBytes = this.freeBytes - BATCH_OVERHEAD_BYTES - RECORD_OVERHEAD_BYTES;
    if (neededBytes > affordableBytes) return undefined;
    const likelyBytes = Math.max(SMALLEST_BATCH_BYTES, Math.ceil(1.25 * queue.lastBatchBytes));
    const capacity = Math.max(neededBytes, Math.min(likelyBytes, this.maxBatchBytes, Math.floor(affordableBytes / 2)));
    const batch = new Batch(capacity, record.timestamp, startMs);
    this.freeBytes -= batch.memoryBytes;
    queue.batches.push(batch);
    this.busy.add(queue);
    this.setDeadline(queue, batch);
    this.events.batchReady();
    return batch;
  }

  private close(batch: Batch): void {
    batch.isClosed = true;
    this.events.batchReady();
  }

  private setDeadline(queue: PartitionQueue, batch: Batch): void {
    const { deliveryTimeoutMs, lingerMs } = this.settings;
    const atAge = (ageMs: number, act: () => void): void => {
      batch.expiry = this.clock.after(batch.startMs + ageMs - this.clock.monotonicMs(), act);
    };
    atAge(Math.max(lingerMs, OPEN_SHARE * deliveryTimeoutMs), () => {
      if (!batch.isClosed) this.close(batch);
      atAge(deliveryTimeoutMs, () => this.fail(queue, batch, this.events.expired(queue, batch)));
    });
  }

  /** False if it had settled before. */
  private release(queue: PartitionQueue, batch: Batch, hasFailed: boolean): boolean {
    if (batch.isSettled) return false;
    batch.isSettled = true;
    batch.expiry?.cancel();
    queue.remove(batch, hasFailed);
    if (queue.batches.length === 0) this.busy.delete(queue);
    this.freeBytes += batch.memoryBytes;
    this.events.memoryFreed();
    return true;
  }

  private announce({ topic, partition }: PartitionQueue, { writer, wire, tries }: Batch, error?: Error): void {
    if (!this.settled.hasSubscribers) return;
    const { clientId } = this.settings;
    const bytes = wire?.length ?? writer.length;
    this.settled.publish({ clientId, topic, partition, records: writer.count, bytes, tries, ...(error && { error }) });
  }
}
