import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, explanation, int8, int16, int32, nullableString, string, struct } from '../schema/fields';

const broker = {
  brokerId: int32(),
  host: string(),
  port: int32(),
  rack: nullableString({ default: null }),
  isFenced: boolean({ since: 2 }),
};

export const describeClusterApi = defineApi({
  key: 60,
  name: 'DescribeCluster',
  minVersion: 0,
  maxVersion: 2,
  firstFlexibleVersion: 0,
  request: {
    includeClusterAuthorizedOperations: boolean(),
    endpointType: int8({ since: 1, default: 1 }),
    includeFencedBrokers: boolean({ since: 2 }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    errorMessage: explanation({ default: null }),
    endpointType: int8({ since: 1, default: 1 }),
    clusterId: string(),
    controllerId: int32({ default: -1 }),
    brokers: array(struct(broker)),
    clusterAuthorizedOperations: int32({ default: -(2 ** 31) }),
  },
});

export type DescribeClusterRequest = RequestOf<typeof describeClusterApi>;
export type DescribeClusterResponseInput = ResponseInputOf<typeof describeClusterApi>;
