import type { KnownGroup } from './known-group';

export const GROUPS_PER_ROUND = 50;
/** The rest of a round is for the groups whose turn it is, so that none waits for ever. */
const URGENT_PER_ROUND = 30;
const LOOKED_AT_MS = 60_000;
const MAX_PARTITIONS = 50_000;

function isLookedAt(group: KnownGroup, nowMs: number): boolean {
  return nowMs - group.lookedAtMs < LOOKED_AT_MS;
}

/** Those that someone looks at come first, then those that lag or have dropped out of the listing, and then the others in turn. */
export function groupsForRound(groups: readonly KnownGroup[], nowMs: number): KnownGroup[] {
  const inTurn = longestWaitingFirst(groups.filter((group) => group.sampling === undefined));
  const lookedAt = inTurn.filter((group) => isLookedAt(group, nowMs));
  const urgent = [...new Set([...lookedAt, ...inTurn.filter(needsAnEye)])].slice(0, URGENT_PER_ROUND);
  return [...new Set([...urgent, ...inTurn])].slice(0, GROUPS_PER_ROUND);
}

export function longestWaitingFirst(groups: readonly KnownGroup[]): KnownGroup[] {
  return groups.toSorted((one, other) => (one.triedAtMs === other.triedAtMs ? 0 : one.triedAtMs - other.triedAtMs));
}

/** The groups whose partitions there is room to follow, and any that someone looks at. */
export function groupsThatFit(groups: readonly KnownGroup[], nowMs: number): KnownGroup[] {
  let room = MAX_PARTITIONS;
  return groups.filter((group) => {
    const size = group.partitionCount ?? 1;
    if (size > room) return isLookedAt(group, nowMs);
    room -= size;
    return true;
  });
}

function needsAnEye({ progress, unlistedSinceMs }: KnownGroup): boolean {
  if (unlistedSinceMs !== undefined) return true;
  if (progress === undefined) return false;
  const { stuckAfterMs, partitions } = progress;
  return [...partitions.values()].some(
    (each) => each.owner !== null && ['behind', 'stuck'].includes(each.verdict(stuckAfterMs)),
  );
}
