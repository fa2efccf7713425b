import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../support/batches';
import { ORDERS } from '../support/storage-rig';
import { produce, TestFollower } from './leader-requests';
import { LAG_MS, leaderRig, type LeaderRig } from './leader-rig';

const { NONE, NOT_LEADER_OR_FOLLOWER, OUT_OF_ORDER_SEQUENCE_NUMBER } = ErrorCode;
const numbered = (baseSequence: number) => makeBatch(['a'], { producerId: 7, baseSequence });

test('acks=all is answered once the whole ISR has the batch, and leaves no timer', async () => {
  const rig = await leaderRig();
  const timers = rig.clock.pendingTimers;
  const sent = produce(rig, [makeBatch(['a'])]);
  rig.fetched(2, 1);
  expect(await sent.reply()).toBeUndefined();
  rig.fetched(3, 1);
  expect(await sent.reply()).toMatchObject({ errorCode: NONE, baseOffset: 0 });
  expect(rig.clock.pendingTimers).toBe(timers);
});

test("acks=1 waits for the leader's flush policy, and for no follower", async () => {
  const rig = await leaderRig({ topicSettings: { 'flush.messages': 1 } });
  const sent = produce(rig, [makeBatch(['a'])], { acks: 1 });
  expect(rig.log.settledOffset).toBe(0);
  expect(await sent.reply()).toMatchObject({ errorCode: NONE });
  expect([rig.log.settledOffset, rig.log.highWatermark]).toEqual([1, 0]);
});

test("the request's timeout fails only the partitions that still wait, whose records stay", async () => {
  const rig = await leaderRig({ partitions: 2, state: { isr: [1, 2] } });
  const sent = produce(rig, [makeBatch(['a']), makeBatch(['b'])], { timeoutMs: 700 });
  rig.fetched(2, 1, { partition: 1 });
  await rig.clock.advance(699);
  expect(await sent.reply()).toBeUndefined();
  await rig.clock.advance(1);
  expect((await sent.reply())!.all).toMatchObject([
    { errorCode: ErrorCode.REQUEST_TIMED_OUT, baseOffset: -1 },
    { errorCode: NONE, baseOffset: 0 },
  ]);
  rig.fetched(2, 1);
  expect([rig.log.highWatermark, (await sent.reply())!.errorCode]).toEqual([1, ErrorCode.REQUEST_TIMED_OUT]);
});

test('under the minimum ISR, waiting writes fail, acks=all is refused unwritten, and acks=1 goes on', async () => {
  const rig = await leaderRig({ topicSettings: { 'min.insync.replicas': 2 } });
  const waiting = produce(rig, [makeBatch(['a'])]);
  rig.change({ isr: [1] });
  expect(await waiting.reply()).toMatchObject({ errorCode: ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND });
  expect(await produce(rig, [makeBatch(['b'])]).reply()).toMatchObject({ errorCode: ErrorCode.NOT_ENOUGH_REPLICAS });
  expect(await produce(rig, [makeBatch(['c'])], { acks: 1 }).reply()).toMatchObject({ errorCode: NONE, baseOffset: 1 });
  expect(rig.log.highWatermark).toBe(0);
});

test('a write that waits is not acknowledged by leadership that has left and returned', async () => {
  const rig = await leaderRig({ state: { isr: [1, 2] } });
  const sent = produce(rig, [makeBatch(['a'])]);
  rig.change({ leaderEpoch: 2 });
  rig.fetched(2, 1);
  expect(await sent.reply()).toMatchObject({ errorCode: NOT_LEADER_OR_FOLLOWER });
});

test('a retry is acknowledged only once its first copy is committed, in a later epoch too', async () => {
  const rig = await leaderRig({ state: { isr: [1, 2] } });
  produce(rig, [numbered(0)]);
  rig.change({ leaderEpoch: 1 });
  produce(rig, [numbered(1)]);
  const retry = produce(rig, [numbered(0)]);
  expect(await retry.reply()).toBeUndefined();
  rig.fetched(2, 1);
  expect(await retry.reply()).toMatchObject({ errorCode: NONE, baseOffset: 0 });
  expect(rig.log.logEndOffset).toBe(2);
});

const errorsOf = async (rig: LeaderRig, sequences: number[]) => {
  const errors = [];
  for (const sequence of sequences) errors.push((await produce(rig, [numbered(sequence)]).reply())!.errorCode);
  return errors;
};

describe('batches that were on their way when the one before them was refused', () => {
  const { NOT_ENOUGH_REPLICAS } = ErrorCode;

  async function afterADip() {
    const rig = await leaderRig({ state: { isr: [1] } });
    expect(await errorsOf(rig, [0])).toEqual([NONE]);
    rig.change({ eligible: [2] });
    expect(await errorsOf(rig, [1, 2])).toEqual([NOT_ENOUGH_REPLICAS, NOT_ENOUGH_REPLICAS]);
    rig.change({ eligible: [] });
    return rig;
  }

  test('get its error, so that no client takes them for a gap and starts a new epoch', async () => {
    const rig = await afterADip();
    expect(await errorsOf(rig, [3, 4])).toEqual([NOT_ENOUGH_REPLICAS, NOT_ENOUGH_REPLICAS]);
    expect(await errorsOf(rig, [1, 2, 3, 4, 6])).toEqual([NONE, NONE, NONE, NONE, OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });

  test('are five at most, so a producer that has given that batch up learns of the gap', async () => {
    const errors = await errorsOf(await afterADip(), [3, 3, 3, 3, 3, 3]);
    expect(errors).toEqual([...Array(5).fill(NOT_ENOUGH_REPLICAS), OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });
});

describe('a gap in the sequence may be what a successor has taken, so the producer is sent to look for one', () => {
  async function withSession() {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    rig.leader().append(numbered(0));
    return { ...rig, follower: new TestFollower(rig, 2) };
  }
  const AT_THE_END = [{ fetchOffset: 1, lastFetchedEpoch: 0 }];

  test('until every in-sync follower has fetched', async () => {
    const rig = await withSession();
    expect(await errorsOf(rig, [5])).toEqual([NOT_LEADER_OR_FOLLOWER]);
    await rig.follower.open(AT_THE_END);
    expect(await errorsOf(rig, [5])).toEqual([OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });

  test.each<[string, (rig: Awaited<ReturnType<typeof withSession>>) => unknown]>([
    ['is silent', ({ clock }) => clock.advance(1000)],
    [
      'has dropped the partition',
      ({ follower }) => follower.fetch([], { forgottenTopicsData: [{ ...ORDERS, partitions: [0] }] }),
    ],
    ['knows of a later epoch', ({ follower }) => follower.fetch([{ fetchOffset: 1, currentLeaderEpoch: 1 }])],
  ])('while one %s', async (_, stopFollowing) => {
    const rig = await withSession();
    await rig.follower.open(AT_THE_END);
    await stopFollowing(rig);
    expect(await errorsOf(rig, [5])).toEqual([NOT_LEADER_OR_FOLLOWER]);
    await rig.follower.open(AT_THE_END);
    expect(await errorsOf(rig, [5])).toEqual([OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });

  test('just after a pause of the leader, which a waiting fetch has outlasted', async () => {
    const rig = await withSession();
    await rig.follower.open(AT_THE_END);
    rig.follower.fetch([], { maxWaitMs: 500 });
    await rig.clock.advance(10);
    rig.pause(60_000);
    for (let tries = 0; tries < 10; tries++) {
      expect(await errorsOf(rig, [5])).toEqual([NOT_LEADER_OR_FOLLOWER]);
      await rig.clock.advance(400);
    }
    await rig.follower.open(AT_THE_END);
    expect(await errorsOf(rig, [5])).toEqual([OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });

  test('until a silent follower, which lacks nothing, has been dropped for it', async () => {
    const rig = await withSession();
    await rig.follower.open(AT_THE_END);
    await rig.clock.advance(2 * LAG_MS);
    expect(await errorsOf(rig, [5])).toEqual([NOT_LEADER_OR_FOLLOWER]);
    await rig.clock.advance(LAG_MS);
    expect(await rig.proposed()).toEqual([]);
    await rig.clock.advance(LAG_MS / 2);
    expect(await rig.proposed()).toEqual([[1]]);
  });

  test('which costs a follower that comes back nothing', async () => {
    const rig = await withSession();
    expect(await errorsOf(rig, [5])).toEqual([NOT_LEADER_OR_FOLLOWER]);
    await rig.follower.open(AT_THE_END);
    rig.follower.fetch([], { maxWaitMs: LAG_MS / 2 });
    await rig.clock.advance(2 * LAG_MS);
    expect(await rig.proposed()).toEqual([]);
  });

  test('and the batches behind it are not told the same once the follower is back', async () => {
    const rig = await withSession();
    expect(await errorsOf(rig, [5])).toEqual([NOT_LEADER_OR_FOLLOWER]);
    await rig.follower.open(AT_THE_END);
    expect(await errorsOf(rig, [6])).toEqual([OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });

  test('but not while one waits for records', async () => {
    const rig = await withSession();
    await rig.follower.open(AT_THE_END);
    rig.follower.fetch([], { maxWaitMs: 5000 });
    await rig.clock.advance(2000);
    expect(await errorsOf(rig, [5])).toEqual([OUT_OF_ORDER_SEQUENCE_NUMBER]);
  });
});

describe('a producer that the log knows nothing of', () => {
  test("can't overtake a batch that we refused before we led", async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.change({ leader: 2, leaderEpoch: 1 });
    expect(await errorsOf(rig, [0])).toEqual([NOT_LEADER_OR_FOLLOWER]);
    rig.change({ leader: 1, leaderEpoch: 2 });
    expect(await errorsOf(rig, [1, 0, 1])).toEqual([NOT_LEADER_OR_FOLLOWER, NONE, NONE]);
  });

  test("can't overtake a batch that was refused for want of replicas", async () => {
    const rig = await leaderRig({ state: { isr: [1], eligible: [2] } });
    expect(await errorsOf(rig, [0])).toEqual([ErrorCode.NOT_ENOUGH_REPLICAS]);
    rig.change({ eligible: [] });
    expect(await errorsOf(rig, [1, 0, 1])).toEqual([ErrorCode.NOT_ENOUGH_REPLICAS, NONE, NONE]);
  });

  test("can't overtake a batch that went to the former leader", async () => {
    const rig = await leaderRig({ state: { isr: [1], leaderEpoch: 1 } });
    expect(await errorsOf(rig, [1, 2])).toEqual([NOT_LEADER_OR_FOLLOWER, NOT_LEADER_OR_FOLLOWER]);
    expect(await errorsOf(rig, [0, 1, 2])).toEqual([NONE, NONE, NONE]);
  });

  test('may go on from any sequence when it sends that batch again', async () => {
    const rig = await leaderRig({ state: { isr: [1], leaderEpoch: 1 } });
    expect(await errorsOf(rig, [40, 40, 41])).toEqual([NOT_LEADER_OR_FOLLOWER, NONE, NONE]);
  });

  test('may go on at once where nobody else can have led', async () => {
    const recreated = await leaderRig({ state: { isr: [1] } });
    const alone = await leaderRig({ state: { replicas: [1], isr: [1], leaderEpoch: 5 } });
    for (const id of [2, 3, 4]) alone.brokers.delete(id);
    expect([await errorsOf(recreated, [40]), await errorsOf(alone, [40])]).toEqual([[NONE], [NONE]]);
  });
});

describe('a producer that came to the wrong broker', () => {
  test('is told the leader, and its address on the same listener once', async () => {
    const rig = await leaderRig({ partitions: 2 });
    const sent = produce(rig, [makeBatch(['a']), makeBatch(['b'])]);
    for (const partition of [0, 1]) rig.change({ leader: 2, leaderEpoch: 4 }, partition);
    expect(await sent.reply()).toMatchObject({
      all: Array(2).fill({ errorCode: NOT_LEADER_OR_FOLLOWER, currentLeader: { leaderId: 2, leaderEpoch: 4 } }),
      nodeEndpoints: [{ nodeId: 2, host: 'PUBLIC', port: 2 }],
    });
  });

  test.each([
    ['there is no leader', -1, 12],
    ['its version has no room for it', 2, 9],
  ])('is told nothing more when %s', async (_, leader, version) => {
    const rig = await leaderRig();
    rig.change({ leader, leaderEpoch: 1 });
    expect(await produce(rig, [makeBatch(['a'])], { version }).reply()).toMatchObject({
      errorCode: NOT_LEADER_OR_FOLLOWER,
      currentLeader: { leaderId: -1 },
      nodeEndpoints: [],
    });
  });
});
