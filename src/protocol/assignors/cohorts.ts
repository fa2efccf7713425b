import type { Uuid } from '../../base/uuid';
import { compareIds, type AssignedMember } from './assignment';

/**
 * Members with the same subscription form a cohort. Most groups have one or a few, so work that is done for each cohort
 * and topic, rather than each member and topic, stays small. Returns how to find a member's cohort.
 */
export function cohortsOf<Topic, Cohort>(
  topics: ReadonlyMap<Uuid, Topic>,
  newCohort: (subscribed: Topic[]) => Cohort,
): (member: AssignedMember) => Cohort {
  const ordered = [...topics].sort(([left], [right]) => compareIds(left, right));
  const ranks = new Map(ordered.map(([id], rank) => [id, rank]));
  const bySet = new Map<ReadonlySet<Uuid>, Cohort>();
  const byContent = new Map<string, Cohort>();

  const find = (topicIds: ReadonlySet<Uuid>): Cohort => {
    const subscribed = sortedRanks(topicIds, ranks);
    const content = Buffer.from(subscribed.buffer, 0, subscribed.byteLength).toString('latin1');
    const cohort = byContent.get(content) ?? newCohort(topicsAt(subscribed, ordered));
    byContent.set(content, cohort);
    bySet.set(topicIds, cohort);
    return cohort;
  };
  return ({ topicIds }) => bySet.get(topicIds) ?? find(topicIds);
}

function sortedRanks(topicIds: ReadonlySet<Uuid>, ranks: ReadonlyMap<Uuid, number>): Uint32Array {
  const found = new Uint32Array(topicIds.size);
  let count = 0;
  for (const id of topicIds) {
    const rank = ranks.get(id);
    if (rank !== undefined) found[count++] = rank;
  }
  return found.subarray(0, count).sort();
}

function topicsAt<Topic>(ranks: Uint32Array, ordered: readonly [Uuid, Topic][]): Topic[] {
  const topics: Topic[] = [];
  for (const rank of ranks) {
    const entry = ordered[rank];
    if (entry !== undefined) topics.push(entry[1]);
  }
  return topics;
}
