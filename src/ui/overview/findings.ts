import { groupBy } from '../../base/group-by';
import type { PartitionDescription } from '../../client/api/admin-topics';
import type { TopicPartition } from '../../client/api/common';
import { nameOf } from '../../client/partitions';
import {
  AILMENTS,
  NEARLY_FULL,
  type AffectedTopics,
  type AilingPartition,
  type Ailment,
  type Finding,
} from '../api/overview';
import type { ClusterSnapshot, WatchedBroker, WatchedPartition } from './cluster-snapshot';

const TOPICS_NAMED = 5;

const WORST_FIRST: readonly Finding['kind'][] = [
  'unreachable',
  'offline',
  'under-min-isr',
  'broker-down',
  'broker-silent',
  'log-dir-offline',
  'log-dir-full',
  'under-replicated',
  'reassigning',
];

/** A replica that a reassignment adds is expected to be behind. Brokers cap the minimum ISR at the number of the others. */
export function ailmentOf(
  partition: PartitionDescription,
  minIsr: number | null,
  adding: readonly number[],
): Ailment | undefined {
  const { leader, replicas, isr } = partition;
  if (leader === null) return 'offline';
  const settled = replicas.filter((id) => !adding.includes(id));
  if (isr.length < Math.min(minIsr ?? 1, settled.length)) return 'under-min-isr';
  return settled.every((id) => isr.includes(id)) ? undefined : 'under-replicated';
}

/** They have 50 partitions each, and would crowd out the topics that people know. */
function internalLast(one: { readonly topic: string }, other: { readonly topic: string }): number {
  return Number(one.topic.startsWith('__')) - Number(other.topic.startsWith('__'));
}

/** Worst first. */
export function ailingIn({ topics, reassignments }: ClusterSnapshot): AilingPartition[] {
  const adding = new Map(reassignments.map((move) => [nameOf(move), move.addingReplicas]));
  const ailing: AilingPartition[] = [];
  for (const { partitions, minIsr } of topics.values()) {
    for (const each of partitions) {
      const ailment = ailmentOf(each, minIsr, adding.get(nameOf(each)) ?? []);
      const { topic, partition, leader, replicas, isr } = each;
      if (ailment !== undefined) ailing.push({ topic, partition, ailment, leader, replicas, isr });
    }
  }
  return ailing.sort(
    (one, other) => AILMENTS.indexOf(one.ailment) - AILMENTS.indexOf(other.ailment) || internalLast(one, other),
  );
}

/** Worst first. In an outage nothing else is known to be so any longer. */
export function findingsIn(snapshot: ClusterSnapshot): Finding[] {
  if (snapshot.outage !== null) return [{ kind: 'unreachable', reason: snapshot.outage.reason }];
  const findings = snapshot.brokers.flatMap((broker) => findingsOn(broker, snapshot));
  for (const [kind, partitions] of groupBy(ailingIn(snapshot), ({ ailment }) => ailment)) {
    findings.push({ kind, ...topicsOf(partitions) });
  }
  if (snapshot.reassignments.length > 0) findings.push({ kind: 'reassigning', ...topicsOf(snapshot.reassignments) });
  return findings.sort((one, other) => WORST_FIRST.indexOf(one.kind) - WORST_FIRST.indexOf(other.kind));
}

function findingsOn({ id: brokerId, state, logDirs }: WatchedBroker, { topics }: ClusterSnapshot): Finding[] {
  const countOf = (isCounted: (partition: WatchedPartition) => boolean): number =>
    [...topics.values()].reduce((sum, { partitions }) => sum + partitions.filter(isCounted).length, 0);
  if (state === 'down') {
    return [{ kind: 'broker-down', brokerId, replicaCount: countOf(({ replicas }) => replicas.includes(brokerId)) }];
  }
  if (state === 'silent') {
    return [{ kind: 'broker-silent', brokerId, leaderCount: countOf(({ leader }) => leader === brokerId) }];
  }
  return (logDirs ?? []).flatMap(({ path, isOnline, usableBytes, fullness }): Finding[] => {
    if (!isOnline) return [{ kind: 'log-dir-offline', brokerId, path }];
    const isFull = usableBytes !== null && (fullness ?? 0) >= NEARLY_FULL;
    return isFull ? [{ kind: 'log-dir-full', brokerId, path, usableBytes }] : [];
  });
}

function topicsOf(partitions: readonly TopicPartition[]): AffectedTopics {
  const byTopic = groupBy(partitions, ({ topic }) => topic);
  const topics = Array.from(byTopic, ([topic, { length }]) => ({ topic, partitionCount: length }));
  return {
    partitionCount: partitions.length,
    topicCount: topics.length,
    topics: topics
      .sort((one, other) => internalLast(one, other) || other.partitionCount - one.partitionCount)
      .slice(0, TOPICS_NAMED),
    hasGroupOffsets: byTopic.has('__consumer_offsets'),
  };
}
