import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int8, int16, int32, nullableArray, string, struct } from '../schema/fields';

const requestTopic = {
  topic: string(),
  partitions: array(int32()),
};

const responsePartition = {
  partitionId: int32(),
  errorCode: int16(),
  errorMessage: explanation(),
};

const responseTopic = {
  topic: string(),
  partitionResult: array(struct(responsePartition)),
};

export const electLeadersApi = defineApi({
  key: 43,
  name: 'ElectLeaders',
  minVersion: 0,
  maxVersion: 2,
  firstFlexibleVersion: 2,
  request: {
    electionType: int8({ since: 1 }),
    topicPartitions: nullableArray(struct(requestTopic)),
    timeoutMs: int32({ default: 60_000 }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16({ since: 1 }),
    replicaElectionResults: array(struct(responseTopic)),
  },
});

export type ElectLeadersRequest = RequestOf<typeof electLeadersApi>;
export type ElectLeadersResponseInput = ResponseInputOf<typeof electLeadersApi>;
