import { CONDITIONS, type TopicDetails, type TopicList, type TopicListAsk, type TopicRow } from '../api/topics';
import type { ClusterSnapshot, WatchedTopic } from '../overview/cluster-snapshot';
import { listPage } from '../server/list-page';
import { isElectable, Placement } from './placement';
import type { FoundTopic } from './topic-lookup';

/** More than a topic can have partitions, so that the worse condition always ranks higher. */
const RANKS_PER_CONDITION = 2 ** 32;

const RANKS: Record<TopicListAsk['sortBy'], ((row: TopicRow) => number | null) | undefined> = {
  name: undefined,
  health: ({ condition, unhealthyCount }) => unhealthyCount - CONDITIONS.indexOf(condition) * RANKS_PER_CONDITION,
  partitions: ({ partitionCount }) => partitionCount,
  replicas: ({ replicas }) => replicas.fewest,
  size: ({ sizeBytes }) => sizeBytes,
  rate: ({ offsetsPerSecond }) => offsetsPerSecond,
};

export function topicList(snapshot: ClusterSnapshot, ask: TopicListAsk): TopicList {
  const placement = new Placement(snapshot);
  const topics = [...snapshot.topics.values()];
  const all = topics.map((topic) => rowOf(topic, placement));
  const unhealthy = all.filter(({ condition }) => condition !== 'healthy');
  const wanted = ask.isOnlyUnhealthy ? unhealthy : all.filter(({ isInternal }) => ask.includesInternal || !isInternal);
  const electable = topics.flatMap(({ partitions }) => partitions.filter(isElectable));
  return {
    ...listPage(wanted, ask, ({ topic }) => topic, RANKS[ask.sortBy]),
    internalCount: all.filter(({ isInternal }) => isInternal).length,
    unhealthyCount: unhealthy.length,
    electableCount: electable.length,
    liveBrokerCount: snapshot.brokers.filter(({ state }) => state !== 'down').length,
    moves: placement.moves(),
    outage: snapshot.outage,
    gaps: snapshot.gaps,
  };
}

export function topicDetails({ snapshot, topic }: FoundTopic): TopicDetails {
  const { outage, gaps } = snapshot;
  return { ...rowOf(topic, new Placement(snapshot)), topicId: topic.topicId, minIsr: topic.minIsr, outage, gaps };
}

function rowOf(topic: WatchedTopic, placement: Placement): TopicRow {
  const counts = new Map(CONDITIONS.map((condition) => [condition, 0]));
  let [fewest, most, movingCount] = [Infinity, 0, 0];
  for (const partition of topic.partitions) {
    const condition = placement.conditionOf(partition, topic);
    counts.set(condition, (counts.get(condition) ?? 0) + 1);
    const move = placement.reassignmentOf(partition);
    if (move !== undefined) movingCount++;
    const replicaCount = move ? move.replicas.length - move.removingReplicas.length : partition.replicas.length;
    fewest = Math.min(fewest, replicaCount);
    most = Math.max(most, replicaCount);
  }
  const [condition, conditionCount] = [...counts].find(([, count]) => count > 0) ?? ['healthy', 0];
  return {
    topic: topic.topic,
    isInternal: topic.isInternal,
    partitionCount: topic.partitionCount,
    replicas: { fewest: Math.min(fewest, most), most },
    condition,
    conditionCount,
    unhealthyCount: topic.partitions.length - (counts.get('healthy') ?? 0),
    movingCount,
    sizeBytes: topic.sizeBytes,
    offsetsPerSecond: topic.offsetsPerSecond,
  };
}
