import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planPlacements, type PlannedBroker } from '../../../src/cli/tools/reassign-partitions/planner/plan';
import type { ReplicaPlacement } from '../../../src/client/api/admin-cluster';
import { upTo } from '../../support/up-to';

type Lists = readonly (readonly number[])[];

const rackless = (ids: number[]) => ids.map((id) => ({ id, rack: null }));
const listsOf = (placements: readonly ReplicaPlacement[]) => placements.map(({ replicas }) => replicas);
const leadersOf = (lists: Lists) => lists.map((list) => list.slice(0, 1));

function loadsOf(lists: Lists, brokers: readonly PlannedBroker[]) {
  const all = lists.flat();
  return brokers.map(({ id }) => all.filter((each) => each === id).length);
}

const spreadOf = (loads: number[]) => Math.max(...loads) - Math.min(...loads);
const movesBetween = (before: Lists, after: Lists) =>
  after.flatMap((list, index) => list.filter((id) => !before[index]!.includes(id))).length;

const roundRobin = (topic: string, partitionCount: number, replicaCount: number, ids: number[]) =>
  upTo(partitionCount).map((partition) => ({
    topic,
    partition,
    replicas: upTo(replicaCount, partition).map((index) => ids[index % ids.length]!),
  }));

/** No rack has two replicas more than one that has a broker to spare. */
function respectsRacks(replicas: readonly number[], brokers: readonly PlannedBroker[]) {
  const countIn = (rack: string | null) => brokers.filter((each) => each.rack === rack && replicas.includes(each.id));
  const most = Math.max(...brokers.map(({ rack }) => countIn(rack).length));
  return brokers.every(({ id, rack }) => replicas.includes(id) || countIn(rack).length >= most - 1);
}

function subsetsOf(ids: readonly number[], size: number): number[][] {
  if (size === 0) return [[]];
  return ids.flatMap((id, index) => subsetsOf(ids.slice(index + 1), size - 1).map((rest) => [id, ...rest]));
}

/** Evenness is the sum of the squared loads, which is least when they are within 1. */
const squaresOf = (loads: number[]) => loads.reduce((sum, load) => sum + load ** 2, 0);
const scoreOf = (before: Lists, after: Lists, brokers: readonly PlannedBroker[]) => [
  squaresOf(loadsOf(after, brokers)),
  movesBetween(before, after),
];

/** Tries every choice for every partition. Of those that lead to the same loads, only the cheapest need go on. */
function bestScore(before: Lists, choices: readonly Lists[], brokers: readonly PlannedBroker[]) {
  let states = [{ loads: brokers.map(() => 0), moves: 0 }];
  for (const [index, ofPartition] of choices.entries()) {
    const next = new Map<string, (typeof states)[number]>();
    for (const choice of ofPartition) {
      const cost = movesBetween([before[index]!], [choice]);
      for (const state of states) {
        const loads = state.loads.map((load, at) => load + Number(choice.includes(brokers[at]!.id)));
        const moves = state.moves + cost;
        if (moves < (next.get(loads.join())?.moves ?? Infinity)) next.set(loads.join(), { loads, moves });
      }
    }
    states = [...next.values()];
  }
  return states.map(({ loads, moves }) => [squaresOf(loads), moves]).sort((a, b) => a[0]! - b[0]! || a[1]! - b[1]!)[0];
}

/** Some replicas are on brokers that aren't listed, and some brokers start with far more than others. */
function clusters(maxBrokers: number, maxPartitions: number, rackNames: (string | null)[], replicaCount?: number) {
  const ids = upTo(maxBrokers + 2);
  const listed = fc.shuffledSubarray(ids, { minLength: replicaCount ?? 1, maxLength: maxBrokers });
  return fc.tuple(listed, fc.shuffledSubarray(ids, { minLength: 4 })).chain(([listedIds, usedIds]) => {
    const [minLength, maxLength] = [replicaCount ?? 1, replicaCount ?? Math.min(4, listedIds.length)];
    const placement = fc.record({
      topic: fc.constantFrom('orders', 'refunds', 'clicks'),
      replicas: fc.shuffledSubarray(usedIds, { minLength, maxLength }),
    });
    return fc.record({
      brokers: fc.tuple(...listedIds.map((id) => fc.constantFrom(...rackNames).map((rack) => ({ id, rack })))),
      current: fc
        .array(placement, { maxLength: maxPartitions, size: 'max' })
        .map((all) => all.map((each, partition) => ({ ...each, partition }))),
    });
  });
}

test.each([
  ['without racks', [null]],
  ['with racks', ['a', 'b', 'c']],
])('%s, no plan is more even, or as even with fewer moves or changes of leader', (_, rackNames) => {
  const property = fc.property(clusters(5, 8, rackNames), ({ current, brokers }) => {
    const [before, after] = [listsOf(current), listsOf(planPlacements(current, brokers))];
    const ids = brokers.map(({ id }) => id);
    const allowed = before.map(({ length }) => subsetsOf(ids, length).filter((each) => respectsRacks(each, brokers)));
    expect(scoreOf(before, after, brokers)).toEqual(bestScore(before, allowed, brokers));
    const possibleLeaders = after.map((replicas) => subsetsOf(replicas, 1));
    expect(scoreOf(leadersOf(before), leadersOf(after), brokers)).toEqual(
      bestScore(leadersOf(before), possibleLeaders, brokers),
    );
  });
  fc.assert(property, { numRuns: 300 });
});

test('a plan keeps replication factors, respects racks, uses only the listed brokers, and is final', () => {
  const property = fc.property(clusters(12, 80, ['a', 'b', 'c', 'd']), ({ current, brokers }) => {
    const plan = planPlacements(current, brokers);
    const shapeOf = (each: ReplicaPlacement) => [each.topic, each.partition, each.replicas.length];
    expect(plan.map(shapeOf)).toEqual(current.map(shapeOf));
    const isSound = (replicas: readonly number[]) =>
      brokers.filter(({ id }) => replicas.includes(id)).length === replicas.length && respectsRacks(replicas, brokers);
    expect(listsOf(plan).filter((replicas) => !isSound(replicas))).toEqual([]);
    expect(planPlacements(plan, brokers)).toEqual(plan);
  });
  fc.assert(property, { numRuns: 100 });
});

test('without racks and with one replication factor, replicas and leaders are both within 1', () => {
  const cases = fc.integer({ min: 1, max: 4 }).chain((replicaCount) => clusters(12, 80, [null], replicaCount));
  const property = fc.property(cases, ({ current, brokers }) => {
    const after = listsOf(planPlacements(current, brokers));
    expect(spreadOf(loadsOf(after, brokers))).toBeLessThanOrEqual(1);
    expect(spreadOf(loadsOf(leadersOf(after), brokers))).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { numRuns: 100 });
});

test('a new broker gets its share of each topic, and no replica moves between the others', () => {
  const current = [...roundRobin('offsets', 48, 3, [1, 2, 3]), ...roundRobin('orders', 12, 3, [1, 2, 3])];
  const brokers = rackless([1, 2, 3, 4]);
  const after = listsOf(planPlacements(current, brokers));
  expect(movesBetween(listsOf(current), after)).toBe(45);
  expect(loadsOf(after.slice(48), brokers)).toEqual([9, 9, 9, 9]);
  expect(loadsOf(leadersOf(after.slice(48)), rackless([4]))).toEqual([3]);
});

test('racks come before evenness', () => {
  const brokers = ['a', 'b', 'b', 'b'].map((rack, index) => ({ id: index + 1, rack }));
  const after = listsOf(planPlacements(roundRobin('orders', 6, 2, [2, 3, 4]), brokers));
  expect(loadsOf(after, brokers)).toEqual([6, 2, 2, 2]);
});

test('30,000 partitions move from 24 brokers to 30, of which 21 are old', () => {
  const current = upTo(300).flatMap((topic) => roundRobin(`topic-${topic}`, 100, 3, upTo(24)));
  const brokers = upTo(30, 3).map((id) => ({ id, rack: `rack-${id % 3}` }));
  const after = listsOf(planPlacements(current, brokers));
  expect(new Set(loadsOf(after, brokers))).toEqual(new Set([3000]));
  expect(new Set(loadsOf(leadersOf(after), brokers))).toEqual(new Set([1000]));
  expect(movesBetween(listsOf(current), after)).toBe(9 * 3000);
});
