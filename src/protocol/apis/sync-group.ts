import { defineApi, type RequestInputOf, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, bytes, int16, int32, nullableString, string, struct } from '../schema/fields';

const requestAssignment = {
  memberId: string(),
  assignment: bytes(),
};

export const syncGroupApi = defineApi({
  key: 14,
  name: 'SyncGroup',
  minVersion: 0,
  maxVersion: 5,
  firstFlexibleVersion: 4,
  request: {
    groupId: string(),
    generationId: int32(),
    memberId: string(),
    groupInstanceId: nullableString({ since: 3, default: null }),
    protocolType: nullableString({ since: 5, default: null, ignorable: true }),
    protocolName: nullableString({ since: 5, default: null, ignorable: true }),
    assignments: array(struct(requestAssignment)),
  },
  response: {
    throttleTimeMs: int32({ since: 1, ignorable: true }),
    errorCode: int16(),
    protocolType: nullableString({ since: 5, default: null, ignorable: true }),
    protocolName: nullableString({ since: 5, default: null, ignorable: true }),
    assignment: bytes(),
  },
});

export type SyncGroupRequest = RequestOf<typeof syncGroupApi>;
export type SyncGroupRequestInput = RequestInputOf<typeof syncGroupApi>;
export type SyncGroupResponseInput = ResponseInputOf<typeof syncGroupApi>;
