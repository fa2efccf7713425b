import { defineApi, type RequestOf } from '../schema/api';
import {
  array,
  explanation,
  int16,
  int32,
  int64,
  nullableString,
  records,
  string,
  struct,
  uuid,
} from '../schema/fields';

const requestPartition = {
  index: int32(),
  records: records(),
};

const requestTopic = {
  name: string({ until: 12, ignorable: true }),
  topicId: uuid({ since: 13, ignorable: true }),
  partitionData: array(struct(requestPartition)),
};

const recordError = {
  batchIndex: int32(),
  batchIndexErrorMessage: explanation({ default: null }),
};

const currentLeader = {
  leaderId: int32({ default: -1 }),
  leaderEpoch: int32({ default: -1 }),
};

const responsePartition = {
  index: int32(),
  errorCode: int16(),
  baseOffset: int64(),
  logAppendTimeMs: int64({ default: -1 }),
  logStartOffset: int64({ since: 5, default: -1, ignorable: true }),
  recordErrors: array(struct(recordError), { since: 8, ignorable: true }),
  errorMessage: explanation({ since: 8, default: null, ignorable: true }),
  currentLeader: struct(currentLeader, { since: 10, tag: 0 }),
};

const responseTopic = {
  name: string({ until: 12, ignorable: true }),
  topicId: uuid({ since: 13, ignorable: true }),
  partitionResponses: array(struct(responsePartition)),
};

const nodeEndpoint = {
  nodeId: int32(),
  host: string(),
  port: int32(),
  rack: nullableString({ default: null }),
};

/** Versions 0 to 2 carried record formats that Kafka no longer accepts. Topic ids replace names in 13. */
export const produceApi = defineApi({
  key: 0,
  name: 'Produce',
  minVersion: 3,
  maxVersion: 13,
  firstFlexibleVersion: 9,
  request: {
    transactionalId: nullableString({ default: null }),
    acks: int16(),
    timeoutMs: int32(),
    topicData: array(struct(requestTopic)),
  },
  response: {
    responses: array(struct(responseTopic)),
    throttleTimeMs: int32(),
    nodeEndpoints: array(struct(nodeEndpoint), { since: 10, tag: 0 }),
  },
});

export type ProduceRequest = RequestOf<typeof produceApi>;
