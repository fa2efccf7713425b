import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, int64, string, struct } from '../schema/fields';

const requestPartition = {
  partition: int32(),
  currentLeaderEpoch: int32({ default: -1 }),
  leaderEpoch: int32(),
};

const requestTopic = {
  topic: string(),
  partitions: array(struct(requestPartition)),
};

const responsePartition = {
  errorCode: int16(),
  partition: int32(),
  leaderEpoch: int32({ default: -1 }),
  endOffset: int64({ default: -1 }),
};

const responseTopic = {
  topic: string(),
  partitions: array(struct(responsePartition)),
};

export const offsetForLeaderEpochApi = defineApi({
  key: 23,
  name: 'OffsetForLeaderEpoch',
  minVersion: 2,
  maxVersion: 4,
  firstFlexibleVersion: 4,
  request: {
    replicaId: int32({ since: 3, default: -2, ignorable: true }),
    topics: array(struct(requestTopic)),
  },
  response: {
    throttleTimeMs: int32(),
    topics: array(struct(responseTopic)),
  },
});

export type OffsetForLeaderEpochRequest = RequestOf<typeof offsetForLeaderEpochApi>;
export type OffsetForLeaderEpochResponseInput = ResponseInputOf<typeof offsetForLeaderEpochApi>;
