import type { Producer } from '../../coordinator/transaction/transaction';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { InitProducerIdRequest, InitProducerIdResponseInput } from '../../protocol/apis/init-producer-id';
import { ErrorCode } from '../../protocol/error-codes';
import { NO_PRODUCER_EPOCH, NO_PRODUCER_ID } from '../../protocol/records/batch-header';
import type { RequestContext } from '../../rpc/request-context';
import type { ProducerIds } from '../producer-ids';
import { inTermsOfVersion } from '../transactions/fenced-error';

const FIRST_VERSION_WITH_FENCED = 4;

interface Parts {
  readonly producerIds: Pick<ProducerIds, 'take'>;
  readonly transactions: Pick<TransactionCoordinator, 'initProducer'>;
}

export async function handleInitProducerId(
  parts: Parts,
  request: InitProducerIdRequest,
  { apiVersion }: RequestContext,
): Promise<InitProducerIdResponseInput> {
  const answer = await producerFor(parts, request);
  if (typeof answer !== 'number') return answer;
  const errorCode = inTermsOfVersion(answer, apiVersion, FIRST_VERSION_WITH_FENCED);
  return { errorCode, producerId: NO_PRODUCER_ID, producerEpoch: NO_PRODUCER_EPOCH };
}

/** A producer that is only idempotent gets a new id each time, whatever it had before, so its epoch can't overflow. */
async function producerFor(parts: Parts, request: InitProducerIdRequest): Promise<Producer | ErrorCode> {
  const { transactionalId, transactionTimeoutMs: timeoutMs, producerId, producerEpoch } = request;
  const isNew = producerId === NO_PRODUCER_ID;
  if (transactionalId === '' || isNew !== (producerEpoch === NO_PRODUCER_EPOCH)) return ErrorCode.INVALID_REQUEST;
  if (transactionalId !== null) {
    const resumed = isNew ? undefined : { producerId, producerEpoch };
    return parts.transactions.initProducer(transactionalId, { timeoutMs, resumed });
  }
  const newId = await parts.producerIds.take();
  return newId === undefined ? ErrorCode.COORDINATOR_LOAD_IN_PROGRESS : { producerId: newId, producerEpoch: 0 };
}
