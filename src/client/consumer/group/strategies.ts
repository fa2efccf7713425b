import {
  compareIds,
  type AssignedMember,
  type Assignment,
  type Assignor,
} from '../../../protocol/assignors/assignment';
import { assignRanges, staticFirst } from '../../../protocol/assignors/range';
import { assignUniformly } from '../../../protocol/assignors/uniform';
import type { NamedPartitions, Subscription } from '../../../protocol/consumer-protocol';
import { nameOf } from '../../partitions';
import type { StrategyName } from '../../settings/consumer-settings';

export interface Candidate {
  readonly memberId: string;
  readonly instanceId: string | null;
  readonly subscription: Subscription;
}

/** Deals all partitions out in turn, passing over members that don't subscribe to the topic. */
const assignInTurn: Assignor = (members, partitionCounts) => {
  const circle = members.toSorted(staticFirst).map((member) => ({ ...member, share: new Map<string, Set<number>>() }));
  let next = 0;
  for (const [topic, count] of [...partitionCounts].sort(([left], [right]) => compareIds(left, right))) {
    if (!circle.some(({ topicIds }) => topicIds.has(topic))) continue;
    for (let partition = 0; partition < count; next++) {
      const member = circle[next % circle.length];
      if (member?.topicIds.has(topic)) member.share.set(topic, (member.share.get(topic) ?? new Set()).add(partition++));
    }
  }
  return new Map(circle.map(({ memberId, share }) => [memberId, share]));
};

const ASSIGNORS: Readonly<Record<StrategyName, Assignor>> = {
  range: assignRanges,
  roundrobin: assignInTurn,
  'cooperative-sticky': assignUniformly,
};

/** Who still reads each partition. Of two that claim one, the later generation is right; if they tie, neither is. */
export function ownersOf(
  candidates: readonly Candidate[],
): Map<string, { memberId: string | undefined; generation: number }> {
  const owners = new Map<string, { memberId: string | undefined; generation: number }>();
  for (const { memberId, subscription } of candidates) {
    const { owned, generation } = subscription;
    for (const name of new Set(
      owned.flatMap(({ topic, partitions }) => partitions.map((partition) => nameOf({ topic, partition }))),
    )) {
      const rival = owners.get(name);
      if (rival === undefined || rival.generation < generation) owners.set(name, { memberId, generation });
      else if (rival.generation === generation) rival.memberId = undefined;
    }
  }
  return owners;
}

function listed(assignment: Assignment | undefined, isKept: (name: string) => boolean): NamedPartitions[] {
  return Array.from(assignment ?? [], ([topic, all]) => ({
    topic,
    partitions: [...all]
      .filter((partition) => isKept(nameOf({ topic, partition })))
      .sort((left, right) => left - right),
  })).filter(({ partitions }) => partitions.length > 0);
}

/** What the leader of a classic group gives each member. Topics go by name here, in the place of their ids. */
export function assign(
  strategy: StrategyName,
  candidates: readonly Candidate[],
  partitionCounts: ReadonlyMap<string, number>,
): Map<string, NamedPartitions[]> {
  const owners = ownersOf(strategy === 'cooperative-sticky' ? candidates : []);
  const members = candidates.map(({ memberId, instanceId, subscription }): AssignedMember => {
    const current = subscription.owned.map(({ topic, partitions }): [string, Set<number>] => [
      topic,
      new Set(partitions.filter((partition) => owners.get(nameOf({ topic, partition }))?.memberId === memberId)),
    ]);
    return { memberId, instanceId, topicIds: new Set(subscription.topics), current: new Map(current) };
  });
  const targets = ASSIGNORS[strategy](members, partitionCounts);
  // A partition that moves goes to nobody in this round. Its owner gives it up, and starts another.
  const isFreeFor = (memberId: string, name: string): boolean =>
    !owners.has(name) || owners.get(name)?.memberId === memberId;
  return new Map(
    members.map(({ memberId }) => [memberId, listed(targets.get(memberId), (name) => isFreeFor(memberId, name))]),
  );
}
