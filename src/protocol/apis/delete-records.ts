import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, int64, string, struct } from '../schema/fields';

const requestPartition = {
  partitionIndex: int32(),
  offset: int64(),
};

const requestTopic = {
  name: string(),
  partitions: array(struct(requestPartition)),
};

const responsePartition = {
  partitionIndex: int32(),
  lowWatermark: int64(),
  errorCode: int16(),
};

const responseTopic = {
  name: string(),
  partitions: array(struct(responsePartition)),
};

export const deleteRecordsApi = defineApi({
  key: 21,
  name: 'DeleteRecords',
  minVersion: 0,
  maxVersion: 2,
  firstFlexibleVersion: 2,
  request: {
    topics: array(struct(requestTopic)),
    timeoutMs: int32(),
  },
  response: {
    throttleTimeMs: int32(),
    topics: array(struct(responseTopic)),
  },
});

export type DeleteRecordsRequest = RequestOf<typeof deleteRecordsApi>;
export type DeleteRecordsResponseInput = ResponseInputOf<typeof deleteRecordsApi>;
