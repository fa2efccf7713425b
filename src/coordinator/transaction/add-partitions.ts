import { ErrorCode } from '../../protocol/error-codes';
import type { TopicPartition } from '../offsets/offset-table';
import type { Circumstances, Decision } from './decision';
import { hasPartition, withPartitions } from './partition-set';
import { isHeldBy, isPrepared, type Producer, type Transaction } from './transaction';

export interface AddRequest extends Producer {
  readonly transactionalId: string;
  readonly partitions: readonly TopicPartition[];
  /**
   * A client of the older protocol adds its partitions, and their leaders verify that it did. In version 2 a leader
   * adds its partition at the first write.
   */
  readonly mode: 'add' | 'verify' | 'add-on-write';
}

/** A bare code goes for every partition. */
export function addPartitions(
  transaction: Transaction | undefined,
  request: AddRequest,
  { nowMs }: Circumstances,
): Decision<ErrorCode[]> {
  if (transaction?.producerId !== request.producerId) return { reply: ErrorCode.INVALID_PRODUCER_ID_MAPPING };
  if (!isHeldBy(transaction, request)) return { reply: ErrorCode.PRODUCER_FENCED };
  if (request.mode === 'verify') return { reply: verify(transaction, request.partitions) };
  if (isPrepared(transaction)) return { reply: 'completion' };

  const isOngoing = transaction.status === 'Ongoing';
  const added = request.partitions.filter((partition) => !hasPartition(transaction.partitions, partition));
  if (isOngoing && added.length === 0) return { reply: ErrorCode.NONE };
  const next: Transaction = {
    ...transaction,
    predecessor: undefined,
    status: 'Ongoing',
    partitions: withPartitions(transaction.partitions, added),
    version: request.mode === 'add' ? 1 : 2,
    startedAtMs: isOngoing ? transaction.startedAtMs : nowMs,
    updatedAtMs: nowMs,
  };
  return { next, reply: ErrorCode.NONE };
}

/** It never waits for a completion: a late write would then be let into the producer's next transaction. */
function verify(transaction: Transaction, partitions: readonly TopicPartition[]): ErrorCode[] | ErrorCode {
  if (isPrepared(transaction)) return ErrorCode.CONCURRENT_TRANSACTIONS;
  return partitions.map((partition) =>
    hasPartition(transaction.partitions, partition) ? ErrorCode.NONE : ErrorCode.TRANSACTION_ABORTABLE,
  );
}
