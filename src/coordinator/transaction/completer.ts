import type { Clock, Timer } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import type { Schedule, ShardContext } from '../runtime/state-machine';
import type { Delivery, MarkerDelivery } from './marker-delivery';
import { partitionsIn } from './partition-set';
import { completed, isCommitted, type Transaction, type TransactionRecord } from './transaction';

/**
 * Markers usually take a few milliseconds, far less than a client backs off for. But a request that waits holds up its
 * connection, which another broker shares among its producers. So each transaction is waited for only once, this long.
 */
export const MAX_COMPLETION_WAIT_MS = 500;
export const REFUSED_WRITE_PAUSE_MS = 250;

interface Completion {
  delivery?: Delivery;
  wait?: { readonly outcome: Promise<boolean>; readonly timer: Timer; end(isComplete: boolean): void };
}

/** Takes one shard's prepared transactions to their end: the markers, and then the record that says so. */
export class Completer {
  private readonly underWay = new Map<string, Completion>();

  constructor(
    private readonly shard: ShardContext<TransactionRecord>,
    private readonly schedule: Schedule<TransactionRecord>,
    private readonly markers: MarkerDelivery,
    private readonly clock: Clock,
  ) {}

  /** No marker leaves before the decision is committed, or the next coordinator might decide otherwise. */
  begin(transactionalId: string, transaction: Transaction): void {
    const completion: Completion = {};
    this.underWay.set(transactionalId, completion);
    this.shard.whenCommitted(() => {
      const marker = {
        producerId: transaction.producerId,
        producerEpoch: transaction.producerEpoch,
        coordinatorEpoch: this.shard.epoch,
        isCommit: isCommitted(transaction),
        transactionVersion: transaction.version,
      };
      completion.delivery = this.markers.deliver(marker, partitionsIn(transaction.partitions), () =>
        this.finish(transactionalId, transaction),
      );
    });
  }

  /** False if the transaction is taking too long. */
  wait(transactionalId: string): Promise<boolean> {
    const completion = this.underWay.get(transactionalId);
    if (completion === undefined) return Promise.resolve(true);
    if (completion.wait === undefined) {
      let end!: (isComplete: boolean) => void;
      const outcome = new Promise<boolean>((resolve) => (end = resolve));
      completion.wait = { outcome, end, timer: this.clock.after(MAX_COMPLETION_WAIT_MS, () => end(false)) };
    }
    return completion.wait.outcome;
  }

  /** Whoever loads the log next takes over. */
  stop(): void {
    for (const [transactionalId, { delivery }] of this.underWay) {
      delivery?.cancel();
      this.release(transactionalId);
    }
  }

  private finish(transactionalId: string, transaction: Transaction): undefined {
    this.shard.write({
      records: [{ transactionalId, value: completed(transaction, this.clock.nowMs()) }],
      afterAppend: (errorCode) => {
        if (errorCode === ErrorCode.NONE) this.release(transactionalId);
        else this.schedule(REFUSED_WRITE_PAUSE_MS, () => this.finish(transactionalId, transaction));
      },
    });
  }

  private release(transactionalId: string): void {
    const wait = this.underWay.get(transactionalId)?.wait;
    this.underWay.delete(transactionalId);
    wait?.timer.cancel();
    wait?.end(true);
  }
}
