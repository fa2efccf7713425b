import { array, int16, int32, int64, struct, uuid } from '../schema/fields';
import { caller, defineInternalApi } from './internal-api';

export const MAX_CLEANED_OFFSETS_PER_REQUEST = 1000;

/** How far a broker has compacted its replicas. The reply has an offset for each, which is 0 where it has no log. */
export const cleanedOffsetsApi = defineInternalApi(
  21,
  'CleanedOffsets',
  { caller, partitions: array(struct({ topicId: uuid(), partition: int32() })) },
  { errorCode: int16(), offsets: array(int64()) },
);
