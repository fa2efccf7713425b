import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int8, int16, int32, string, struct } from '../schema/fields';
import { aclFilterFields } from './describe-acls';

const matchingAcl = {
  errorCode: int16(),
  errorMessage: explanation(),
  resourceType: int8(),
  resourceName: string(),
  patternType: int8({ default: 3 }),
  principal: string(),
  host: string(),
  operation: int8(),
  permissionType: int8(),
};

const filterResult = {
  errorCode: int16(),
  errorMessage: explanation(),
  matchingAcls: array(struct(matchingAcl)),
};

export const deleteAclsApi = defineApi({
  key: 31,
  name: 'DeleteAcls',
  minVersion: 1,
  maxVersion: 3,
  firstFlexibleVersion: 2,
  request: {
    filters: array(struct(aclFilterFields)),
  },
  response: {
    throttleTimeMs: int32(),
    filterResults: array(struct(filterResult)),
  },
});

export type DeleteAclsRequest = RequestOf<typeof deleteAclsApi>;
export type DeleteAclsResponseInput = ResponseInputOf<typeof deleteAclsApi>;
