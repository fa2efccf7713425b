import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import {
  array,
  boolean,
  explanation,
  int16,
  int32,
  int8,
  nullableString,
  string,
  struct,
  uuid,
  type InputOf,
} from '../schema/fields';

const assignment = struct({
  topicPartitions: array(struct({ topicId: uuid(), topicName: string(), partitions: array(int32()) })),
});

const responseMember = {
  memberId: string(),
  instanceId: nullableString({ default: null }),
  rackId: nullableString({ default: null }),
  memberEpoch: int32(),
  clientId: string(),
  clientHost: string(),
  subscribedTopicNames: array(string()),
  subscribedTopicRegex: nullableString({ default: null }),
  assignment,
  targetAssignment: assignment,
  /** 0 for a member of the classic protocol, 1 for one of the consumer protocol. */
  memberType: int8({ since: 1, default: -1, ignorable: true }),
};

const responseGroup = {
  errorCode: int16(),
  errorMessage: explanation({ default: null }),
  groupId: string(),
  groupState: string(),
  groupEpoch: int32(),
  assignmentEpoch: int32(),
  assignorName: string(),
  members: array(struct(responseMember)),
  authorizedOperations: int32({ default: -(2 ** 31) }),
};

export const consumerGroupDescribeApi = defineApi({
  key: 69,
  name: 'ConsumerGroupDescribe',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: 0,
  request: {
    groupIds: array(string()),
    includeAuthorizedOperations: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    groups: array(struct(responseGroup)),
  },
});

export type ConsumerGroupDescribeRequest = RequestOf<typeof consumerGroupDescribeApi>;
export type ConsumerGroupDescribeResponseInput = ResponseInputOf<typeof consumerGroupDescribeApi>;
export type DescribedConsumerGroup = InputOf<typeof responseGroup>;
