import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, explanation, float64, int16, int32, nullableString, string, struct } from '../schema/fields';

const entityPart = {
  entityType: string(),
  entityName: nullableString(),
};

const operation = {
  key: string(),
  value: float64(),
  remove: boolean(),
};

const requestEntry = {
  entity: array(struct(entityPart)),
  ops: array(struct(operation)),
};

const responseEntry = {
  errorCode: int16(),
  errorMessage: explanation(),
  entity: array(struct(entityPart)),
};

export const alterClientQuotasApi = defineApi({
  key: 49,
  name: 'AlterClientQuotas',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: 1,
  request: {
    entries: array(struct(requestEntry)),
    validateOnly: boolean(),
  },
  response: {
    throttleTimeMs: int32(),
    entries: array(struct(responseEntry)),
  },
});

export type AlterClientQuotasRequest = RequestOf<typeof alterClientQuotasApi>;
export type AlterClientQuotasResponseInput = ResponseInputOf<typeof alterClientQuotasApi>;
