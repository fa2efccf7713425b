import { ErrorCode } from '../error-codes';
import type { RequestOf, ResponseInputOf, ResponseOf } from '../schema/api';
import {
  array,
  boolean,
  bytes,
  int16,
  int32,
  int64,
  nullableArray,
  nullableString,
  nullableStruct,
  string,
  struct,
  uuid,
} from '../schema/fields';
import { caller, defineInternalApi, feedPosition } from './internal-api';

/** A value is UTF-8, but may be longer than a string can be. */
const config = struct({ name: string(), value: bytes() });

const broker = struct({
  id: int32(),
  epoch: int64(),
  endpoints: array(struct({ listenerName: string(), host: string(), port: int32() })),
  rack: nullableString(),
  continuityId: string(),
  isStopping: boolean(),
});

const partition = struct({
  replicas: array(int32()),
  isr: array(int32()),
  eligible: array(int32()),
  lastEligible: array(int32()),
  offline: array(int32()),
  adding: array(int32()),
  removing: array(int32()),
  leader: int32(),
  leaderEpoch: int32(),
  partitionEpoch: int64(),
});

const topic = struct({
  id: uuid(),
  name: string(),
  /** Null when they haven't changed. */
  configs: nullableArray(config),
  /** The changed and the new, by rising index. */
  partitions: array(struct({ index: int32(), state: partition })),
});

const patch = {
  /** It starts from nothing, rather than from the image that the caller has. */
  isSnapshot: boolean(),
  controllerId: int32(),
  controllerEpoch: int32(),
  /** All of them, or null when none has changed. */
  brokers: nullableArray(broker),
  brokerConfigs: nullableArray(struct({ name: string(), configs: array(config) })),
  /** Those that have changed. A group that has none left is listed with none. */
  groupConfigs: array(struct({ groupId: string(), configs: array(config) })),
  removedTopics: array(uuid()),
  topics: array(topic),
  removedDeletions: array(uuid()),
  deletions: array(struct({ id: uuid(), name: string(), pendingBrokers: array(int32()) })),
  /** ACLs, credentials and quotas, as their nodes in the store. */
  removedAccessPaths: array(string()),
  accessNodes: array(struct({ path: string(), data: bytes() })),
};

/** Not the error of a missing ACL, which has another remedy. */
export const WRONG_FEED_KEY = ErrorCode.SASL_AUTHENTICATION_FAILED;

/** A long poll for the cluster's metadata. */
export const fetchImageApi = defineInternalApi(
  1,
  'FetchImage',
  { caller, feedKey: string(), brokerId: int32(), position: feedPosition, maxWaitMs: int32() },
  { errorCode: int16(), position: feedPosition, writeCount: int64(), patch: nullableStruct(patch, { default: null }) },
);

export type FetchImageRequest = RequestOf<typeof fetchImageApi>;
export type FetchImageResponse = ResponseOf<typeof fetchImageApi>;
export type ImagePatch = NonNullable<FetchImageResponse['patch']>;
export type ImagePatchInput = NonNullable<ResponseInputOf<typeof fetchImageApi>['patch']>;
