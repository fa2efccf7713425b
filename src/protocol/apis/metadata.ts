import { defineApi, type RequestOf, type ResponseInputOf, type ResponseOf } from '../schema/api';
import { array, boolean, int16, int32, nullableArray, nullableString, string, struct, uuid } from '../schema/fields';

const requestTopic = {
  topicId: uuid({ since: 10, ignorable: true }),
  name: nullableString({ nullableSince: 10 }),
};

const broker = {
  nodeId: int32(),
  host: string(),
  port: int32(),
  rack: nullableString({ since: 1, default: null, ignorable: true }),
};

const responsePartition = {
  errorCode: int16(),
  partitionIndex: int32(),
  leaderId: int32(),
  leaderEpoch: int32({ since: 7, default: -1, ignorable: true }),
  replicaNodes: array(int32()),
  isrNodes: array(int32()),
  offlineReplicas: array(int32(), { since: 5, ignorable: true }),
};

const responseTopic = {
  errorCode: int16(),
  name: nullableString({ nullableSince: 12 }),
  topicId: uuid({ since: 10, ignorable: true }),
  isInternal: boolean({ since: 1, ignorable: true }),
  partitions: array(struct(responsePartition)),
  topicAuthorizedOperations: int32({ since: 8, default: -(2 ** 31) }),
};

/** Null asks for all topics and an empty list for none, except in 0, where an empty list asks for all. */
export const metadataApi = defineApi({
  key: 3,
  name: 'Metadata',
  minVersion: 0,
  maxVersion: 13,
  firstFlexibleVersion: 9,
  request: {
    topics: nullableArray(struct(requestTopic), { nullableSince: 1 }),
    allowAutoTopicCreation: boolean({ since: 4, default: true }),
    includeClusterAuthorizedOperations: boolean({ since: 8, until: 10 }),
    includeTopicAuthorizedOperations: boolean({ since: 8 }),
  },
  response: {
    throttleTimeMs: int32({ since: 3, ignorable: true }),
    brokers: array(struct(broker)),
    clusterId: nullableString({ since: 2, default: null, ignorable: true }),
    controllerId: int32({ since: 1, default: -1, ignorable: true }),
    topics: array(struct(responseTopic)),
    clusterAuthorizedOperations: int32({ since: 8, until: 10, default: -(2 ** 31) }),
    errorCode: int16({ since: 13, ignorable: true }),
  },
});

export type MetadataRequest = RequestOf<typeof metadataApi>;
export type MetadataResponse = ResponseOf<typeof metadataApi>;
export type MetadataResponseInput = ResponseInputOf<typeof metadataApi>;
