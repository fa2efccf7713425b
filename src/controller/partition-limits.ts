import { ErrorCode } from '../protocol/error-codes';
import { refusal, type Refusal } from './controller-api';

export const MAX_PARTITIONS_PER_REQUEST = 10_000;
/** It also keeps a partition's index to the five digits that the longest topic name leaves in a folder name. */
export const MAX_PARTITIONS = 100_000;
/** ZooKeeper lists all topics in one reply, which must stay under 1 MiB. The embedded store's may be moved there. */
export const MAX_LISTED_BYTES = 1_000_000;

/** Judged before anything is built, as a few bytes can ask for billions of partitions. */
export function requestLimitRefusal(addedCounts: readonly number[]): Refusal | undefined {
  const total = addedCounts.reduce((sum, count) => sum + Math.max(0, count), 0);
  if (total <= MAX_PARTITIONS_PER_REQUEST) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `One request may add ${MAX_PARTITIONS_PER_REQUEST} partitions at most, and this one adds ${total}.`,
  );
}

export function clusterLimitRefusal(total: number): Refusal | undefined {
  if (total <= MAX_PARTITIONS) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `A cluster may have ${MAX_PARTITIONS} partitions at most, and this would make ${total}.`,
  );
}

export function listingLimitRefusal(listedBytes: number): Refusal | undefined {
  if (listedBytes <= MAX_LISTED_BYTES) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `The names of all topics, with 4 bytes more for each, may take ${MAX_LISTED_BYTES} bytes at most, and this would make ${listedBytes}.`,
  );
}
