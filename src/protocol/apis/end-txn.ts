import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { boolean, int16, int32, int64, string } from '../schema/fields';

/** Version 5 bumps the producer's epoch, and tells it the new one. */
export const endTxnApi = defineApi({
  key: 26,
  name: 'EndTxn',
  minVersion: 0,
  maxVersion: 5,
  firstFlexibleVersion: 3,
  request: {
    transactionalId: string(),
    producerId: int64(),
    producerEpoch: int16(),
    committed: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    producerId: int64({ since: 5, default: -1, ignorable: true }),
    producerEpoch: int16({ since: 5, default: -1, ignorable: true }),
  },
});

export type EndTxnRequest = RequestOf<typeof endTxnApi>;
export type EndTxnResponseInput = ResponseInputOf<typeof endTxnApi>;
