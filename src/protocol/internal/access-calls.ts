import {
  array,
  boolean,
  bytes,
  float64,
  int8,
  int32,
  nullableString,
  nullableStruct,
  string,
  struct,
} from '../schema/fields';
import { defineCall, verdict, verdicts } from './call-api';

const codes = { resourceType: int8(), patternType: int8(), operation: int8(), permissionType: int8() };
const acl = struct({ ...codes, resourceName: string(), principal: string(), host: string() });
const filter = struct({
  ...codes,
  resourceName: nullableString(),
  principal: nullableString(),
  host: nullableString(),
});

export const createAclsCallApi = defineCall(13, 'ControllerCreateAcls', { acls: array(acl) }, { results: verdicts });

export const deleteAclsCallApi = defineCall(
  14,
  'ControllerDeleteAcls',
  { filters: array(filter) },
  { results: array(struct({ ...verdict, deleted: array(acl) })) },
);

/** The keys are derived first, so what could pass for the password stays on the broker that the client asked. */
const credential = nullableStruct({ iterations: int32(), salt: bytes(), storedKey: bytes(), serverKey: bytes() });

export const alterCredentialsCallApi = defineCall(
  15,
  'ControllerAlterCredentials',
  { changes: array(struct({ user: string(), mechanism: int8(), credential })) },
  { results: verdicts },
);

const quotaChange = struct({
  entity: array(struct({ entityType: string(), entityName: nullableString() })),
  ops: array(struct({ key: string(), value: float64(), remove: boolean() })),
});

export const alterQuotasCallApi = defineCall(
  16,
  'ControllerAlterQuotas',
  { changes: array(quotaChange), validateOnly: boolean() },
  { results: verdicts },
);
