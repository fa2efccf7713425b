import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import { isOfLiveTopic } from '../../coordinator/offsets/offset-table';
import type { ClusterImage, PartitionImage } from '../../metadata/cluster-image';
import type { Crypto } from '../../ports/crypto';
import { UNKNOWN_WATERMARK } from '../../protocol/internal/high-watermarks';
import type { Scrape } from './scrape';
import { askLeader, type WatermarkParts, type WatermarkQuery } from './watermarks';

const MAX_GROUP_LABEL_LENGTH = 200;
const DIGEST_DIGITS = 16;

interface GroupParts extends WatermarkParts {
  readonly groups: Pick<GroupCoordinator, 'census'>;
  readonly crypto: Crypto;
  readonly maxPairs: number;
}

interface Lag {
  readonly groupId: string;
  readonly topic: string;
  total: number;
  worst: number;
  unknownPartitions: number;
}

/** Each group is reported by its coordinator alone, so a sum over the cluster counts it once. */
export async function reportGroups(scrape: Scrape, parts: GroupParts): Promise<void> {
  const { image } = parts.cluster;
  // The commits are read again after this, since a commit that is older than its watermark would show lag that isn't there.
  const watermarks = await findWatermarks(scrape, parts, image);
  const groupsByState = new Map<string, number>();
  const largest = new LargestLags(parts.maxPairs);
  for (const { groupId, state, offsets } of parts.groups.census()) {
    if (scrape.isTired()) await scrape.rest();
    groupsByState.set(state, (groupsByState.get(state) ?? 0) + 1);
    const byTopic = new Map<string, Lag>();
    for (const { topic, partition, committed } of offsets) {
      if (scrape.isTired()) await scrape.rest();
      const query = watermarks.get(topic)?.get(partition);
      if (query === undefined || committed.offset < 0n || !isOfLiveTopic(image, topic, committed)) continue;
      const lag = byTopic.get(topic) ?? { groupId, topic, total: 0, worst: 0, unknownPartitions: 0 };
      byTopic.set(topic, lag);
      if (query.highWatermark === UNKNOWN_WATERMARK) lag.unknownPartitions++;
      const behind = Math.max(0, query.highWatermark - Number(committed.offset));
      lag.total += behind;
      lag.worst = Math.max(lag.worst, behind);
    }
    for (const lag of byTopic.values()) largest.add(lag);
  }

  for (const [state, count] of groupsByState) scrape.add('groups', count, { state });
  for (const { groupId, topic, total, worst, unknownPartitions } of largest.trimmed()) {
    if (scrape.isTired()) await scrape.rest();
    const labels = { group: labelOf(groupId, parts.crypto), topic };
    scrape.add('group_lag_records', total, labels);
    scrape.add('group_max_lag_records', worst, labels);
    if (unknownPartitions > 0) scrape.add('group_lag_unknown_partitions', unknownPartitions, labels);
  }
  scrape.add('group_lag_omitted_pairs', largest.omittedCount);
}

type ByPlace = Map<string, Map<number, WatermarkQuery>>;

/** Of each partition that a group here has committed to. */
async function findWatermarks(scrape: Scrape, parts: GroupParts, image: ClusterImage): Promise<ByPlace> {
  const byPlace: ByPlace = new Map();
  const byLeader = new Map<PartitionImage['leader'], WatermarkQuery[]>();
  for (const { offsets } of parts.groups.census()) {
    if (scrape.isTired()) await scrape.rest();
    for (const { topic, partition } of offsets) {
      if (scrape.isTired()) await scrape.rest();
      const topicImage = image.topics.get(topic);
      const leader = topicImage?.partitions[partition]?.leader;
      if (topicImage === undefined || leader === undefined || byPlace.get(topic)?.has(partition)) continue;
      const query = { topicId: topicImage.id, partition, highWatermark: UNKNOWN_WATERMARK };
      byPlace.set(topic, (byPlace.get(topic) ?? new Map<number, WatermarkQuery>()).set(partition, query));
      const queries = byLeader.get(leader) ?? [];
      byLeader.set(leader, queries);
      queries.push(query);
    }
  }
  await Promise.all(Array.from(byLeader, ([leader, queries]) => askLeader(parts, leader, queries)));
  return byPlace;
}

/** Holds little more than it keeps, however many are added. */
class LargestLags {
  omittedCount = 0;
  private readonly lags: Lag[] = [];

  constructor(private readonly limit: number) {}

  add(lag: Lag): void {
    if (this.lags.push(lag) > 2 * this.limit) this.trimmed();
  }

  trimmed(): readonly Lag[] {
    const { lags, limit } = this;
    if (lags.length > limit)
      this.omittedCount += lags.sort((left, right) => right.total - left.total).splice(limit).length;
    return lags;
  }
}

/** An id may have 32,767 bytes. One that is cut is longer than any that isn't, and its digest keeps it apart from the rest. */
function labelOf(groupId: string, crypto: Crypto): string {
  if (groupId.length <= MAX_GROUP_LABEL_LENGTH) return groupId;
  const digest = crypto.hash('sha256', Buffer.from(groupId)).toString('hex').slice(0, DIGEST_DIGITS);
  return `${groupId.slice(0, MAX_GROUP_LABEL_LENGTH)}…${digest}`;
}
