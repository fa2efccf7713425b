import { defineApi, type RequestOf, type ResponseInputOf, type ResponseOf } from '../schema/api';
import { array, boolean, int16, int32, int64, string, struct } from '../schema/fields';

const topic = {
  name: string(),
  partitions: array(int32()),
};

const transaction = {
  transactionalId: string(),
  producerId: int64(),
  producerEpoch: int16(),
  verifyOnly: boolean(),
  topics: array(struct(topic)),
};

const partitionResult = {
  partitionIndex: int32(),
  partitionErrorCode: int16(),
};

const topicResult = {
  name: string(),
  resultsByPartition: array(struct(partitionResult)),
};

const transactionResult = {
  transactionalId: string(),
  topicResults: array(struct(topicResult)),
};

/** Clients send up to 3. From 4 a broker asks on behalf of many producers. */
export const addPartitionsToTxnApi = defineApi({
  key: 24,
  name: 'AddPartitionsToTxn',
  minVersion: 0,
  maxVersion: 5,
  firstFlexibleVersion: 3,
  request: {
    transactions: array(struct(transaction), { since: 4 }),
    v3AndBelowTransactionalId: string({ until: 3 }),
    v3AndBelowProducerId: int64({ until: 3 }),
    v3AndBelowProducerEpoch: int16({ until: 3 }),
    v3AndBelowTopics: array(struct(topic), { until: 3 }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16({ since: 4, ignorable: true }),
    resultsByTransaction: array(struct(transactionResult), { since: 4 }),
    resultsByTopicV3AndBelow: array(struct(topicResult), { until: 3 }),
  },
});

export type AddPartitionsToTxnRequest = RequestOf<typeof addPartitionsToTxnApi>;
export type AddPartitionsToTxnResponse = ResponseOf<typeof addPartitionsToTxnApi>;
export type AddPartitionsToTxnResponseInput = ResponseInputOf<typeof addPartitionsToTxnApi>;
