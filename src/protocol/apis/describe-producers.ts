import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, int64, nullableString, string, struct } from '../schema/fields';

const topicRequest = {
  name: string(),
  partitionIndexes: array(int32()),
};

const producer = {
  producerId: int64(),
  producerEpoch: int32(),
  lastSequence: int32({ default: -1 }),
  lastTimestamp: int64({ default: -1 }),
  coordinatorEpoch: int32(),
  currentTxnStartOffset: int64({ default: -1 }),
};

const partitionResponse = {
  partitionIndex: int32(),
  errorCode: int16(),
  errorMessage: nullableString({ default: null }),
  activeProducers: array(struct(producer)),
};

const topicResponse = {
  name: string(),
  partitions: array(struct(partitionResponse)),
};

export const describeProducersApi = defineApi({
  key: 61,
  name: 'DescribeProducers',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: {
    topics: array(struct(topicRequest)),
  },
  response: {
    throttleTimeMs: int32(),
    topics: array(struct(topicResponse)),
  },
});

export type DescribeProducersRequest = RequestOf<typeof describeProducersApi>;
export type DescribeProducersResponseInput = ResponseInputOf<typeof describeProducersApi>;
