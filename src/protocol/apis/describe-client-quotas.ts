import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import {
  array,
  boolean,
  explanation,
  float64,
  int8,
  int16,
  int32,
  nullableArray,
  nullableString,
  string,
  struct,
} from '../schema/fields';

export const QuotaMatch = { EXACT: 0, DEFAULT: 1, ANY: 2 } as const;

const component = {
  entityType: string(),
  matchType: int8(),
  match: nullableString(),
};

const entityPart = {
  entityType: string(),
  entityName: nullableString(),
};

const quota = {
  key: string(),
  value: float64(),
};

const entry = {
  entity: array(struct(entityPart)),
  values: array(struct(quota)),
};

export const describeClientQuotasApi = defineApi({
  key: 48,
  name: 'DescribeClientQuotas',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: 1,
  request: {
    components: array(struct(component)),
    strict: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    errorMessage: explanation(),
    entries: nullableArray(struct(entry)),
  },
});

export type DescribeClientQuotasRequest = RequestOf<typeof describeClientQuotasApi>;
export type DescribeClientQuotasResponseInput = ResponseInputOf<typeof describeClientQuotasApi>;
