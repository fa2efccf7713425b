import { NO_SEQUENCE } from '../../protocol/records/batch-header';
import type { BatchProducer } from '../../protocol/records/batch-builder';
import type { TopicPartition } from '../api/common';
import { SEQUENCES, type Batch } from './batch';
import { NO_IDENTITY, type Identity } from './session';

const LAST_EPOCH = 32_767;
/** A broker forgets a quiet producer after `producer.id.expiration.ms`, which is a day unless it was lowered. */
const SURELY_REMEMBERED_MS = 60_000;

/**
 * The unsettled batches of one partition, oldest first. It alone gives out the partition's sequences, and it decides
 * which batch may leave next.
 */
export class PartitionQueue implements TopicPartition {
  readonly batches: Batch[] = [];
  /** A batch that expired in flight still counts, though it has left the list. */
  inFlightCount = 0;
  /** The next batch starts about this large, so that it seldom has to grow. */
  lastBatchBytes = 0;
  private inFlightTo: unknown;
  private identity = NO_IDENTITY;
  /** A broker keeps an epoch for each partition, so this one can be raised without a word to the others. */
  private epoch = NO_IDENTITY.producerEpoch;
  private nextSequence = 0;
  /** A broker that has no state for us may take any sequence, so the first batch goes alone. */
  private isKnownToBroker = false;
  private lastStoredStartMs = 0;
  /** 'possible': a batch failed after it got its sequence. 'certain': the broker has refused the oldest one left. */
  private gap: 'none' | 'possible' | 'certain' = 'none';

  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  /** The batch that may go to this destination now, as far as order goes. */
  nextFor(destination: unknown): Batch | undefined {
    const [oldest] = this.batches;
    if (this.inFlightCount === 0 || oldest === undefined) return oldest;
    if (destination !== this.inFlightTo) return undefined;
    const next = this.batches.find((batch) => !batch.isInFlight);
    if (this.identity === NO_IDENTITY) return next;
    // Newer batches could push a repeat out of the five that the broker remembers.
    const isOrderly = this.isKnownToBroker && this.gap === 'none' && !oldest.isRepeat && next?.isRepeat === false;
    return isOrderly ? next : undefined;
  }

  /** Whether it needs a new producer id before it can send again. */
  hasUsedUp(identity: Identity): boolean {
    return this.gap !== 'none' && this.epoch === LAST_EPOCH && identity === this.identity;
  }

  /** Takes the batch that `nextFor` gave, and returns what to stamp it with. */
  depart(batch: Batch, identity: Identity, destination: unknown): BatchProducer {
    if (identity !== NO_IDENTITY && this.inFlightCount === 0) this.startOverIfNeeded(batch, identity);
    if (identity !== NO_IDENTITY && batch.sequence === NO_SEQUENCE) {
      batch.sequence = this.nextSequence;
      this.nextSequence = (this.nextSequence + batch.writer.count) % SEQUENCES;
    }
    if (batch.startMs - this.lastStoredStartMs > SURELY_REMEMBERED_MS) this.isKnownToBroker = false;
    batch.isInFlight = true;
    batch.tries++;
    this.inFlightCount++;
    this.inFlightTo = destination;
    return { producerId: this.identity.producerId, producerEpoch: this.epoch, baseSequence: batch.sequence };
  }

  land(batch: Batch, wasStored: boolean): void {
    batch.isInFlight = false;
    batch.isRepeat = true;
    this.inFlightCount--;
    if (!wasStored) return;
    this.isKnownToBroker = true;
    this.lastStoredStartMs = batch.startMs;
  }

  /** The broker expects another sequence than the oldest batch has. So it has stored none of those that are left. */
  renumber(): void {
    this.gap = 'certain';
  }

  remove(batch: Batch, hasFailed: boolean): void {
    this.batches.splice(this.batches.indexOf(batch), 1);
    if (hasFailed && batch.sequence !== NO_SEQUENCE && this.gap === 'none') this.gap = 'possible';
  }

  /** A batch that may have been stored keeps its numbers until the broker has ruled on it. */
  private startOverIfNeeded(oldest: Batch, identity: Identity): void {
    const isWanted = identity !== this.identity || (this.gap !== 'none' && identity.ownsEpochs === true);
    const isSameCluster = identity.replacementCount === this.identity.replacementCount;
    if (!isWanted || (oldest.sequence !== NO_SEQUENCE && this.gap !== 'certain' && isSameCluster)) return;
    this.epoch = identity === this.identity ? this.epoch + 1 : identity.producerEpoch;
    this.identity = identity;
    this.nextSequence = 0;
    this.isKnownToBroker = false;
    this.gap = 'none';
    for (const batch of this.batches) batch.sequence = NO_SEQUENCE;
  }
}
