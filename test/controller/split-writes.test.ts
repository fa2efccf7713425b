import { describe, expect, test, vi } from 'vitest';
import { MAX_CONFIG_NODE_BYTES } from '../../src/controller/config-change';
import { MAX_LISTED_BYTES } from '../../src/controller/topics/partition-limits';
import { MAX_PENDING_DELETIONS, planTopicDeletion } from '../../src/controller/topics/topic-deletion';
import { MAX_READS_IN_FLIGHT, readImage, readStoredImage } from '../../src/metadata/image-reader';
import { MAX_REQUEST_BYTES } from '../../src/platform/zookeeper/request-size';
import type { MetadataSession } from '../../src/ports/metadata-store';
import { ErrorCode } from '../../src/protocol/error-codes';
import { settle } from '../support/fake-clock';
import { remove } from '../support/metadata-store-contract';
import { newTopic } from '../support/test-cluster';
import { clusterOf, codes, plain, Stage } from './controller-rig';
import { withFaults } from './faulty-session';

const PARTITION_COUNT = 12;

async function nodesUnder(session: MetadataSession, path: string): Promise<number> {
  let count = 0;
  for (const name of await session.children(path)) count += 1 + (await nodesUnder(session, `${path}/${name}`));
  return count;
}

/** Makes the change in small writes, with the controller lost after the first, the second, and so on to the last. */
async function cutShortEverywhere(change: (stage: Stage) => Promise<unknown>, check: (stage: Stage) => Promise<void>) {
  for (let writeCount = 1; ; writeCount++) {
    const stage = await Stage.with(Array(PARTITION_COUNT).fill([1, 2]));
    const faults = withFaults(stage.office.session);
    Object.assign(faults, { maxWriteBytes: 800, fates: Array(writeCount).fill('works'), thereafter: 'closed' });
    const { image } = stage;
    await change(stage);
    const wasCut = faults.sent > writeCount;
    if (wasCut) expect(stage.image).toBe(image);
    await stage.failOver();
    await check(stage);
    expect((await readStoredImage(stage.outsider)).leftovers).toEqual([]);
    const nodeCount = [...stage.image.topics.values()].reduce(
      (sum, { partitions }) => sum + 2 + 2 * partitions.length,
      0,
    );
    expect(await nodesUnder(stage.outsider, '/brokers/topics')).toBe(nodeCount);
    expect(await nodesUnder(stage.outsider, '/config/topics')).toBe(stage.image.topics.size);
    if (wasCut) continue;
    expect(writeCount).toBeGreaterThan(2);
    return;
  }
}

describe('wherever a change of many writes is cut short', () => {
  test('a new topic is whole or absent, and can be made again', async () => {
    const create = (stage: Stage) => stage.controller.createTopics([newTopic('b', PARTITION_COUNT)], false);
    await cutShortEverywhere(create, async (stage) => {
      if (!stage.image.topics.has('b')) expect(codes(await create(stage))).toEqual([ErrorCode.NONE]);
      expect(stage.image.topics.get('b')!.partitions).toHaveLength(PARTITION_COUNT);
    });
  });

  test('a topic has all its new partitions or none', async () => {
    const growth = { name: 'a', partitionCount: 2 * PARTITION_COUNT, assignments: null };
    await cutShortEverywhere(
      (stage) => stage.controller.createPartitions([growth], false),
      async ({ topic }) => expect([PARTITION_COUNT, 2 * PARTITION_COUNT]).toContain(topic.partitions.length),
    );
  });

  test('a deleted topic is gone, and its deletion on record', async () => {
    await cutShortEverywhere(
      (stage) => stage.controller.deleteTopics([{ name: 'a' }]),
      async ({ image }) => expect([image.topics.size, image.deletions.size]).toEqual([0, 1]),
    );
  });

  test('a broker that crashed ends up out of every ISR', async () => {
    await cutShortEverywhere(
      (stage) => stage.startAfterCrash(1),
      async ({ topic }) => expect(topic.partitions).toMatchObject(Array(PARTITION_COUNT).fill({ leader: 2, isr: [2] })),
    );
  });

  test('a broker that restarted leads nothing at its old epoch', async () => {
    await cutShortEverywhere(
      (stage) => stage.start(1),
      async ({ topic }) => expect(topic.partitions.filter(({ leaderEpoch }) => leaderEpoch === 0)).toEqual([]),
    );
  });
});

test('a disk that fills between two writes of a change leaves its outcome open, and the same controller tidies up', async () => {
  const stage = await Stage.with([[1]]);
  Object.assign(withFaults(stage.office.session), { maxWriteBytes: 800, fates: ['works', 'full'] });
  const create = () => stage.controller.createTopics([newTopic('b', PARTITION_COUNT)], false);
  expect(await create()).toMatchObject([{ errorMessage: expect.stringContaining('may or may not') }]);
  expect(codes(await create())).toEqual([ErrorCode.NONE]);
});

test('a store that takes a change in one write gets it in one, however large', async () => {
  const { controller, session } = await clusterOf(1);
  const write = vi.spyOn(session, 'write');
  await controller.createTopics([newTopic('x'.repeat(249), 3000)], false);
  expect(write).toHaveBeenCalledTimes(1);
});

test(
  "elections in the largest cluster let other work run, and fit ZooKeeper's limit",
  { timeout: 120_000 },
  async () => {
    const stage = await Stage.with([[1, 2]]);
    withFaults(stage.office.session).maxWriteBytes = MAX_REQUEST_BYTES;
    await stage.kill(3, 4, 5);
    for (let index = 0; index < 10; index++) {
      await stage.controller.createTopics(
        [newTopic(`t${index}`, index ? 10_000 : 9999, { replicationFactor: 3 })],
        false,
      );
    }
    const turns = vi.spyOn(stage.office.clock, 'nextTurn');
    await stage.kill(1);
    await expect.poll(() => stage.image.brokers.has(1)).toBe(false);
    expect(turns.mock.calls.length).toBeGreaterThan(10);
    const partitions = [...stage.image.topics.values()].flatMap((topic) => topic.partitions);
    expect([partitions.length, partitions.filter(({ isr }) => isr.includes(1)).length]).toEqual([100_000, 0]);
  },
);

describe('limits that keep a node or a listing within one reply', () => {
  test('the names of all topics', async () => {
    const { controller } = await clusterOf(1);
    const fitting = Math.floor(MAX_LISTED_BYTES / (249 + 4));
    const topics = Array.from({ length: fitting + 1 }, (_, index) => newTopic(`${index}`.padEnd(249, 'x')));
    expect(codes(await controller.createTopics(topics, false)).slice(-2)).toEqual([0, ErrorCode.POLICY_VIOLATION]);
    await controller.deleteTopics(topics.slice(0, 1));
    expect(codes(await controller.createTopics(topics.slice(-1), false))).toEqual([0]);
  });

  test("one topic's settings, as escaped", async () => {
    const { controller } = await clusterOf(1);
    const names = ['retention.ms', 'segment.ms', 'flush.ms'];
    const configs = names.map((name) => ({ name, value: '1'.padEnd(32_000, '\v') }));
    expect(await controller.createTopics([newTopic('a', 1, { configs })], false)).toMatchObject([
      { errorCode: ErrorCode.INVALID_CONFIG, errorMessage: expect.stringContaining(`${MAX_CONFIG_NODE_BYTES}`) },
    ]);
  });

  test('the records of deletions, of which those that wait for absent brokers make room', async () => {
    const { controller, image } = await clusterOf(1);
    await controller.createTopics([newTopic('a'), newTopic('b')], false);
    const deletions = new Map(
      Array.from({ length: MAX_PENDING_DELETIONS }, (_, index) => {
        const id = `old-${index}`;
        return [id, { name: id, id, pendingBrokers: index === 7 ? [9] : [1, 9] }];
      }),
    );
    const { outcome, delta } = planTopicDeletion({ ...image(), deletions }, [{ name: 'a' }, { name: 'b' }]);
    expect(codes(outcome)).toEqual([0, ErrorCode.POLICY_VIOLATION]);
    expect(delta).toMatchObject([{ topicId: 'old-7', pendingBrokers: [] }, { type: 'topic-deleted' }]);
  });
});

describe('reading the cluster', () => {
  test('keeps many reads in flight, up to a bound', async () => {
    const { controller, outsider, image } = await clusterOf(1);
    const small = Array.from({ length: 600 }, (_, index) => newTopic(`t${index}`));
    await controller.createTopics([...small, newTopic('large', 1000)], false);
    let waiting: (() => void)[] = [];
    const read: MetadataSession['read'] = (path) =>
      new Promise<void>((resolve) => waiting.push(resolve)).then(() => outsider.read(path));
    const reading = readImage({ ...outsider, read });
    const readsPerRoundTrip: number[] = [];
    for (await settle(); waiting.length > 0; await settle()) {
      const answers = waiting;
      waiting = [];
      readsPerRoundTrip.push(answers.length);
      for (const answer of answers) answer();
    }
    expect(plain(await reading)).toEqual(plain(image()));
    expect(Math.max(...readsPerRoundTrip)).toBe(MAX_READS_IN_FLIGHT);
    expect(readsPerRoundTrip.length).toBeLessThan(20);
  });

  test('leaves out a topic that is deleted meanwhile, but takes a missing node for damage otherwise', async () => {
    const { controller, outsider } = await clusterOf(1);
    await controller.createTopics([newTopic('a'), newTopic('b')], false);
    const read: MetadataSession['read'] = async (path) => {
      if (path === '/brokers/topics/a/partitions/0/state') await controller.deleteTopics([{ name: 'a' }]);
      return outsider.read(path);
    };
    expect([...(await readImage({ ...outsider, read })).topics.keys()]).toEqual(['b']);
    await outsider.write([remove('/brokers/topics/b/partitions/0/state')]);
    await expect(readImage(outsider)).rejects.toMatchObject({ code: 'METADATA_UNUSABLE' });
  });
});
