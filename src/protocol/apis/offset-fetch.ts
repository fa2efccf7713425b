import { defineApi, type RequestOf, type ResponseInputOf, type ResponseOf } from '../schema/api';
import {
  array,
  bigInt64,
  boolean,
  int16,
  int32,
  nullableArray,
  nullableString,
  string,
  struct,
  uuid,
} from '../schema/fields';

const requestTopic = {
  name: string(),
  partitionIndexes: array(int32()),
};

const requestGroupTopic = {
  name: string({ until: 9, ignorable: true }),
  topicId: uuid({ since: 10, ignorable: true }),
  partitionIndexes: array(int32()),
};

const requestGroup = {
  groupId: string(),
  memberId: nullableString({ since: 9, default: null, ignorable: true }),
  memberEpoch: int32({ since: 9, default: -1, ignorable: true }),
  topics: nullableArray(struct(requestGroupTopic)),
};

const responsePartition = {
  partitionIndex: int32(),
  committedOffset: bigInt64(),
  committedLeaderEpoch: int32({ since: 5, default: -1, ignorable: true }),
  metadata: nullableString(),
  errorCode: int16(),
};

const responseTopic = {
  name: string(),
  partitions: array(struct(responsePartition)),
};

const responseGroupPartition = {
  partitionIndex: int32(),
  committedOffset: bigInt64(),
  committedLeaderEpoch: int32({ default: -1 }),
  metadata: nullableString(),
  errorCode: int16(),
};

const responseGroupTopic = {
  name: string({ until: 9, ignorable: true }),
  topicId: uuid({ since: 10, ignorable: true }),
  partitions: array(struct(responseGroupPartition)),
};

const responseGroup = {
  groupId: string(),
  topics: array(struct(responseGroupTopic)),
  errorCode: int16(),
};

/** From 8, one request covers many groups. Topic ids replace names in 10. */
export const offsetFetchApi = defineApi({
  key: 9,
  name: 'OffsetFetch',
  minVersion: 1,
  maxVersion: 10,
  firstFlexibleVersion: 6,
  request: {
    groupId: string({ until: 7 }),
    topics: nullableArray(struct(requestTopic), { until: 7, nullableSince: 2 }),
    groups: array(struct(requestGroup), { since: 8 }),
    requireStable: boolean({ since: 7 }),
  },
  response: {
    throttleTimeMs: int32({ since: 3, ignorable: true }),
    topics: array(struct(responseTopic), { until: 7 }),
    errorCode: int16({ since: 2, until: 7, ignorable: true }),
    groups: array(struct(responseGroup), { since: 8 }),
  },
});

export type OffsetFetchRequest = RequestOf<typeof offsetFetchApi>;
export type OffsetFetchResponse = ResponseOf<typeof offsetFetchApi>;
export type OffsetFetchResponseInput = ResponseInputOf<typeof offsetFetchApi>;
