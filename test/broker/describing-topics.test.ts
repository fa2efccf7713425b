import { describe, expect, test } from 'vitest';
import type { Settings } from '../../src/entry/broker-options';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { newTopic, registration } from '../support/test-cluster';
import { versionsOf } from '../support/all-apis';
import { topicRequests } from '../support/topic-requests';

const UNKNOWN_ID = 'BBBBBBBBBBBBBBBBBBBBBA';
const { UNKNOWN_TOPIC_OR_PARTITION: UNKNOWN, INVALID_TOPIC_EXCEPTION: INVALID_NAME, INVALID_REQUEST } = ErrorCode;
const named = (...names: (string | null)[]) => names.map((name) => ({ name: name as string }));
const outline = (reply: { topics: { name: string | null; errorCode: number; partitions: unknown[] }[] }) =>
  reply.topics.map(({ name, errorCode, partitions }) => [name, errorCode, partitions.length]);

async function withTopics(settings: Settings = {}) {
  const broker = await topicRequests(settings);
  await broker.controller.createTopics([newTopic('b', 2), newTopic('a', 3)], false);
  return { ...broker, idOf: (name: string) => broker.cluster.image.topics.get(name)!.id };
}

describe('Metadata', () => {
  test.each(versionsOf(metadataApi))(
    'version %i gives the broker, the leaders and an error for each bad name',
    async (version) => {
      const { metadata } = await withTopics({ 'auto.create.topics.enable': false });
      const reply = await metadata({ topics: named('nope', 'b', 'x/y', 'b') }, version);
      expect(reply.brokers).toEqual([{ nodeId: 1, host: 'broker-1', port: 9001, rack: null }]);
      expect(outline(reply)).toEqual([
        ['b', 0, 2],
        ['nope', UNKNOWN, 0],
        ['x/y', INVALID_NAME, 0],
      ]);
      expect(reply.topics[0]!.partitions[1]).toEqual({
        errorCode: 0,
        partitionIndex: 1,
        leaderId: 1,
        leaderEpoch: version >= 7 ? 0 : -1,
        replicaNodes: [1],
        isrNodes: [1],
        offlineReplicas: [],
      });
    },
  );

  test('null asks for all topics and an empty list for none, except in version 0', async () => {
    const { metadata, cluster } = await withTopics();
    expect(await metadata({ topics: [] })).toMatchObject({ topics: [], clusterId: cluster.clusterId, controllerId: 1 });
    expect((await metadata({ topics: null })).topics).toHaveLength(2);
    expect((await metadata({ topics: [] }, 0)).topics).toHaveLength(2);
  });

  test('ids win over names from version 12, and are invalid before it, as is a null name', async () => {
    const { metadata, idOf } = await withTopics();
    const topics = [{ name: 'b', topicId: idOf('a') }, { name: 'new' }, { name: null, topicId: UNKNOWN_ID }];
    const reply = await metadata({ topics }, 12);
    expect(outline(reply)).toEqual([
      [null, ErrorCode.UNKNOWN_TOPIC_ID, 0],
      ['a', 0, 3],
    ]);
    expect(reply.topics.map(({ topicId }) => topicId)).toEqual([UNKNOWN_ID, idOf('a')]);
    expect(outline(await metadata({ topics: topics.slice(0, 1) }, 11))).toEqual([['b', INVALID_REQUEST, 0]]);
    expect(outline(await metadata({ topics: named(null) }, 10))).toEqual([['', INVALID_REQUEST, 0]]);
    expect(await metadata({ topics: named(null) }, 13)).toMatchObject({ errorCode: -1, topics: [{ errorCode: -1 }] });
  });

  test('authorized operations are given only when asked for', async () => {
    const { metadata } = await withTopics();
    const operations = async (asked: boolean) => {
      const request = {
        topics: named('a'),
        includeClusterAuthorizedOperations: asked,
        includeTopicAuthorizedOperations: asked,
      };
      const reply = await metadata(request, 10);
      return [reply.clusterAuthorizedOperations, reply.topics[0]!.topicAuthorizedOperations];
    };
    expect(await operations(true)).toEqual([8096, 3576]);
    expect(await operations(false)).toEqual([-(2 ** 31), -(2 ** 31)]);
  });

  test('an offline log has no leader', async () => {
    const { metadata, describeTopicPartitions, parts, idOf } = await withTopics();
    parts.isOffline = (topicId, partition) => topicId === idOf('b') && partition === 1;
    const offline = { leaderId: -1, offlineReplicas: [1] };
    expect((await metadata({ topics: named('b') })).topics[0]!.partitions).toMatchObject([
      { errorCode: 0, leaderId: 1 },
      { errorCode: ErrorCode.LEADER_NOT_AVAILABLE, ...offline },
    ]);
    expect((await describeTopicPartitions({ topics: named('b') })).topics[0]!.partitions).toMatchObject([
      { leaderId: 1 },
      offline,
    ]);
  });

  test("a client gets its own listener's addresses, and for a wildcard the one that it came in on", async () => {
    const { metadata, describeCluster, parts, cluster } = await withTopics();
    const endpoints = [...registration(1).endpoints, { listenerName: 'OUTSIDE', host: '', port: 7 }];
    parts.cluster = { image: { ...cluster.image, brokers: new Map([[1, { id: 1, epoch: 1, rack: 'r', endpoints }]]) } };
    const address = { host: '192.0.2.1', port: 7, rack: 'r' };
    expect((await metadata({ topics: [] }, 13, 'OUTSIDE')).brokers).toEqual([{ nodeId: 1, ...address }]);
    expect((await describeCluster({}, 2, 'OUTSIDE')).brokers).toEqual([{ brokerId: 1, isFenced: false, ...address }]);
  });

  test('a leader without the listener is reported in the words that the version knows', async () => {
    const { metadata } = await withTopics();
    const errorIn = async (version: number) =>
      (await metadata({ topics: named('a') }, version, 'OTHER')).topics[0]!.partitions[0]!.errorCode;
    expect([await errorIn(5), await errorIn(6)]).toEqual([
      ErrorCode.LEADER_NOT_AVAILABLE,
      ErrorCode.LISTENER_NOT_FOUND,
    ]);
  });

  test('a replica that is down is listed as offline, and in version 0 left out', async () => {
    const { metadata, parts, cluster } = await withTopics();
    const partitions = [{ replicas: [1, 2], isr: [1, 2], offline: [], leader: 1, leaderEpoch: 0, partitionEpoch: 0 }];
    parts.cluster = {
      image: { ...cluster.image, topics: new Map([['a', { ...cluster.image.topics.get('a')!, partitions }]]) },
    };
    const partitionIn = async (version: number) =>
      (await metadata({ topics: named('a') }, version)).topics[0]!.partitions[0];
    expect(await partitionIn(5)).toMatchObject({ errorCode: 0, replicaNodes: [1, 2], offlineReplicas: [2] });
    expect(await partitionIn(0)).toMatchObject({
      errorCode: ErrorCode.REPLICA_NOT_AVAILABLE,
      replicaNodes: [1],
      isrNodes: [1],
    });
  });
});

describe('creation on demand', () => {
  test('clients that ask at once all get the new topic, unless they forbid creating it', async () => {
    const { metadata, logger } = await topicRequests({ 'num.partitions': 4 });
    logger.entries.length = 0;
    const topics = named('new');
    expect(outline(await metadata({ topics, allowAutoTopicCreation: false }))).toEqual([['new', UNKNOWN, 0]]);
    const replies = await Promise.all([metadata({ topics }), metadata({ topics }, 1)]);
    expect(replies.flatMap(outline)).toEqual([
      ['new', 0, 4],
      ['new', 0, 4],
    ]);
    expect(logger.entries).toEqual([]);
  });

  test('the offsets topic gets its own settings, and as many replicas as there are brokers', async () => {
    const { metadata, cluster } = await topicRequests({
      'offsets.topic.num.partitions': 7,
      'offsets.topic.segment.bytes': 2_000_000,
    });
    expect((await metadata({ topics: named('__consumer_offsets') })).topics).toMatchObject([{ isInternal: true }]);
    const { partitions, configs } = cluster.image.topics.get('__consumer_offsets')!;
    expect(partitions.map(({ replicas }) => replicas)).toEqual(Array(7).fill([1]));
    expect(Object.fromEntries(configs)).toEqual({
      'cleanup.policy': 'compact',
      'compression.type': 'producer',
      'segment.bytes': '2000000',
    });
  });

  test('reserved and illegal names are not created', async () => {
    const { metadata, cluster } = await topicRequests();
    const reply = await metadata({ topics: named('__share_group_state', '__cluster_metadata', '..') });
    expect(reply.topics.map(({ errorCode }) => errorCode)).toEqual([UNKNOWN, UNKNOWN, INVALID_NAME]);
    expect(cluster.image.topics.size).toBe(0);
  });

  test('a topic that cannot be created is unknown, and the cause is logged once', async () => {
    const { metadata, logger } = await topicRequests({ 'default.replication.factor': 3 });
    logger.entries.length = 0;
    for (const name of ['a', 'a', 'b'])
      expect(outline(await metadata({ topics: named(name) }))).toEqual([[name, UNKNOWN, 0]]);
    expect(logger.entries).toMatchObject([
      { level: 'warn', fields: { topic: 'a', cause: expect.stringContaining('replication') } },
    ]);
  });

  test('what is too much for one request is created when the client asks again', async () => {
    const { metadata } = await topicRequests({ 'num.partitions': 5001 });
    expect(outline(await metadata({ topics: named('a', 'b') }))).toEqual([
      ['a', 0, 5001],
      ['b', UNKNOWN, 0],
    ]);
    expect(outline(await metadata({ topics: named('a', 'b') }))).toEqual([
      ['a', 0, 5001],
      ['b', 0, 5001],
    ]);
  });
});

describe('DescribeTopicPartitions', () => {
  test.each([1, 2, 3, 4, 5])(
    'pages of %i give each partition once, in order of name',
    async (responsePartitionLimit) => {
      const { describeTopicPartitions } = await withTopics();
      const pages: string[][] = [];
      let cursor: { topicName: string; partitionIndex: number } | null = null;
      do {
        const reply = await describeTopicPartitions({ topics: [], cursor, responsePartitionLimit });
        pages.push(
          reply.topics.flatMap(({ name, partitions }) => partitions.map((each) => `${name}${each.partitionIndex}`)),
        );
        cursor = reply.nextCursor;
      } while (cursor !== null);
      expect(pages.flat()).toEqual(['a0', 'a1', 'a2', 'b0', 'b1']);
      expect(pages).toHaveLength(Math.ceil(5 / responsePartitionLimit));
    },
  );

  test("a page has at least one partition, and at most the broker's limit", async () => {
    const { describeTopicPartitions } = await withTopics({ 'max.request.partition.size.limit': 2 });
    expect(outline(await describeTopicPartitions({ responsePartitionLimit: -1 }))).toEqual([['a', 0, 1]]);
    expect(outline(await describeTopicPartitions({ responsePartitionLimit: 100 }))).toEqual([['a', 0, 2]]);
  });

  test('missing topics get errors and are not created, and a cursor may point past the end', async () => {
    const { describeTopicPartitions } = await withTopics();
    const cursor = { topicName: 'a', partitionIndex: 2 ** 31 - 1 };
    expect(outline(await describeTopicPartitions({ topics: named('x/y', 'nope', 'b', 'a', 'b'), cursor }))).toEqual([
      ['a', 0, 0],
      ['b', 0, 2],
      ['nope', UNKNOWN, 0],
      ['x/y', INVALID_NAME, 0],
    ]);
  });

  test.each([
    { topicName: 'b', partitionIndex: 0 },
    { topicName: 'a', partitionIndex: -1 },
  ])('the cursor %j is invalid', async (cursor) => {
    const { describeTopicPartitions } = await withTopics();
    expect(outline(await describeTopicPartitions({ topics: named('a'), cursor }))).toEqual([['a', INVALID_REQUEST, 0]]);
  });
});

test('DescribeCluster describes brokers, and refuses other kinds of endpoint', async () => {
  const { describeCluster, cluster } = await topicRequests();
  expect(await describeCluster({ includeClusterAuthorizedOperations: true }, 0)).toMatchObject({
    errorCode: 0,
    clusterId: cluster.clusterId,
    controllerId: 1,
    clusterAuthorizedOperations: 8096,
  });
  expect(await describeCluster({ endpointType: 2 })).toMatchObject({
    errorCode: ErrorCode.MISMATCHED_ENDPOINT_TYPE,
    brokers: [],
  });
  expect(await describeCluster({ endpointType: 0 })).toMatchObject({ errorCode: ErrorCode.UNSUPPORTED_ENDPOINT_TYPE });
});
