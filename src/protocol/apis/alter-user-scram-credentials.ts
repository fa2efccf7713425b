import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, bytes, explanation, int8, int16, int32, string, struct } from '../schema/fields';

const deletion = {
  name: string(),
  mechanism: int8(),
};

const upsertion = {
  name: string(),
  mechanism: int8(),
  iterations: int32(),
  salt: bytes(),
  saltedPassword: bytes(),
};

const result = {
  user: string(),
  errorCode: int16(),
  errorMessage: explanation(),
};

export const alterUserScramCredentialsApi = defineApi({
  key: 51,
  name: 'AlterUserScramCredentials',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: {
    deletions: array(struct(deletion)),
    upsertions: array(struct(upsertion)),
  },
  response: {
    throttleTimeMs: int32(),
    results: array(struct(result)),
  },
});

export type AlterUserScramCredentialsRequest = RequestOf<typeof alterUserScramCredentialsApi>;
export type AlterUserScramCredentialsResponseInput = ResponseInputOf<typeof alterUserScramCredentialsApi>;
