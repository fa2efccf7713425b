import { describe, expect, test } from 'vitest';
import { createPartitionsApi } from '../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { initProducerIdApi } from '../../src/protocol/apis/init-producer-id';
import { ErrorCode } from '../../src/protocol/error-codes';
import { newTopic } from '../support/test-cluster';
import { versionsOf } from '../support/all-apis';
import { topicRequests } from '../support/topic-requests';

const { INVALID_REQUEST, INVALID_PARTITIONS, INVALID_REPLICATION_FACTOR, INVALID_REPLICA_ASSIGNMENT, INVALID_CONFIG } =
  ErrorCode;
const outline = (replies: { name: string | null; errorCode: number }[]) =>
  replies.map(({ name, errorCode }) => [name, errorCode]);
const asked = (name: string, numPartitions = -1, replicationFactor = -1, rest = {}) => ({
  name,
  numPartitions,
  replicationFactor,
  ...rest,
});
const on = (...pairs: [number, number[]][]) => ({
  assignments: pairs.map(([partitionIndex, brokerIds]) => ({ partitionIndex, brokerIds })),
});
const setting = (name: string, value: string | null) => ({ configs: [{ name, value }] });

describe('CreateTopics', () => {
  test.each(versionsOf(createTopicsApi))(
    "version %i creates with the broker's defaults, and tells what it can",
    async (version) => {
      const { createTopics, cluster } = await topicRequests({ 'num.partitions': 3 });
      const [reply] = (await createTopics({ topics: [asked('a', -1, -1, setting('retention.ms', '5'))] }, version))
        .topics;
      const topic = cluster.image.topics.get('a')!;
      expect([topic.partitions.length, topic.configs.get('retention.ms')]).toEqual([3, '5']);
      expect(reply).toMatchObject({
        errorCode: 0,
        errorMessage: null,
        ...(version >= 7 && { topicId: topic.id }),
        ...(version >= 5 && {
          numPartitions: 3,
          replicationFactor: 1,
          configs: expect.arrayContaining([
            { name: 'retention.ms', value: '5', readOnly: false, configSource: 1, isSensitive: false },
            { name: 'cleanup.policy', value: 'delete', readOnly: false, configSource: 5, isSensitive: false },
          ]),
        }),
      });
    },
  );

  test.each<[string, ReturnType<typeof asked>, number]>([
    ['no partitions', asked('a', 0), INVALID_PARTITIONS],
    ['no replicas, before no partitions', asked('a', 0, 0), INVALID_REPLICATION_FACTOR],
    ['no partitions, before too many replicas', asked('a', -2, 2), INVALID_PARTITIONS],
    ['too many replicas', asked('a', 1, 2), INVALID_REPLICATION_FACTOR],
    ['an unknown setting, before no partitions', asked('a', 0, 1, setting('nope', '1')), INVALID_CONFIG],
    ['a null value', asked('a', 1, 1, setting('retention.ms', null)), INVALID_CONFIG],
    [
      'a name in use, before a null value',
      asked('taken', 0, 1, setting('retention.ms', null)),
      ErrorCode.TOPIC_ALREADY_EXISTS,
    ],
    ['a reserved name', asked('__cluster_metadata'), INVALID_REQUEST],
    ['a count beside assignments', asked('a', 1, -1, on([0, [1]])), INVALID_REQUEST],
    ['a factor beside assignments', asked('a', -1, 1, on([0, [1]])), INVALID_REQUEST],
    ['a gap in the assignments', asked('a', -1, -1, on([1, [1]])), INVALID_REPLICA_ASSIGNMENT],
    ['a partition assigned twice', asked('a', -1, -1, on([0, [1]], [0, [1]])), INVALID_REPLICA_ASSIGNMENT],
    ['an empty assignment', asked('a', -1, -1, on([0, []])), INVALID_REPLICA_ASSIGNMENT],
    ['a broker assigned twice', asked('a', -1, -1, on([0, [1, 1]])), INVALID_REPLICA_ASSIGNMENT],
    ['an unknown broker', asked('a', -1, -1, on([0, [2]])), INVALID_REPLICA_ASSIGNMENT],
  ])('%s refuses that topic alone', async (_, topic, errorCode) => {
    const { createTopics, controller, cluster } = await topicRequests();
    await controller.createTopics([newTopic('taken')], false);
    const { topics } = await createTopics({ topics: [asked('good', -1, -1, on([1, [1]], [0, [1]])), topic] });
    expect(topics).toMatchObject([
      { errorCode: 0, numPartitions: 2 },
      { name: topic.name, errorCode, errorMessage: expect.stringMatching(/\w/), numPartitions: -1, configs: [] },
    ]);
    expect([...cluster.image.topics.keys()]).toEqual(['taken', 'good']);
  });

  test('a repeated name is answered once, and neither it nor a validated one is created', async () => {
    const { createTopics, cluster } = await topicRequests();
    expect(outline((await createTopics({ topics: [asked('a'), asked('a')] })).topics)).toEqual([
      ['a', INVALID_REQUEST],
    ]);
    expect((await createTopics({ topics: [asked('b', 2)], validateOnly: true })).topics).toMatchObject([
      { errorCode: 0, numPartitions: 2 },
    ]);
    expect(cluster.image.topics.size).toBe(0);
  });
});

describe('DeleteTopics', () => {
  test.each(versionsOf(deleteTopicsApi))('version %i deletes by name, but not what is named twice', async (version) => {
    const { deleteTopics, controller, cluster } = await topicRequests();
    await controller.createTopics([newTopic('a'), newTopic('twice')], false);
    const names = ['a', 'twice', 'nope', 'twice'];
    const request = version >= 6 ? { topics: names.map((name) => ({ name })) } : { topicNames: names };
    expect(outline((await deleteTopics(request, version)).responses)).toEqual([
      ['twice', INVALID_REQUEST],
      ['a', 0],
      ['nope', ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
    ]);
    expect([...cluster.image.topics.keys()]).toEqual(['twice']);
  });

  test('a topic is deleted by id, unless the request is unclear about it', async () => {
    const { deleteTopics, controller, cluster } = await topicRequests();
    await controller.createTopics(
      ['a', 'b', 'c', 'd'].map((name) => newTopic(name)),
      false,
    );
    const [a, b, c, d] = cluster.image.topicsById.keys();
    const unknown = 'BBBBBBBBBBBBBBBBBBBBBA';
    const topics = [
      {},
      { name: 'a', topicId: a },
      { name: 'b' },
      ...[b, c, c, d, unknown].map((topicId) => ({ topicId })),
    ];
    expect((await deleteTopics({ topics })).responses).toMatchObject([
      { name: null, errorCode: INVALID_REQUEST },
      { name: 'a', topicId: a, errorCode: INVALID_REQUEST },
      { name: null, topicId: c, errorCode: INVALID_REQUEST },
      { name: 'b', topicId: b, errorCode: INVALID_REQUEST },
      { name: 'd', topicId: d, errorCode: 0, errorMessage: null },
      { name: null, topicId: unknown, errorCode: ErrorCode.UNKNOWN_TOPIC_ID },
    ]);
    expect([...cluster.image.topics.keys()]).toEqual(['a', 'b', 'c']);
  });

  test('delete.topic.enable=false refuses in the words that the version knows', async () => {
    const { deleteTopics, controller, cluster } = await topicRequests({ 'delete.topic.enable': false });
    await controller.createTopics([newTopic('a')], false);
    expect(outline((await deleteTopics({ topicNames: ['a'] }, 2)).responses)).toEqual([['a', INVALID_REQUEST]]);
    expect(outline((await deleteTopics({ topicNames: ['a'] }, 3)).responses)).toEqual([
      ['a', ErrorCode.TOPIC_DELETION_DISABLED],
    ]);
    expect(cluster.image.topics.size).toBe(1);
  });
});

describe('CreatePartitions', () => {
  const growth = (name: string, count: number, replicas?: number[][]) => ({
    name,
    count,
    assignments: replicas?.map((brokerIds) => ({ brokerIds })) ?? null,
  });

  test.each(versionsOf(createPartitionsApi))('version %i grows a topic, and never shrinks one', async (version) => {
    const { createPartitions, controller, cluster } = await topicRequests();
    const cases: [ReturnType<typeof growth>, number][] = [
      [growth('placed', 4), 0],
      [growth('assigned', 3, [[1]]), 0],
      [growth('same', 2), INVALID_PARTITIONS],
      [growth('fewer', 1), INVALID_PARTITIONS],
      [growth('too-few-assigned', 3, []), INVALID_REPLICA_ASSIGNMENT],
      [growth('unknown-broker', 3, [[2]]), INVALID_REPLICA_ASSIGNMENT],
    ];
    await controller.createTopics([...cases.map(([{ name }]) => newTopic(name, 2)), newTopic('twice', 2)], false);
    const topics = [...cases.map(([each]) => each), growth('nope', 3), growth('twice', 3), growth('twice', 3)];
    const sizes = () => [...cluster.image.topics.values()].map(({ partitions }) => partitions.length);
    for (const validateOnly of [true, false]) {
      expect(sizes()).toEqual(Array(7).fill(2));
      expect(outline((await createPartitions({ topics, validateOnly }, version)).results)).toEqual([
        ['twice', INVALID_REQUEST],
        ...cases.map(([{ name }, errorCode]) => [name, errorCode]),
        ['nope', ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
      ]);
    }
    expect(sizes()).toEqual([4, 3, 2, 2, 2, 2, 2]);
  });
});

describe('InitProducerId', () => {
  test.each(versionsOf(initProducerIdApi))('version %i gives each idempotent producer a new id', async (version) => {
    const { initProducerId } = await topicRequests();
    const answer = async (transactionalId: string | null) => {
      const { errorCode, producerId, producerEpoch } = await initProducerId({ transactionalId }, version);
      return [errorCode, producerId, producerEpoch];
    };
    expect([await answer(null), await answer(null)]).toEqual([
      [0, 0, 0],
      [0, 1, 0],
    ]);
    expect(await answer('')).toEqual([INVALID_REQUEST, -1, -1]);
    expect(await answer('payments')).toEqual([ErrorCode.NOT_COORDINATOR, -1, -1]);
  });

  test('a producer at the last epoch gets a new id, and half an identity is invalid', async () => {
    const { initProducerId } = await topicRequests();
    const { producerId } = await initProducerId({ transactionalId: null });
    expect(await initProducerId({ transactionalId: null, producerId, producerEpoch: 32_767 })).toMatchObject({
      producerId: producerId + 1,
      producerEpoch: 0,
    });
    expect(await initProducerId({ transactionalId: null, producerId })).toMatchObject({ errorCode: INVALID_REQUEST });
  });
});

test('a full disk gives errors that each version knows, and they pass when there is room', async () => {
  const { createTopics, deleteTopics, initProducerId, controller, disk } = await topicRequests();
  await controller.createTopics([newTopic('a')], false);
  const create = async (version: number) =>
    (await createTopics({ topics: [asked('b')] }, version)).topics[0]!.errorCode;
  const remove = async (version: number) =>
    (await deleteTopics({ topicNames: ['a'] }, version)).responses[0]!.errorCode;
  const init = async () => (await initProducerId({ transactionalId: null })).errorCode;
  const { UNKNOWN_SERVER_ERROR, KAFKA_STORAGE_ERROR, COORDINATOR_LOAD_IN_PROGRESS } = ErrorCode;
  disk.capacityBytes = disk.usedBytes;
  expect([await create(2), await remove(1)]).toEqual([UNKNOWN_SERVER_ERROR, UNKNOWN_SERVER_ERROR]);
  expect([await create(3), await remove(2), await init()]).toEqual([
    KAFKA_STORAGE_ERROR,
    KAFKA_STORAGE_ERROR,
    COORDINATOR_LOAD_IN_PROGRESS,
  ]);
  disk.capacityBytes = Infinity;
  expect([await create(3), await remove(2), await init()]).toEqual([0, 0, 0]);
});
