import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { EndTxnRequest, EndTxnResponseInput } from '../../protocol/apis/end-txn';
import type { RequestContext } from '../../rpc/request-context';
import { inTermsOfVersion } from '../transactions/fenced-error';

const FIRST_VERSION_WITH_FENCED = 2;
const FIRST_VERSION_THAT_BUMPS = 5;

export async function handleEndTxn(
  parts: { transactions: Pick<TransactionCoordinator, 'endTransaction'> },
  { committed, ...producer }: EndTxnRequest,
  { apiVersion }: RequestContext,
): Promise<EndTxnResponseInput> {
  const version = apiVersion >= FIRST_VERSION_THAT_BUMPS ? 2 : 1;
  const answer = await parts.transactions.endTransaction({ ...producer, isCommit: committed, version });
  if (typeof answer !== 'number') return answer;
  return { errorCode: inTermsOfVersion(answer, apiVersion, FIRST_VERSION_WITH_FENCED) };
}
