import { describe, expect, test } from 'vitest';
import { MAX_ABSENT_BROKERS } from '../../src/controller/roster';
import { NO_LEADER } from '../../src/metadata/cluster-image';
import { ErrorCode } from '../../src/protocol/error-codes';
import { assigned, codes, Stage } from './controller-rig';

const { NONE, INVALID_REPLICA_ASSIGNMENT } = ErrorCode;
const MIN_2 = { 'min.insync.replicas': 2 };
const ENDED = { adding: [], removing: [], originalReplicas: undefined };

describe('a reassignment', () => {
  test('adds the new replicas, and drops the old once all the new have caught up', async () => {
    const stage = await Stage.with([[1, 2, 3]]);
    expect(await stage.reassign([4, 5, 3])).toBe(NONE);
    const moving = { replicas: [4, 5, 3, 1, 2], adding: [4, 5], removing: [1, 2], leader: 1, leaderEpoch: 0 };
    expect(stage.partition).toMatchObject({ ...moving, isr: [1, 2, 3] });
    await stage.propose([1, 2, 3, 5]);
    expect(stage.partition).toMatchObject(moving);
    await stage.propose([1, 2, 3, 5, 4]);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [4, 5, 3], isr: [3, 5, 4], leader: 4, leaderEpoch: 1 });
  });

  test('keeps a leader that stays, at a new epoch if a replica was dropped', async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.reassign([2, 1]);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [2, 1], leader: 1, leaderEpoch: 0 });
    await stage.reassign([3, 1]);
    await stage.propose([1, 2, 3]);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [3, 1], leader: 1, leaderEpoch: 1 });
  });

  test('that only drops replicas ends at once, and one that changes nothing writes nothing', async () => {
    const stage = await Stage.with([[1, 2, 3]], MIN_2);
    await stage.reassign([3]);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [3], isr: [3], leader: 3 });
    const { image } = stage;
    await stage.reassign([3]);
    expect(stage.image).toBe(image);
  });

  test('does not end while that would leave the ISR under its minimum', async () => {
    const stage = await Stage.with([[1, 2, 3]], MIN_2);
    await stage.propose([1, 2]);
    await stage.reassign([3, 4]);
    await stage.propose([1, 2, 4]);
    expect(stage.partition).toMatchObject({ replicas: [3, 4, 1, 2], removing: [1, 2] });
    await stage.set('min.insync.replicas', 1);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [3, 4], isr: [4], leader: 4 });
  });

  test('does not raise the minimum of a partition that has fewer replicas than the setting asks for', async () => {
    const stage = await Stage.with([[1]], { 'min.insync.replicas': 2 });
    await stage.reassign([1, 2, 3]);
    await stage.propose([1, 2]);
    await stage.kill(2);
    expect([stage.partition, stage.warnings]).toMatchObject([{ isr: [1], eligible: [] }, []]);
  });

  test('never drops the only replica that holds the records', async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.propose([1]);
    await stage.kill(1);
    await stage.reassign([2]);
    expect(stage.partition).toMatchObject({ replicas: [2, 1], leader: NO_LEADER, eligible: [1] });
    await stage.start(1);
    await stage.propose([1, 2]);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [2], leader: 2 });
  });

  test('is carried on, or cancelled, by the next controller', async () => {
    const stage = await Stage.with([[1, 2], [1, 2]]); // prettier-ignore
    const moves = [0, 1].map((partition) => ({ topic: 'a', partition, replicas: [3, 2] }));
    await stage.controller.reassignPartitions(moves, false);
    await stage.failOver();
    await stage.reassign(null);
    await stage.propose([1, 2, 3], { partition: 1 });
    expect(stage.topic.partitions).toMatchObject([
      { ...ENDED, replicas: [1, 2] },
      { ...ENDED, replicas: [3, 2] },
    ]);
  });

  test("that replaces another keeps, of that one's new replicas, those that are in sync until it ends", async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.reassign([3, 4]);
    await stage.propose([1, 2, 3]);
    await stage.reassign([5, 2]);
    expect(stage.partition).toMatchObject({ replicas: [5, 2, 1, 3], adding: [5], removing: [1, 3], isr: [1, 2, 3] });
    await stage.propose([1, 2, 3, 5]);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [5, 2], isr: [2, 5] });
  });

  test.each<[string, number[] | null, number]>([
    ['no broker', [], INVALID_REPLICA_ASSIGNMENT],
    ['a broker twice', [3, 3], INVALID_REPLICA_ASSIGNMENT],
    ['an unknown broker', [1, 9], INVALID_REPLICA_ASSIGNMENT],
    ['a negative broker', [1, -1], INVALID_REPLICA_ASSIGNMENT],
    ['another replication factor, where that is not allowed', [1, 2, 3], ErrorCode.INVALID_REPLICATION_FACTOR],
    ['a cancellation, with none under way', null, ErrorCode.NO_REASSIGNMENT_IN_PROGRESS],
  ])('that asks for %s is refused', async (_, replicas, errorCode) => {
    const stage = await Stage.with([[1, 2]]);
    const { image } = stage;
    expect(await stage.reassign(replicas, false)).toBe(errorCode);
    expect(stage.image).toBe(image);
  });

  test('is judged item by item, each on top of those before it', async () => {
    const stage = await Stage.with([[1, 2]]);
    const moves = [
      { topic: 'b', partition: 0, replicas: [1] },
      { topic: 'a', partition: 1, replicas: [1] },
      { topic: 'a', partition: 0, replicas: [3, 4] },
      { topic: 'a', partition: 0, replicas: [4, 5] },
    ];
    const unknown = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    expect(codes([await stage.controller.reassignPartitions(moves, false)].flat())).toEqual([unknown, unknown, 0, 0]);
    expect(stage.partition.replicas).toEqual([4, 5, 1, 2]);
  });
});

describe('cancelling', () => {
  test('restores the original replicas in their order, after a second target too', async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.reassign([3, 4]);
    await stage.propose([1, 2, 3]);
    await stage.reassign([5, 2]);
    expect(await stage.reassign(null)).toBe(NONE);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [1, 2], isr: [1, 2], leader: 1 });
  });

  test('takes the leadership back from a new replica', async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.reassign([3, 4]);
    await stage.propose([1, 2, 3]);
    await stage.kill(1);
    expect(stage.partition.leader).toBe(3);
    await stage.reassign(null);
    expect(stage.partition).toMatchObject({ replicas: [1, 2], isr: [2], leader: 2 });
  });

  test.each<[string, number, number[][]]>([
    ['only a new replica is in sync', 1, [[1, 2]]],
    ['it would take the ISR under its minimum', 2, [[2]]],
    ['only a new replica is eligible', 1, [[1, 2], [3]]], // prettier-ignore
  ])('is refused if %s, unless the topic allows unclean elections', async (_, minimum, deaths) => {
    const stage = await Stage.with([[1, 2]], { 'min.insync.replicas': minimum });
    await stage.reassign([3, 4]);
    await stage.propose([1, 2, 3]);
    for (const dying of deaths) await stage.kill(...dying);
    expect(await stage.reassign(null)).toBe(INVALID_REPLICA_ASSIGNMENT);
    await stage.set('unclean.leader.election.enable', true);
    expect(await stage.reassign(null)).toBe(NONE);
    expect(stage.partition.replicas).toEqual([1, 2]);
  });

  test('works with no leader, if an original replica is eligible', async () => {
    const stage = await Stage.with([[1]]);
    await stage.reassign([2]);
    await stage.kill(1);
    expect(await stage.reassign(null)).toBe(NONE);
    await stage.start(1);
    expect(stage.partition).toMatchObject({ ...ENDED, replicas: [1], leader: 1 });
  });
});

test('a topic that grows during a move takes the replication factor that it is moving to', async () => {
  const stage = await Stage.with([[1, 2]]);
  await stage.reassign([3, 4]);
  await stage.controller.createPartitions([{ name: 'a', partitionCount: 2, assignments: null }], false);
  expect(stage.topic.partitions.map(({ replicas }) => replicas.length)).toEqual([4, 2]);
});

test('a deletion waits for every broker that may have a log: old, new, or dropped while it was down', async () => {
  const stage = await Stage.with([[1, 2]]);
  await stage.kill(2);
  await stage.reassign([1]);
  await stage.reassign([3]);
  await stage.failOver();
  const { id } = stage.topic;
  await stage.controller.deleteTopics([{ id }]);
  expect(stage.image.deletions.get(id)!.pendingBrokers.toSorted()).toEqual([1, 2, 3]);
});

describe('a broker that is down', () => {
  test('may be assigned, by a controller that never saw it too, and starts out of sync', async () => {
    const stage = await Stage.with([[1]]);
    await stage.kill(5);
    await stage.failOver();
    expect(await stage.reassign([5])).toBe(NONE);
    expect(codes(await stage.controller.createTopics([assigned('b', [5, 2]), assigned('c', [5])], false))).toEqual([
      NONE,
      INVALID_REPLICA_ASSIGNMENT,
    ]);
    expect(stage.image.topics.get('b')!.partitions).toMatchObject([{ replicas: [5, 2], isr: [2], leader: 2 }]);
  });

  test('is forgotten once very many have registered after it and gone', async () => {
    const stage = await Stage.with([[1]]);
    const passers = Array.from({ length: MAX_ABSENT_BROKERS }, (_, index) => 1000 + index);
    await stage.start(...passers);
    await stage.kill(5, ...passers);
    await stage.start(6);
    expect([await stage.reassign([5]), await stage.reassign([1000])]).toEqual([INVALID_REPLICA_ASSIGNMENT, NONE]);
  });
});
