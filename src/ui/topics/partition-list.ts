import type { Timeline } from '../api/call';
import { partitionRangesIn } from '../api/partition-ranges';
import {
  CONDITIONS,
  type BrokerShare,
  type PartitionList,
  type PartitionListAsk,
  type TopicPartitionRow,
} from '../api/topics';
import { sumOfKnown } from '../overview/sum-of-known';
import { listPage } from '../server/list-page';
import { isElectable, Placement } from './placement';
import type { FoundTopic } from './topic-lookup';

const MAX_BROKERS_SHOWN = 100;

const offsetsIn = ({ startOffset, endOffset }: TopicPartitionRow): number | null =>
  startOffset === null || endOffset === null ? null : endOffset - startOffset;

const RANKS: Record<PartitionListAsk['sortBy'], (row: TopicPartitionRow) => number | null> = {
  partition: ({ partition }) => partition,
  health: ({ condition }) => -CONDITIONS.indexOf(condition),
  size: ({ sizeBytes }) => sizeBytes,
  offsets: offsetsIn,
  rate: ({ offsetsPerSecond }) => offsetsPerSecond,
};

export function partitionList(found: FoundTopic, ask: PartitionListAsk, throughput: Timeline): PartitionList {
  const { snapshot, topic } = found;
  const placement = new Placement(snapshot);
  const all = topic.partitions.map((each): TopicPartitionRow => {
    const { partition, leader, isr, sizeBytes, startOffset, endOffset, offsetsPerSecond } = each;
    const [condition, replicas] = [placement.conditionOf(each, topic), placement.replicasOf(each)];
    return { partition, condition, leader, replicas, isr, sizeBytes, startOffset, endOffset, offsetsPerSecond };
  });
  const unhealthy = all.filter(({ condition }) => condition !== 'healthy');
  const wanted = (ask.isOnlyUnhealthy ? unhealthy : all).filter(matcherOf(ask.search));
  const page = listPage(wanted, { ...ask, search: '' }, ({ partition }) => `${partition}`, RANKS[ask.sortBy]);
  const spans = all.map(offsetsIn);
  const sizes = all.flatMap(({ replicas }) => replicas.map(({ sizeBytes }) => sizeBytes));
  return {
    ...page,
    totalCount: all.length,
    brokers: sharesOf(found, page.rows),
    brokerCount: snapshot.brokers.length,
    unhealthyCount: unhealthy.length,
    electableCount: topic.partitions.filter(isElectable).length,
    offsetCount: spans.includes(null) ? null : sumOfKnown(spans),
    storedBytes: sumOfKnown(sizes),
    throughput,
    moves: placement.moves(topic.topic),
  };
}

/** It is asked at each keystroke, so a range may lack its end, and what is no number just matches nothing. */
function matcherOf(search: string): (row: TopicPartitionRow) => boolean {
  const ranges = partitionRangesIn(search);
  return ({ partition }) =>
    ranges.length === 0 || ranges.some((range) => range && partition >= range.first && partition <= range.last);
}

function sharesOf({ snapshot, topic }: FoundTopic, shown: readonly TopicPartitionRow[]): BrokerShare[] {
  const shares = new Map(
    snapshot.brokers.map(({ id, state, rack }) => [id, { id, state, rack, leaderCount: 0, replicaCount: 0 }]),
  );
  for (const { leader, replicas } of topic.partitions) {
    for (const brokerId of replicas) {
      const share = shares.get(brokerId);
      if (share === undefined) continue;
      share.replicaCount++;
      if (brokerId === leader) share.leaderCount++;
    }
  }
  const onPage = new Set(shown.flatMap(({ replicas }) => replicas.map(({ brokerId }) => brokerId)));
  return [...shares.values()]
    .sort((one, other) => Number(onPage.has(other.id)) - Number(onPage.has(one.id)))
    .slice(0, MAX_BROKERS_SHOWN)
    .sort((one, other) => one.id - other.id);
}
