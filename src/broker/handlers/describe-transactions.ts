import { answerInSlices } from '../../coordinator/runtime/in-slices';
import { topicsIn } from '../../coordinator/transaction/partition-set';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { Clock } from '../../ports/clock';
import type {
  DescribeTransactionsRequest,
  DescribeTransactionsResponseInput,
} from '../../protocol/apis/describe-transactions';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

/** An id is described once, however often it is named, or a small request could ask for a huge reply. */
export async function handleDescribeTransactions(
  parts: AuthorizerPart & { transactions: Pick<TransactionCoordinator, 'describe'>; clock: Clock },
  request: DescribeTransactionsRequest,
  context: RequestContext,
): Promise<DescribeTransactionsResponseInput> {
  const rights = rightsOf(parts, context);
  const transactionalIds = [...new Set(request.transactionalIds)];
  const transactionStates = await answerInSlices(transactionalIds, parts.clock, async (transactionalId) => {
    const transaction = rights.onTransactionalId('DESCRIBE', transactionalId)
      ? await parts.transactions.describe(transactionalId)
      : ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
    if (typeof transaction === 'number') return { transactionalId, errorCode: transaction };
    return {
      transactionalId,
      transactionState: transaction.status,
      transactionTimeoutMs: transaction.timeoutMs,
      transactionStartTimeMs: transaction.startedAtMs,
      producerId: transaction.producerId,
      producerEpoch: transaction.producerEpoch,
      topics: topicsIn(transaction.partitions).filter(({ topic }) => rights.quietly.onTopic('DESCRIBE', topic)),
    };
  });
  return { transactionStates };
}
