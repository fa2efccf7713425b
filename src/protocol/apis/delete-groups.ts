import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, string, struct } from '../schema/fields';

const result = {
  groupId: string(),
  errorCode: int16(),
};

export const deleteGroupsApi = defineApi({
  key: 42,
  name: 'DeleteGroups',
  minVersion: 0,
  maxVersion: 2,
  firstFlexibleVersion: 2,
  request: {
    groupsNames: array(string()),
  },
  response: {
    throttleTimeMs: int32(),
    results: array(struct(result)),
  },
});

export type DeleteGroupsRequest = RequestOf<typeof deleteGroupsApi>;
export type DeleteGroupsResponseInput = ResponseInputOf<typeof deleteGroupsApi>;
