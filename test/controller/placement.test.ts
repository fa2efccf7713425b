import { describe, expect, test } from 'vitest';
import { BrokerLoad } from '../../src/controller/topics/broker-load';
import { placeReplicas } from '../../src/controller/topics/placement';
import type { Replicas } from '../../src/controller/partitions/replica-sets';
import { seededRandom } from '../support/seeded-random';
import { registration } from '../support/test-cluster';
import { upTo } from '../support/up-to';

/** Places topic after topic on the same brokers. */
function placer(brokers: number[], rackOf: (id: number) => string | null = () => null) {
  const images = new Map(
    brokers.map((id) => [id, { ...registration(id), epoch: 1, rack: rackOf(id), isStopping: false }]),
  );
  const load = new BrokerLoad();
  return (partitionCount: number, replicationFactor: number, existing: Replicas[] = []) => {
    const placed = placeReplicas(images, load, { partitionCount, replicationFactor, existing }) as Replicas[];
    for (const replicas of placed) load.add(replicas);
    return placed;
  };
}

function spread(brokers: number[], held: number[]) {
  const counts = brokers.map((id) => held.filter((each) => each === id).length);
  return Math.max(...counts) - Math.min(...counts);
}

const leadersOf = (partitions: Replicas[]) => partitions.map(([leader]) => leader!);

const isEven = (brokers: number[], partitions: Replicas[]) =>
  spread(brokers, partitions.flat()) <= 1 && spread(brokers, leadersOf(partitions)) <= 1;

/** For each broker that might die and each other one, how many of its leaderships that one would get. */
const handOvers = (brokers: number[], partitions: Replicas[]) =>
  brokers.flatMap((dead) =>
    brokers
      .filter((id) => id !== dead)
      .map((id) => partitions.filter(([leader, successor]) => leader === dead && successor === id).length),
  );

const shapes = upTo(8, 1).flatMap((brokerCount) =>
  upTo(brokerCount, 1).flatMap((replicationFactor) =>
    upTo(2 * brokerCount + 1, 1).map((partitionCount) => ({
      brokers: upTo(brokerCount).map((index) => 100 - index * 7),
      replicationFactor,
      partitionCount,
    })),
  ),
);

test('leaders and replicas are even to within one, and no partition has two replicas on a broker', () => {
  const uneven = shapes.filter(({ brokers, replicationFactor, partitionCount }) => {
    const place = placer(brokers);
    return upTo(brokers.length + 1).some(() => {
      const partitions = place(partitionCount, replicationFactor);
      const areDistinct = partitions.every((replicas) => new Set(replicas).size === replicationFactor);
      return partitions.length !== partitionCount || !areDistinct || !isEven(brokers, partitions);
    });
  });
  expect(uneven).toEqual([]);
});

test('a topic is still even after it has grown', () => {
  const uneven = shapes.filter(({ brokers, replicationFactor, partitionCount }) => {
    const place = placer(brokers);
    return upTo(brokers.length, 1).some((addedCount) => {
      const before = place(partitionCount, replicationFactor);
      return !isEven(brokers, [...before, ...place(addedCount, replicationFactor, before)]);
    });
  });
  expect(uneven).toEqual([]);
});

test("a topic's new partitions go first to the brokers that have joined since it was made", () => {
  const before = placer([1, 2])(4, 2);
  expect(placer([1, 2, 3, 4])(4, 2, before).map((replicas) => replicas.toSorted())).toEqual(Array(4).fill([3, 4]));
});

test("one broker's partitions have different second choices", () => {
  const ledByOne = placer([1, 2, 3])(6, 3).filter(([leader]) => leader === 1);
  expect(ledByOne.map((replicas) => replicas[1]).sort()).toEqual([2, 3]);
});

describe.each(upTo(6, 3).flatMap((brokerCount) => [2, 3].map((factor) => [brokerCount, factor] as const)))(
  'on %i brokers with %i replicas',
  (brokerCount, replicationFactor) => {
    const brokers = upTo(brokerCount, 1);
    const fairShare = 10;
    const partitionCount = fairShare * brokerCount * (brokerCount - 1);
    const unfairShares = (partitions: Replicas[]) =>
      handOvers(brokers, partitions).filter((share) => Math.abs(share - fairShare) > fairShare / 2);

    test("a dead broker's leaderships in a large topic spread over all the others", () => {
      expect(unfairShares(placer(brokers)(partitionCount, replicationFactor))).toEqual([]);
    });

    test('so do those in many topics of one partition', () => {
      const place = placer(brokers);
      const partitions = upTo(partitionCount).flatMap(() => place(1, replicationFactor));
      expect(unfairShares(partitions)).toEqual([]);
    });
  },
);

test.each([3, 4, 6, 9])('small topics of any shape add up to an even cluster of %i brokers', (brokerCount) => {
  const brokers = upTo(brokerCount, 1);
  const place = placer(brokers);
  const random = seededRandom(brokerCount);
  const partitions = upTo(500).flatMap(() => place(1 + random.below(4), 1 + random.below(3)));
  expect(spread(brokers, leadersOf(partitions))).toBeLessThanOrEqual(1);
  expect(spread(brokers, partitions.flat())).toBeLessThan((0.03 * partitions.flat().length) / brokerCount);
});

describe('racks', () => {
  const layouts = ['aabb', 'aabbcc', 'aaabbbccc', 'aaaabc', 'abbb', 'abcd', 'aabbccdd'];
  const racked = (layout: string) => ({
    brokers: upTo(layout.length),
    place: placer(upTo(layout.length), (id) => layout[id]!),
  });

  test.each(layouts)('with brokers in %s, a partition reaches as many racks as it can, after growth too', (layout) => {
    const { brokers, place } = racked(layout);
    for (const replicationFactor of upTo(layout.length, 1)) {
      const before = place(7, replicationFactor);
      const partitions = [...before, ...place(20, replicationFactor, before)];
      const rackCounts = partitions.map((replicas) => new Set(replicas.map((id) => layout[id])).size);
      expect(new Set(rackCounts)).toEqual(new Set([Math.min(replicationFactor, new Set(layout).size)]));
      expect(spread(brokers, leadersOf(partitions))).toBeLessThanOrEqual(1);
    }
  });

  test.each(['aabb', 'aabbcc', 'aaabbbccc', 'aabbccdd'])('the equal racks %s get equal loads', (layout) => {
    const { brokers, place } = racked(layout);
    const spreads = [2, 3].flatMap((factor) =>
      upTo(40, 1).map((count) => spread(brokers, place(count, factor).flat())),
    );
    expect(Math.max(...spreads)).toBeLessThanOrEqual(2);
  });
});
