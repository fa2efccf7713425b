import { describe, expect, test, vi } from 'vitest';
import type { CreatedTopic } from '../../src/controller/controller-api';
import { MAX_PARTITIONS, MAX_PARTITIONS_PER_REQUEST } from '../../src/controller/topics/partition-limits';
import { TopicCensus } from '../../src/controller/topics/topic-census';
import { planTopicCreation } from '../../src/controller/topics/topic-creation';
import { planTopicGrowth } from '../../src/controller/topics/topic-growth';
import { MAX_QUEUED_OPERATIONS } from '../../src/controller/work-queue';
import { readImage } from '../../src/metadata/image-reader';
import { ErrorCode } from '../../src/protocol/error-codes';
import { seededRandom } from '../support/seeded-random';
import { newTopic, PLAIN_RULES } from '../support/test-cluster';
import { assigned, clusterOf, codes, stateOf } from './controller-rig';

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
