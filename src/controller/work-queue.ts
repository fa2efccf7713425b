import { MillraceError } from '../base/millrace-error';
import type { StoredImage } from '../metadata/image-reader';
import { SerialQueue } from '../metadata/serial-queue';
import type { Timer } from '../ports/clock';
import type { Host } from '../ports/host';
import { hasFault, StoreError } from '../ports/metadata-store';
import { ErrorCode } from '../protocol/error-codes';
import { Batch } from './batch';
import type { ClusterKeeper } from './cluster-keeper';
import { NOT_THE_CONTROLLER } from './common-refusals';
import { refusal, type Refusal } from './controller-api';

export const MAX_QUEUED_OPERATIONS = 1000;
export const CATCH_UP_RETRY_MS = 5000;

const TOO_BUSY = refusal(ErrorCode.REQUEST_TIMED_OUT, 'Too many changes are waiting already. Try again later.');
const STORE_FULL = refusal(ErrorCode.KAFKA_STORAGE_ERROR, 'There is no room to store the change. Nothing was changed.');
const STORE_REFUSED = refusal(
  ErrorCode.KAFKA_STORAGE_ERROR,
  'The metadata store refused the change. Nothing was changed.',
);
const STORE_FAILED = refusal(
  ErrorCode.KAFKA_STORAGE_ERROR,
  "The metadata store has failed, and the change may or may not be stored: see the controller's log.",
);
/** Not NOT_CONTROLLER, which tells the caller that nothing was changed and that it can safely ask again. */
const DEPOSED_MIDWAY = refusal(
  ErrorCode.REQUEST_TIMED_OUT,
  'The controller lost its seat while storing the change, which may or may not be stored.',
);

export function mayBeStored(outcome: Refusal): boolean {
  return outcome === STORE_FAILED || outcome === DEPOSED_MIDWAY;
}

/** The controller is the only writer, so a conflict means that another has taken its place. */
function endsTheTerm(error: unknown): boolean {
  return hasFault(error, 'conflict', 'closed') || (hasFault(error, 'failed') && endsTheTerm(error.cause));
}

function storeRefusal({ fault }: StoreError, isDeposed: boolean): Refusal {
  if (fault === 'failed') return isDeposed ? DEPOSED_MIDWAY : STORE_FAILED;
  if (isDeposed) return NOT_THE_CONTROLLER;
  return fault === 'full' ? STORE_FULL : STORE_REFUSED;
}

/**
 * Runs one operation at a time, each deciding on the last one's image. Before each, it deals with the brokers that
 * have come or gone and then with the batches, so elections and ISR changes wait for one admin operation at most.
 */
export class WorkQueue {
  private readonly queue = new SerialQueue();
  private readonly batches: { flush(): Promise<void> }[] = [];
  private operationCount = 0;
  private isWakeQueued = false;
  private haveBrokersChanged = false;
  /** Set for as long as catching up fails. */
  private retryTimer: Timer | undefined;
  private isOpen = true;

  constructor(
    private readonly keeper: ClusterKeeper,
    private readonly onDeposed: () => void,
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {}

  get isClosed(): boolean {
    return !this.isOpen;
  }

  start(stored: StoredImage | undefined): Promise<void> {
    return this.queue.run(async () => {
      try {
        if (this.isOpen) await this.catchUp(stored);
      } catch (error) {
        // A full disk mustn't stop the start: it takes a running broker to serve reads and to let retention make room.
        if (hasFault(error, 'full')) return;
        this.stop();
        throw error;
      }
    });
  }

  submit<T>(operation: () => Promise<T>): Promise<T | Refusal> {
    if (this.operationCount >= MAX_QUEUED_OPERATIONS) return Promise.resolve(TOO_BUSY);
    this.operationCount++;
    return this.queue.run(async () => {
      await this.flushBatches();
      const outcome = await this.attempt(operation);
      this.operationCount--;
      return outcome;
    });
  }

  /** Returns the way to add to a new batch. Batches are flushed in the order that they were made. */
  batch<Item, Outcome>(
    operation: (items: readonly Item[]) => Promise<Outcome[]>,
    outcomeOf: (refusal: Refusal) => Outcome,
  ): (items: readonly Item[]) => Promise<Outcome[]> {
    const batch = new Batch<Item, Outcome>(async (items) => {
      const outcomes = await this.attempt(() => operation(items));
      return Array.isArray(outcomes) ? outcomes : items.map(() => outcomeOf(outcomes));
    }, outcomeOf(TOO_BUSY));
    this.batches.push(batch);
    return (items) => {
      this.wake();
      return batch.add(items);
    };
  }

  brokersChanged(): void {
    this.haveBrokersChanged = true;
    this.wake();
  }

  /** Waits for the write under way, and refuses what is queued. */
  async close(): Promise<void> {
    this.stop();
    await this.queue.drained();
  }

  private stop(): void {
    this.isOpen = false;
    this.retryTimer?.cancel();
  }

  private wake(): void {
    if (this.isWakeQueued) return;
    this.isWakeQueued = true;
    void this.queue.run(async () => {
      this.isWakeQueued = false;
      await this.tryCatchingUp();
      await this.flushBatches();
    });
  }

  private async flushBatches(): Promise<void> {
    for (const batch of this.batches) await batch.flush();
  }

  private async attempt<T>(operation: () => Promise<T>): Promise<T | Refusal> {
    const obstacle = await this.tryCatchingUp();
    if (obstacle !== undefined) return obstacle;
    const outcome = await operation().catch((error: unknown) => this.refusalFor(error));
    // It may have changed a setting that elections go by, or left a write in doubt.
    if (!this.keeper.isUpToDate) await this.tryCatchingUp();
    return outcome;
  }

  private async tryCatchingUp(): Promise<Refusal | undefined> {
    try {
      if (this.isOpen && (this.haveBrokersChanged || !this.keeper.isUpToDate)) await this.catchUp();
    } catch (error) {
      const obstacle = this.refusalFor(error);
      if (this.isOpen) return obstacle;
    }
    return this.isOpen ? undefined : NOT_THE_CONTROLLER;
  }

  private async catchUp(stored?: StoredImage): Promise<void> {
    this.haveBrokersChanged = false;
    try {
      await this.keeper.followBrokers(stored);
      this.retryTimer?.cancel();
      this.retryTimer = undefined;
    } catch (error) {
      this.haveBrokersChanged = true;
      if (error instanceof StoreError && !endsTheTerm(error)) this.retryLater(error);
      if (hasFault(error, 'full')) await this.keeper.publishUnwritten();
      throw error;
    }
  }

  private retryLater({ fault, message: cause }: StoreError): void {
    const { clock, logger } = this.host;
    if (!this.isOpen) return;
    if (this.retryTimer !== undefined) this.retryTimer.cancel();
    else if (fault === 'full') logger.warn('No room to write metadata: no leader is elected until there is', { cause });
    else logger.warn("Can't write metadata: no leader is elected until that works again", { cause });
    this.retryTimer = clock.after(CATCH_UP_RETRY_MS, () => this.wake());
  }

  private refusalFor(error: unknown): Refusal {
    if (error instanceof MillraceError) {
      this.host.logger.error("The controller can't read the metadata, and gives up its seat", { cause: error.message });
      this.depose();
      return NOT_THE_CONTROLLER;
    }
    if (!(error instanceof StoreError)) throw error;
    const isDeposed = endsTheTerm(error);
    if (isDeposed && this.isOpen) {
      this.host.logger.warn('The controller has lost its seat', { cause: error.message });
      this.depose();
    }
    return storeRefusal(error, isDeposed);
  }

  private depose(): void {
    if (!this.isOpen) return;
    this.stop();
    this.onDeposed();
  }
}
