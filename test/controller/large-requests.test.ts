import { expect, test } from 'vitest';
import { MAX_TOPIC_CONFIG_BYTES } from '../../src/controller/config-change';
import { TOPICS_PER_WRITE } from '../../src/controller/controller';
import type { ConfigEdit } from '../../src/controller/controller-api';
import { MAX_PARTITIONS_PER_REQUEST } from '../../src/controller/topics/partition-limits';
import { ErrorCode } from '../../src/protocol/error-codes';
import { newTopic } from '../support/test-cluster';
import { clusterOf, codes } from './controller-rig';

const namesOf = (count: number) => Array.from({ length: count }, (_, index) => `topic-${index}`);

test('many topics are created and deleted a slice at a time, and answered in order', async () => {
  const { controller, images } = await clusterOf(1);
  const names = namesOf(2 * TOPICS_PER_WRITE + 1);
  const created = await controller.createTopics(
    ['a.b', ...names, 'a_b'].map((name) => newTopic(name)),
    false,
  );
  expect(codes(created)).toEqual([
    ErrorCode.NONE,
    ...names.map(() => ErrorCode.NONE),
    ErrorCode.INVALID_TOPIC_EXCEPTION,
  ]);
  expect(await controller.deleteTopics(names.map((name) => ({ name })))).toMatchObject(names.map((name) => ({ name })));
  const slice = TOPICS_PER_WRITE;
  expect(images.map(({ topics }) => topics.size)).toEqual([0, slice, 2 * slice, 2 * slice + 2, slice + 2, 2, 1]);
});

test('topics that ask for no partition count towards the limit of a request', async () => {
  const { controller } = await clusterOf(1);
  const topics = namesOf(MAX_PARTITIONS_PER_REQUEST + 1).map((name) => newTopic(name, 0));
  expect(new Set(codes(await controller.createTopics(topics, true)))).toEqual(new Set([ErrorCode.POLICY_VIOLATION]));
});

test("topics' settings can't outgrow what the store can write and read again", async () => {
  const { controller } = await clusterOf(1);
  const padded = { name: 'retention.ms', value: '1'.padEnd(2 ** 15 - 'retention.ms'.length) };
  const names = namesOf(MAX_TOPIC_CONFIG_BYTES / 2 ** 15 + 1);
  const created = await controller.createTopics(
    names.map((name) => newTopic(name, 1, { configs: [padded] })),
    false,
  );
  expect(codes(created)).toEqual([...names.slice(1).map(() => ErrorCode.NONE), ErrorCode.POLICY_VIOLATION]);

  const replace = async (name: string, ...edits: ConfigEdit[]) =>
    codes([await controller.alterConfigs({ type: 'topic', name }, { replacesAll: true, edits }, false)])[0];
  const pad = (name: string) => replace(name, { operation: 'set', ...padded });
  await controller.createTopics([newTopic('a'), newTopic('b')], false);
  expect(await pad('a')).toBe(ErrorCode.POLICY_VIOLATION);
  await replace('topic-0');
  expect([await pad('a'), await pad('b')]).toEqual([ErrorCode.NONE, ErrorCode.POLICY_VIOLATION]);
  await controller.deleteTopics([{ name: 'topic-1' }]);
  expect(await pad('b')).toBe(ErrorCode.NONE);
});
