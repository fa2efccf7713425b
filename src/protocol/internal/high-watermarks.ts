import { array, int16, int32, int64, struct, uuid } from '../schema/fields';
import { caller, defineInternalApi } from './internal-api';

export const MAX_WATERMARKS_PER_REQUEST = 2000;
export const UNKNOWN_WATERMARK = -1;

/**
 * Where a broker's logs end for consumers, for a coordinator that works out its groups' lag. Unlike ListOffsets it needs no
 * right to the topics. The reply has an offset for each partition.
 */
export const highWatermarksApi = defineInternalApi(
  30,
  'HighWatermarks',
  { caller, partitions: array(struct({ topicId: uuid(), partition: int32() })) },
  { errorCode: int16(), offsets: array(int64()) },
);
