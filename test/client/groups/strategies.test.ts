import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assign, type Candidate } from '../../../src/client/consumer/group/strategies';
import type { StrategyName } from '../../../src/client/settings/consumer-settings';
import { decodeSubscription, encodeSubscription, type NamedPartitions } from '../../../src/protocol/consumer-protocol';

function member(memberId: string, topics: string[], owned: readonly NamedPartitions[] = [], generation = 1): Candidate {
  return { memberId, instanceId: null, subscription: { version: 3, topics, owned, generation, rackId: null } };
}

const named = (share: readonly NamedPartitions[] = []) =>
  share.flatMap(({ topic, partitions }) => partitions.map((partition) => `${topic}${partition}`));

function shares(strategy: StrategyName, members: Candidate[], counts: Record<string, number>) {
  const result = assign(strategy, members, new Map(Object.entries(counts)));
  return members.map(({ memberId }) => named(result.get(memberId)).sort().join(' '));
}

test('range gives each member the same stretch of every topic', () => {
  const members = [member('x', ['a', 'b']), member('y', ['a', 'b'])];
  expect(shares('range', members, { a: 3, b: 3 })).toEqual(['a0 a1 b0 b1', 'a2 b2']);
});

test('roundrobin goes on from topic to topic, past members that lack one', () => {
  const members = [member('x', ['a', 'b']), member('y', ['a', 'b', 'c', 'missing'])];
  expect(shares('roundrobin', members, { a: 3, b: 1, c: 2, unwanted: 1 })).toEqual(['a0 a2', 'a1 b0 c0 c1']);
});

test('of two members that claim a partition the later keeps it, and if they tie neither does', () => {
  const owned = [{ topic: 'a', partitions: [0] }];
  const claiming = (generation: number) => [member('x', ['a'], owned), member('y', ['a'], owned, generation)];
  expect(shares('cooperative-sticky', claiming(2), { a: 1 })).toEqual(['', 'a0']);
  expect(shares('cooperative-sticky', claiming(1), { a: 1 })).toEqual(['', '']);
});

const TOPICS = ['a', 'b', 'c'];
const subscriptions = fc.array(fc.subarray(TOPICS), { minLength: 1, maxLength: 6 });
const counts = fc
  .tuple(...TOPICS.map(() => fc.integer({ min: 1, max: 9 })))
  .map((sizes) => new Map(TOPICS.map((topic, index) => [topic, sizes[index]])));

function expectComplete(members: Candidate[], result: Map<string, NamedPartitions[]>, sizes: Map<string, number>) {
  const wanted = [...new Set(members.flatMap(({ subscription }) => subscription.topics))];
  const all = wanted.flatMap((topic) => Array.from({ length: sizes.get(topic)! }, (_, index) => `${topic}${index}`));
  expect([...result.values()].flatMap((share) => named(share)).sort()).toEqual(all.sort());
  for (const { memberId, subscription } of members) {
    for (const { topic } of result.get(memberId)!) expect(subscription.topics).toContain(topic);
  }
}

test.each(['range', 'roundrobin', 'cooperative-sticky'] as const)(
  '%s gives each partition to one subscriber',
  (name) => {
    fc.assert(
      fc.property(subscriptions, counts, (wanted, sizes) => {
        const members = wanted.map((topics, index) => member(`m${index}`, topics));
        expectComplete(members, assign(name, members, sizes), sizes);
      }),
    );
  },
);

test('cooperative-sticky never hands out what another member has, and ends in its second round', () => {
  fc.assert(
    fc.property(subscriptions, subscriptions, counts, (before, after, sizes) => {
      const round = (wanted: string[][], last: Map<string, NamedPartitions[]>) => {
        const members = wanted.map((topics, index) => member(`m${index}`, topics, last.get(`m${index}`)));
        const result = assign('cooperative-sticky', members, sizes);
        for (const { memberId, subscription } of members) {
          const others = [...result].flatMap(([id, share]) => (id === memberId ? [] : named(share)));
          expect(named(subscription.owned).filter((name) => others.includes(name))).toEqual([]);
        }
        return { members, result };
      };
      const { members, result } = round(after, round(after, round(before, new Map()).result).result);
      expectComplete(members, result, sizes);
    }),
    { numRuns: 500 },
  );
});

test('a subscription survives its encoding', () => {
  const subscription = {
    topics: ['a', 'b'],
    owned: [{ topic: 'a', partitions: [0, 2] }],
    generation: 7,
    rackId: 'west',
  };
  expect(decodeSubscription(encodeSubscription(subscription))).toEqual({ ...subscription, version: 3 });
});
