import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int16, int32, nullableArray, string, struct } from '../schema/fields';

const requestTopic = {
  name: string(),
  partitionIndexes: array(int32()),
};

const responsePartition = {
  partitionIndex: int32(),
  replicas: array(int32()),
  addingReplicas: array(int32()),
  removingReplicas: array(int32()),
};

const responseTopic = {
  name: string(),
  partitions: array(struct(responsePartition)),
};

export const listPartitionReassignmentsApi = defineApi({
  key: 46,
  name: 'ListPartitionReassignments',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: {
    timeoutMs: int32({ default: 60_000 }),
    topics: nullableArray(struct(requestTopic), { default: null }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    errorMessage: explanation(),
    topics: array(struct(responseTopic)),
  },
});

export type ListPartitionReassignmentsRequest = RequestOf<typeof listPartitionReassignmentsApi>;
export type ListPartitionReassignmentsResponseInput = ResponseInputOf<typeof listPartitionReassignmentsApi>;
