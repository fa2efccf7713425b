import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, explanation, int16, int32, nullableArray, string, struct } from '../schema/fields';

const requestPartition = {
  partitionIndex: int32(),
  replicas: nullableArray(int32(), { default: null }),
};

const requestTopic = {
  name: string(),
  partitions: array(struct(requestPartition)),
};

const responsePartition = {
  partitionIndex: int32(),
  errorCode: int16(),
  errorMessage: explanation(),
};

const responseTopic = {
  name: string(),
  partitions: array(struct(responsePartition)),
};

export const alterPartitionReassignmentsApi = defineApi({
  key: 45,
  name: 'AlterPartitionReassignments',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: 0,
  request: {
    timeoutMs: int32({ default: 60_000 }),
    allowReplicationFactorChange: boolean({ since: 1, default: true }),
    topics: array(struct(requestTopic)),
  },
  response: {
    throttleTimeMs: int32(),
    allowReplicationFactorChange: boolean({ since: 1, default: true, ignorable: true }),
    errorCode: int16(),
    errorMessage: explanation(),
    responses: array(struct(responseTopic)),
  },
});

export type AlterPartitionReassignmentsRequest = RequestOf<typeof alterPartitionReassignmentsApi>;
export type AlterPartitionReassignmentsResponseInput = ResponseInputOf<typeof alterPartitionReassignmentsApi>;
