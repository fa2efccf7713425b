import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, explanation, int16, int32, nullableArray, string, struct } from '../schema/fields';

const requestAssignment = {
  brokerIds: array(int32()),
};

const requestTopic = {
  name: string(),
  count: int32(),
  assignments: nullableArray(struct(requestAssignment)),
};

const result = {
  name: string(),
  errorCode: int16(),
  errorMessage: explanation({ default: null }),
};

export const createPartitionsApi = defineApi({
  key: 37,
  name: 'CreatePartitions',
  minVersion: 0,
  maxVersion: 3,
  firstFlexibleVersion: 2,
  request: {
    topics: array(struct(requestTopic)),
    timeoutMs: int32(),
    validateOnly: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    results: array(struct(result)),
  },
});

export type CreatePartitionsRequest = RequestOf<typeof createPartitionsApi>;
export type CreatePartitionsResponseInput = ResponseInputOf<typeof createPartitionsApi>;
