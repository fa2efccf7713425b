import { ItemsError, outcomesOf } from '../../../../src/entry/client';
import { apiVersionsApi } from '../../../../src/protocol/apis/api-versions';
import { createPartitionsApi } from '../../../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { describeTopicPartitionsApi } from '../../../../src/protocol/apis/describe-topic-partitions';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { uniqueName, type StagedTest } from '../stage';
import { codesOf, loseNextReply, newTopic } from './admin-steps';

export function part(test: StagedTest) {
  test('a topic is created, described, grown and deleted, and each step shows at once', async ({ stage, expect }) => {
    const [admin, other] = [stage.client.admin(), stage.client.admin()];
    const cluster = await admin.describeCluster();
    expect(cluster.brokers.map(({ host, port }) => `${host}:${port}`)).toEqual(stage.bootstrapServers);
    expect(cluster).toMatchObject({ clusterId: expect.any(String), features: { 'transaction.version': 2 } });
    const { id } = cluster.brokers.at(-1)!;
    const topic = uniqueName('topic');

    const [created] = await admin.createTopics([{ topic, replicaAssignment: [[id], [id]] }]);
    expect(created).toEqual({ topic, topicId: expect.any(String), partitionCount: 2, replicationFactor: 1 });
    const listing = { topic, topicId: created.topicId, isInternal: false, partitionCount: 2 };
    const placed = {
      leader: id,
      leaderEpoch: 0,
      replicas: [id],
      isr: [id],
      elr: [],
      lastKnownElr: [],
      offlineReplicas: [],
    };
    const partitions = [0, 1].map((partition) => ({ topic, partition, ...placed }));
    expect(await other.describeTopics([topic])).toEqual([{ ...listing, partitions }]);
    expect(await other.listTopics()).toContainEqual(listing);

    await admin.createPartitions([{ topic, partitionCount: 3, replicaAssignment: [[id]] }]);
    expect((await other.describeTopics([topic]))[0].partitions[2]).toMatchObject({ leader: id });
    expect(await codesOf(admin.createPartitions([{ topic, partitionCount: 2 }]))).toEqual(['INVALID_PARTITIONS']);

    expect(await admin.deleteTopics([topic])).toEqual([{ topic }]);
    await expect(other.describeTopics([topic])).rejects.toMatchObject({ code: 'UNKNOWN_TOPIC_OR_PARTITION', topic });
    expect(await codesOf(admin.deleteTopics([topic]))).toEqual(['UNKNOWN_TOPIC_OR_PARTITION']);
  });

  test('when some items fail, the others are done, and the error has each outcome', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const [taken, fresh, wide] = [await newTopic(admin), uniqueName('topic'), uniqueName('topic')];
    const call = admin.createTopics([{ topic: fresh }, { topic: taken }, { topic: wide, replicationFactor: 9 }]);
    await expect(call).rejects.toBeInstanceOf(ItemsError);
    await expect(call).rejects.toMatchObject({ code: 'TOPIC_ALREADY_EXISTS', topic: taken, retriable: false });
    await expect(call).rejects.toThrow('2 of 3 items failed');
    expect(await outcomesOf(call)).toMatchObject([
      { ok: true, value: { topic: fresh, partitionCount: 1 } },
      { ok: false, item: taken, error: { code: 'TOPIC_ALREADY_EXISTS' } },
      { ok: false, item: wide, error: { code: 'INVALID_REPLICATION_FACTOR' } },
    ]);
    expect(await codesOf(admin.describeTopics([wide, fresh]))).toEqual(['UNKNOWN_TOPIC_OR_PARTITION', 'ok']);
  });

  test('validateOnly changes nothing', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const [topic, unmade] = [await newTopic(admin), uniqueName('topic')];
    const [checked] = await admin.createTopics([{ topic: unmade, partitionCount: 4 }], { validateOnly: true });
    expect(checked).toMatchObject({ topicId: null, partitionCount: 4 });
    await admin.createPartitions([{ topic, partitionCount: 4 }], { validateOnly: true });
    const described = await outcomesOf(admin.describeTopics([topic, unmade]));
    expect(described).toMatchObject([{ value: { partitionCount: 1 } }, { ok: false }]);
  });

  test('a change whose reply is lost succeeds, unless it would have failed anyway', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const admin = client.admin();
    const [old, topic] = [await newTopic(admin, 2), uniqueName('topic')];
    loseNextReply(proxy, createTopicsApi);
    expect(await outcomesOf(admin.createTopics([{ topic, partitionCount: 1 }, { topic: old }]))).toMatchObject([
      { value: { topic, topicId: expect.any(String), partitionCount: 1 } },
      { error: { code: 'TOPIC_ALREADY_EXISTS' } },
    ]);
    loseNextReply(proxy, createPartitionsApi);
    const growths = [topic, old].map((each) => ({ topic: each, partitionCount: 2 }));
    expect(await codesOf(admin.createPartitions(growths))).toEqual(['ok', 'INVALID_PARTITIONS']);

    loseNextReply(proxy, deleteTopicsApi, () => stage.client.admin().createTopics([{ topic, partitionCount: 3 }]));
    expect(await codesOf(admin.deleteTopics([topic, uniqueName('topic')]))).toEqual([
      'ok',
      'UNKNOWN_TOPIC_OR_PARTITION',
    ]);
    expect(await admin.describeTopics([topic])).toMatchObject([{ partitionCount: 3 }]);
  });

  test("another's topic of the same name isn't taken for ours after a lost request", async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const topic = uniqueName('topic');
    proxy.intercept(createTopicsApi, async () => {
      proxy.intercept(createTopicsApi);
      await stage.client.admin().createTopics([{ topic, partitionCount: 1 }]);
      return 'hang-up' as const;
    });
    expect(await codesOf(client.admin().createTopics([{ topic, partitionCount: 2 }]))).toEqual([
      'TOPIC_ALREADY_EXISTS',
    ]);
  });

  test('only the items that met a passing error are sent again', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const [first, second] = [uniqueName('topic'), uniqueName('topic')];
    proxy.intercept(createTopicsApi, () => {
      proxy.intercept(createTopicsApi);
      const refusals = { [first]: ErrorCode.POLICY_VIOLATION, [second]: ErrorCode.NOT_CONTROLLER };
      return { topics: Object.entries(refusals).map(([name, errorCode]) => ({ name, errorCode })) };
    });
    const call = client.admin().createTopics([{ topic: first }, { topic: second }]);
    expect(await codesOf(call)).toEqual(['POLICY_VIOLATION', 'ok']);
    expect(proxy.seen(createTopicsApi)[1].request.topics).toMatchObject([{ name: second }]);
  });

  test('a description is put together from pages, or from Metadata on an older broker', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const topic = await newTopic(stage.client.admin(), 3);
    const whole = await stage.client.admin().describeTopics([topic]);
    proxy.intercept(describeTopicPartitionsApi, async (call) => {
      const [told] = (await call.forward()).topics;
      const [next, after] = told.partitions;
      const nextCursor = after ? { topicName: topic, partitionIndex: after.partitionIndex } : null;
      return { topics: [{ ...told, partitions: [next] }], nextCursor };
    });
    expect(await client.admin().describeTopics([topic])).toEqual(whole);
    proxy.intercept(apiVersionsApi, async (call) => {
      const reply = await call.forward();
      return { ...reply, apiKeys: reply.apiKeys.filter(({ apiKey }) => apiKey !== describeTopicPartitionsApi.key) };
    });
    expect(await client.admin().describeTopics([topic])).toEqual(whole);
    expect(proxy.seen(describeTopicPartitionsApi)).toHaveLength(3);
  });

  test('offsets are found by place and time, and records are deleted', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const topic = await newTopic(admin, 2);
    const [first, now] = [{ topic, partition: 0 }, Date.now()];
    await stage.client.producer().sendBatch([1, 3, 2].map((step) => ({ ...first, value: 'v', timestamp: now + step })));
    expect(await admin.listOffsets([topic], 'latest')).toMatchObject([{ offset: 3, timestamp: null }, { offset: 0 }]);
    expect(await admin.listOffsets([topic], { timestamp: now + 2 })).toEqual([
      { ...first, offset: 1, timestamp: now + 3, leaderEpoch: 0 },
      { topic, partition: 1, offset: null, timestamp: null, leaderEpoch: null },
    ]);
    expect(await admin.listOffsets([first], 'max-timestamp')).toMatchObject([{ offset: 1, timestamp: now + 3 }]);
    expect(await admin.listOffsets([first], 'earliest-local')).toMatchObject([{ offset: 0 }]);
    expect(await admin.listOffsets([first], 'latest-tiered')).toMatchObject([{ offset: null }]);
    const folders = await admin.describeLogDirs({ partitions: [first] });
    expect(folders).toHaveLength(stage.bootstrapServers.length);
    const [stored, ...others] = folders.flatMap(({ replicas }) => replicas);
    expect([stored.sizeBytes > 0, stored, others]).toMatchObject([true, { ...first, isFuture: false }, []]);

    expect(await admin.deleteRecords([{ ...first, beforeOffset: 2 }])).toEqual([{ ...first, lowWatermark: 2 }]);
    expect(await admin.listOffsets([first], 'earliest')).toMatchObject([{ offset: 2 }]);
    expect(await codesOf(admin.deleteRecords([{ ...first, beforeOffset: 9 }]))).toEqual(['OFFSET_OUT_OF_RANGE']);
    expect(await admin.deleteRecords([{ ...first, beforeOffset: 'latest' }])).toMatchObject([{ lowWatermark: 3 }]);
    const unknown = 'UNKNOWN_TOPIC_OR_PARTITION';
    const mixed = admin.listOffsets([uniqueName('topic'), first, { topic, partition: 7 }], 'latest');
    expect(await codesOf(mixed)).toEqual([unknown, 'ok', unknown]);
  });

  test('a partition that is as it should be needs no election, and has no move to cancel', async ({
    stage,
    expect,
  }) => {
    const admin = stage.client.admin();
    const topic = await newTopic(admin);
    for (const type of ['preferred', 'unclean'] as const) {
      expect(await admin.electLeaders(type, { partitions: [topic] })).toEqual([
        { topic, partition: 0, wasNeeded: false },
      ]);
    }
    expect(await codesOf(admin.cancelReassignments([topic]))).toEqual(['NO_REASSIGNMENT_IN_PROGRESS']);
    const toNowhere = admin.alterReassignments([{ topic, partition: 0, replicas: [99] }]);
    expect(await codesOf(toNowhere)).toEqual(['INVALID_REPLICA_ASSIGNMENT']);
  });
}
