import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int8, int16, int32, nullableString, string, struct } from '../schema/fields';

export const aclFilterFields = {
  resourceTypeFilter: int8(),
  resourceNameFilter: nullableString(),
  patternTypeFilter: int8({ default: 3 }),
  principalFilter: nullableString(),
  hostFilter: nullableString(),
  operation: int8(),
  permissionType: int8(),
};

const acl = {
  principal: string(),
  host: string(),
  operation: int8(),
  permissionType: int8(),
};

const resource = {
  resourceType: int8(),
  resourceName: string(),
  patternType: int8({ default: 3 }),
  acls: array(struct(acl)),
};

export const describeAclsApi = defineApi({
  key: 29,
  name: 'DescribeAcls',
  minVersion: 1,
  maxVersion: 3,
  firstFlexibleVersion: 2,
  request: aclFilterFields,
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    errorMessage: explanation(),
    resources: array(struct(resource)),
  },
});

export type DescribeAclsRequest = RequestOf<typeof describeAclsApi>;
export type DescribeAclsResponseInput = ResponseInputOf<typeof describeAclsApi>;
