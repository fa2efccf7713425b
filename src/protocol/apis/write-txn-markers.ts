import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, boolean, int16, int32, int64, int8, string, struct } from '../schema/fields';

const topic = {
  name: string(),
  partitionIndexes: array(int32()),
};

const marker = {
  producerId: int64(),
  producerEpoch: int16(),
  transactionResult: boolean(),
  topics: array(struct(topic)),
  coordinatorEpoch: int32(),
  transactionVersion: int8({ since: 2, ignorable: true }),
};

const partitionResult = {
  partitionIndex: int32(),
  errorCode: int16(),
};

const topicResult = {
  name: string(),
  partitions: array(struct(partitionResult)),
};

const markerResult = {
  producerId: int64(),
  topics: array(struct(topicResult)),
};

export const writeTxnMarkersApi = defineApi({
  key: 27,
  name: 'WriteTxnMarkers',
  minVersion: 1,
  maxVersion: 2,
  firstFlexibleVersion: 1,
  request: {
    markers: array(struct(marker)),
  },
  response: {
    markers: array(struct(markerResult)),
  },
});

export type WriteTxnMarkersRequest = RequestOf<typeof writeTxnMarkersApi>;
export type WriteTxnMarkersResponseInput = ResponseInputOf<typeof writeTxnMarkersApi>;
