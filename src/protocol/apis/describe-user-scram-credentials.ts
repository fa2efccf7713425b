import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int8, int16, int32, nullableArray, string, struct } from '../schema/fields';

export const ScramMechanismCode = { 'SCRAM-SHA-256': 1, 'SCRAM-SHA-512': 2 } as const;

const credentialInfo = {
  mechanism: int8(),
  iterations: int32(),
};

const result = {
  user: string(),
  errorCode: int16(),
  errorMessage: explanation(),
  credentialInfos: array(struct(credentialInfo)),
};

export const describeUserScramCredentialsApi = defineApi({
  key: 50,
  name: 'DescribeUserScramCredentials',
  minVersion: 0,
  maxVersion: 0,
  firstFlexibleVersion: 0,
  request: {
    users: nullableArray(struct({ name: string() })),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    errorMessage: explanation(),
    results: array(struct(result)),
  },
});

export type DescribeUserScramCredentialsRequest = RequestOf<typeof describeUserScramCredentialsApi>;
export type DescribeUserScramCredentialsResponseInput = ResponseInputOf<typeof describeUserScramCredentialsApi>;
