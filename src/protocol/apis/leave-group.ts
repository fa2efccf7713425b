import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, nullableString, string, struct } from '../schema/fields';

const requestMember = {
  memberId: string(),
  groupInstanceId: nullableString({ default: null }),
  reason: nullableString({ since: 5, default: null, ignorable: true }),
};

const responseMember = {
  memberId: string(),
  groupInstanceId: nullableString(),
  errorCode: int16(),
};

export const leaveGroupApi = defineApi({
  key: 13,
  name: 'LeaveGroup',
  minVersion: 0,
  maxVersion: 5,
  firstFlexibleVersion: 4,
  request: {
    groupId: string(),
    memberId: string({ until: 2 }),
    members: array(struct(requestMember), { since: 3 }),
  },
  response: {
    throttleTimeMs: int32({ since: 1, ignorable: true }),
    errorCode: int16(),
    members: array(struct(responseMember), { since: 3 }),
  },
});

export type LeaveGroupRequest = RequestOf<typeof leaveGroupApi>;
export type LeaveGroupResponseInput = ResponseInputOf<typeof leaveGroupApi>;
