import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, bigInt64, int16, int32, int64, nullableString, string, struct } from '../schema/fields';

const requestPartition = {
  partitionIndex: int32(),
  committedOffset: bigInt64(),
  committedLeaderEpoch: int32({ since: 2, default: -1, ignorable: true }),
  committedMetadata: nullableString(),
};

const requestTopic = {
  name: string(),
  partitions: array(struct(requestPartition)),
};

const responsePartition = {
  partitionIndex: int32(),
  errorCode: int16(),
};

const responseTopic = {
  name: string(),
  partitions: array(struct(responsePartition)),
};

/** From 5 the broker adds the group's partition to the transaction, and no AddOffsetsToTxn comes first. */
export const txnOffsetCommitApi = defineApi({
  key: 28,
  name: 'TxnOffsetCommit',
  minVersion: 0,
  maxVersion: 5,
  firstFlexibleVersion: 3,
  request: {
    transactionalId: string(),
    groupId: string(),
    producerId: int64(),
    producerEpoch: int16(),
    generationId: int32({ since: 3, default: -1 }),
    memberId: string({ since: 3 }),
    groupInstanceId: nullableString({ since: 3, default: null }),
    topics: array(struct(requestTopic)),
  },
  response: {
    throttleTimeMs: int32(),
    topics: array(struct(responseTopic)),
  },
});

export type TxnOffsetCommitRequest = RequestOf<typeof txnOffsetCommitApi>;
export type TxnOffsetCommitResponseInput = ResponseInputOf<typeof txnOffsetCommitApi>;
