import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, int64, nullableString, string, struct } from '../schema/fields';

const transactionState = {
  transactionalId: string(),
  producerId: int64(),
  transactionState: string(),
};

export const listTransactionsApi = defineApi({
  key: 66,
  name: 'ListTransactions',
  minVersion: 0,
  maxVersion: 2,
  firstFlexibleVersion: 0,
  request: {
    stateFilters: array(string()),
    producerIdFilters: array(int64()),
    durationFilter: int64({ since: 1, default: -1 }),
    transactionalIdPattern: nullableString({ since: 2, default: null }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    unknownStateFilters: array(string()),
    transactionStates: array(struct(transactionState)),
  },
});

export type ListTransactionsRequest = RequestOf<typeof listTransactionsApi>;
export type ListTransactionsResponseInput = ResponseInputOf<typeof listTransactionsApi>;
