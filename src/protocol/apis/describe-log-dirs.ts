import { defineApi, type RequestOf, type ResponseInputOf, type ResponseOf } from '../schema/api';
import { array, boolean, int16, int32, int64, nullableArray, string, struct } from '../schema/fields';

const requestTopic = {
  topic: string(),
  partitions: array(int32()),
};

const responsePartition = {
  partitionIndex: int32(),
  partitionSize: int64(),
  offsetLag: int64(),
  isFutureKey: boolean(),
};

const responseTopic = {
  name: string(),
  partitions: array(struct(responsePartition)),
};

const result = {
  errorCode: int16(),
  logDir: string(),
  topics: array(struct(responseTopic)),
  totalBytes: int64({ since: 4, default: -1, ignorable: true }),
  usableBytes: int64({ since: 4, default: -1, ignorable: true }),
};

export const describeLogDirsApi = defineApi({
  key: 35,
  name: 'DescribeLogDirs',
  minVersion: 1,
  maxVersion: 4,
  firstFlexibleVersion: 2,
  request: {
    topics: nullableArray(struct(requestTopic)),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16({ since: 3, ignorable: true }),
    results: array(struct(result)),
  },
});

export type DescribeLogDirsRequest = RequestOf<typeof describeLogDirsApi>;
export type DescribeLogDirsResponse = ResponseOf<typeof describeLogDirsApi>;
export type DescribeLogDirsResponseInput = ResponseInputOf<typeof describeLogDirsApi>;
