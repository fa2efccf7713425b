import { StreamsError } from '../streams-error';
import { topicName, type TopicRef } from './graph';
import type { BuiltTopology, SubTopology } from './topology';

/** The count of every topic that the topology reads, by its full name. `inputCounts` has those that aren't internal. */
export function partitionCountsOf(
  topology: BuiltTopology,
  applicationId: string,
  inputCounts: ReadonlyMap<string, number>,
): Map<string, number> {
  const nameOf = (topic: TopicRef): string => topicName(topic, applicationId);
  const fixed = new Map(inputCounts);
  for (const topic of topology.subTopologies.flatMap(({ sourceTopics }) => sourceTopics)) {
    if (topic.partitionCount !== undefined) fixed.set(nameOf(topic), topic.partitionCount);
  }
  const groups = merged(topology.copartitioned.map((topics) => topics.map(nameOf)));
  for (const group of groups) {
    const known = group.filter((name) => fixed.has(name));
    const [count, other] = new Set(known.map((name) => fixed.get(name)));
    if (other !== undefined) throw notCopartitioned(known.map((name) => `${name} has ${String(fixed.get(name))}`));
    if (count !== undefined) for (const name of group) fixed.set(name, count);
  }

  // The others get as many as the tasks that write to them. Counts only grow, so this ends.
  const counts = new Map(fixed);
  for (let hasGrown = true; hasGrown;) {
    hasGrown = false;
    for (const subTopology of topology.subTopologies) {
      const count = taskCountOf(subTopology, applicationId, counts);
      for (const written of internalSinksOf(subTopology).map(nameOf)) {
        if (fixed.has(written) || count <= (counts.get(written) ?? 0)) continue;
        for (const name of groups.find((group) => group.includes(written)) ?? [written]) counts.set(name, count);
        hasGrown = true;
      }
    }
  }
  return counts;
}

export function taskCountOf(
  { sourceTopics }: SubTopology,
  applicationId: string,
  counts: ReadonlyMap<string, number>,
): number {
  return Math.max(0, ...sourceTopics.map((topic) => counts.get(topicName(topic, applicationId)) ?? 0));
}

function internalSinksOf({ nodes }: SubTopology): TopicRef[] {
  return nodes.flatMap((node) =>
    node.kind === 'sink' && typeof node.topic !== 'function' && node.topic.isInternal ? node.topic : [],
  );
}

/** Groups that share a topic are one. */
function merged(groups: readonly (readonly string[])[]): string[][] {
  return groups.reduce<string[][]>((result, group) => {
    const touched = result.filter((other) => other.some((name) => group.includes(name)));
    return [...result.filter((other) => !touched.includes(other)), [...new Set([...touched.flat(), ...group])]];
  }, []);
}

function notCopartitioned(counts: readonly string[]): StreamsError {
  const advice = 'Give them the same count, or call repartition() on a stream before it is joined or grouped.';
  return new StreamsError(
    'NOT_COPARTITIONED',
    `Topics that are joined or grouped together must have as many partitions, but ${counts.join(', and ')}. ${advice}`,
  );
}
