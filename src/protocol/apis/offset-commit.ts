import { defineApi, type RequestInputOf, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, bigInt64, int16, int32, int64, nullableString, string, struct, uuid } from '../schema/fields';

const requestPartition = {
  partitionIndex: int32(),
  committedOffset: bigInt64(),
  committedLeaderEpoch: int32({ since: 6, default: -1, ignorable: true }),
  committedMetadata: nullableString(),
};

const requestTopic = {
  name: string({ until: 9, ignorable: true }),
  topicId: uuid({ since: 10, ignorable: true }),
  partitions: array(struct(requestPartition)),
};

const responsePartition = {
  partitionIndex: int32(),
  errorCode: int16(),
};

const responseTopic = {
  name: string({ until: 9, ignorable: true }),
  topicId: uuid({ since: 10, ignorable: true }),
  partitions: array(struct(responsePartition)),
};

/** Topic ids replace names in 10. */
export const offsetCommitApi = defineApi({
  key: 8,
  name: 'OffsetCommit',
  minVersion: 2,
  maxVersion: 10,
  firstFlexibleVersion: 8,
  request: {
    groupId: string(),
    generationIdOrMemberEpoch: int32({ default: -1 }),
    memberId: string(),
    groupInstanceId: nullableString({ since: 7, default: null }),
    retentionTimeMs: int64({ until: 4, default: -1, ignorable: true }),
    topics: array(struct(requestTopic)),
  },
  response: {
    throttleTimeMs: int32({ since: 3, ignorable: true }),
    topics: array(struct(responseTopic)),
  },
});

export type OffsetCommitRequest = RequestOf<typeof offsetCommitApi>;
export type OffsetCommitRequestInput = RequestInputOf<typeof offsetCommitApi>;
export type OffsetCommitResponseInput = ResponseInputOf<typeof offsetCommitApi>;
