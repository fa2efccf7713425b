import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ORDERS, range } from '../support/storage-rig';
import { fetch, TestFollower, type Wanted } from './leader-requests';
import { CHECK_MS, LAG_MS, leaderRig, type LeaderRigOptions } from './leader-rig';

const { NONE, NOT_LEADER_OR_FOLLOWER, UNKNOWN_LEADER_EPOCH, FETCH_SESSION_ID_NOT_FOUND } = ErrorCode;
const each = (count: number): Wanted[] => range(0, count).map((partition) => ({ partition }));

/** Broker 2 is the only follower in the ISR. */
async function withFollower(options: LeaderRigOptions = {}) {
  const rig = await leaderRig({ ...options, state: { isr: [1, 2], ...options.state } });
  return { ...rig, follower: new TestFollower(rig, 2) };
}

test('a follower is woken by an append, reads past the watermark, and moves it with its next fetch', async () => {
  const { follower, append, log, clock } = await withFollower();
  await follower.open();
  const parked = follower.fetch();
  expect(await parked.reply()).toBeUndefined();
  append(['a', 'b']);
  expect((await parked.reply())!.partitions).toMatchObject([{ values: ['a', 'b'], highWatermark: 0 }]);
  const next = follower.fetch([{ fetchOffset: 2, lastFetchedEpoch: 0 }]);
  expect([log.highWatermark, await next.reply()]).toEqual([2, undefined]);
  await clock.advance(500);
  expect((await next.reply())!.partitions).toMatchObject([{ values: [], highWatermark: 2 }]);
});

test('it waits for minBytes', async () => {
  const { follower, append } = await withFollower();
  await follower.open();
  const parked = follower.fetch([], { minBytes: 100 });
  append(['a']);
  expect(await parked.reply()).toBeUndefined();
  append(['b']);
  expect((await parked.reply())!.partitions).toMatchObject([{ values: ['a', 'b'] }]);
});

test('records that it failed to take are sent again', async () => {
  const { follower, append } = await withFollower();
  append(['a']);
  await follower.open();
  expect((await follower.fetch().reply())!.partitions).toMatchObject([{ values: ['a'] }]);
});

test('a fetch looks only at the partitions that changed', async () => {
  const { follower, append, lookUps, clock } = await withFollower({ partitions: 50 });
  await follower.open(each(50));
  lookUps.length = 0;
  const idle = follower.fetch();
  await clock.advance(500);
  expect([(await idle.reply())!.partitions, lookUps]).toEqual([[], []]);
  const parked = follower.fetch();
  append(['a'], 17);
  expect((await parked.reply())!.partitions).toMatchObject([{ partitionIndex: 17, values: ['a'] }]);
  expect(new Set(lookUps)).toEqual(new Set([17]));
});

test('under a tight byte limit, partitions take turns', async () => {
  const { follower, append } = await withFollower({ partitions: 3 });
  await follower.open(each(3));
  for (const partition of range(0, 3)) append(['a', 'b'], partition);
  const served: number[] = [];
  let moved: Wanted[] = [];
  while (served.length < 6) {
    const { partitions } = (await follower.fetch(moved, { maxBytes: 1 }).reply())!;
    const { partitionIndex } = partitions.find(({ values }) => values.length > 0)!;
    served.push(partitionIndex);
    moved = [{ partition: partitionIndex, fetchOffset: served.filter((index) => index === partitionIndex).length }];
  }
  expect(served).toEqual([0, 1, 2, 0, 1, 2]);
});

describe("a fetch moves no watermark, and gets no records, when it's", () => {
  test.each<[string, Wanted, object, ErrorCode]>([
    ['in an older leader epoch', { currentLeaderEpoch: 0 }, {}, ErrorCode.FENCED_LEADER_EPOCH],
    ['in a newer leader epoch', { currentLeaderEpoch: 2 }, {}, UNKNOWN_LEADER_EPOCH],
    ['in no leader epoch', { currentLeaderEpoch: -1 }, {}, NOT_LEADER_OR_FOLLOWER],
    ['past the log end', { fetchOffset: 3 }, {}, ErrorCode.OFFSET_OUT_OF_RANGE],
    ['from an ended registration', {}, { replicaState: { replicaId: 2, replicaEpoch: 7 } }, NOT_LEADER_OR_FOLLOWER],
    ['too old to name one', {}, { version: 14, replicaState: {}, replicaId: 2 }, NOT_LEADER_OR_FOLLOWER],
    ['from a broker with no replica', {}, { replicaState: { replicaId: 4, replicaEpoch: 104 } }, UNKNOWN_LEADER_EPOCH],
    ["on the clients' listener", {}, { listener: 'PUBLIC' }, ErrorCode.TOPIC_AUTHORIZATION_FAILED],
  ])('%s', async (_, wanted, options, errorCode) => {
    const { follower, append, log } = await withFollower({ state: { leaderEpoch: 1 } });
    append(['a', 'b']);
    const { partitions } = await follower.open([{ fetchOffset: 1, currentLeaderEpoch: 1, ...wanted }], options);
    expect([partitions, log.highWatermark]).toMatchObject([[{ errorCode, values: [] }], 0]);
  });

  test('from a registration older than one that has fetched, though our image shows no other', async () => {
    const rig = await withFollower();
    rig.append(['a']);
    rig.fetched(2, 0, { brokerEpoch: 200 });
    const { partitions } = await rig.follower.open([{ fetchOffset: 1 }]);
    expect([partitions, rig.log.highWatermark]).toMatchObject([[{ errorCode: NOT_LEADER_OR_FOLLOWER }], 0]);
  });

  test.each([
    ['longer than ours in its epoch', { lastFetchedEpoch: 0, fetchOffset: 3 }],
    ['in an epoch that we never saw', { lastFetchedEpoch: 1, fetchOffset: 1 }],
  ])('from a log that is %s', async (_, position) => {
    const { follower, append, change, log } = await withFollower();
    append(['a', 'b']);
    change({ leaderEpoch: 2 });
    append(['c', 'd']);
    const sent = follower.fetch([{ currentLeaderEpoch: 2, ...position }]);
    expect((await sent.reply())!.partitions).toMatchObject([
      { errorCode: NONE, divergingEpoch: { epoch: 0, endOffset: 2 }, values: [] },
    ]);
    expect(log.highWatermark).toBe(0);
  });
});

test('a fetch under a registration that never existed shuts the real follower out only for a moment', async () => {
  const rig = await withFollower();
  rig.append(['a']);
  const stray = new TestFollower(rig, 2);
  stray.brokerEpoch = 2 ** 40;
  await stray.open();
  await rig.follower.open([{ fetchOffset: 1 }]);
  await rig.clock.advance(2000);
  await rig.follower.open([{ fetchOffset: 1 }]);
  expect(rig.log.highWatermark).toBe(1);
});

describe('on an idle partition', () => {
  async function idleFor(durationMs: number, maxWaitMs: number) {
    const rig = await withFollower();
    await rig.follower.open();
    rig.follower.fetch([], { maxWaitMs });
    await rig.clock.advance(durationMs);
    expect(await rig.proposed()).toEqual([]);
    rig.append(['a']);
    await rig.clock.advance(CHECK_MS);
    return rig.proposed();
  }

  test('a follower that stopped fetching long ago holds up the next write only until the next check', async () => {
    expect(await idleFor(2 * LAG_MS, 500)).toEqual([[1]]);
  });

  test('one whose fetch is waiting has the whole lag time', async () => {
    expect(await idleFor(2 * LAG_MS, 3 * LAG_MS)).toEqual([]);
  });
});

test('a follower that has truncated is told the watermark again, though it has not moved', async () => {
  const rig = await withFollower({ state: { isr: [1] } });
  rig.append(['a']);
  await rig.follower.open([{ fetchOffset: 2, lastFetchedEpoch: 0 }]);
  const truncated = rig.follower.fetch([{ fetchOffset: 1, lastFetchedEpoch: 0 }]);
  expect((await truncated.reply())!.partitions).toMatchObject([{ highWatermark: 1, divergingEpoch: { epoch: -1 } }]);
});

test('a follower below the log start is told where that is', async () => {
  const rig = await withFollower({ state: { isr: [1] } });
  rig.append(['a', 'b', 'c']);
  await rig.log.advanceLogStart(2);
  expect((await rig.follower.open()).partitions).toMatchObject([
    { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE, logStartOffset: 2, highWatermark: 3 },
  ]);
});

test('a parked follower hears of a log start that retention moved', async () => {
  const rig = await withFollower();
  rig.append(['a']);
  await rig.follower.open([{ fetchOffset: 1 }]);
  const parked = rig.follower.fetch([], { maxWaitMs: 60_000 });
  await rig.log.advanceLogStart(1);
  await rig.clock.advance(CHECK_MS);
  expect((await parked.reply())!.partitions).toMatchObject([{ logStartOffset: 1 }]);
});

test('a read that is off the loop when leadership ends sends nothing', async () => {
  const rig = await withFollower({ state: { isr: [1] } });
  rig.append(range(0, 400).map(String));
  rig.disk.cached = false;
  const sent = rig.follower.fetch([{}]);
  rig.change({ leader: 2, leaderEpoch: 1 });
  expect((await sent.reply())!.partitions).toMatchObject([{ errorCode: NOT_LEADER_OR_FOLLOWER, values: [] }]);
});

describe('a follower whose image is ahead of ours', () => {
  test('stays parked, hears no error, and is served once we lead in its epoch', async () => {
    const { follower, append, change, clock } = await withFollower({ partitions: 2 });
    await follower.open();
    const first = follower.fetch([{ partition: 1, currentLeaderEpoch: 1 }]);
    await clock.advance(20);
    expect(await first.reply()).toBeUndefined();
    append(['a']);
    expect((await first.reply())!.partitions).toMatchObject([{ partitionIndex: 0 }]);
    const second = follower.fetch([{ fetchOffset: 1 }]);
    change({ leaderEpoch: 1 }, 1);
    append(['b'], 1);
    await clock.advance(20);
    expect((await second.reply())!.partitions).toContainEqual(expect.objectContaining({ values: ['b'] }));
  });

  test('gets the error only after a whole wait, each time', async () => {
    const { follower, clock, lookUps } = await withFollower();
    await follower.open([{ partition: 9 }]);
    for (let round = 0; round < 3; round++) {
      const parked = follower.fetch();
      await clock.advance(499);
      expect(await parked.reply()).toBeUndefined();
      await clock.advance(1);
      expect((await parked.reply())!.partitions).toMatchObject([{ errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }]);
    }
    expect(lookUps.length).toBeLessThan(40);
  });
});

test('any other error ends the wait once, and not again', async () => {
  const { follower, change } = await withFollower();
  await follower.open();
  const parked = follower.fetch();
  change({ leaderEpoch: 1 });
  expect((await parked.reply())!.partitions).toMatchObject([{ errorCode: ErrorCode.FENCED_LEADER_EPOCH }]);
  expect(await follower.fetch().reply()).toBeUndefined();
});

describe("a follower's session", () => {
  test('needs no slot, and a new one replaces the last', async () => {
    const rig = await withFollower({ sessionSlots: 0 });
    expect((await fetch(rig, [{}], { sessionEpoch: 0, maxWaitMs: 0 }).reply())!.sessionId).toBe(0);
    expect((await rig.follower.open()).sessionId).not.toBe(0);
    const parked = rig.follower.fetch();
    await new TestFollower(rig, 2).open();
    expect(await parked.reply()).toMatchObject({ errorCode: FETCH_SESSION_ID_NOT_FOUND });
    expect(await rig.follower.fetch().reply()).toMatchObject({ errorCode: FETCH_SESSION_ID_NOT_FOUND });
    expect(rig.leader().followerWatchers.size).toBe(1);
  });

  test("can't be used or ended by a consumer, nor out of turn", async () => {
    const rig = await withFollower();
    const { sessionId } = await rig.follower.open();
    const stolen = fetch(rig, [], { sessionId, sessionEpoch: 1 });
    expect(await stolen.reply()).toMatchObject({ errorCode: FETCH_SESSION_ID_NOT_FOUND });
    await fetch(rig, [], { sessionId, sessionEpoch: -1 }).reply();
    const late = rig.follower.fetch([], { sessionEpoch: 5 });
    expect(await late.reply()).toMatchObject({ errorCode: ErrorCode.INVALID_FETCH_SESSION_EPOCH });
    expect(await rig.follower.fetch([], { sessionEpoch: 1, maxWaitMs: 0 }).reply()).toMatchObject({ errorCode: NONE });
  });

  test('stops watching a partition that it forgets, and leaves no timer when its connection closes', async () => {
    const rig = await withFollower();
    await rig.follower.open();
    const timers = rig.clock.pendingTimers;
    const parked = rig.follower.fetch([], { forgottenTopicsData: [{ ...ORDERS, partitions: [0] }] });
    rig.append(['a']);
    expect([await parked.reply(), rig.leader().followerWatchers.size]).toEqual([undefined, 0]);
    parked.hangUp();
    expect(rig.clock.pendingTimers).toBe(timers);
  });

  test('without one, nothing is left watching', async () => {
    const rig = await withFollower();
    expect((await rig.follower.open([{}], { sessionEpoch: -1 })).sessionId).toBe(0);
    expect(rig.leader().followerWatchers.size).toBe(0);
  });

  test('brings an idle follower back into the ISR after its broker has registered again', async () => {
    const rig = await withFollower();
    await rig.follower.open();
    const parked = rig.follower.fetch();
    rig.changeBroker(2, { epoch: 200 });
    rig.change({ isr: [1] });
    await rig.clock.advance(500);
    await parked.reply();
    rig.follower.brokerEpoch = 200;
    rig.follower.fetch();
    expect(await rig.proposed()).toEqual([[1, 2]]);
  });

  test('is asked for a new request at once when the partition changes while it waits to join', async () => {
    const rig = await withFollower({ state: { isr: [1] } });
    await rig.follower.open();
    const parked = rig.follower.fetch();
    rig.change({ isr: [1, 3] });
    expect(await parked.reply()).toMatchObject({ errorCode: NONE });
    expect(await rig.follower.fetch().reply()).toBeUndefined();
  });
});

describe('the leader throttle', () => {
  const hundredBytes = 'x'.repeat(32);

  /** Partition 0 has 1,000 bytes for a follower that is out of sync, and partition 1 has it in sync. */
  async function throttled(replicas = '*') {
    const topicSettings = { 'leader.replication.throttled.replicas': replicas };
    const rig = await withFollower({ partitions: 2, throttleRate: 200, topicSettings });
    rig.change({ isr: [1] });
    rig.append(Array<string>(10).fill(hundredBytes));
    return { ...rig, first: (await rig.follower.open(each(2))).partitions[0]! };
  }

  test("sends a second's worth at a time, and parks the fetch until the next is due", async () => {
    const { follower, first, clock, lookUps } = await throttled();
    expect(first.values).toHaveLength(2);
    lookUps.length = 0;
    const parked = follower.fetch([{ fetchOffset: 2 }], { maxWaitMs: 5000 });
    await clock.advance(999);
    expect([await parked.reply(), lookUps.length]).toEqual([undefined, 2]);
    await clock.advance(1);
    expect((await parked.reply())!.partitions[0]!.values).toHaveLength(2);
  });

  test('holds back no partition that is in sync', async () => {
    const { follower, append } = await throttled();
    const parked = follower.fetch([{ fetchOffset: 2 }]);
    append(Array<string>(10).fill(hundredBytes), 1);
    expect((await parked.reply())!.partitions).toMatchObject([{ partitionIndex: 1, values: { length: 10 } }]);
  });

  test("leaves alone a replica that the topic doesn't name", async () => {
    expect((await throttled('0:2,1:1')).first.values).toHaveLength(10);
  });
});
