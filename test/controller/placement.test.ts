import { expect, test } from 'vitest';
import { placeReplicas, type PlacementStart, type Replicas } from '../../src/controller/placement';
import type { ClusterImage } from '../../src/metadata/cluster-image';

const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);

function place(brokers: number[], start: PlacementStart, partitionCount: number, replicationFactor: number) {
  const image = { brokers: new Map(brokers.map((id) => [id, {}])) } as unknown as ClusterImage;
  return placeReplicas(image, start, partitionCount, replicationFactor) as Replicas[];
}

function spread(brokers: number[], held: number[]) {
  const counts = brokers.map((id) => held.filter((each) => each === id).length);
  return Math.max(...counts) - Math.min(...counts);
}

const isEven = (brokers: number[], partitions: Replicas[]) =>
  spread(brokers, partitions.flat()) <= 1 &&
  spread(
    brokers,
    partitions.map(([leader]) => leader!),
  ) <= 1;

const shapes = range(8, 1).flatMap((brokerCount) =>
  range(brokerCount, 1).flatMap((replicationFactor) =>
    range(2 * brokerCount + 1, 1).map((partitionCount) => ({
      brokers: range(brokerCount).map((index) => 100 - index * 7),
      replicationFactor,
      partitionCount,
    })),
  ),
);

test('leaders and replicas are even to within one, and no partition has two replicas on a broker', () => {
  const uneven = shapes.filter(({ brokers, replicationFactor, partitionCount }) =>
    range(brokers.length + 1).some((start) => {
      const partitions = place(brokers, { place: start }, partitionCount, replicationFactor);
      const areDistinct = partitions.every((replicas) => new Set(replicas).size === replicationFactor);
      return partitions.length !== partitionCount || !areDistinct || !isEven(brokers, partitions);
    }),
  );
  expect(uneven).toEqual([]);
});

test('a topic is still even after it has grown', () => {
  const uneven = shapes.filter(({ brokers, replicationFactor, partitionCount }) =>
    range(brokers.length, 1).some((addedCount) => {
      const before = place(brokers, { place: 5 }, partitionCount, replicationFactor);
      const added = place(brokers, { afterLeader: before.at(-1)![0] }, addedCount, replicationFactor);
      return !isEven(brokers, [...before, ...added]);
    }),
  );
  expect(uneven).toEqual([]);
});

test("one broker's partitions have different second choices", () => {
  const ledByOne = place([1, 2, 3], { place: 0 }, 6, 3).filter(([leader]) => leader === 1);
  expect(ledByOne.map((replicas) => replicas[1]).sort()).toEqual([2, 3]);
});
