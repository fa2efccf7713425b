import type { ClusterImage } from '../../metadata/cluster-image';
import type { TopicTraffic, Traffic } from '../../replication/topic-traffic';
import type { LogStore } from '../../storage/log-store';
import { OTHER_TOPICS, type Scrape } from './scrape';

export async function reportTraffic(
  scrape: Scrape,
  { byTopic, others, replicationBytesOut }: TopicTraffic,
): Promise<void> {
  const counts: [string, Traffic][] = [...byTopic];
  if (others !== undefined) counts.push([OTHER_TOPICS, others]);
  for (const [topic, traffic] of counts) {
    if (scrape.isTired()) await scrape.rest();
    const labels = { topic };
    scrape.add('topic_bytes_in_total', traffic.bytesIn, labels);
    scrape.add('topic_records_in_total', traffic.recordsIn, labels);
    scrape.add('topic_bytes_out_total', traffic.bytesOut, labels);
    scrape.add('topic_records_out_total', traffic.recordsOut, labels);
  }
  scrape.add('replication_bytes_out_total', replicationBytesOut);
}

interface DiskParts {
  readonly brokerId: number;
  readonly image: ClusterImage;
  readonly logs: Pick<LogStore, 'describeFolders' | 'get'>;
  readonly maxTopics: number;
}

export async function reportDisks(scrape: Scrape, parts: DiskParts): Promise<void> {
  const bytesByTopic = new Map<string, number>();
  let offlineCount = 0;
  for (const { path, space, logs } of parts.logs.describeFolders()) {
    let usedBytes = 0;
    for (const log of logs) {
      if (scrape.isTired()) await scrape.rest();
      // It may have been removed during a rest.
      if (parts.logs.get(log.topicId, log.partition) !== log) continue;
      if (log.isOffline) {
        offlineCount++;
      } else {
        usedBytes += log.sizeBytes;
        bytesByTopic.set(log.topic, (bytesByTopic.get(log.topic) ?? 0) + log.sizeBytes);
      }
    }
    scrape.add('log_dir_used_bytes', usedBytes, { path });
    if (space === undefined) continue;
    scrape.add('log_dir_free_bytes', space.usableBytes, { path });
    scrape.add('log_dir_capacity_bytes', space.totalBytes, { path });
  }
  scrape.add('offline_logs', offlineCount + (await countUnopened(scrape, parts)));

  const largestFirst = [...bytesByTopic].sort(([, left], [, right]) => right - left);
  const rest = largestFirst.splice(parts.maxTopics);
  if (rest.length > 0) largestFirst.push([OTHER_TOPICS, rest.reduce((sum, [, bytes]) => sum + bytes, 0)]);
  for (const [topic, bytes] of largestFirst) scrape.add('topic_log_bytes', bytes, { topic });
}

/** Replicas that are offline because their logs couldn't even be made. */
async function countUnopened(scrape: Scrape, { brokerId, image, logs }: DiskParts): Promise<number> {
  let count = 0;
  for (const { id, partitions } of image.topicsById.values()) {
    for (const [partition, { offline }] of partitions.entries()) {
      if (scrape.isTired()) await scrape.rest();
      if (offline.includes(brokerId) && logs.get(id, partition) === undefined) count++;
    }
  }
  return count;
}
