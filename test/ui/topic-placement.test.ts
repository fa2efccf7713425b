import { expect, test } from 'vitest';
import type { Reassignment } from '../../src/client/api/admin-cluster';
import type { BrokerState } from '../../src/ui/api/overview';
import type { PartitionListAsk } from '../../src/ui/api/topics';
import type { WatchedPartition } from '../../src/ui/overview/cluster-snapshot';
import { partitionList } from '../../src/ui/topics/partition-list';
import { topicDetails } from '../../src/ui/topics/topic-list';

interface Sample {
  partitions: Partial<WatchedPartition>[];
  states?: BrokerState[];
  moves?: Omit<Reassignment, 'topic'>[];
}

function sampled({ partitions, states = ['up', 'up', 'up'], moves = [] }: Sample, ask: Partial<PartitionListAsk> = {}) {
  const topic = {
    ...{ topic: 'orders', topicId: 'id', isInternal: false, partitionCount: partitions.length },
    ...{ minIsr: 2, sizeBytes: null, offsetsPerSecond: null },
    partitions: partitions.map((given, partition) => ({
      ...{ topic: 'orders', partition, leader: 1, leaderEpoch: 0, replicas: [1, 2], isr: [1, 2] },
      ...{ elr: [], lastKnownElr: [], offlineReplicas: [], replicaSizesBytes: [], sizeBytes: null },
      ...{ startOffset: 0, endOffset: 10, offsetsPerSecond: null, ...given },
    })),
  };
  const snapshot = {
    ...{ takenAtMs: 1, outage: null, clusterId: null, controllerId: null, gaps: [] },
    brokers: states.map((state, index) => ({ id: index + 1, state, address: null, rack: null, logDirs: null })),
    topics: new Map([['orders', topic]]),
    reassignments: moves.map((move) => ({ topic: 'orders', ...move })),
  };
  const usual = { topic: 'orders', search: '', sortBy: 'partition', isDescending: false, page: 1 } as const;
  const found = { snapshot, topic };
  const list = partitionList(found, { ...usual, isOnlyUnhealthy: false, ...ask }, { timesMs: [], lines: [] });
  return { list, details: topicDetails(found) };
}

const TO_3 = { partition: 0, replicas: [3, 2, 1], addingReplicas: [3], removingReplicas: [1] };

test('a moving partition is healthy, and its progress is the size of its new replica', () => {
  const partitions = [{ replicas: [3, 2, 1], replicaSizesBytes: [250, 990, 1000] }];
  const { list, details } = sampled({ partitions, moves: [TO_3] });
  expect(details).toMatchObject({ condition: 'healthy', movingCount: 1, replicas: { fewest: 2, most: 2 } });
  expect(list.electableCount).toBe(0);
  expect(list.rows[0]!.replicas).toMatchObject([
    { brokerId: 3, role: 'out-of-sync', move: 'adding' },
    { brokerId: 2, role: 'in-sync', move: null },
    { brokerId: 1, role: 'leader', move: 'removing' },
  ]);
  expect(list.moves.rows).toMatchObject([
    { from: [1, 2], to: [3, 2], progress: { copiedBytes: 250, totalBytes: 1000 }, waitsFor: [] },
  ]);
});

test.each<[string, Partial<WatchedPartition>, number | undefined]>([
  ['in sync is done, however small', { isr: [1, 2, 3], replicaSizesBytes: [10, 1000, 1000] }, 1000],
  ['larger than its leader is no more than done', { replicaSizesBytes: [4000, 1000, 1000] }, 1000],
  ['of unknown size has no progress', { replicaSizesBytes: [null, 1000, 1000] }, undefined],
  ['with no leader has no progress', { leader: null, replicaSizesBytes: [10, 1000, 1000] }, undefined],
])('a new replica that is %s', (_, partition, copiedBytes) => {
  const { moves } = sampled({ partitions: [{ replicas: [3, 2, 1], ...partition }], moves: [TO_3] }).list;
  expect(moves.rows[0]!.progress?.copiedBytes).toBe(copiedBytes);
  expect(moves.unmeasuredCount).toBe(copiedBytes === undefined ? 1 : 0);
});

test('a move to a dead broker says what it waits for, and a frozen leader is not healthy', () => {
  const partitions = [{ replicas: [3, 2, 1] }, { leader: 2, endOffset: null }];
  const { list } = sampled({ partitions, moves: [TO_3], states: ['up', 'silent', 'down'] });
  expect(list.moves.rows[0]!.waitsFor).toEqual([3]);
  expect(list.rows[0]!.replicas[0]).toMatchObject({ role: 'offline', move: 'adding' });
  expect(list.rows.map(({ condition }) => condition)).toEqual(['healthy', 'silent-leader']);
  expect(list.offsetCount).toBeNull();
});

test('an answer is bounded with 10,000 moving partitions on 150 brokers, and keeps the brokers of its page', () => {
  const partitions = Array.from({ length: 10_000 }, () => ({ leader: 149, replicas: [149, 150], isr: [149, 150] }));
  const moves = partitions.map((_, partition) => ({ ...TO_3, partition }));
  const { list } = sampled({ partitions, moves, states: Array<BrokerState>(150).fill('up') }, { page: 200 });
  expect([list.rows.length, list.moves.rows.length, list.brokers.length]).toEqual([50, 20, 100]);
  expect(list).toMatchObject({ offsetCount: 100_000, brokerCount: 150, moves: { count: 10_000 } });
  expect(list.rows.at(-1)!.partition).toBe(9999);
  expect(list.brokers.at(-2)).toMatchObject({ id: 149, leaderCount: 10_000, replicaCount: 10_000 });
});

test.each([
  ['1', [1]],
  ['3, 10-12', [3, 10, 11, 12]],
  ['18-', [18, 19]],
  ['orders', []],
])('the search "%s" finds the partitions %j', (search, numbers) => {
  const { list } = sampled({ partitions: Array<object>(20).fill({}) }, { search });
  expect(list.rows.map(({ partition }) => partition)).toEqual(numbers);
});
