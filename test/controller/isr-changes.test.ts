import { describe, expect, test, vi } from 'vitest';
import { MAX_BATCHED_ITEMS } from '../../src/controller/batch';
import { NO_LEADER } from '../../src/metadata/cluster-image';
import type { IsrProposal } from '../../src/metadata/replica-control';
import { ErrorCode } from '../../src/protocol/error-codes';
import { newTopic } from '../support/test-cluster';
import { assigned, codes, Stage } from './controller-rig';

async function withLaggard() {
  const stage = await Stage.with([[1, 2, 3]], { 'min.insync.replicas': 2 });
  await stage.propose([1, 2]);
  return stage;
}

describe('a proposal', () => {
  test('raises the partition epoch and not the leader epoch, even if it changes nothing', async () => {
    const stage = await withLaggard();
    const late = stage.proposal([1, 2, 3]);
    expect(await stage.propose([1, 2])).toBe('accepted');
    expect(stage.partition).toMatchObject({ isr: [1, 2], partitionEpoch: 2, leaderEpoch: 0 });
    expect(await stage.controller.alterIsrs(stage.identity(1), [late])).toEqual(['refused']);
  });

  test('that takes the ISR under its minimum leaves all that it drops eligible', async () => {
    const stage = await Stage.with([[1, 2, 3]], { 'min.insync.replicas': 3 });
    await stage.propose([1]);
    expect(stage.partition.eligible).toEqual([2, 3]);
    await stage.propose([1, 3]);
    expect(stage.partition.eligible).toEqual([2]);
  });

  test.each<[string, Partial<IsrProposal>]>([
    ['is of another leader epoch', { leaderEpoch: 1 }],
    ['is of an older partition epoch', { partitionEpoch: 0 }],
    ['is of a later partition epoch', { partitionEpoch: 2 }],
    ['names an unknown topic', { topicId: 'unknown' }],
    ['names an unknown partition', { partition: 1 }],
    ['names a negative partition', { partition: -1 }],
    ['is empty', { isr: [] }],
    ['leaves the leader out', { isr: [2] }],
    ['has a replica twice', { isr: [1, 2, 2] }],
    ['has a broker that is no replica', { isr: [1, 2, 4] }],
    ['adds a replica without its broker epoch', { joiners: [] }],
  ])('is refused if it %s', async (_, fault) => {
    const stage = await withLaggard();
    const { image } = stage;
    const proposal = { ...stage.proposal([1, 2, 3]), joiners: [3, 4].map((id) => stage.identity(id)), ...fault };
    expect(await stage.controller.alterIsrs(stage.identity(1), [proposal])).toEqual(['refused']);
    expect(stage.image).toBe(image);
  });

  test("is refused from a follower, and from the leader's earlier registration", async () => {
    const stage = await withLaggard();
    const earlier = stage.identity(1);
    await stage.start(1);
    for (const sender of [earlier, stage.identity(2)]) {
      expect(await stage.controller.alterIsrs(sender, [stage.proposal([1, 2, 3])])).toEqual(['refused']);
    }
  });

  test('for a deleted topic does not touch a new one of its name', async () => {
    const stage = await Stage.with([[1, 2]]);
    const late = stage.proposal([1]);
    await stage.controller.deleteTopics([{ name: 'a' }]);
    await stage.controller.createTopics([assigned('a', [1, 2])], false);
    expect(await stage.controller.alterIsrs(stage.identity(1), [late])).toEqual(['refused']);
  });

  test.each<[string, (stage: Stage) => Promise<unknown>]>([
    ['died', (stage) => stage.kill(3)],
    ['come back wiped', (stage) => stage.startAfterCrash(3)],
    ['asked to stop', (stage) => stage.controller.prepareStop(stage.identity(3))],
  ])('that comes late does not admit a broker which has since %s', async (_, befall) => {
    const stage = await withLaggard();
    const late = stage.proposal([1, 2, 3]);
    await befall(stage);
    expect(stage.partition.partitionEpoch).toBe(late.partitionEpoch);
    expect(await stage.controller.alterIsrs(stage.identity(1), [late])).toEqual(['refused']);
  });
});

describe('many proposals', () => {
  test('from many callers share one write, and each caller gets its own answers', async () => {
    const stage = await Stage.with(Array.from({ length: 2000 }, (_, index) => [1 + (index % 2), 3]));
    const write = vi.spyOn(stage.office.session, 'write');
    const answers = await Promise.all(
      stage.topic.partitions.map(({ leader }, index) => {
        const proposal = stage.proposal([leader], index);
        return stage.controller.alterIsrs(stage.identity(leader), index % 3 ? [proposal] : [proposal, proposal]);
      }),
    );
    expect(answers).toEqual(answers.map((_, index) => (index % 3 ? ['accepted'] : ['accepted', 'refused'])));
    expect(write).toHaveBeenCalledTimes(1);
  });

  test('are turned away beyond a bound', async () => {
    const stage = await withLaggard();
    const flood = Array(MAX_BATCHED_ITEMS).fill({ ...stage.proposal([1]), topicId: 'unknown' });
    const flooding = stage.controller.alterIsrs(stage.identity(1), flood);
    expect(await stage.propose([1, 2, 3])).toBe('refused');
    await flooding;
    expect(await stage.propose([1, 2, 3])).toBe('accepted');
  });
});

test('an ISR change writes its own node, and looks at no other topic', async () => {
  const policyOf = vi.fn(() => ({ minInsyncReplicas: 1, uncleanLeaderElection: false }));
  const stage = await Stage.with(Array(50).fill([1, 2]), {}, { policyOf });
  await stage.controller.createTopics([newTopic('b'), newTopic('c')], false);
  const write = vi.spyOn(stage.office.session, 'write');
  policyOf.mockClear();
  await stage.propose([1], { partition: 7 });
  const paths = write.mock.calls.flatMap(([operations]) => operations.map(({ path }) => path));
  expect(paths).toEqual(['/controller_epoch', '/brokers/topics/a/partitions/7/state']);
  expect(policyOf).toHaveBeenCalledTimes(1);
  expect(stage.office.deltas.at(-1)).toMatchObject([{ partitions: [[7, { isr: [1] }]] }]);
});

test('elections and ISR changes go ahead of the admin work that waits', async () => {
  const stage = await Stage.with([[1, 2, 3], [4, 5, 3]]); // prettier-ignore
  const creations = Array.from({ length: 50 }, (_, index) =>
    stage.controller.createTopics([newTopic(`t${index}`)], false),
  );
  await Promise.all([stage.propose([1, 2]), stage.kill(4), ...creations]);
  const first = stage.office.images.find(({ topics }) => {
    const [shrunk, moved] = topics.get('a')?.partitions ?? [];
    return shrunk?.isr.length === 2 && moved?.leader === 5;
  });
  expect(first!.topics.size).toBeLessThanOrEqual(3);
});

describe('a broker that asks to stop', () => {
  test('hands over its leaderships and leaves the ISRs before the reply', async () => {
    const stage = await Stage.with([[1, 2, 3], [2, 1, 4]], { 'min.insync.replicas': 2 }); // prettier-ignore
    await stage.kill(4);
    expect(await stage.controller.prepareStop(stage.identity(1))).toBeUndefined();
    expect(stage.image.brokers.get(1)!.isStopping).toBe(true);
    expect(stage.topic.partitions).toMatchObject([
      { leader: 2, isr: [2, 3], leaderEpoch: 1 },
      { leader: 2, isr: [2], eligible: [1], leaderEpoch: 0 },
    ]);
  });

  test('leads on where nobody can take over, until somebody can', async () => {
    const stage = await Stage.with([[1, 2]]);
    await stage.propose([1]);
    await stage.controller.prepareStop(stage.identity(1));
    expect(stage.partition).toMatchObject({ leader: 1, leaderEpoch: 0 });
    await stage.propose([1, 2]);
    expect(stage.partition).toMatchObject({ leader: 2, isr: [2] });
  });

  test('is given nothing, by the next controller either, until it registers again', async () => {
    const stage = await Stage.with([[2, 1]], { 'min.insync.replicas': 2 });
    await stage.controller.prepareStop(stage.identity(1));
    await stage.failOver();
    await stage.kill(2);
    expect(stage.partition.leader).toBe(NO_LEADER);
    await stage.controller.createTopics([newTopic('b', 20, { replicationFactor: 2 })], false);
    expect(stage.image.topics.get('b')!.partitions.flatMap(({ replicas }) => replicas)).not.toContain(1);
    await stage.start(1);
    expect([stage.partition.leader, stage.image.brokers.get(1)!.isStopping]).toEqual([1, false]);
  });

  test('under an earlier registration does not stop the present one', async () => {
    const stage = await Stage.with([[1, 2]]);
    const earlier = stage.identity(1);
    await stage.start(1);
    expect(codes([await stage.controller.prepareStop(earlier)])).toEqual([ErrorCode.STALE_BROKER_EPOCH]);
    expect(stage.partition.leader).toBe(1);
  });
});
