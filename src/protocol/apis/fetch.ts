import { defineApi, type RequestInputOf, type RequestOf, type ResponseInputOf, type ResponseOf } from '../schema/api';
import {
  array,
  int8,
  int16,
  int32,
  int64,
  nullableArray,
  nullableString,
  records,
  string,
  struct,
  uuid,
} from '../schema/fields';

const replicaState = {
  replicaId: int32({ default: -1 }),
  replicaEpoch: int64({ default: -1 }),
};

const requestPartition = {
  partition: int32(),
  currentLeaderEpoch: int32({ since: 9, default: -1, ignorable: true }),
  fetchOffset: int64(),
  lastFetchedEpoch: int32({ since: 12, default: -1 }),
  logStartOffset: int64({ since: 5, default: -1, ignorable: true }),
  partitionMaxBytes: int32(),
  replicaDirectoryId: uuid({ since: 17, tag: 0, ignorable: true }),
  highWatermark: int64({ since: 18, tag: 1, default: 2 ** 63, ignorable: true }),
};

const requestTopic = {
  topic: string({ until: 12, ignorable: true }),
  topicId: uuid({ since: 13, ignorable: true }),
  partitions: array(struct(requestPartition)),
};

const forgottenTopic = {
  topic: string({ until: 12, ignorable: true }),
  topicId: uuid({ since: 13, ignorable: true }),
  partitions: array(int32()),
};

const divergingEpoch = {
  epoch: int32({ default: -1 }),
  endOffset: int64({ default: -1 }),
};

const currentLeader = {
  leaderId: int32({ default: -1 }),
  leaderEpoch: int32({ default: -1 }),
};

const snapshotId = {
  endOffset: int64({ default: -1 }),
  epoch: int32({ default: -1 }),
};

const abortedTransaction = {
  producerId: int64(),
  firstOffset: int64(),
};

const responsePartition = {
  partitionIndex: int32(),
  errorCode: int16(),
  highWatermark: int64(),
  lastStableOffset: int64({ default: -1 }),
  logStartOffset: int64({ since: 5, default: -1, ignorable: true }),
  divergingEpoch: struct(divergingEpoch, { since: 12, tag: 0 }),
  currentLeader: struct(currentLeader, { since: 12, tag: 1 }),
  snapshotId: struct(snapshotId, { since: 12, tag: 2 }),
  abortedTransactions: nullableArray(struct(abortedTransaction)),
  preferredReadReplica: int32({ since: 11, default: -1 }),
  records: records(),
};

const responseTopic = {
  topic: string({ until: 12, ignorable: true }),
  topicId: uuid({ since: 13, ignorable: true }),
  partitions: array(struct(responsePartition)),
};

const nodeEndpoint = {
  nodeId: int32(),
  host: string(),
  port: int32(),
  rack: nullableString({ default: null }),
};

/** Topic ids replace names in 13. */
export const fetchApi = defineApi({
  key: 1,
  name: 'Fetch',
  minVersion: 4,
  maxVersion: 18,
  firstFlexibleVersion: 12,
  request: {
    clusterId: nullableString({ since: 12, tag: 0, default: null, ignorable: true }),
    replicaId: int32({ until: 14, default: -1 }),
    replicaState: struct(replicaState, { since: 15, tag: 1 }),
    maxWaitMs: int32(),
    minBytes: int32(),
    maxBytes: int32({ default: 2 ** 31 - 1 }),
    isolationLevel: int8(),
    sessionId: int32({ since: 7, ignorable: true }),
    sessionEpoch: int32({ since: 7, default: -1, ignorable: true }),
    topics: array(struct(requestTopic)),
    forgottenTopicsData: array(struct(forgottenTopic), { since: 7 }),
    rackId: string({ since: 11, ignorable: true }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16({ since: 7, ignorable: true }),
    sessionId: int32({ since: 7 }),
    responses: array(struct(responseTopic)),
    nodeEndpoints: array(struct(nodeEndpoint), { since: 16, tag: 0 }),
  },
});

export type FetchRequest = RequestOf<typeof fetchApi>;
export type FetchRequestInput = RequestInputOf<typeof fetchApi>;
export type FetchResponse = ResponseOf<typeof fetchApi>;
export type FetchResponseInput = ResponseInputOf<typeof fetchApi>;
