import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import type { ConfigEdit, ConfigResource, CreatedTopic } from '../../src/controller/controller-api';
import { MAX_PARTITIONS, MAX_PARTITIONS_PER_REQUEST } from '../../src/controller/topics/partition-limits';
import { TopicCensus } from '../../src/controller/topics/topic-census';
import { planTopicCreation } from '../../src/controller/topics/topic-creation';
import { planTopicGrowth } from '../../src/controller/topics/topic-growth';
import { MAX_QUEUED_OPERATIONS } from '../../src/controller/work-queue';
import { readImage, readStoredImage } from '../../src/metadata/image-reader';
import { ErrorCode } from '../../src/protocol/error-codes';
import { remove } from '../support/metadata-store-contract';
import { seededRandom } from '../support/seeded-random';
import { newTopic, PLAIN_RULES } from '../support/test-cluster';
import { assigned, clusterOf, codes, plain, startController, stateOf } from './controller-rig';

describe('the seat', () => {
  test('a second controller loses the election', async () => {
    const { store } = await clusterOf(1);
    await expect(startController(store, 2)).rejects.toMatchObject({ fault: 'conflict' });
  });

  test('a new controller reads the cluster again only if another could have changed it', async () => {
    const { store, outsider, controller, session } = await clusterOf(1);
    const whileSeated = await readStoredImage(outsider);
    await controller.createTopics([newTopic('first')], false);
    await session.close();

    const beforeAnotherTerm = await readStoredImage(outsider);
    const second = await startController(store, 2, whileSeated);
    expect([...second.image().topics.keys()]).toEqual(['first']);
    await second.controller.createTopics([newTopic('second')], false);
    await second.session.close();

    const third = await startController(store, 3, beforeAnotherTerm);
    expect([...third.image().topics.keys()]).toEqual(['first', 'second']);
    await third.session.close();

    const current = await readStoredImage(outsider);
    const fourth = await startController(store, 4, current);
    expect(fourth.image().topics).toBe(current.image.topics);
    expect(fourth.image()).toMatchObject({ controllerId: 4, brokers: { size: 1 } });
  });

  test('a deposed controller can write nothing', async () => {
    const { store, outsider, controller, image } = await clusterOf(1);
    await controller.createTopics([newTopic('old')], false);
    await outsider.write([remove('/controller')]);
    await controller.close();
    const deposed = await startController(store, 2);
    await outsider.write([remove('/controller')]);
    await startController(store, 3);
    const outcomes = [
      ...(await deposed.controller.createTopics([newTopic('new')], false)),
      ...(await deposed.controller.deleteTopics([{ name: 'old' }])),
      await deposed.controller.allocateProducerIds(),
    ];
    expect(codes(outcomes)).toEqual(Array(3).fill(ErrorCode.NOT_CONTROLLER));
    expect((await readImage(outsider)).topics).toEqual(new Map(image().topics));
  });

  test('operations run one at a time, and those beyond the bound are turned away', async () => {
    const { controller } = await clusterOf(1);
    const calls = Array.from({ length: MAX_QUEUED_OPERATIONS + 1 }, () =>
      controller.createTopics([newTopic('a')], false),
    );
    expect(codes((await Promise.all(calls)).flat())).toEqual([
      ErrorCode.NONE,
      ...Array(MAX_QUEUED_OPERATIONS - 1).fill(ErrorCode.TOPIC_ALREADY_EXISTS),
      ErrorCode.REQUEST_TIMED_OUT,
    ]);
    expect(codes(await controller.createTopics([newTopic('b')], false))).toEqual([ErrorCode.NONE]);
  });
});

describe('topics', () => {
  test('topics of one partition go to each broker in turn', async () => {
    const { controller, partitionsOf } = await clusterOf(3);
    await controller.createTopics([newTopic('a'), newTopic('b')], false);
    await controller.createTopics([newTopic('c')], false);
    expect(['a', 'b', 'c'].map((name) => partitionsOf(name)[0]!.leader)).toEqual([1, 2, 3]);
  });

  test('more replicas than brokers, and assignments of uneven length, are refused', async () => {
    const { controller } = await clusterOf(3);
    const topics = [3, 4].map((replicationFactor) => newTopic(`rf${replicationFactor}`, 1, { replicationFactor }));
    expect(codes(await controller.createTopics([...topics, assigned('uneven', [1, 2], [3])], false))).toEqual([
      ErrorCode.NONE,
      ErrorCode.INVALID_REPLICATION_FACTOR,
      ErrorCode.INVALID_REPLICA_ASSIGNMENT,
    ]);
  });

  test.each(['', '.', '..', '../up', 'a/b', 'a\\b', 'a b', 'a\n', 'a\0', 'é', 'x'.repeat(250)])(
    'no topic can be named %j',
    async (name) => {
      const { controller } = await clusterOf(1);
      expect(codes(await controller.createTopics([newTopic(name)], false))).toEqual([
        ErrorCode.INVALID_TOPIC_EXCEPTION,
      ]);
    },
  );

  test('odd but legal names are stored and read back', async () => {
    const { controller, outsider } = await clusterOf(1);
    const names = ['...', '-', '__proto__', 'partitions', 'x'.repeat(249), 'Orders', 'orders'];
    await controller.createTopics(
      names.map((name) => newTopic(name)),
      false,
    );
    expect([...(await readImage(outsider)).topics.keys()]).toEqual(names);
  });

  test('"." and "_" collide, within a request too, until the first topic is deleted', async () => {
    const { controller } = await clusterOf(1);
    const invalid = ErrorCode.INVALID_TOPIC_EXCEPTION;
    expect(codes(await controller.createTopics([newTopic('a.b'), newTopic('a_b')], false))).toEqual([0, invalid]);
    expect(codes(await controller.createTopics([newTopic('a_b')], false))).toEqual([invalid]);
    await controller.deleteTopics([{ name: 'a.b' }]);
    expect(codes(await controller.createTopics([newTopic('a_b')], false))).toEqual([0]);
  });

  test('one request adds a bounded number of partitions, which a negative count does not offset', async () => {
    const { controller } = await clusterOf(1);
    const tooMany = ErrorCode.POLICY_VIOLATION;
    const atLimit = newTopic('a', MAX_PARTITIONS_PER_REQUEST);
    expect(codes(await controller.createTopics([atLimit], true))).toEqual([0]);
    const overLimit = [atLimit, newTopic('b'), newTopic('c', -5)];
    expect(codes(await controller.createTopics(overLimit, true))).toEqual([tooMany, tooMany, tooMany]);
    await controller.createTopics([newTopic('a')], false);
    const growTo = (partitionCount: number) =>
      controller.createPartitions([{ name: 'a', partitionCount, assignments: null }], true);
    expect(codes(await growTo(MAX_PARTITIONS_PER_REQUEST + 1))).toEqual([0]);
    expect(codes(await growTo(2 ** 31 - 1))).toEqual([tooMany]);
  });

  test('the cluster has a bounded number of partitions, and a deletion frees its share', async () => {
    const { controller, image: current, partitionsOf } = await clusterOf(1);
    await controller.createTopics([newTopic('huge')], false);
    const huge = {
      ...current().topics.get('huge')!,
      partitions: Array(MAX_PARTITIONS - 2).fill(partitionsOf('huge')[0]),
    };
    const image = { ...current(), topics: new Map([['huge', huge]]), topicsById: new Map([[huge.id, huge]]) };
    const census = new TopicCensus(image, false);
    const state = { ...stateOf(image), census };
    const create = () =>
      codes(
        planTopicCreation(state, [newTopic('a', 2), newTopic('b')], PLAIN_RULES.configRules, seededRandom(1)).outcome,
      );
    const growTo = (partitionCount: number) =>
      planTopicGrowth(state, [{ name: 'huge', partitionCount, assignments: null }]);
    expect(create()).toEqual([0, ErrorCode.POLICY_VIOLATION]);
    expect(codes(growTo(MAX_PARTITIONS + 1).outcome)).toEqual([ErrorCode.POLICY_VIOLATION]);
    census.update(image, growTo(MAX_PARTITIONS).delta);
    expect(create()).toEqual([ErrorCode.POLICY_VIOLATION, ErrorCode.POLICY_VIOLATION]);
    census.update(image, [{ type: 'topic-deleted', topicId: huge.id, pendingBrokers: [1] }]);
    expect(create()).toEqual([0, 0]);
  });

  test.each(['__consumer_offsets', '__transaction_state'])('%s can neither grow nor expire', async (name) => {
    const { controller } = await clusterOf(1);
    await controller.createTopics(
      [newTopic(name, 1, { configs: [{ name: 'cleanup.policy', value: 'compact' }] })],
      false,
    );
    const reset = await controller.alterConfigs({ type: 'topic', name }, { replacesAll: true, edits: [] }, false);
    expect(reset?.errorMessage).toContain('must keep cleanup.policy=compact');
    const growth = { name, partitionCount: 2, assignments: null };
    expect(codes(await controller.createPartitions([growth], false))).toEqual([ErrorCode.INVALID_PARTITIONS]);
  });

  test('a change leaves the image before it alone, and shares what it did not touch', async () => {
    const { controller, image } = await clusterOf(1);
    await controller.createTopics([newTopic('a'), newTopic('b')], false);
    const before = image();
    await controller.createPartitions([{ name: 'a', partitionCount: 2, assignments: null }], false);
    expect([before, image()].map(({ topics }) => topics.get('a')!.partitions.length)).toEqual([1, 2]);
    expect(image().topics.get('b')).toBe(before.topics.get('b'));
    expect(image().topics.get('a')!.configs).toBe(before.topics.get('a')!.configs);
    expect(image().topicsById.get(before.topics.get('a')!.id)).toBe(image().topics.get('a'));
  });

  test('a deletion stays until each broker with a replica confirms it, and the name is free at once', async () => {
    const { controller, image } = await clusterOf(3);
    const [{ id }] = (await controller.createTopics([assigned('a', [1], [3])], false)) as [CreatedTopic];
    await controller.deleteTopics([{ id }]);
    await controller.createTopics([newTopic('a')], false);
    const newId = image().topics.get('a')!.id;
    expect([...image().topicsById.keys()]).toEqual([newId]);
    expect(image().deletions.get(id)).toEqual({ name: 'a', id, pendingBrokers: [1, 3] });
    for (const brokerId of [1, 1, 2]) await controller.confirmDeletion(brokerId, id);
    expect(image().deletions.get(id)!.pendingBrokers).toEqual([3]);
    for (const topicId of [id, id, newId]) expect(await controller.confirmDeletion(3, topicId)).toBeUndefined();
    expect([image().deletions.size, image().topics.size]).toEqual([0, 1]);
  });

  test('more confirmations than the queue holds go in one write', async () => {
    const { controller, image, session } = await clusterOf(1);
    const topics = Array.from({ length: MAX_QUEUED_OPERATIONS + 1 }, (_, index) => newTopic(`t${index}`));
    await controller.createTopics(topics, false);
    await controller.deleteTopics(topics);
    const write = vi.spyOn(session, 'write');
    await Promise.all([...image().deletions.keys()].map((id) => controller.confirmDeletion(1, id)));
    expect(image().deletions.size).toBe(0);
    expect(write).toHaveBeenCalledTimes(1);
  });
});

describe('settings', () => {
  const topic: ConfigResource = { type: 'topic', name: 'a' };
  const setTo = (name: string, value: string): ConfigEdit => ({ operation: 'set', name, value });

  async function withTopic() {
    const cluster = await clusterOf(1);
    await cluster.controller.createTopics(
      [newTopic('a', 1, { configs: [{ name: 'retention.ms', value: '5' }] })],
      false,
    );
    return {
      ...cluster,
      edit: (edit: ConfigEdit, resource = topic) =>
        cluster.controller.alterConfigs(resource, { replacesAll: false, edits: [edit] }, false),
      configs: () => Object.fromEntries(cluster.image().topics.get('a')!.configs),
    };
  }

  test('edits made at the same time all take effect, and a replacement drops the rest', async () => {
    const { controller, edit, configs } = await withTopic();
    await Promise.all([
      edit(setTo('segment.ms', '7')),
      edit({ operation: 'delete', name: 'retention.ms' }),
      edit(setTo('flush.ms', '9')),
    ]);
    expect(configs()).toEqual({ 'segment.ms': '7', 'flush.ms': '9' });
    await controller.alterConfigs(topic, { replacesAll: true, edits: [setTo('flush.ms', '1')] }, false);
    expect(configs()).toEqual({ 'flush.ms': '1' });
  });

  test('a list grows from its default, without repeats, and shrinks', async () => {
    const { edit, configs } = await withTopic();
    await edit({ operation: 'append', name: 'cleanup.policy', value: 'compact, compact' });
    expect(configs()['cleanup.policy']).toBe('delete,compact');
    await edit({ operation: 'subtract', name: 'cleanup.policy', value: 'delete' });
    expect(configs()['cleanup.policy']).toBe('compact');
  });

  test('what is refused, only validated or no change makes no new image', async () => {
    const { controller, edit, images } = await withTopic();
    const imageCount = images.length;
    const replicas = Array.from({ length: 6000 }, (_, index) => `${index}:1`).join(',');
    const outcomes = [
      await edit(setTo('retention.ms', 'soon')),
      await edit({ operation: 'append', name: 'retention.ms', value: '1' }),
      await edit({ operation: 'append', name: 'leader.replication.throttled.replicas', value: replicas }),
      await edit(setTo('retention.ms', '1'), { type: 'topic', name: 'missing' }),
      await edit(setTo('log.retention.ms', '1'), { type: 'broker', name: '../1' }),
      await controller.alterConfigs(topic, { replacesAll: true, edits: [] }, true),
      await edit(setTo('retention.ms', '5')),
    ];
    const { INVALID_CONFIG, UNKNOWN_TOPIC_OR_PARTITION, INVALID_REQUEST } = ErrorCode;
    expect(codes(outcomes)).toEqual([
      ...Array(3).fill(INVALID_CONFIG),
      UNKNOWN_TOPIC_OR_PARTITION,
      INVALID_REQUEST,
      0,
      0,
    ]);
    expect(outcomes[2]!.errorMessage).toContain('32767 bytes');
    expect(images).toHaveLength(imageCount);
  });

  test("a broker's overrides are kept apart from the defaults of all brokers", async () => {
    const { edit, image } = await withTopic();
    await edit(setTo('log.retention.ms', '1'), { type: 'broker', name: '1' });
    await edit(setTo('log.retention.ms', '2'), { type: 'broker', name: '' });
    expect(['1', ''].map((name) => image().brokerConfigs.get(name)!.get('log.retention.ms'))).toEqual(['1', '2']);
  });
});

test('after any run of operations, the image is what the store holds', async () => {
  const name = fc.constantFrom('a', 'b', 'c.d', 'c_d');
  const upTo = (max: number) => fc.integer({ min: 1, max });
  const step = fc.record({
    kind: fc.nat(5),
    names: fc.array(name, { minLength: 1, maxLength: 3 }),
    n: upTo(12),
    id: upTo(2),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      const { controller, image, outsider } = await clusterOf(2);
      for (const { kind, names, n, id } of steps) {
        const alter = (resource: ConfigResource, setting: string) =>
          controller.alterConfigs(
            resource,
            { replacesAll: true, edits: n % 3 ? [{ operation: 'set', name: setting, value: `${n}` }] : [] },
            false,
          );
        const operations = [
          () =>
            controller.createTopics(
              names.map((each) => newTopic(each, n, { replicationFactor: id })),
              false,
            ),
          () => controller.deleteTopics(names.map((each) => ({ name: each }))),
          () =>
            controller.createPartitions(
              names.map((each) => ({ name: each, partitionCount: n, assignments: null })),
              false,
            ),
          () => alter({ type: 'topic', name: names[0]! }, 'retention.ms'),
          () => alter({ type: 'broker', name: id === 1 ? '1' : '' }, 'log.retention.ms'),
          () => Promise.all([...image().deletions.keys()].map((topicId) => controller.confirmDeletion(id, topicId))),
        ];
        expect(codes([await operations[kind]!()].flat())).not.toContain(ErrorCode.NOT_CONTROLLER);
        expect(plain(await readImage(outsider))).toEqual(plain(image()));
      }
    }),
    { seed: 5, numRuns: 40 },
  );
});
