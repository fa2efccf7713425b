import { array, boolean, int16, int32, int64, int8, string, struct } from '../schema/fields';
import { caller, defineInternalApi } from './internal-api';

const marker = {
  topic: string(),
  partition: int32(),
  producerId: int64(),
  producerEpoch: int16(),
  coordinatorEpoch: int32(),
  isCommit: boolean(),
  transactionVersion: int8(),
};

/**
 * A transaction coordinator's markers, for the leader of their partitions. The reply has a code for each. Unlike
 * WriteTxnMarkers it limits the wait for followers, so that one stalled partition can't hold back the other answers.
 */
export const deliverMarkersApi = defineInternalApi(
  20,
  'DeliverMarkers',
  { caller, maxWaitMs: int32(), markers: array(struct(marker)) },
  { errorCode: int16(), errorCodes: array(int16()) },
);
