import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, explanation, int8, int16, int32, nullableString, string, struct } from '../schema/fields';

const requestConfig = {
  name: string(),
  value: nullableString(),
};

const requestResource = {
  resourceType: int8(),
  resourceName: string(),
  configs: array(struct(requestConfig)),
};

const responseResource = {
  errorCode: int16(),
  errorMessage: explanation(),
  resourceType: int8(),
  resourceName: string(),
};

export const alterConfigsApi = defineApi({
  key: 33,
  name: 'AlterConfigs',
  minVersion: 0,
  maxVersion: 2,
  firstFlexibleVersion: 2,
  request: {
    resources: array(struct(requestResource)),
    validateOnly: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    responses: array(struct(responseResource)),
  },
});

export type AlterConfigsRequest = RequestOf<typeof alterConfigsApi>;
export type AlterConfigsResponseInput = ResponseInputOf<typeof alterConfigsApi>;
