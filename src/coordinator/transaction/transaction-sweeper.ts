import type { Host } from '../../ports/host';
import { ErrorCode } from '../../protocol/error-codes';
import type { Schedule, Write } from '../runtime/state-machine';
import { isSettled, preparedWithBump, type Transaction, type TransactionRecord } from './transaction';
import type { TransactionSettings } from './transaction-settings';
import type { TransactionTable } from './transaction-table';

const RECORDS_PER_TURN = 500;

interface Sweep {
  readonly intervalMs: number;
  isScheduled: boolean;
  hasCandidates(): boolean;
  dueRecords(nowMs: number): Iterable<TransactionRecord>;
}

/** Aborts transactions that outlast their timeout, and forgets unused ids. With none to watch, it sets no timer. */
export class TransactionSweeper {
  private readonly sweeps: Sweep[];
  /** Open transactions whose start lay ahead of our wall clock, and when we first saw that by the monotonic one. */
  private readonly futureStarts = new Map<string, { readonly startedAtMs: number; readonly seenMs: number }>();

  constructor(
    private readonly table: TransactionTable,
    private readonly settings: TransactionSettings,
    private readonly schedule: Schedule<TransactionRecord>,
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {
    this.sweeps = [
      {
        intervalMs: settings.transactionAbortTimedOutTransactionCleanupIntervalMs,
        isScheduled: false,
        hasCandidates: () => table.ongoing.size > 0,
        dueRecords: (nowMs) => this.timedOut(nowMs),
      },
      {
        intervalMs: settings.transactionRemoveExpiredTransactionCleanupIntervalMs,
        isScheduled: false,
        hasCandidates: () => table.all.size > 0,
        dueRecords: (nowMs) => this.expired(nowMs),
      },
    ];
  }

  /** Call it when the table has changed. */
  watch(): void {
    for (const sweep of this.sweeps) {
      if (sweep.isScheduled || !sweep.hasCandidates()) continue;
      sweep.isScheduled = true;
      this.schedule(sweep.intervalMs, () => this.run(sweep));
    }
  }

  private run(sweep: Sweep): Write<TransactionRecord> {
    const records: TransactionRecord[] = [];
    for (const record of sweep.dueRecords(this.host.clock.nowMs())) {
      if (records.push(record) === RECORDS_PER_TURN) break;
    }
    const afterAppend = (errorCode: ErrorCode): void => {
      sweep.isScheduled = errorCode === ErrorCode.NONE && records.length === RECORDS_PER_TURN;
      if (sweep.isScheduled) this.schedule(0, () => this.run(sweep));
      else this.watch();
    };
    return { records, isDivisible: true, afterAppend };
  }

  private *timedOut(nowMs: number): Generator<TransactionRecord> {
    for (const [transactionalId, { startedAtMs }] of this.futureStarts) {
      if (this.table.ongoing.get(transactionalId)?.startedAtMs !== startedAtMs)
        this.futureStarts.delete(transactionalId);
    }
    for (const [transactionalId, transaction] of this.table.ongoing) {
      const { timeoutMs } = transaction;
      if (this.ageMs(transactionalId, transaction, nowMs) <= timeoutMs) continue;
      this.host.logger.info('Aborting a transaction that has timed out', { transactionalId, timeoutMs });
      yield { transactionalId, value: preparedWithBump(transaction, false, nowMs) };
    }
  }

  /** One that was begun under a clock that was ahead would otherwise hold up readers for as long as that was wrong. */
  private ageMs(transactionalId: string, { startedAtMs }: Transaction, nowMs: number): number {
    const monotonicMs = this.host.clock.monotonicMs();
    const seenMs = this.futureStarts.get(transactionalId)?.seenMs;
    if (seenMs !== undefined) return Math.max(nowMs - startedAtMs, monotonicMs - seenMs);
    if (startedAtMs > nowMs) this.futureStarts.set(transactionalId, { startedAtMs, seenMs: monotonicMs });
    return nowMs - startedAtMs;
  }

  private *expired(nowMs: number): Generator<TransactionRecord> {
    for (const [transactionalId, transaction] of this.table.all) {
      const isUnused = nowMs - transaction.updatedAtMs >= this.settings.transactionalIdExpirationMs;
      if (isUnused && isSettled(transaction)) yield { transactionalId, value: null };
    }
  }
}
