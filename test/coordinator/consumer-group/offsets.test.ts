import { describe, expect, test } from 'vitest';
import { deleteGroupsApi } from '../../../src/protocol/apis/delete-groups';
import { offsetDeleteApi } from '../../../src/protocol/apis/offset-delete';
import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { MINUTE_MS, SESSION_MS } from '../coordinator-rig';
import { ConsumerRig } from './consumer-rig';

const { NONE, ILLEGAL_GENERATION, STALE_MEMBER_EPOCH, UNKNOWN_MEMBER_ID, UNSTABLE_OFFSET_COMMIT } = ErrorCode;

test('only a member in its present epoch commits, in a transaction or outside', async () => {
  const rig = new ConsumerRig();
  const [a] = await rig.stableConsumers({}, {});
  const codes = [];
  for (const committer of [a.committer, { ...a.committer, generationIdOrMemberEpoch: 1 }, { memberId: 'x' }]) {
    codes.push([await rig.commit('orders', 1, committer), await rig.commitInTransaction(1, 1, committer)]);
  }
  expect(codes).toEqual([
    [NONE, NONE],
    [STALE_MEMBER_EPOCH, ILLEGAL_GENERATION],
    [UNKNOWN_MEMBER_ID, UNKNOWN_MEMBER_ID],
  ]);
});

test('offsets stay while their topic is named or matched, and age from when the last member left', async () => {
  const rig = new ConsumerRig();
  rig.createTopic('unread', 1);
  const [a] = await rig.stableConsumers({ subscribedTopicRegex: 'pay.*' });
  const topics = ['orders', 'payments', 'unread'];
  const committed = () => Promise.all(topics.map((topic) => rig.committed(topic)));
  for (const topic of topics) await rig.commit(topic, 7, a.committer);
  await rig.advance(11 * MINUTE_MS, a);
  expect(await committed()).toEqual([7, 7, -1]);
  await a.leave();
  await rig.restart();
  await rig.advance(9 * MINUTE_MS);
  expect(await committed()).toEqual([7, 7, -1]);
  await rig.advance(2 * MINUTE_MS);
  expect([await committed(), await rig.groupType()]).toEqual([[-1, -1, -1], undefined]);
});

test('a pattern protects its offsets before a new coordinator has matched it', async () => {
  const rig = new ConsumerRig();
  await rig.stableConsumers({ subscribedTopicRegex: 'pay.*' });
  await rig.restart();
  const topics = [{ name: 'payments', partitions: [{ partitionIndex: 0 }] }];
  const reply = await rig.send(offsetDeleteApi, 0, { groupId: 'billing', topics });
  expect(reply.topics[0]!.partitions[0]!.errorCode).toBe(ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
});

describe('offsets in transactions', () => {
  const stableOffset = async (rig: ConsumerRig) => {
    const topics = [{ name: 'orders', partitionIndexes: [0] }];
    const reply = await rig.send(offsetFetchApi, 7, { groupId: 'billing', topics, requireStable: true });
    const { errorCode, committedOffset } = reply.topics[0]!.partitions[0]!;
    return errorCode === UNSTABLE_OFFSET_COMMIT ? 'unstable' : Number(committedOffset);
  };

  test.each([
    ['commit', true, 9],
    ['abort', false, 7],
  ])('are unstable until the %s, through a change of protocol and a failover', async (_end, isCommit, outcome) => {
    const rig = new ConsumerRig();
    await rig.commit('orders', 7);
    await rig.commitInTransaction(1, 9);
    await rig.stableConsumers({});
    await rig.restart();
    expect([await stableOffset(rig), await rig.committed('orders')]).toEqual(['unstable', 7]);
    rig.endTransaction(1, isCommit);
    const { footprint } = rig;
    expect(await stableOffset(rig)).toBe(outcome);
    await rig.restart();
    expect([await stableOffset(rig), rig.footprint]).toEqual([outcome, footprint]);
  });

  test('the later record wins, whichever transaction commits last', async () => {
    const rig = new ConsumerRig();
    await rig.commitInTransaction(1, 1);
    await rig.commit('orders', 2);
    rig.endTransaction(1, true);
    expect(await stableOffset(rig)).toBe(2);
    await rig.commitInTransaction(1, 3);
    await rig.commitInTransaction(2, 4);
    for (const producerId of [2, 1]) rig.endTransaction(producerId, true);
    expect(await stableOffset(rig)).toBe(4);
  });

  test('keep their group from expiring, but go when it is deleted', async () => {
    const rig = new ConsumerRig();
    await rig.commitInTransaction(1, 9);
    await rig.advance(11 * MINUTE_MS);
    expect(await stableOffset(rig)).toBe('unstable');
    await rig.send(deleteGroupsApi, 2, { groupsNames: ['billing'] });
    rig.endTransaction(1, true);
    expect([await stableOffset(rig), rig.footprint.groupsAndOffsets]).toEqual([-1, 0]);
  });

  test('are taken while a classic group waits for its assignments, an error that a producer could not survive', async () => {
    const rig = new ConsumerRig();
    const member = rig.member();
    await member.join();
    const committer = { memberId: member.memberId, generationIdOrMemberEpoch: member.generationId };
    expect([await rig.state(), await rig.commitInTransaction(1, 9, committer)]).toEqual(['CompletingRebalance', NONE]);
  });

  test("do not keep a classic member's session alive", async () => {
    const rig = new ConsumerRig();
    const [{ memberId, generationId }] = await rig.stableGroup({});
    await rig.advance(SESSION_MS - 1);
    await rig.commitInTransaction(1, 9, { memberId, generationIdOrMemberEpoch: generationId });
    await rig.advance(1);
    expect(await rig.memberIds()).toEqual([]);
  });

  test('need no member, unless they name an instance that another process has', async () => {
    const [classic, modern] = [new ConsumerRig(), new ConsumerRig()];
    await classic.stableGroup({ groupInstanceId: 'one' });
    await modern.stableConsumers({ instanceId: 'one' });
    const codesIn = async (rig: ConsumerRig) => [
      await rig.commitInTransaction(1, 9),
      await rig.commitInTransaction(1, 9, { groupInstanceId: 'one' }),
    ];
    expect(await codesIn(classic)).toEqual([NONE, ErrorCode.FENCED_INSTANCE_ID]);
    expect(await codesIn(modern)).toEqual([NONE, UNKNOWN_MEMBER_ID]);
  });
});
