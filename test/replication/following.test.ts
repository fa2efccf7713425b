import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../support/batches';
import { until } from '../support/storage-rig';
import { batchesFrom, startReplicas, valuesOf } from './replica-rig';

const OUT_OF_SYNC = { isr: [2, 3] };
const outOfRange = (logStartOffset: number) => ({ errorCode: ErrorCode.OFFSET_OUT_OF_RANGE, logStartOffset });
const diverging = (epoch: number, endOffset: number, rest = {}) => ({ divergingEpoch: { epoch, endOffset }, ...rest });

describe('copying', () => {
  test('a follower appends what it is sent and asks for the rest before the reply has been left', async () => {
    const { show, nextFetch, network, log } = await startReplicas();
    show({});
    const first = await nextFetch();
    expect(first.wanted).toMatchObject([{ fetchOffset: 0, lastFetchedEpoch: -1, currentLeaderEpoch: 5 }]);
    first.answer({ records: batchesFrom(0, [4, 5]), highWatermark: 1 });
    expect(network.fetches).toMatchObject([{ wanted: [{ fetchOffset: 2, lastFetchedEpoch: 5 }] }]);
    expect([await valuesOf(log()), log().highWatermark]).toEqual([['0@4', '1@5'], 1]);
  });

  test("its watermark and log start follow the leader's, but never pass what it holds", async () => {
    const { show, nextFetch, log } = await startReplicas();
    show(OUT_OF_SYNC);
    (await nextFetch()).answer({ records: batchesFrom(0, [5, 5]), highWatermark: 9, logStartOffset: 1 });
    expect(log().highWatermark).toBe(2);
    await until(() => log().logStartOffset === 1);
    (await nextFetch()).answer({ records: batchesFrom(2, [5]), highWatermark: 9, logStartOffset: 7 });
    await until(() => log().logStartOffset === 3);
  });

  test('the leader hears of a moved log start without waiting out the poll', async () => {
    const { show, nextFetch, givenLog, clock, idle } = await startReplicas();
    await givenLog([5, 5]);
    show({});
    await clock.advance(400);
    (await nextFetch()).answer({ highWatermark: 2, logStartOffset: 1 });
    expect((await nextFetch()).request.maxWaitMs).toBe(500);
    await idle();
    await clock.advance(5);
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 2, logStartOffset: 1 }]);
  });

  test('a batch over the fetch limit is taken whole, and a part of one is asked for again', async () => {
    const { show, nextFetch, log } = await startReplicas({
      settings: { 'replica.fetch.max.bytes': 1000, 'replica.fetch.response.max.bytes': 1000 },
    });
    show({});
    const large = makeBatch([Buffer.alloc(3_000_000)], { leaderEpoch: 5 });
    (await nextFetch()).answer({ records: Buffer.concat([large, batchesFrom(1, [5]).subarray(0, 65)]) });
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 1, partitionMaxBytes: 1000 }]);
    expect(log().sizeBytes).toBe(large.length);
  });

  test('with a flush policy, an offset is asked for only once all below it is synced', async () => {
    const { show, nextFetch, disk, log, idle } = await startReplicas({ topicConfigs: { 'flush.messages': '1' } });
    show({}, {});
    const first = await nextFetch();
    const syncs = disk.holdSyncs('orders-0');
    first.answer({ partitionIndex: 0, records: batchesFrom(0, [5]), highWatermark: 1 });
    const meanwhile = await nextFetch();
    expect(meanwhile).toMatchObject({ wanted: [], forgotten: [0], request: { maxWaitMs: 1 } });
    await idle();
    expect(log().highWatermark).toBe(0);
    syncs.release();
    await until(() => log().highWatermark === 1);
    meanwhile.answer();
    expect((await nextFetch()).wanted).toMatchObject([{ partition: 0, fetchOffset: 1 }]);
  });

  test('a corrupt batch is asked for again, and the operator is told once', async () => {
    const { show, nextFetch, clock, log, loggedAt } = await startReplicas();
    show({});
    const corrupt = batchesFrom(1, [5]);
    corrupt[corrupt.length - 2]! ^= 1;
    (await nextFetch()).answer({ records: Buffer.concat([batchesFrom(0, [5]), corrupt]) });
    for (const records of [corrupt, batchesFrom(1, [5])]) {
      await clock.advance(10);
      const again = await nextFetch();
      expect(again.wanted).toMatchObject([{ fetchOffset: 1 }]);
      again.answer({ records });
    }
    expect(await valuesOf(log())).toEqual(['0@5', '1@5']);
    expect(loggedAt('warn')).toMatchObject([{ fields: { topic: 'orders', offset: 1, cause: 'CORRUPT_MESSAGE' } }]);
  });

  test("a reply with no whole batch, as when a batch's length is damaged, isn't asked for again at once", async () => {
    const { show, nextFetch, network, loggedAt } = await startReplicas();
    show({});
    (await nextFetch()).answer({ records: batchesFrom(0, [5]).subarray(0, -1) });
    expect([network.fetches, loggedAt('warn')]).toMatchObject([[], [{ fields: { cause: 'CORRUPT_MESSAGE' } }]]);
  });

  test('on a full disk it backs off, is not reported offline, and resumes by itself', async () => {
    const { show, nextFetch, clock, disk, log, network, reports } = await startReplicas();
    show({});
    const first = await nextFetch();
    disk.fail({ operation: 'write', path: /\.log$/, fault: 'full', times: Infinity });
    first.answer({ records: batchesFrom(0, [5]) });
    expect([network.fetches, log().logEndOffset]).toEqual([[], 0]);
    disk.heal();
    for (let tries = 0; tries < 100 && log().logEndOffset === 0; tries++) {
      await clock.advance(1000);
      (await nextFetch()).answer({ records: batchesFrom(0, [5]) });
    }
    expect([await valuesOf(log()), reports]).toEqual([['0@5'], []]);
  });
});

test("an idle follower takes the leader's log start though its watermark had to wait for the disk", async () => {
  const before = await startReplicas();
  await before.givenLog([5, 5, 5]);
  await before.close();
  const { show, nextFetch, disk, log } = await startReplicas({ disk: before.disk });
  disk.cached = false;
  show({});
  (await nextFetch()).answer({ highWatermark: 2, logStartOffset: 1 });
  await until(() => log().logStartOffset === 1);
  expect(log().highWatermark).toBe(2);
});

test("an idle follower tries again to take the leader's log start after its disk refused", async () => {
  const { show, nextFetch, disk, log, clock, idle } = await startReplicas();
  show({});
  (await nextFetch()).answer({ records: batchesFrom(0, [5, 5]), highWatermark: 2 });
  disk.fail({ operation: 'open', path: /\.start$/, fault: 'exhausted' });
  (await nextFetch()).answer({ highWatermark: 2, logStartOffset: 1 });
  await idle();
  expect(log().logStartOffset).toBe(0);
  (await nextFetch()).answer();
  await clock.advance(1000);
  await until(() => log().logStartOffset === 1);
});

test('a log that fails while its watermark is moved is fetched no more', async () => {
  const before = await startReplicas();
  await before.givenLog([5, 5, 5]);
  await before.close();
  const { show, nextFetch, disk, log, network, idle } = await startReplicas({ disk: before.disk });
  show({});
  // With the index loaded, the next look is made on the spot.
  (await nextFetch()).answer({ highWatermark: 1 });
  await until(() => log().highWatermark === 1);
  const fetch = await nextFetch();
  disk.fail({ operation: 'read', path: /\.log$/ });
  fetch.answer({ highWatermark: 2 });
  await idle();
  expect([log().isOffline, network.fetches, network.openConnectionCount]).toEqual([true, [], 0]);
});

describe('truncating', () => {
  test('a follower keeps the records above its stale watermark, and has them if it comes to lead', async () => {
    const { show, nextFetch, givenLog, leader, idle } = await startReplicas();
    const log = await givenLog([3, 3, 3]);
    log.advanceHighWatermark(1);
    show({});
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 3, lastFetchedEpoch: 3 }]);
    show({ leader: 1, leaderEpoch: 6 });
    await idle();
    expect(leader()).toMatchObject({ epoch: 6 });
    expect(await valuesOf(log)).toEqual(['0@3', '1@3', '2@3']);
  });

  test("it is cut where its last epoch ends in the leader's log, even below its watermark", async () => {
    const { show, nextFetch, givenLog } = await startReplicas();
    const log = await givenLog([1, 3, 3, 3]);
    log.advanceHighWatermark(4);
    show(OUT_OF_SYNC);
    (await nextFetch()).answer(diverging(3, 2));
    const second = await nextFetch();
    expect(second.wanted).toMatchObject([{ fetchOffset: 2, lastFetchedEpoch: 3 }]);
    expect(log.highWatermark).toBe(2);
    second.answer({ records: batchesFrom(2, [5]) });
    expect(await valuesOf(log)).toEqual(['0@1', '1@3', '2@5']);
  });

  test('after quick elections it goes back epoch by epoch, until both logs agree', async () => {
    const { show, nextFetch, givenLog } = await startReplicas();
    // The leader has 0@0, 1@1, 2@1, 3@3, 4@3 and 5@3.
    const log = await givenLog([0, 0, 2, 2, 4]);
    show({});
    (await nextFetch()).answer(diverging(3, 6));
    const second = await nextFetch();
    expect(second.wanted).toMatchObject([{ fetchOffset: 4, lastFetchedEpoch: 2 }]);
    second.answer(diverging(1, 3));
    const third = await nextFetch();
    expect(third.wanted).toMatchObject([{ fetchOffset: 2, lastFetchedEpoch: 0 }]);
    third.answer(diverging(0, 1));
    (await nextFetch()).answer({ records: batchesFrom(1, [1, 1, 3]) });
    expect(await valuesOf(log)).toEqual(['0@0', '1@1', '2@1', '3@3']);
  });

  test("the leader's watermark and log start count for nothing until the logs agree", async () => {
    const { show, nextFetch, givenLog } = await startReplicas();
    const log = await givenLog([0, 0, 2]);
    show({});
    (await nextFetch()).answer(diverging(1, 3, { highWatermark: 3, logStartOffset: 1 }));
    await nextFetch();
    expect([log.logStartOffset, log.highWatermark, log.logEndOffset]).toEqual([0, 0, 2]);
  });

  test.each([
    ['leads', { leader: 1, leaderEpoch: 6 }],
    ['follows another leader', { leader: 3, leaderEpoch: 6 }],
  ])('a replica that %s next waits for the truncation under way', async (_, next) => {
    const { show, nextFetch, givenLog, disk, leader, network, idle } = await startReplicas();
    const log = await givenLog([3, 3, 3]);
    show({});
    const syncs = disk.holdSyncs();
    (await nextFetch()).answer(diverging(3, 1));
    show(next);
    await idle();
    expect([leader(), network.fetches]).toEqual([ErrorCode.NOT_LEADER_OR_FOLLOWER, []]);
    syncs.release();
    await until(() => typeof leader() !== 'number' || network.fetches.length > 0);
    expect(log.logEndOffset).toBe(1);
    if (next.leader === 1) expect(log.endOffsetForEpoch(3)).toEqual({ leaderEpoch: 3, endOffset: 1 });
    else expect(network.fetches).toMatchObject([{ wanted: [{ fetchOffset: 1, currentLeaderEpoch: 6 }] }]);
  });

  test('a truncation that the disk has no room for is tried again', async () => {
    const { show, nextFetch, givenLog, disk, clock, idle } = await startReplicas();
    await givenLog([3, 3]);
    show({});
    const first = await nextFetch();
    disk.fail({ operation: 'write', path: 'orders-0', fault: 'full', times: Infinity });
    first.answer(diverging(3, 1));
    await idle();
    disk.heal();
    await clock.advance(2);
    const second = await nextFetch();
    expect(second.wanted).toMatchObject([{ fetchOffset: 2 }]);
    second.answer(diverging(3, 1));
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 1 }]);
  });
});

describe('out of range', () => {
  test("a log that ends before the leader's starts begins again there, in the middle of a batch too", async () => {
    const { show, nextFetch, givenLog } = await startReplicas();
    const log = await givenLog([3, 3]);
    show(OUT_OF_SYNC);
    (await nextFetch()).answer(outOfRange(11));
    const second = await nextFetch();
    expect(second.wanted).toMatchObject([{ fetchOffset: 11, lastFetchedEpoch: -1 }]);
    second.answer({ records: makeBatch(['gone', 'kept'], { baseOffset: 10, leaderEpoch: 5 }), logStartOffset: 11 });
    expect([log.logStartOffset, await valuesOf(log)]).toEqual([11, ['kept']]);
  });

  test.each([
    ['from 0', { records: batchesFrom(0, [5]), logStartOffset: 0 }, 0],
    ['from below its end', outOfRange(4), 4],
    ['from its end', outOfRange(8), 8],
    ['from above its end', outOfRange(20), 20],
  ])(
    'an empty log that is out of sync claims nothing, and copies a leader with records %s',
    async (_, reply, start) => {
      const { show, nextFetch, givenLog } = await startReplicas();
      const log = await givenLog([], { startOffset: 8 });
      show(OUT_OF_SYNC);
      const first = await nextFetch();
      expect(first.wanted).toMatchObject([{ fetchOffset: 0, lastFetchedEpoch: -1 }]);
      first.answer(reply);
      const second = await nextFetch();
      expect(second.wanted).toMatchObject([{ fetchOffset: start }]);
      second.answer({ records: batchesFrom(start, [5]), logStartOffset: start });
      expect(await valuesOf(log)).toEqual([`${start}@5`]);
    },
  );

  test.each([
    ['in sync', {}],
    ['eligible', { isr: [2], eligible: [1] }],
  ])('an empty log that is %s keeps its place, since it may be elected at any moment', async (_, state) => {
    const { show, nextFetch, givenLog } = await startReplicas();
    await givenLog([], { startOffset: 8 });
    show(state);
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 8 }]);
  });

  test.each([
    ['our own log', { startOffset: 6 }, diverging(2, 9, { logStartOffset: 3 }), 3],
    ["the leader's epoch history", { startOffset: 0 }, diverging(3, 2, { logStartOffset: 2 }), 2],
  ])('when the logs part before %s begins, none of ours is kept', async (_, place, reply, start) => {
    const { show, nextFetch, givenLog } = await startReplicas();
    const log = await givenLog([3, 3, 3], place);
    show(OUT_OF_SYNC);
    (await nextFetch()).answer(reply);
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: start, lastFetchedEpoch: -1 }]);
    expect([log.logStartOffset, log.logEndOffset]).toEqual([start, start]);
  });

  test.each([
    ['out of sync', OUT_OF_SYNC, { highWatermark: 3, logStartOffset: 3 }, 3],
    ['in sync', {}, { highWatermark: 3, logStartOffset: 3 }, 3],
    ['in sync and ahead', {}, diverging(3, 2, { logStartOffset: 2 }), 2],
  ])(
    "a replica that is %s drops an uncommitted tail that lies wholly below the leader's log start",
    async (_, state, reply, start) => {
      const { show, nextFetch, givenLog } = await startReplicas();
      const log = await givenLog([3]);
      log.advanceHighWatermark(1);
      for (const baseSequence of [0, 1]) {
        const place = { baseOffset: 1 + baseSequence, leaderEpoch: 3 };
        log.appendAsFollower(makeBatch(['only here'], { ...place, producerId: 7, producerEpoch: 0, baseSequence }));
      }
      expect(log.hasProducer(7)).toBe(true);
      show(state);
      (await nextFetch()).answer(reply);
      expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: start, lastFetchedEpoch: -1 }]);
      expect([log.logStartOffset, log.hasProducer(7)]).toEqual([start, false]);
    },
  );

  test('an in-sync replica keeps the producers of committed records that the leader has deleted', async () => {
    const { show, nextFetch, givenLog } = await startReplicas();
    const log = await givenLog([]);
    log.appendAsFollower(makeBatch(['a'], { leaderEpoch: 3, producerId: 7, producerEpoch: 0, baseSequence: 0 }));
    log.advanceHighWatermark(1);
    show({});
    (await nextFetch()).answer({ highWatermark: 1, logStartOffset: 1 });
    await until(() => log.logStartOffset === 1);
    expect(log.hasProducer(7)).toBe(true);
  });

  test.each([
    ['out of range from within the range', outOfRange(0)],
    ['out of range with no log start', outOfRange(-1)],
    ['a divergence beyond our end', diverging(3, 50)],
    ['a divergence in an epoch after ours', diverging(9, 1)],
  ])('an answer that makes no sense, %s, costs no record and no spin', async (_, reply) => {
    const { show, nextFetch, givenLog, network, idle, loggedAt } = await startReplicas();
    const log = await givenLog([3, 3]);
    show(OUT_OF_SYNC);
    (await nextFetch()).answer(reply);
    await idle();
    expect([await valuesOf(log), network.fetches, loggedAt('warn').length]).toEqual([['0@3', '1@3'], [], 1]);
  });
});

describe('the throttle', () => {
  const throttled = {
    topicConfigs: { 'follower.replication.throttled.replicas': '0:1' },
    rate: (bytesPerSecond: number) => ({
      brokerConfigs: new Map([['1', new Map([['follower.replication.throttled.rate', String(bytesPerSecond)]])]]),
    }),
  };
  const fiveKilobytes = makeBatch([Buffer.alloc(4930)], { leaderEpoch: 5 });

  async function afterFiveKilobytes(state: object, highWatermark = 9) {
    const rig = await startReplicas(throttled);
    rig.change(throttled.rate(1000));
    rig.show(state);
    (await rig.nextFetch()).answer({ records: fiveKilobytes, highWatermark });
    return rig;
  }

  test('holds an out-of-sync replica to the rate', async () => {
    const { clock, network } = await afterFiveKilobytes(OUT_OF_SYNC);
    await clock.advance(fiveKilobytes.length - 1);
    expect(network.fetches).toEqual([]);
    await clock.advance(2);
    expect(network.fetches).toMatchObject([{ wanted: [{ fetchOffset: 1 }] }]);
  });

  test('lets go within a second of being lifted', async () => {
    const { clock, network, change } = await afterFiveKilobytes(OUT_OF_SYNC);
    change({ brokerConfigs: new Map() });
    await clock.advance(1000);
    expect(network.fetches).toHaveLength(1);
  });

  test('lets go at once of a replica that has joined the ISR', async () => {
    const { show, nextFetch } = await afterFiveKilobytes(OUT_OF_SYNC);
    show({ partitionEpoch: 6 });
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 1 }]);
  });

  test.each([
    ['is in sync', {}, 9],
    ['has caught up, and is about to be', OUT_OF_SYNC, 1],
  ])('never holds back a replica that %s', async (_, state, highWatermark) => {
    expect((await afterFiveKilobytes(state, highWatermark)).network.fetches).toHaveLength(1);
  });

  test('leaves alone a partition that is not listed', async () => {
    const { show, change, nextFetch } = await startReplicas(throttled);
    change(throttled.rate(1000));
    show(OUT_OF_SYNC, OUT_OF_SYNC);
    (await nextFetch()).answer(
      ...[0, 1].map((partitionIndex) => ({ partitionIndex, records: fiveKilobytes, highWatermark: 9 })),
    );
    expect(await nextFetch()).toMatchObject({ wanted: [{ partition: 1, fetchOffset: 1 }], forgotten: [0] });
  });
});
