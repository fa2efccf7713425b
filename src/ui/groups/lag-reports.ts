import type { Timeline } from '../api/call';
import type { Coverage, LagSummary, StuckPartition, TopicReaders } from '../api/groups';
import { lagOf } from './group-progress';
import type { GroupRoll } from './group-roll';
import { byLag, groupRow, partitionRows, topicsOf } from './group-rows';
import type { KnownGroup } from './known-group';

const MAX_SHOWN = { lagging: 10, stuck: 50, readers: 200 };

export function lagSummary(roll: GroupRoll, timeline: Timeline): LagSummary {
  const rows = Array.from(roll.groups.values(), (group) => groupRow(group));
  const stuck = rows.flatMap(({ groupId, stuckCount }): StuckPartition[] => {
    const progress = roll.groups.get(groupId)?.progress;
    if (!stuckCount || progress === undefined) return [];
    return partitionRows(progress).flatMap((row) => (row.verdict === 'stuck' ? [{ ...row, groupId }] : []));
  });
  const lagging = rows.filter(({ lag }) => lag);
  return {
    ...coverageOf(roll),
    totalLag: totalLagOf(roll),
    timeline,
    mostLagging: lagging.sort(byLag).slice(0, MAX_SHOWN.lagging),
    stuck: stuck.sort(byLag).slice(0, MAX_SHOWN.stuck),
    stuckCount: stuck.length,
  };
}

export function topicReaders(roll: GroupRoll, topic: string): TopicReaders {
  const rows = [...roll.groups.values()].filter((group) => reads(group, topic)).map((group) => groupRow(group, topic));
  return { ...coverageOf(roll), rows: rows.sort(byLag).slice(0, MAX_SHOWN.readers), readerCount: rows.length };
}

export function reads({ progress }: KnownGroup, topic: string): boolean {
  return progress !== undefined && topicsOf(progress).includes(topic);
}

export function coverageOf(roll: GroupRoll): Coverage {
  const groups = [...roll.groups.values()].filter((group) => group.canBeSampled);
  const sampledCount = groups.filter(({ progress }) => progress !== undefined).length;
  // One that has merely been deleted is struck off at its next sample.
  const lostCount = groups.filter((group) => group.unlistedSinceMs !== undefined && group.trouble !== undefined).length;
  const lost = lostCount === 0 ? null : `No coordinator answers for ${lostCount} of the groups.`;
  const problem = roll.hasBeenTaken ? (roll.failure?.message ?? lost) : 'The groups are being listed.';
  return { groupCount: groups.length, sampledCount, problem };
}

/** Null until something is known. */
export function totalLagOf({ groups, hasBeenTaken, failure }: GroupRoll): number | null {
  const sampled = [...groups.values()].flatMap(({ progress }) => progress ?? []);
  const hasNoGroups = hasBeenTaken && failure === undefined && groups.size === 0;
  return sampled.length > 0 || hasNoGroups ? (lagOf(sampled) ?? 0) : null;
}
