import { describe, expect, test } from 'vitest';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../src/protocol/apis/offset-delete';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, MINUTE_MS } from './coordinator-rig';

const UNKNOWN_ID = 'BBBBBBBBBBBBBBBBBBBBBA';
const errorsIn = (reply: { topics: { partitions: { errorCode: number }[] }[] }) =>
  reply.topics.map(({ partitions }) => partitions.map(({ errorCode }) => errorCode));

describe('committing and fetching', () => {
  test.each([2, 3, 4, 5, 6, 7, 8, 9, 10])('version %i keeps all 64 bits across a restart', async (version) => {
    const rig = new CoordinatorRig();
    const topic = { name: 'orders', topicId: rig.idOf('orders') };
    const stored = { partitionIndex: 1, committedOffset: 2n ** 63n - 2n, committedLeaderEpoch: 7 };
    const topics = [{ ...topic, partitions: [{ ...stored, committedMetadata: 'é' }] }];
    expect(errorsIn(await rig.send(offsetCommitApi, version, { groupId: 'billing', topics }))).toEqual([[0]]);
    await rig.restart();

    const request = { groupId: 'billing', topics: [{ ...topic, partitionIndexes: [1, 2] }] };
    const reply = await rig.send(offsetFetchApi, version, version < 8 ? request : { groups: [request] });
    expect((reply.groups[0] ?? reply).topics[0]!.partitions).toEqual([
      { ...stored, committedLeaderEpoch: version < 6 ? -1 : 7, metadata: 'é', errorCode: 0 },
      { partitionIndex: 2, committedOffset: -1n, committedLeaderEpoch: -1, metadata: '', errorCode: 0 },
    ]);
  });

  test('each partition of a commit is judged alone', async () => {
    const rig = new CoordinatorRig({ offsetMetadataMaxBytes: 3 });
    const partitions = [
      { partitionIndex: 3 },
      { partitionIndex: -1 },
      { partitionIndex: 0, committedOffset: 4n, committedMetadata: 'abc' },
      { partitionIndex: 1, committedOffset: 5n, committedMetadata: 'abcd' },
    ];
    const topics = [
      { name: 'missing', partitions: [{}] },
      { name: 'orders', partitions },
    ];
    const unknown = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    expect(errorsIn(await rig.send(offsetCommitApi, 9, { groupId: 'billing', topics }))).toEqual([
      [unknown],
      [unknown, unknown, 0, ErrorCode.OFFSET_METADATA_TOO_LARGE],
    ]);
    expect(rig.records).toMatchObject([{ topic: 'orders', partition: 0 }]);
  });

  test('an unknown topic id is refused in a commit and in a fetch', async () => {
    const rig = new CoordinatorRig();
    const request = { groupId: 'billing', topics: [{ topicId: UNKNOWN_ID, partitions: [{}], partitionIndexes: [0] }] };
    const refused = [{ topicId: UNKNOWN_ID, partitions: [{ errorCode: ErrorCode.UNKNOWN_TOPIC_ID }] }];
    expect((await rig.send(offsetCommitApi, 10, request)).topics).toMatchObject(refused);
    expect((await rig.send(offsetFetchApi, 10, { groups: [request] })).groups[0]!.topics).toMatchObject(refused);
  });

  test('only a member of the current generation commits to a group that has members', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    expect(await member.commit('orders', 1)).toBe(ErrorCode.NONE);
    expect(await member.commit('orders', 2, 0)).toBe(ErrorCode.ILLEGAL_GENERATION);
    expect(await rig.commit('orders', 3)).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    await member.join();
    expect(await member.commit('orders', 4)).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect(await rig.committed('orders')).toBe(1);
    await member.leave();
    expect(await member.commit('orders', 5)).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await rig.commit('orders', 6)).toBe(ErrorCode.NONE);
  });

  test("a commit with a generation to a missing group gets an error that the client's version knows", async () => {
    const rig = new CoordinatorRig();
    expect(await rig.commit('orders', 1, { generationIdOrMemberEpoch: 1 }, 8)).toBe(ErrorCode.ILLEGAL_GENERATION);
    expect(await rig.commit('orders', 1, { generationIdOrMemberEpoch: 1 }, 9)).toBe(ErrorCode.GROUP_ID_NOT_FOUND);
  });

  test('a commit counts as a heartbeat', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    for (let offset = 0; offset < 3; offset++) {
      await rig.clock.advance(9000);
      expect(await member.commit('orders', offset)).toBe(ErrorCode.NONE);
    }
  });

  test('one request fetches all the offsets of several groups', async () => {
    const rig = new CoordinatorRig();
    await rig.commit('orders', 1);
    await rig.commit('payments', 2);
    await rig.commit('orders', 3, { groupId: 'audit' });
    const groups = ['billing', 'audit', 'missing'].map((groupId) => ({ groupId, topics: null }));
    const at = (topic: string, committedOffset: bigint) => ({
      topicId: rig.idOf(topic),
      partitions: [{ committedOffset }],
    });
    expect((await rig.send(offsetFetchApi, 10, { groups })).groups).toMatchObject([
      { groupId: 'billing', topics: [at('orders', 1n), at('payments', 2n)] },
      { groupId: 'audit', topics: [at('orders', 3n)] },
      { groupId: 'missing', errorCode: 0, topics: [] },
    ]);
    expect((await rig.send(offsetFetchApi, 2, { groupId: 'audit', topics: null })).topics[0]!.name).toBe('orders');
  });

  test('what a fetch repeats is answered once', async () => {
    const rig = new CoordinatorRig();
    const topic = { name: 'orders', partitionIndexes: [0, 0] };
    const group = { groupId: 'billing', topics: [topic, topic] };
    const more = { groupId: 'billing', topics: [{ name: 'payments', partitionIndexes: [0, 1] }] };
    const reply = await rig.send(offsetFetchApi, 8, { groups: [group, more, group] });
    expect(reply.groups.map(errorsIn)).toEqual([[[0], [0, 0]]]);
  });

  test("a fetch that can't be served carries the error where its version has room for it", async () => {
    const rig = new CoordinatorRig();
    rig.groups.resign(0);
    const request = { groupId: 'billing', topics: [{ name: 'orders', partitionIndexes: [0] }] };
    const refused = { errorCode: ErrorCode.NOT_COORDINATOR };
    expect((await rig.send(offsetFetchApi, 1, request)).topics[0]!.partitions).toMatchObject([
      { ...refused, committedOffset: -1n },
    ]);
    expect(await rig.send(offsetFetchApi, 2, request)).toMatchObject({ ...refused, topics: [] });
    expect((await rig.send(offsetFetchApi, 8, { groups: [request] })).groups).toMatchObject([refused]);
  });
});

describe('deleting offsets', () => {
  const deleting = (rig: CoordinatorRig, groupId: string, ...names: string[]) =>
    rig.send(offsetDeleteApi, 0, { groupId, topics: names.map((name) => ({ name, partitions: [{}] })) });

  test('only the offsets of topics that the group does not read can go', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await member.commit('orders', 1);
    await member.commit('payments', 2);
    expect(errorsIn(await deleting(rig, 'billing', 'missing', 'orders', 'payments'))).toEqual([
      [ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
      [ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC],
      [ErrorCode.NONE],
    ]);
    await rig.restart();
    expect([await rig.committed('orders'), await rig.committed('payments')]).toEqual([1, -1]);
    await member.leave();
    await deleting(rig, 'billing', 'orders');
    expect(await rig.committed('orders')).toBe(-1);
  });

  test("members whose subscriptions can't be read may be reading anything", async () => {
    const rig = new CoordinatorRig();
    await rig.stableGroup({ protocols: [{ name: 'range', metadata: Buffer.from('?') }] });
    expect(errorsIn(await deleting(rig, 'billing', 'payments'))).toEqual([[ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC]]);
  });

  test('a missing, unnamed or busy non-consumer group refuses the whole request', async () => {
    const rig = new CoordinatorRig();
    await rig.stableGroup({ protocolType: 'connect' });
    expect((await deleting(rig, 'billing', 'orders')).errorCode).toBe(ErrorCode.NON_EMPTY_GROUP);
    expect((await deleting(rig, 'other', 'orders')).errorCode).toBe(ErrorCode.GROUP_ID_NOT_FOUND);
    expect((await deleting(rig, '', 'orders')).errorCode).toBe(ErrorCode.INVALID_GROUP_ID);
  });
});

describe('expiry', () => {
  test('an active group keeps the offsets of its topics, and loses those of topics it no longer reads', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await member.commit('orders', 1);
    await member.commit('payments', 2);
    await rig.advance(9 * MINUTE_MS, member);
    expect(await rig.committed('payments')).toBe(2);
    await rig.advance(2 * MINUTE_MS, member);
    expect([await rig.committed('orders'), await rig.committed('payments')]).toEqual([1, -1]);
  });

  test('nothing expires during a rebalance, when subscriptions are unsettled', async () => {
    const rig = new CoordinatorRig();
    const [leader, stuck] = await rig.stableGroup({ rebalanceTimeoutMs: 20 * MINUTE_MS }, {});
    await leader.commit('payments', 2);
    void leader.join();
    await rig.advance(11 * MINUTE_MS, stuck);
    expect(await rig.committed('payments')).toBe(2);
  });

  test('an active group of another kind keeps all its offsets', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({ protocolType: 'connect' });
    await member.commit('payments', 2);
    await rig.advance(11 * MINUTE_MS, member);
    expect(await rig.committed('payments')).toBe(2);
  });

  test('offsets age from when their group became empty, across a restart, and the group goes with them', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await member.commit('orders', 1);
    await rig.advance(8 * MINUTE_MS, member);
    await member.leave();
    await rig.restart();
    await rig.clock.advance(9 * MINUTE_MS);
    expect(await rig.committed('orders')).toBe(1);
    await rig.clock.advance(MINUTE_MS);
    await rig.restart();
    expect([await rig.committed('orders'), await rig.state()]).toEqual([-1, 'Dead']);
  });

  test('a consumer with no membership keeps its offsets by committing, even to a long-empty group', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await member.commit('orders', 1);
    await member.leave();
    await rig.clock.advance(8 * MINUTE_MS);
    await rig.commit('payments', 2);
    await rig.clock.advance(9 * MINUTE_MS);
    expect([await rig.committed('orders'), await rig.committed('payments')]).toEqual([-1, 2]);
    await rig.clock.advance(MINUTE_MS);
    expect(await rig.committed('payments')).toBe(-1);
  });

  test("an old client's own retention time wins, be it short or endless", async () => {
    const rig = new CoordinatorRig();
    await rig.commit('orders', 1, { retentionTimeMs: MINUTE_MS }, 4);
    await rig.commit('payments', 2, { retentionTimeMs: 2 ** 63 }, 2);
    await rig.restart();
    await rig.clock.advance(MINUTE_MS);
    expect(await rig.committed('orders')).toBe(-1);
    await rig.clock.advance(20 * MINUTE_MS);
    expect(await rig.committed('payments')).toBe(2);
  });

  test("a group isn't removed under a member that is about to come back with its id", async () => {
    const rig = new CoordinatorRig();
    await rig.clock.advance(MINUTE_MS - 1);
    const member = rig.member();
    await member.join({}, 9);
    await rig.clock.advance(1);
    expect((await member.join({}, 9)).errorCode).toBe(ErrorCode.NONE);
  });

  test('a large sweep is written in slices, and misses nothing', async () => {
    const rig = new CoordinatorRig();
    const groupCount = 2500;
    for (let index = 0; index < groupCount; index++) await rig.commit('orders', 1, { groupId: `group-${index}` });
    await rig.clock.advance(10 * MINUTE_MS);
    expect(rig.log.batches.length).toBeGreaterThan(groupCount + 1);
    expect(rig.records.filter(({ value }) => value === null)).toHaveLength(2 * groupCount);
  });
});

describe('a deleted topic', () => {
  const tombstone = { type: 'offset', topic: 'orders', value: null };

  test('takes its offsets with it, even from an active group', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await member.commit('orders', 1);
    await member.commit('payments', 2);
    rig.deleteTopic('orders');
    expect([await rig.committed('orders'), await rig.committed('payments')]).toEqual([-1, 2]);
    await rig.clock.advance(0);
    expect(rig.records.at(-1)).toMatchObject(tombstone);
  });

  test.each([
    ['the usual record', {}, 9],
    ['a record with a retention time', { retentionTimeMs: 60 * MINUTE_MS }, 2],
  ])(
    'passes no offset in %s to its namesake, though the broker died before the tombstone',
    async (_, request, version) => {
      const rig = new CoordinatorRig();
      await rig.commit('orders', 1, request, version);
      rig.groups.close();
      rig.createTopic('orders', 3);
      await rig.restart();
      expect(await rig.committed('orders')).toBe(-1);
      expect((await rig.send(offsetFetchApi, 7, { groupId: 'billing', topics: null })).topics).toEqual([]);
      await rig.clock.advance(0);
      expect(rig.records.at(-1)).toMatchObject(tombstone);
    },
  );

  test("doesn't take an offset that was already committed for its namesake", async () => {
    const rig = new CoordinatorRig();
    await rig.commit('orders', 1);
    rig.createTopic('orders', 3);
    await rig.commit('orders', 2);
    await rig.clock.advance(0);
    expect(await rig.committed('orders')).toBe(2);
  });
});
