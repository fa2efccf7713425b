import type { GroupState } from '../../client/api/admin-groups';
import type { GroupPhase, GroupRow, PartitionRow } from '../api/groups';
import { lagOf, type GroupProgress } from './group-progress';
import type { KnownGroup } from './known-group';

const PHASES: Partial<Record<GroupState, GroupPhase>> = { Stable: 'stable', Empty: 'empty', Dead: 'unknown' };
const NAMED_TOPICS = 3;

/** With `topic`, the lag and the stuck partitions are that topic's. */
export function groupRow(group: KnownGroup, topic?: string): GroupRow {
  const { listing, progress } = group;
  const isListed = group.unlistedSinceMs === undefined;
  const all = [...(progress?.partitions.values() ?? [])];
  const partitions = topic === undefined ? all : all.filter(({ sample }) => sample.topic === topic);
  const stuckAfterMs = progress?.stuckAfterMs ?? Infinity;
  const verdicts = partitions.map((each) => each.verdict(stuckAfterMs));
  const topics = progress && topicsOf(progress);
  return {
    groupId: group.id,
    phase: isListed ? (PHASES[listing.state] ?? 'rebalancing') : 'unknown',
    state: isListed ? listing.state : 'Unknown',
    type: listing.type,
    protocolType: listing.protocolType,
    memberCount: progress?.description?.members.length ?? null,
    topicCount: topics?.length ?? null,
    topics: topics?.slice(0, NAMED_TOPICS) ?? [],
    lag: lagOf(partitions),
    stuckCount: progress === undefined ? null : verdicts.filter((verdict) => verdict === 'stuck').length,
    problem: group.trouble ?? unknownEndsProblem(verdicts.filter((verdict) => verdict === 'unknown').length),
  };
}

/** Those that it subscribes to, owns a partition of or has a commit in. */
export function topicsOf({ partitions, description }: GroupProgress): string[] {
  const topics = new Set(description?.members.flatMap((member) => member.topics));
  for (const { sample } of partitions.values()) topics.add(sample.topic);
  return [...topics].sort();
}

export function partitionRows({ partitions, stuckAfterMs, sampledAtMs }: GroupProgress): PartitionRow[] {
  return Array.from(partitions.values(), (each) => {
    const { topic, partition, committedOffset } = each.sample;
    const verdict = each.verdict(stuckAfterMs);
    return {
      topic,
      partition,
      verdict,
      committedOffset,
      endOffset: each.endOffset,
      lag: each.lag,
      stillForMs: Math.max(0, sampledAtMs - each.stillSinceMs),
      wasSeenToMove: each.wasSeenToMove,
      stuckAtOffset: verdict === 'stuck' ? each.nextOffset : null,
      owner: each.owner,
    };
  });
}

export function byLag(one: { readonly lag: number | null }, other: { readonly lag: number | null }): number {
  return (other.lag ?? -1) - (one.lag ?? -1);
}

function unknownEndsProblem(count: number): string | null {
  if (count === 0) return null;
  return `No leader gave the end of ${count === 1 ? '1 partition' : `${count} partitions`}, so the lag may be larger.`;
}
