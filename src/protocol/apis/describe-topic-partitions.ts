import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import {
  array,
  boolean,
  int16,
  int32,
  nullableArray,
  nullableString,
  nullableStruct,
  string,
  struct,
  uuid,
} from '../schema/fields';

const requestTopic = {
  name: string(),
};

const cursor = {
  topicName: string(),
  partitionIndex: int32(),
};

const responsePartition = {
  errorCode: int16(),
  partitionIndex: int32(),
  leaderId: int32(),
  leaderEpoch: int32({ default: -1 }),
  replicaNodes: array(int32()),
  isrNodes: array(int32()),
  eligibleLeaderReplicas: nullableArray(int32(), { default: null }),
  lastKnownElr: nullableArray(int32(), { default: null }),
  offlineReplicas: array(int32()),
};

const responseTopic = {
  errorCode: int16(),
  name: nullableString(),
  topicId: uuid(),
  isInternal: boolean(),
  partitions: array(struct(responsePartition)),
  topicAuthorizedOperations: int32({ default: -(2 ** 31) }),
};

export const describeTopicPartitionsApi = defineApi({
  key: 75,
  name: 'DescribeTopicPartitions',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: {
    topics: array(struct(requestTopic)),
    responsePartitionLimit: int32({ default: 2000 }),
    cursor: nullableStruct(cursor, { default: null }),
  },
  response: {
    throttleTimeMs: int32(),
    topics: array(struct(responseTopic)),
    nextCursor: nullableStruct(cursor, { default: null }),
  },
});

export type DescribeTopicPartitionsRequest = RequestOf<typeof describeTopicPartitionsApi>;
export type DescribeTopicPartitionsResponseInput = ResponseInputOf<typeof describeTopicPartitionsApi>;
