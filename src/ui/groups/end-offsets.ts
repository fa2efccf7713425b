import { groupBy } from '../../base/group-by';
import type { Admin } from '../../client/api/admin';
import type { TopicPartition } from '../../client/api/common';
import { outcomesOf, successesOf } from '../../client/admin/outcomes';
import { ClientError } from '../../client/client-error';
import { nameOf } from '../../client/partitions';
import type { ClusterSnapshot } from '../overview/cluster-snapshot';

const TIMEOUT_MS = 1500;
/** For a partition whose leader has just failed to answer. It may be back, but it mustn't hold up the others. */
const DOUBTFUL_TIMEOUT_MS = 300;

/**
 * By each partition's name, without those that couldn't be read. The snapshot's own ends won't do:
 * they are older than the commits, and would hide all the lag of a busy group.
 */
export async function readEnds(
  admin: Admin,
  snapshot: ClusterSnapshot | undefined,
  partitions: readonly TopicPartition[],
  signal: AbortSignal,
): Promise<Map<string, number>> {
  const timeoutOf = ({ topic, partition }: TopicPartition): number =>
    snapshot?.topics.get(topic)?.partitions[partition]?.endOffset === null ? DOUBTFUL_TIMEOUT_MS : TIMEOUT_MS;
  const ends = new Map<string, number>();
  const read = async ([timeoutMs, share]: [number, TopicPartition[]]): Promise<void> => {
    try {
      for (const end of successesOf(await outcomesOf(admin.listOffsets(share, 'latest', { timeoutMs, signal })))) {
        if (end.offset !== null) ends.set(nameOf(end), end.offset);
      }
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
    }
  };
  await Promise.all(Array.from(groupBy(partitions, timeoutOf), read));
  return ends;
}
