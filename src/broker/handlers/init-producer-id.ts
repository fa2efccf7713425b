import type { InitProducerIdRequest, InitProducerIdResponseInput } from '../../protocol/apis/init-producer-id';
import { ErrorCode } from '../../protocol/error-codes';
import type { ProducerIds } from '../producer-ids';

const NONE = -1;

function refuse(errorCode: ErrorCode): InitProducerIdResponseInput {
  return { errorCode, producerId: NONE, producerEpoch: NONE };
}

/** An idempotent producer gets a new id each time, whatever it had before, so its epoch can't overflow. */
export async function handleInitProducerId(
  parts: { producerIds: Pick<ProducerIds, 'take'> },
  request: InitProducerIdRequest,
): Promise<InitProducerIdResponseInput> {
  const { transactionalId } = request;
  if (transactionalId === '' || (request.producerId === NONE) !== (request.producerEpoch === NONE)) {
    return refuse(ErrorCode.INVALID_REQUEST);
  }
  // There are no transactions. Clients give up at once on this error, and retry most others until they time out.
  if (transactionalId !== null) return refuse(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  const producerId = await parts.producerIds.take();
  if (producerId === undefined) return refuse(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  return { errorCode: ErrorCode.NONE, producerId, producerEpoch: 0 };
}
