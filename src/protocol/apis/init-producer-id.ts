import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { int16, int32, int64, nullableString } from '../schema/fields';

/** Kafka 4.2 defines a version 6, but marks it unstable and does not serve it. */
export const initProducerIdApi = defineApi({
  key: 22,
  name: 'InitProducerId',
  minVersion: 0,
  maxVersion: 5,
  firstFlexibleVersion: 2,
  request: {
    transactionalId: nullableString(),
    transactionTimeoutMs: int32(),
    producerId: int64({ since: 3, default: -1 }),
    producerEpoch: int16({ since: 3, default: -1 }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    producerId: int64({ default: -1 }),
    producerEpoch: int16(),
  },
});

export type InitProducerIdRequest = RequestOf<typeof initProducerIdApi>;
export type InitProducerIdResponseInput = ResponseInputOf<typeof initProducerIdApi>;
