import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, bytes, explanation, int16, int32, nullableString, string, struct } from '../schema/fields';

const responseMember = {
  memberId: string(),
  groupInstanceId: nullableString({ since: 4, default: null, ignorable: true }),
  clientId: string(),
  clientHost: string(),
  memberMetadata: bytes(),
  memberAssignment: bytes(),
};

const responseGroup = {
  errorCode: int16(),
  errorMessage: explanation({ since: 6, default: null }),
  groupId: string(),
  groupState: string(),
  protocolType: string(),
  protocolData: string(),
  members: array(struct(responseMember)),
  authorizedOperations: int32({ since: 3, default: -(2 ** 31) }),
};

export const describeGroupsApi = defineApi({
  key: 15,
  name: 'DescribeGroups',
  minVersion: 0,
  maxVersion: 6,
  firstFlexibleVersion: 5,
  request: {
    groups: array(string()),
    includeAuthorizedOperations: boolean({ since: 3 }),
  },
  response: {
    throttleTimeMs: int32({ since: 1, ignorable: true }),
    groups: array(struct(responseGroup)),
  },
});

export type DescribeGroupsRequest = RequestOf<typeof describeGroupsApi>;
export type DescribeGroupsResponseInput = ResponseInputOf<typeof describeGroupsApi>;
