import { topicsIn } from '../../coordinator/transaction/partition-set';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { Clock } from '../../ports/clock';
import type {
  DescribeTransactionsRequest,
  DescribeTransactionsResponseInput,
} from '../../protocol/apis/describe-transactions';
import { answerInSlices } from '../transactions/in-slices';

/** An id is described once, however often it is named, or a small request could ask for a huge reply. */
export async function handleDescribeTransactions(
  parts: { transactions: Pick<TransactionCoordinator, 'describe'>; clock: Clock },
  request: DescribeTransactionsRequest,
): Promise<DescribeTransactionsResponseInput> {
  const transactionalIds = [...new Set(request.transactionalIds)];
  const transactionStates = await answerInSlices(transactionalIds, parts.clock, async (transactionalId) => {
    const transaction = await parts.transactions.describe(transactionalId);
    if (typeof transaction === 'number') return { transactionalId, errorCode: transaction };
    return {
      transactionalId,
      transactionState: transaction.status,
      transactionTimeoutMs: transaction.timeoutMs,
      transactionStartTimeMs: transaction.startedAtMs,
      producerId: transaction.producerId,
      producerEpoch: transaction.producerEpoch,
      topics: topicsIn(transaction.partitions),
    };
  });
  return { transactionStates };
}
