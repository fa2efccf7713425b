import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { ConfigEdit, ConfigResource } from '../../src/controller/controller-api';
import { MAX_QUEUED_OPERATIONS } from '../../src/controller/work-queue';
import { readImage, readStoredImage } from '../../src/metadata/image-reader';
import { ErrorCode } from '../../src/protocol/error-codes';
import { remove } from '../support/metadata-store-contract';
import { newTopic } from '../support/test-cluster';
import { clusterOf, codes, plain, startController } from './controller-rig';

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
