import { ErrorCode } from '../../protocol/error-codes';
import type { Circumstances, Decision } from './decision';
import {
  FINAL_EPOCH,
  isCommitted,
  isHeldBy,
  isPrepared,
  isSameProducer,
  prepared,
  preparedWithBump,
  type Producer,
  producerOf,
  type Transaction,
  type TransactionVersion,
} from './transaction';

export interface EndRequest extends Producer {
  readonly transactionalId: string;
  readonly isCommit: boolean;
  readonly version: TransactionVersion;
}

/** The reply is what the producer goes on as. A repeated request gets the answer of the first. */
export function endTransaction(
  transaction: Transaction | undefined,
  request: EndRequest,
  circumstances: Circumstances,
): Decision<Producer> {
  if (transaction === undefined) return { reply: ErrorCode.INVALID_PRODUCER_ID_MAPPING };
  if (request.version === 2 && transaction.status !== 'Empty' && isSameProducer(transaction.predecessor, request)) {
    if (isCommitted(transaction) === request.isCommit) return successorOf(transaction, circumstances);
    // Most likely its transaction timed out. Clients take the other error for a bug of their own.
    return { reply: request.isCommit ? ErrorCode.PRODUCER_FENCED : ErrorCode.INVALID_TXN_STATE };
  }
  if (transaction.producerId !== request.producerId) return { reply: ErrorCode.INVALID_PRODUCER_ID_MAPPING };
  if (!isHeldBy(transaction, request)) return { reply: ErrorCode.PRODUCER_FENCED };
  const end = request.version === 2 ? endWithBump : endInSameEpoch;
  return end(transaction, request.isCommit, circumstances);
}

/** A repeat is answered at once. If it waited for the markers, it might find the next transaction open, and end that. */
function endInSameEpoch(transaction: Transaction, isCommit: boolean, { nowMs }: Circumstances): Decision<Producer> {
  const reply = producerOf(transaction);
  if (transaction.status === 'Ongoing') return { next: prepared(transaction, isCommit, nowMs), reply };
  const isRepeat = transaction.status !== 'Empty' && isCommitted(transaction) === isCommit;
  return { reply: isRepeat ? reply : ErrorCode.INVALID_TXN_STATE };
}

/** A producer may abort with nothing open, since it can't know whether a write that failed opened a transaction. */
function endWithBump(transaction: Transaction, isCommit: boolean, circumstances: Circumstances): Decision<Producer> {
  if (isPrepared(transaction)) return { reply: 'completion' };
  if (isCommit && transaction.status !== 'Ongoing') return { reply: ErrorCode.INVALID_TXN_STATE };
  const next = preparedWithBump(transaction, isCommit, circumstances.nowMs);
  return { next, reply: successorOf(next, circumstances).reply };
}

/** Out of epochs, the producer gets a new id, once the markers no longer need the old one. */
function successorOf(transaction: Transaction, { nowMs, unusedProducerId }: Circumstances): Decision<Producer> {
  if (transaction.producerEpoch < FINAL_EPOCH) return { reply: producerOf(transaction) };
  if (isPrepared(transaction)) return { reply: 'completion' };
  if (unusedProducerId === undefined) return { reply: 'producer-id' };
  const successor = { producerId: unusedProducerId, producerEpoch: 0 };
  return { next: { ...transaction, ...successor, updatedAtMs: nowMs }, reply: successor };
}
