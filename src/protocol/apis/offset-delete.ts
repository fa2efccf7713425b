import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, string, struct } from '../schema/fields';

const requestPartition = {
  partitionIndex: int32(),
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

export const offsetDeleteApi = defineApi({
  key: 47,
  name: 'OffsetDelete',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: Infinity,
  request: {
    groupId: string(),
    topics: array(struct(requestTopic)),
  },
  response: {
    errorCode: int16(),
    throttleTimeMs: int32(),
    topics: array(struct(responseTopic)),
  },
});

export type OffsetDeleteRequest = RequestOf<typeof offsetDeleteApi>;
export type OffsetDeleteResponseInput = ResponseInputOf<typeof offsetDeleteApi>;
