import { outcomesOf, successesOf } from '../../client/admin/outcomes';
import type { Connection } from '../connection/connect';

/** A missing topic passes, since it may be created on first use. A partition wouldn't be. */
export async function checkPartitions(
  { admin }: Connection,
  topic: string,
  partitions: readonly number[] = [],
): Promise<void> {
  if (partitions.length === 0) return;
  const count = successesOf(await outcomesOf(admin.describeTopics([topic])))[0]?.partitions.length ?? Infinity;
  const missing = partitions.find((partition) => partition >= count);
  if (missing !== undefined) throw new Error(`${topic} has no partition ${missing}. Its last is ${count - 1}.`);
}
