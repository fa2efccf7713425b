import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int8, int16, int32, string, struct } from '../schema/fields';

const creation = {
  resourceType: int8(),
  resourceName: string(),
  resourcePatternType: int8({ default: 3 }),
  principal: string(),
  host: string(),
  operation: int8(),
  permissionType: int8(),
};

const result = {
  errorCode: int16(),
  errorMessage: explanation(),
};

export const createAclsApi = defineApi({
  key: 30,
  name: 'CreateAcls',
  minVersion: 1,
  maxVersion: 3,
  firstFlexibleVersion: 2,
  request: {
    creations: array(struct(creation)),
  },
  response: {
    throttleTimeMs: int32(),
    results: array(struct(result)),
  },
});

export type CreateAclsRequest = RequestOf<typeof createAclsApi>;
export type CreateAclsResponseInput = ResponseInputOf<typeof createAclsApi>;
