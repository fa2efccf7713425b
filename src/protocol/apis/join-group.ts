import { defineApi, type RequestInputOf, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, bytes, int16, int32, nullableString, string, struct } from '../schema/fields';

const protocol = {
  name: string(),
  metadata: bytes(),
};

const responseMember = {
  memberId: string(),
  groupInstanceId: nullableString({ since: 5, default: null, ignorable: true }),
  metadata: bytes(),
};

/** From 4, a new member is given its id in an error, and joins again with it. */
export const joinGroupApi = defineApi({
  key: 11,
  name: 'JoinGroup',
  minVersion: 0,
  maxVersion: 9,
  firstFlexibleVersion: 6,
  request: {
    groupId: string(),
    sessionTimeoutMs: int32(),
    rebalanceTimeoutMs: int32({ since: 1, default: -1, ignorable: true }),
    memberId: string(),
    groupInstanceId: nullableString({ since: 5, default: null }),
    protocolType: string(),
    protocols: array(struct(protocol)),
    reason: nullableString({ since: 8, default: null, ignorable: true }),
  },
  response: {
    throttleTimeMs: int32({ since: 2, ignorable: true }),
    errorCode: int16(),
    generationId: int32({ default: -1 }),
    protocolType: nullableString({ since: 7, default: null, ignorable: true }),
    protocolName: nullableString({ nullableSince: 7 }),
    leader: string(),
    skipAssignment: boolean({ since: 9 }),
    memberId: string(),
    members: array(struct(responseMember)),
  },
});

export type JoinGroupRequest = RequestOf<typeof joinGroupApi>;
export type JoinGroupRequestInput = RequestInputOf<typeof joinGroupApi>;
export type JoinGroupResponseInput = ResponseInputOf<typeof joinGroupApi>;
