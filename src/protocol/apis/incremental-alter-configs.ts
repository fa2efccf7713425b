import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, explanation, int8, int16, int32, nullableString, string, struct } from '../schema/fields';

/** By their number on the wire. Each may be repeated without harm. */
export const CONFIG_OPERATIONS = ['set', 'delete', 'append', 'subtract'] as const;

const requestConfig = {
  name: string(),
  configOperation: int8(),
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

export const incrementalAlterConfigsApi = defineApi({
  key: 44,
  name: 'IncrementalAlterConfigs',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: 1,
  request: {
    resources: array(struct(requestResource)),
    validateOnly: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    responses: array(struct(responseResource)),
  },
});

export type IncrementalAlterConfigsRequest = RequestOf<typeof incrementalAlterConfigsApi>;
export type IncrementalAlterConfigsResponseInput = ResponseInputOf<typeof incrementalAlterConfigsApi>;
