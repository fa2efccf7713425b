import type { ClusterImage } from '../metadata/cluster-image';
import type { Logger } from '../ports/logger';
import type { LogStore } from '../storage/log-store';

/** Tells the operator where the logs that a start found and the stored metadata disagree. */
export function auditLogs(
  logs: Pick<LogStore, 'logs' | 'get'>,
  { topicsById, deletions }: ClusterImage,
  brokerId: number,
  logger: Logger,
): void {
  for (const { topic, topicId, partition, folder } of logs.logs()) {
    if (deletions.has(topicId) || topicsById.get(topicId)?.partitions[partition] !== undefined) continue;
    logger.warn("The metadata doesn't know this log. It is kept, but not served", { topic, partition, folder });
  }
  for (const { name, id, partitions } of topicsById.values()) {
    const missing = partitions.flatMap(({ replicas }, partition) =>
      replicas.includes(brokerId) && logs.get(id, partition) === undefined ? partition : [],
    );
    if (missing.length === 0) continue;
    // A stop or a power cut just after a topic was made leaves the same picture, so this can't refuse the start.
    logger.warn('Partitions have no folder, and start empty. If they had records, stop the broker and check log.dirs', {
      topic: name,
      partitions: missing.join(','),
    });
  }
}
