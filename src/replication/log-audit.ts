import type { ClusterImage } from '../metadata/cluster-image';
import type { Logger } from '../ports/logger';
import type { LogStore } from '../storage/log-store';

/** Tells the operator where the logs that a start found and the metadata disagree. */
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
    const sole: number[] = [];
    const replicated: number[] = [];
    partitions.forEach(({ replicas, adding }, partition) => {
      if (!replicas.includes(brokerId) || adding.includes(brokerId) || logs.get(id, partition) !== undefined) return;
      (replicas.length - adding.length > 1 ? replicated : sole).push(partition);
    });
    if (replicated.length > 0) {
      const fields = { topic: name, partitions: replicated.join(',') };
      logger.info('Replicas have no folder here, and are copied from the other brokers', fields);
    }
    // A stop or a power cut just after a topic was made leaves the same picture, so this can't refuse the start.
    if (sole.length > 0) {
      logger.warn(
        'Partitions have no folder, and start empty. If they had records, stop the broker and check log.dirs',
        { topic: name, partitions: sole.join(',') },
      );
    }
  }
}
