import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ASSIGNORS, type AssignedMember, type Assignment } from '../../src/protocol/assignors/assignors';
import { upTo } from '../support/up-to';

type Assignments = ReadonlyMap<string, Assignment>;
type Counts = ReadonlyMap<string, number>;

const countsOf = (counts: Record<string, number>): Counts => new Map(Object.entries(counts));
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

const member = (memberId: string, topics: Iterable<string>, instanceId: string | null = null): AssignedMember => ({
  memberId,
  instanceId,
  topicIds: new Set(topics),
  current: new Map(),
});

const holding = (members: readonly AssignedMember[], assignments: Assignments) =>
  members.map((each) => ({ ...each, current: assignments.get(each.memberId) ?? new Map() }));

const namesIn = (assignment: Assignment) =>
  [...assignment].flatMap(([topic, partitions]) => [...partitions].map((partition) => `${topic}-${partition}`));

const plain = (assignments: Assignments) =>
  Object.fromEntries([...assignments].map(([id, assignment]) => [id, namesIn(assignment).sort().join(' ')]));

const loadsOf = (assignments: Assignments) => [...assignments.values()].map((each) => namesIn(each).length);

/** Lowest for the most even shares. */
const unevenness = (loads: number[]) => sum(loads.map((load) => load * load));

/** What a member had and may still have. */
const keepable = ({ current, topicIds }: AssignedMember, counts: Counts) =>
  [...current].flatMap(([topic, partitions]) =>
    [...partitions]
      .filter((each) => topicIds.has(topic) && each < (counts.get(topic) ?? 0))
      .map((n) => `${topic}-${n}`),
  );

function moveCount(members: readonly AssignedMember[], counts: Counts, after: Assignments) {
  return sum(
    members.map((each) => {
      const now = new Set(namesIn(after.get(each.memberId)!));
      return keepable(each, counts).filter((name) => !now.has(name)).length;
    }),
  );
}

/** Tries every way to assign the partitions. */
function bestPossible(members: readonly AssignedMember[], counts: Counts) {
  const owners = new Map(
    members.flatMap((each, index) => keepable(each, counts).map((name) => [name, index] as const)),
  );
  let movesByLoads = new Map([[members.map(() => 0).join(), 0]]);
  for (const [topic, count] of counts) {
    const takers = upTo(members.length).filter((index) => members[index]!.topicIds.has(topic));
    for (const partition of takers.length > 0 ? upTo(count) : []) {
      const owner = owners.get(`${topic}-${partition}`);
      const next = new Map<string, number>();
      for (const [loads, moves] of movesByLoads) {
        for (const taker of takers) {
          const key = loads.split(',').map((load, index) => Number(load) + Number(index === taker));
          const total = moves + Number(owner !== undefined && owner !== taker);
          next.set(key.join(), Math.min(total, next.get(key.join()) ?? Infinity));
        }
      }
      movesByLoads = next;
    }
  }
  return [...movesByLoads]
    .map(([loads, moves]) => ({ unevenness: unevenness(loads.split(',').map(Number)), moves }))
    .sort((left, right) => left.unevenness - right.unevenness || left.moves - right.moves)[0]!;
}

const TOPICS = ['a', 'b', 'c', 'd'];

/** Members hold anything at all: partitions that are gone, and those of topics that they have left. */
function groups(subscription: fc.Arbitrary<string[]>) {
  return fc
    .record({
      subscriptions: fc.array(subscription, { minLength: 1, maxLength: 5 }),
      counts: fc.array(fc.nat(4), { minLength: 3, maxLength: 4 }),
      owners: fc.array(fc.nat(6), { minLength: 20, maxLength: 20 }),
    })
    .map(({ subscriptions, counts, owners }) => {
      const heldBy = (index: number, topicIndex: number) => upTo(5).filter((n) => owners[topicIndex * 5 + n] === index);
      const members = subscriptions.map((topics, index) => ({
        ...member(`m${index}`, topics),
        current: new Map(TOPICS.map((topic, topicIndex) => [topic, new Set(heldBy(index, topicIndex))])),
      }));
      return { members, counts: new Map(counts.map((count, index) => [TOPICS[index]!, count])) };
    });
}
const anyGroup = groups(fc.subarray(TOPICS));

describe.each(Object.entries(ASSIGNORS))('the %s assignor', (_name, assign) => {
  test('gives each subscribed partition to exactly one of its subscribers', () => {
    fc.assert(
      fc.property(anyGroup, ({ members, counts }) => {
        const assignments = assign(members, counts);
        const subscribed = [...counts].filter(([topic]) => members.some(({ topicIds }) => topicIds.has(topic)));
        const wanted = namesIn(new Map(subscribed.map(([topic, count]) => [topic, new Set(upTo(count))])));
        expect([...assignments.values()].flatMap(namesIn).sort()).toEqual(wanted);
        for (const { memberId, topicIds } of members) {
          const strays = [...assignments.get(memberId)!].filter(([topic, held]) => !topicIds.has(topic) || !held.size);
          expect(strays).toEqual([]);
        }
      }),
    );
  });

  test('gives the same whatever the order of members and topics, and again when run on its own result', () => {
    fc.assert(
      fc.property(anyGroup, ({ members, counts }) => {
        const assignments = assign(members, counts);
        const reversed = members.toReversed().map((each) => ({
          ...each,
          topicIds: new Set([...each.topicIds].reverse()),
          current: new Map([...each.current].reverse()),
        }));
        expect(plain(assign(reversed, new Map([...counts].reverse())))).toEqual(plain(assignments));
        expect(plain(assign(holding(members, assignments), counts))).toEqual(plain(assignments));
      }),
    );
  });

  test('copes with no members, and with two that claim one partition', () => {
    expect(assign([], countsOf({ a: 2 })).size).toBe(0);
    const claimants = ['x', 'y'].map((id) => ({ ...member(id, 'a'), current: new Map([['a', new Set([0])]]) }));
    expect(plain(assign(claimants, countsOf({ a: 2 })))).toEqual({ x: 'a-0', y: 'a-1' });
  });
});

describe('the uniform assignor', () => {
  const assign = ASSIGNORS.uniform;

  test('finds the most even shares, and moves nothing if they can be had without', () => {
    fc.assert(
      fc.property(anyGroup, ({ members, counts }) => {
        const assignments = assign(members, counts);
        const best = bestPossible(members, counts);
        expect(unevenness(loadsOf(assignments))).toBe(best.unevenness);
        expect(moveCount(members, counts, assignments) === 0).toBe(best.moves === 0);
      }),
      { numRuns: 300 },
    );
  });

  test('moves the fewest partitions possible among members that subscribe alike', () => {
    fc.assert(
      fc.property(groups(fc.constant(['a', 'b', 'd'])), ({ members, counts }) => {
        expect(moveCount(members, counts, assign(members, counts))).toBe(bestPossible(members, counts).moves);
      }),
    );
  });

  test('gives a newcomer some of each topic', () => {
    const counts = countsOf({ a: 6, b: 6 });
    const members = [member('old', 'ab'), member('new', 'ab')];
    const assignments = assign(holding(members, assign(members.slice(0, 1), counts)), counts);
    expect([...assignments.get('new')!.values()].map(({ size }) => size)).toEqual([3, 3]);
  });

  test('passes partitions down a chain of 1,000 members to reach the one that has none', () => {
    const counts = new Map(upTo(1000).map((index) => [`t${index}`, index === 0 ? 2 : 1]));
    const chain = upTo(1001).map((index) => member(`m${index}`, [`t${index - 1}`, `t${index}`]));
    const before = new Map(upTo(1000).map((n) => [`m${n}`, new Map([[`t${n}`, new Set(upTo(counts.get(`t${n}`)!))]])]));
    expect(new Set(loadsOf(assign(holding(chain, before), counts)))).toEqual(new Set([1]));
  });

  test('evens out 500 members that share one topic and each have another of their own', () => {
    const counts = new Map([['shared', 4250], ...upTo(500).map((index) => [`t${index}`, 1 + (index % 2)] as const)]);
    const members = upTo(500).map((index) => member(`m${index}`, ['shared', `t${index}`]));
    expect(new Set(loadsOf(assign(members, counts)))).toEqual(new Set([10]));
  });

  test('gives a newcomer half of each of 1,000 topics', () => {
    const counts = new Map(upTo(1000).map((index) => [`t${index}`, 4]));
    const members = [member('old', counts.keys()), member('new', counts.keys())];
    const assignments = assign(holding(members, assign(members.slice(0, 1), counts)), counts);
    expect([...assignments.get('new')!.values()].map(({ size }) => size)).toEqual(upTo(1000).map(() => 2));
  });

  test('moves only the share of a member that joins or leaves 1,000 others', () => {
    const counts = new Map(upTo(100).map((index) => [`t${index}`, 100]));
    const everyone = upTo(1001).map((index) => member(`m${index}`, counts.keys()));
    const before = assign(everyone.slice(1), counts);
    const joined = holding(everyone, before);
    expect(moveCount(joined, counts, assign(joined, counts))).toBe(9);
    const remaining = holding(everyone.slice(2), before);
    expect(moveCount(remaining, counts, assign(remaining, counts))).toBe(0);
  });
});

describe('the range assignor', () => {
  const assign = ASSIGNORS.range;

  test('gives one member the same partitions of topics that are alike, and the first members the spare ones', () => {
    const members = ['z', 'x', 'y'].map((id) => member(id, 'ab'));
    expect(plain(assign(members, countsOf({ a: 5, b: 5 })))).toEqual({
      x: 'a-0 a-1 b-0 b-1',
      y: 'a-2 a-3 b-2 b-3',
      z: 'a-4 b-4',
    });
  });

  test('divides each topic among its own subscribers', () => {
    const members = [member('x', 'a'), member('y', 'ab'), member('z', 'b')];
    expect(plain(assign(members, countsOf({ a: 3, b: 1 })))).toEqual({ x: 'a-0 a-1', y: 'a-2 b-0', z: '' });
  });

  test('places static members first, by instance id, so that a new member id changes nothing', () => {
    const members = [member('a', 't'), member('b', 't', 'second'), member('c', 't', 'first')];
    expect(plain(assign(members, countsOf({ t: 3 })))).toEqual({ c: 't-0', b: 't-1', a: 't-2' });
  });
});
