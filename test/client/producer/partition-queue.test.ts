import { expect, test } from 'vitest';
import { Batch } from '../../../src/client/producer/batch';
import { PartitionQueue } from '../../../src/client/producer/partition-queue';

const IDENTITY = { producerId: 1, producerEpoch: 0, ownsEpochs: true } as const;

function batchIn(queue: PartitionQueue, recordCount: number, startMs = 0): Batch {
  const batch = new Batch(0, 0, startMs);
  batch.writer.count = recordCount;
  queue.batches.push(batch);
  return batch;
}

test('sequences wrap at 2^31', () => {
  const queue = new PartitionQueue('orders', 0);
  const sequences = [2 ** 31 - 2, 5, 1].map(
    (count) => queue.depart(batchIn(queue, count), IDENTITY, 'leader').baseSequence,
  );
  expect(sequences).toEqual([0, 2 ** 31 - 2, 3]);
});

test('a first batch goes alone, and a new leader gets nothing while the old one has a batch', () => {
  const queue = new PartitionQueue('orders', 0);
  const [first, second, third] = [1, 1, 1].map((count) => batchIn(queue, count));
  queue.depart(first, IDENTITY, 'old');
  expect(queue.nextFor('old')).toBeUndefined();
  queue.land(first, true);
  queue.remove(first, false);
  queue.depart(second, IDENTITY, 'old');
  expect(queue.nextFor('old')).toBe(third);
  expect(queue.nextFor('new')).toBeUndefined();
});

test('after a long pause a batch goes alone again, since the broker may have forgotten the producer', () => {
  const queue = new PartitionQueue('orders', 0);
  const [old, first, second, third] = [0, 3_600_000, 3_600_000, 3_600_000].map((atMs) => batchIn(queue, 1, atMs));
  const store = (batch: Batch) => {
    queue.land(batch, true);
    queue.remove(batch, false);
  };
  queue.depart(old, IDENTITY, 'leader');
  store(old);
  queue.depart(first, IDENTITY, 'leader');
  expect(queue.nextFor('leader')).toBeUndefined();
  store(first);
  queue.depart(second, IDENTITY, 'leader');
  expect(queue.nextFor('leader')).toBe(third);
});

test.each([
  ['keeps its producer id in the same cluster', 0, 1],
  ['takes the new producer id in another cluster', 1, 2],
])('a batch that may have been stored %s', (_what, replacementCount, producerId) => {
  const queue = new PartitionQueue('orders', 0);
  const batch = batchIn(queue, 1);
  queue.depart(batch, { ...IDENTITY, replacementCount: 0 }, 'leader');
  queue.land(batch, false);
  expect(queue.depart(batch, { ...IDENTITY, producerId: 2, replacementCount }, 'leader')).toMatchObject({ producerId });
});
