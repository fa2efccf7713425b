import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import {
  array,
  boolean,
  explanation,
  int8,
  int16,
  int32,
  nullableArray,
  nullableString,
  string,
  struct,
  uuid,
} from '../schema/fields';

const requestAssignment = {
  partitionIndex: int32(),
  brokerIds: array(int32()),
};

const requestConfig = {
  name: string(),
  value: nullableString(),
};

const requestTopic = {
  name: string(),
  numPartitions: int32(),
  replicationFactor: int16(),
  assignments: array(struct(requestAssignment)),
  configs: array(struct(requestConfig)),
};

const responseConfig = {
  name: string(),
  value: nullableString(),
  readOnly: boolean(),
  configSource: int8({ default: -1 }),
  isSensitive: boolean(),
};

const responseTopic = {
  name: string(),
  topicId: uuid({ since: 7, ignorable: true }),
  errorCode: int16(),
  errorMessage: explanation(),
  topicConfigErrorCode: int16({ since: 5, tag: 0, ignorable: true }),
  numPartitions: int32({ since: 5, default: -1, ignorable: true }),
  replicationFactor: int16({ since: 5, default: -1, ignorable: true }),
  configs: nullableArray(struct(responseConfig), { since: 5, ignorable: true }),
};

export const createTopicsApi = defineApi({
  key: 19,
  name: 'CreateTopics',
  minVersion: 2,
  maxVersion: 7,
  firstFlexibleVersion: 5,
  request: {
    topics: array(struct(requestTopic)),
    timeoutMs: int32({ default: 60_000 }),
    validateOnly: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    topics: array(struct(responseTopic)),
  },
});

export type CreateTopicsRequest = RequestOf<typeof createTopicsApi>;
export type CreateTopicsResponseInput = ResponseInputOf<typeof createTopicsApi>;
