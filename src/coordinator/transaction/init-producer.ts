import { ErrorCode } from '../../protocol/error-codes';
import type { Circumstances, Decision } from './decision';
import {
  emptyTransaction,
  FINAL_EPOCH,
  isHeldBy,
  isPrepared,
  isSameProducer,
  preparedWithBump,
  type Producer,
  producerOf,
  type Transaction,
} from './transaction';

export interface InitRequest {
  readonly timeoutMs: number;
  /** What a running producer has been so far. A new one has none, and fences whoever held the transactional id. */
  readonly resumed: Producer | undefined;
}

/** Whatever is open is aborted first, or it would be committed together with the new producer's first transaction. */
export function initProducer(
  transaction: Transaction | undefined,
  { timeoutMs, resumed }: InitRequest,
  { nowMs, unusedProducerId }: Circumstances,
): Decision<Producer> {
  const start = (producer: Producer | undefined): Decision<Producer> => {
    if (producer !== undefined && producer.producerEpoch < FINAL_EPOCH) {
      return { next: emptyTransaction(producer, resumed, timeoutMs, nowMs), reply: producer };
    }
    if (unusedProducerId === undefined) return { reply: 'producer-id' };
    return start({ producerId: unusedProducerId, producerEpoch: 0 });
  };
  if (transaction === undefined) return start(undefined);

  const isBumped = resumed !== undefined && isSameProducer(transaction.predecessor, resumed);
  if (resumed !== undefined && !isBumped && !isHeldBy(transaction, resumed)) {
    return { reply: ErrorCode.PRODUCER_FENCED };
  }
  if (transaction.status === 'Ongoing') {
    return { next: { ...preparedWithBump(transaction, false, nowMs), predecessor: resumed }, reply: 'completion' };
  }
  if (isPrepared(transaction)) return { reply: 'completion' };
  if (isBumped) return start(producerOf(transaction));
  return start({ producerId: transaction.producerId, producerEpoch: transaction.producerEpoch + 1 });
}
