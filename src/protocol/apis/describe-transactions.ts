import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, int64, string, struct } from '../schema/fields';

const topic = {
  topic: string(),
  partitions: array(int32()),
};

const transactionState = {
  errorCode: int16(),
  transactionalId: string(),
  transactionState: string(),
  transactionTimeoutMs: int32(),
  transactionStartTimeMs: int64(),
  producerId: int64(),
  producerEpoch: int16(),
  topics: array(struct(topic)),
};

export const describeTransactionsApi = defineApi({
  key: 65,
  name: 'DescribeTransactions',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: {
    transactionalIds: array(string()),
  },
  response: {
    throttleTimeMs: int32(),
    transactionStates: array(struct(transactionState)),
  },
});

export type DescribeTransactionsRequest = RequestOf<typeof describeTransactionsApi>;
export type DescribeTransactionsResponseInput = ResponseInputOf<typeof describeTransactionsApi>;
