import { ErrorCode } from '../../protocol/error-codes';
import { isInternalTopic } from '../../protocol/internal-topics';
import { refusal, type Refusal } from '../controller-api';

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

/** The operator's limit never stops an internal topic: groups and transactions would fail for want of it. */
export function clusterLimitRefusal(topic: string, total: number, maxPartitions = MAX_PARTITIONS): Refusal | undefined {
  const limit = isInternalTopic(topic) ? MAX_PARTITIONS : maxPartitions;
  if (total <= limit) return undefined;
  const advice = limit < MAX_PARTITIONS ? ' Delete topics, or raise millrace.max.partitions.' : '';
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `The cluster may have ${limit} partitions at most, and this would make ${total}.${advice}`,
  );
}

export function listingLimitRefusal(listedBytes: number): Refusal | undefined {
  if (listedBytes <= MAX_LISTED_BYTES) return undefined;
  return refusal(
    ErrorCode.POLICY_VIOLATION,
    `The names of all topics, with 4 bytes more for each, may take ${MAX_LISTED_BYTES} bytes at most, and this would make ${listedBytes}.`,
  );
}
