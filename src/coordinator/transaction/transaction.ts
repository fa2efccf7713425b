import { NO_TIMESTAMP } from '../../protocol/records/batch-header';
import { NO_PARTITIONS, type PartitionSet } from './partition-set';

/** By their number in the log. A transaction is decided once it is prepared, and complete once its markers are committed. */
export const STATUSES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
] as const;
type Status = (typeof STATUSES)[number];

/** Only markers carry it. No producer is given it, so that there is always an epoch left to fence one with. */
export const FINAL_EPOCH = 32_767;

export interface Producer {
  readonly producerId: number;
  readonly producerEpoch: number;
}

/** In 2, the end of a transaction bumps the epoch. */
export type TransactionVersion = 1 | 2;

/** All that is known of one transactional id: its producer, and that producer's latest transaction. */
export interface Transaction extends Producer {
  /**
   * What the producer was before its last bump, for as long as it may not have heard of that. Asking as its predecessor
   * gets it the present id and epoch. A producer that another one has fenced is no predecessor.
   */
  readonly predecessor: Producer | undefined;
  readonly status: Status;
  readonly partitions: PartitionSet;
  readonly version: TransactionVersion;
  readonly timeoutMs: number;
  readonly startedAtMs: number;
  readonly updatedAtMs: number;
}

/** A null value forgets the id. */
export interface TransactionRecord {
  readonly transactionalId: string;
  readonly value: Transaction | null;
}

/** No coordinator gives out any other, and the largest ids, once read as numbers, can't be written into a batch. */
export function isPossibleProducer({ producerId, producerEpoch }: Producer): boolean {
  return producerId >= 0 && Number.isSafeInteger(producerId) && producerEpoch >= 0;
}

export function isSameProducer(known: Producer | undefined, other: Producer): boolean {
  return known?.producerId === other.producerId && known.producerEpoch === other.producerEpoch;
}

export function producerOf({ producerId, producerEpoch }: Producer): Producer {
  return { producerId, producerEpoch };
}

/** Whether this is the one producer that may write under the transactional id. */
export function isHeldBy(transaction: Transaction, producer: Producer): boolean {
  return isSameProducer(transaction, producer) && producer.producerEpoch < FINAL_EPOCH;
}

export function isPrepared({ status }: Transaction): boolean {
  return status === 'PrepareCommit' || status === 'PrepareAbort';
}

export function isCommitted({ status }: Transaction): boolean {
  return status === 'PrepareCommit' || status === 'CompleteCommit';
}

/** Nothing of it is left to be ended in any partition. */
export function isSettled(transaction: Transaction): boolean {
  return transaction.status !== 'Ongoing' && !isPrepared(transaction);
}

export function emptyTransaction(
  producer: Producer,
  predecessor: Producer | undefined,
  timeoutMs: number,
  nowMs: number,
): Transaction {
  return {
    ...producerOf(producer),
    predecessor,
    status: 'Empty',
    partitions: NO_PARTITIONS,
    version: 1,
    timeoutMs,
    startedAtMs: NO_TIMESTAMP,
    updatedAtMs: nowMs,
  };
}

export function prepared(transaction: Transaction, isCommit: boolean, nowMs: number): Transaction {
  return {
    ...transaction,
    status: isCommit ? 'PrepareCommit' : 'PrepareAbort',
    version: 1,
    startedAtMs: transaction.status === 'Ongoing' ? transaction.startedAtMs : nowMs,
    updatedAtMs: nowMs,
  };
}

/** The markers carry the next epoch, so every partition refuses whatever the producer sent before them. */
export function preparedWithBump(transaction: Transaction, isCommit: boolean, nowMs: number): Transaction {
  return {
    ...prepared(transaction, isCommit, nowMs),
    producerEpoch: transaction.producerEpoch + 1,
    predecessor: producerOf(transaction),
    version: 2,
  };
}

export function completed(transaction: Transaction, nowMs: number): Transaction {
  const status = isCommitted(transaction) ? 'CompleteCommit' : 'CompleteAbort';
  return { ...transaction, status, partitions: NO_PARTITIONS, updatedAtMs: nowMs };
}
