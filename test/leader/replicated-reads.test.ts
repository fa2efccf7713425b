import { describe, expect, test } from 'vitest';
import { handleDeleteRecords } from '../../src/broker/handlers/delete-records';
import { handleListOffsets } from '../../src/broker/handlers/list-offsets';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { ErrorCode } from '../../src/protocol/error-codes';
import { clean, keyed } from '../storage/compaction-rig';
import { DEFAULT_TIMESTAMP } from '../support/batches';
import { until } from '../support/storage-rig';
import { fetch, send, TestFollower } from './leader-requests';
import { CHECK_MS, leaderRig, type LeaderRig } from './leader-rig';

const { NONE, OFFSET_NOT_AVAILABLE, LEADER_NOT_AVAILABLE } = ErrorCode;
const [LATEST, EARLIEST, MAX_TIMESTAMP] = [-1, -2, -3];

/** It has three records, and knows only the first to be committed. */
async function newLeader() {
  const rig = await leaderRig({ state: { isr: [1, 2] } });
  rig.append(['a', 'b', 'c']);
  rig.fetched(2, 1);
  rig.change({ leaderEpoch: 1 });
  return rig;
}

describe('a consumer', () => {
  test('reads only below the watermark, and is woken when that moves', async () => {
    const rig = await newLeader();
    expect((await fetch(rig, [{}]).reply())!.partitions).toMatchObject([{ values: ['a'], highWatermark: 1 }]);
    const parked = fetch(rig, [{ fetchOffset: 1 }]);
    rig.append(['d']);
    expect(await parked.reply()).toBeUndefined();
    rig.fetched(2, 2);
    expect((await parked.reply())!.partitions).toMatchObject([{ values: ['b'] }]);
  });

  test.each([0, 1])(
    'at isolation level %i is sent no record above the offsets of its reply',
    async (isolationLevel) => {
      const topicSettings = { 'cleanup.policy': 'compact', 'delete.retention.ms': 0 };
      const rig = await leaderRig({ state: { isr: [1, 2] }, topicSettings });
      rig.leader().append(keyed('a='));
      rig.fetched(2, 1);
      await rig.log.upkeep.roll();
      await clean(rig.log);
      await clean(rig.log);
      for (const text of ['b=early', 'c=late']) rig.leader().append(keyed(text));
      rig.fetched(2, 2);
      // Skipping the emptied batch leaves the loop, and more is committed meanwhile.
      const sent = fetch(rig, [{}], { isolationLevel });
      rig.fetched(2, 3);
      expect((await sent.reply())!.partitions).toMatchObject([
        { values: ['early', 'late'], highWatermark: 3, lastStableOffset: 3 },
      ]);
    },
  );

  test('between the watermark and the log end is not out of range', async () => {
    const rig = await newLeader();
    const errorAt = async (fetchOffset: number) =>
      (await fetch(rig, [{ fetchOffset }], { maxWaitMs: 0 }).reply())!.partitions[0]!.errorCode;
    expect([await errorAt(2), await errorAt(3), await errorAt(4)]).toEqual([NONE, NONE, ErrorCode.OFFSET_OUT_OF_RANGE]);
  });

  test('that waits when leadership moves is told where it went', async () => {
    const rig = await leaderRig();
    const parked = fetch(rig, [{}]);
    rig.change({ leader: 3, leaderEpoch: 1 });
    expect(await parked.reply()).toMatchObject({
      partitions: [{ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, currentLeader: { leaderId: 3, leaderEpoch: 1 } }],
      nodeEndpoints: [{ nodeId: 3, host: 'PUBLIC', port: 3 }],
    });
  });

  test('in an old epoch is told the current one', async () => {
    const rig = await newLeader();
    expect((await fetch(rig, [{ currentLeaderEpoch: 0 }]).reply())!.partitions).toMatchObject([
      { errorCode: ErrorCode.FENCED_LEADER_EPOCH, currentLeader: { leaderId: 1, leaderEpoch: 1 } },
    ]);
  });
});

describe("until a new leader's watermark reaches the start of its epoch", () => {
  async function lookUp(rig: LeaderRig, timestamp: number, { version = 11, replicaId = -1 } = {}) {
    const request = { replicaId, topics: [{ name: 'orders', partitions: [{ timestamp }] }] };
    const reply = await send([listOffsetsApi, version], request, handleListOffsets.bind(undefined, rig.parts)).reply();
    return reply!.topics[0]!.partitions[0]!;
  }

  test.each([
    ['the latest offset', LATEST, 3],
    ['the largest timestamp', MAX_TIMESTAMP, 0],
    ['a time after every committed record', DEFAULT_TIMESTAMP + 1, -1],
  ])('%s is not available', async (_, timestamp, offset) => {
    const rig = await newLeader();
    rig.fetched(2, 2);
    expect(await lookUp(rig, timestamp)).toMatchObject({ errorCode: OFFSET_NOT_AVAILABLE, offset: -1 });
    rig.fetched(2, 3);
    expect(await lookUp(rig, timestamp)).toMatchObject({ errorCode: NONE, offset });
  });

  test('an old client gets an error that it knows', async () => {
    const rig = await newLeader();
    expect((await lookUp(rig, LATEST, { version: 4 })).errorCode).toBe(LEADER_NOT_AVAILABLE);
    expect((await lookUp(rig, LATEST, { version: 5 })).errorCode).toBe(OFFSET_NOT_AVAILABLE);
  });

  test.each([EARLIEST, DEFAULT_TIMESTAMP])("an answer that can't change is given (%i)", async (timestamp) => {
    expect(await lookUp(await newLeader(), timestamp)).toMatchObject({ errorCode: NONE, offset: 0 });
  });

  test.each([2, -2])('the replica id %i is told the log end', async (replicaId) => {
    expect(await lookUp(await newLeader(), LATEST, { replicaId })).toMatchObject({ errorCode: NONE, offset: 3 });
  });
});

describe('DeleteRecords', () => {
  function deleteBefore(rig: LeaderRig, offset: number, timeoutMs = 30_000) {
    const request = { timeoutMs, topics: [{ name: 'orders', partitions: [{ offset }] }] };
    const handle = handleDeleteRecords.bind(undefined, rig.parts);
    return send([deleteRecordsApi, 2], request, handle, ({ topics }) => topics[0]!.partitions[0]!);
  }

  /** Broker 3 is a live replica outside the ISR. The leader has deleted its own first two records. */
  async function deleting(timeoutMs?: number) {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    rig.append(['a', 'b', 'c']);
    const follower = new TestFollower(rig, 2);
    await follower.open([{ fetchOffset: 3 }]);
    const parked = follower.fetch();
    const sent = deleteBefore(rig, 2, timeoutMs);
    await until(() => rig.log.logStartOffset === 2);
    expect((await parked.reply())!.partitions).toMatchObject([{ logStartOffset: 2 }]);
    follower.fetch([{ fetchOffset: 3, logStartOffset: 2 }]);
    expect(await sent.reply()).toBeUndefined();
    return { ...rig, sent };
  }

  test('tells the followers at once, and waits for every live replica', async () => {
    const rig = await deleting();
    rig.fetched(3, 2, { logStartOffset: 2 });
    expect(await rig.sent.reply()).toMatchObject({ errorCode: NONE, lowWatermark: 2 });
  });

  test.each<[string, (rig: LeaderRig) => void]>([
    ['dies', (rig) => rig.brokers.delete(3)],
    ['goes offline', (rig) => rig.change({ offline: [3] })],
  ])('stops waiting for a replica that %s', async (_, happen) => {
    const rig = await deleting();
    happen(rig);
    await rig.clock.advance(CHECK_MS);
    expect(await rig.sent.reply()).toMatchObject({ errorCode: NONE, lowWatermark: 2 });
  });

  test('waits for its timeout at most', async () => {
    const rig = await deleting(700);
    await rig.clock.advance(700);
    expect(await rig.sent.reply()).toMatchObject({ errorCode: ErrorCode.REQUEST_TIMED_OUT, lowWatermark: -1 });
  });

  test('fails when leadership moves', async () => {
    const rig = await deleting();
    rig.change({ leader: 2, leaderEpoch: 1 });
    expect(await rig.sent.reply()).toMatchObject({ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, lowWatermark: -1 });
  });

  test.each([-1, 2])("before %i is to be retried while a new leader's watermark may be stale", async (offset) => {
    const rig = await newLeader();
    expect(await deleteBefore(rig, offset).reply()).toMatchObject({ errorCode: LEADER_NOT_AVAILABLE });
    expect(rig.log.logStartOffset).toBe(0);
  });
});
