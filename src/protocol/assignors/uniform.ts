import { required } from '../../base/assert';
import type { Uuid } from '../../base/uuid';
import { compareIds, type AssignedMember, type Assignment } from './assignment';
import { cohortsOf } from './cohorts';
import { Cohort, Holder, Topic } from './holdings';
import { level } from './levelling';

/**
 * Gives members shares as equal as their subscriptions allow. A partition changes hands only if the shares can't be
 * that equal otherwise, and where all subscribe alike, the fewest possible do.
 */
export function assignUniformly(
  members: readonly AssignedMember[],
  partitionCounts: ReadonlyMap<Uuid, number>,
): Map<string, Assignment> {
  const topics = new Map([...partitionCounts].map(([id, count]) => [id, new Topic(id, count)]));
  const cohortOf = cohortsOf(topics, (subscribed) => {
    const cohort = new Cohort();
    for (const topic of subscribed) topic.cohorts.push(cohort);
    return cohort;
  });
  const taken = new Map<Topic, Set<number>>();
  const holders = [...members]
    .sort((left, right) => compareIds(left.memberId, right.memberId))
    .map((member) => {
      const holder = new Holder(member.memberId);
      cohortOf(member).holders.push(holder);
      keepCurrent(holder, member, topics, taken);
      return holder;
    });

  dealOut([...topics.values()], taken);
  level(holders);
  for (const holder of holders) holder.unpin();
  level(holders);
  return new Map(holders.map((holder) => [holder.memberId, holder.assignment()]));
}

function keepCurrent(
  holder: Holder,
  { current, topicIds }: AssignedMember,
  topics: ReadonlyMap<Uuid, Topic>,
  taken: Map<Topic, Set<number>>,
): void {
  for (const [id, partitions] of [...current].sort(([left], [right]) => compareIds(left, right))) {
    const topic = topics.get(id);
    if (topic === undefined || !topicIds.has(id)) continue;
    const takenOfTopic = taken.get(topic) ?? new Set();
    taken.set(topic, takenOfTopic);
    const kept = [...partitions].filter((each) => each >= 0 && each < topic.partitionCount && !takenOfTopic.has(each));
    for (const partition of kept) takenOfTopic.add(partition);
    holder.pin(
      topic,
      kept.sort((left, right) => left - right),
    );
  }
}

/** Each free partition goes to the subscriber with the fewest. Topics with the least choice go first. */
function dealOut(topics: Topic[], taken: ReadonlyMap<Topic, ReadonlySet<number>>): void {
  const rounds = new Map<Cohort, Round>();
  const roundOf = (cohort: Cohort): Round => {
    const known = rounds.get(cohort);
    if (known !== undefined) return known;
    const round = new Round(cohort.holders);
    rounds.set(cohort, round);
    return round;
  };
  topics.sort((left, right) => left.cohorts.length - right.cohorts.length || compareIds(left.id, right.id));
  for (const topic of topics) {
    const takenOfTopic = taken.get(topic);
    if (topic.cohorts.length === 0 || takenOfTopic?.size === topic.partitionCount) continue;
    const free: number[] = [];
    for (let partition = topic.partitionCount - 1; partition >= 0; partition--) {
      if (!takenOfTopic?.has(partition)) free.push(partition);
    }
    fillFromBelow(topic.cohorts.map(roundOf), topic, free);
  }
}

/** Raises the lowest cohorts one load at a time, so a cohort is only visited when it gets a partition. */
function fillFromBelow(rounds: Round[], topic: Topic, free: number[]): void {
  rounds.sort((left, right) => left.leastLoad - right.leastLoad);
  for (let load = required(rounds[0], 'a subscriber').leastLoad; free.length > 0; load++) {
    for (const round of rounds) {
      if (round.leastLoad > load) break;
      while (round.leastLoad === load) {
        const partition = free.pop();
        if (partition === undefined) return;
        round.deal(topic, partition);
      }
    }
  }
}

/** Goes round the holders of a cohort that have the fewest partitions. Others join in as those catch up with them. */
class Round {
  leastLoad: number;
  private readonly holders: readonly Holder[];
  private position = 0;

  constructor(holders: readonly Holder[]) {
    this.holders = [...holders].sort((left, right) => left.load - right.load);
    this.leastLoad = this.next.load;
  }

  deal(topic: Topic, partition: number): void {
    this.next.take(topic, partition);
    this.position = this.holders[this.position + 1]?.load === this.leastLoad ? this.position + 1 : 0;
    this.leastLoad = this.next.load;
  }

  private get next(): Holder {
    return required(this.holders[this.position], 'a member of a cohort');
  }
}
