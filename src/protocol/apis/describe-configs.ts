import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import {
  array,
  boolean,
  explanation,
  int8,
  int16,
  int32,
  nullableArray,
  nullableString,
  string,
  struct,
} from '../schema/fields';

const requestResource = {
  resourceType: int8(),
  resourceName: string(),
  configurationKeys: nullableArray(string()),
};

const synonym = {
  name: string(),
  value: nullableString(),
  source: int8(),
};

const responseConfig = {
  name: string(),
  value: nullableString(),
  readOnly: boolean(),
  configSource: int8({ default: -1 }),
  isSensitive: boolean(),
  synonyms: array(struct(synonym)),
  configType: int8({ since: 3, ignorable: true }),
  documentation: nullableString({ since: 3, ignorable: true }),
};

const result = {
  errorCode: int16(),
  errorMessage: explanation(),
  resourceType: int8(),
  resourceName: string(),
  configs: array(struct(responseConfig)),
};

export const describeConfigsApi = defineApi({
  key: 32,
  name: 'DescribeConfigs',
  minVersion: 1,
  maxVersion: 4,
  firstFlexibleVersion: 4,
  request: {
    resources: array(struct(requestResource)),
    includeSynonyms: boolean(),
    includeDocumentation: boolean({ since: 3 }),
  },
  response: {
    throttleTimeMs: int32(),
    results: array(struct(result)),
  },
});

export type DescribeConfigsRequest = RequestOf<typeof describeConfigsApi>;
export type DescribeConfigsResponseInput = ResponseInputOf<typeof describeConfigsApi>;
