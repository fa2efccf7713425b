import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ORDERS, range } from '../support/storage-rig';
import { CHECK_MS, epochOf, LAG_MS, leaderRig, type LeaderRig } from './leader-rig';

describe('a follower leaves the ISR', () => {
  test('once it has been behind for the lag time, counted from the append that passed it', async () => {
    const rig = await leaderRig();
    for (const id of [2, 3]) rig.fetched(id, 0);
    await rig.clock.advance(5 * LAG_MS);
    rig.append(['a']);
    rig.fetched(2, 1);
    await rig.clock.advance(LAG_MS);
    expect(await rig.proposed()).toEqual([]);
    await rig.clock.advance(CHECK_MS);
    const { topicId } = ORDERS;
    expect(rig.calls).toMatchObject([
      {
        leader: { id: 1, epoch: epochOf(1) },
        proposals: [{ topicId, partition: 0, leaderEpoch: 0, partitionEpoch: 0, isr: [1, 2], joiners: [] }],
      },
    ]);
    await rig.calls[0]!.answer('accepted');
    expect(rig.logger.entries.filter(({ level }) => level === 'warn')).toMatchObject([{ fields: { brokers: '3' } }]);
  });

  test('when it never fetches from a new leader', async () => {
    const rig = await leaderRig();
    rig.fetched(2, 0);
    await rig.clock.advance(LAG_MS + CHECK_MS);
    expect(await rig.proposed()).toEqual([[1, 2]]);
  });

  test.each([
    ['at the same offset', () => 0],
    ['at a quarter of the pace', (second: number) => second >> 2],
  ])('when it keeps fetching, but %s', async (_, offsetAt) => {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    for (let second = 0; second < 30; second++) {
      rig.append(['a']);
      rig.fetched(2, offsetAt(second));
      await rig.clock.advance(1000);
    }
    expect(await rig.proposed()).toEqual([[1]]);
  });

  test.each([1, 3])('not when it stays %i fetches behind a steady stream', async (distance) => {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    for (let step = 0; step < 100; step++) {
      rig.append(['a']);
      rig.fetched(2, Math.max(0, rig.log.logEndOffset - distance));
      await rig.clock.advance(500);
    }
    expect(await rig.proposed()).toEqual([]);
  });

  test('not because the leader was paused', async () => {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    rig.fetched(2, 0);
    rig.append(['a']);
    rig.pause(6 * LAG_MS);
    // An image can be handled before the overdue timer.
    rig.change({});
    await rig.clock.advance(LAG_MS / 2);
    expect(await rig.proposed()).toEqual([]);
    await rig.clock.advance(LAG_MS);
    expect(await rig.proposed()).toEqual([[1]]);
  });
});

describe('a follower joins the ISR', () => {
  test('at the watermark, under the broker epoch that it fetched with', async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.append(['a', 'b']);
    rig.fetched(2, 1);
    expect(await rig.proposed()).toEqual([]);
    rig.fetched(2, 2);
    expect(await rig.proposed()).toEqual([[1, 2]]);
    expect(rig.calls[0]!.proposals[0]!.joiners).toEqual([{ id: 2, epoch: epochOf(2) }]);
  });

  test("not at a new leader's stale watermark, but at the start of its epoch", async () => {
    const rig = await leaderRig();
    rig.append(['a', 'b']);
    rig.change({ leaderEpoch: 1 });
    rig.fetched(3, 0);
    rig.change({ isr: [1, 2] });
    rig.fetched(3, 1);
    expect([rig.log.highWatermark, await rig.proposed()]).toEqual([0, []]);
    rig.fetched(3, 2);
    expect(await rig.proposed()).toEqual([[1, 2, 3]]);
  });

  test('not at a watermark that stands still while it is far behind', async () => {
    const rig = await leaderRig({ state: { isr: [1] }, topicSettings: { 'min.insync.replicas': 2 } });
    rig.append(['a', 'b']);
    rig.fetched(2, 0);
    rig.fetched(2, 1);
    expect(await rig.proposed()).toEqual([]);
  });

  test.each<[string, (rig: LeaderRig) => void]>([
    ['is gone', (rig) => rig.brokers.delete(2)],
    ['is stopping', (rig) => rig.changeBroker(2, { isStopping: true })],
    ['has registered again since', (rig) => rig.changeBroker(2, { epoch: 200 })],
    ['has reported its log offline', (rig) => rig.change({ offline: [2] })],
  ])('not when its broker %s', async (_, happen) => {
    const rig = await leaderRig({ state: { isr: [1] } });
    happen(rig);
    rig.fetched(2, 0);
    await rig.clock.advance(CHECK_MS);
    expect(await rig.proposed()).toEqual([]);
  });

  test('once our image shows the registration that it fetched under', async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.fetched(2, 0, { brokerEpoch: 200 });
    expect(await rig.proposed()).toEqual([]);
    rig.changeBroker(2, { epoch: 200 });
    await rig.clock.advance(CHECK_MS);
    expect(await rig.proposed()).toEqual([[1, 2]]);
  });

  test('not on what it had before the controller took it out', async () => {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    rig.append(['a']);
    rig.fetched(2, 1);
    rig.change({ isr: [1] });
    await rig.clock.advance(CHECK_MS);
    expect(await rig.proposed()).toEqual([]);
  });

  test('not on the pace of an earlier registration', async () => {
    const rig = await leaderRig({ state: { isr: [1] }, topicSettings: { 'min.insync.replicas': 2 } });
    rig.changeBroker(2, { epoch: 200 });
    rig.append(['a']);
    rig.fetched(2, 1);
    rig.fetched(2, 0, { brokerEpoch: 200 });
    expect(await rig.proposed()).toEqual([]);
  });
});

describe('proposals', () => {
  test('of many partitions share a call, and the next call waits for its answer', async () => {
    const rig = await leaderRig({ partitions: 4, state: { isr: [1] } });
    for (const partition of range(0, 3)) rig.fetched(2, 0, { partition });
    await rig.proposed();
    rig.fetched(2, 0, { partition: 3 });
    rig.fetched(3, 0, { partition: 0 });
    expect(await rig.proposed()).toHaveLength(3);
    await rig.calls[0]!.answer('accepted');
    expect(rig.calls.map(({ proposals }) => proposals.map(({ partition }) => partition))).toEqual([[0, 1, 2], [3]]);
  });

  test('that are refused are made again less and less often', async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.fetched(2, 0);
    await rig.proposed();
    for (const [index, delayMs] of [50, 100, 200, 400, 800, 1000, 1000].entries()) {
      await rig.calls[index]!.answer('refused');
      rig.fetched(2, 0);
      await rig.clock.advance(delayMs - 1);
      expect(await rig.proposed()).toHaveLength(index + 1);
      await rig.clock.advance(1);
      expect(await rig.proposed()).toHaveLength(index + 2);
    }
  });

  test('drop a laggard even while the controller refuses a joiner', async () => {
    const rig = await leaderRig({ state: { isr: [1, 2] } });
    rig.fetched(3, 0);
    await rig.clock.advance(LAG_MS + CHECK_MS);
    await rig.calls[0]!.answer('refused');
    await rig.clock.advance(CHECK_MS);
    expect(await rig.proposed()).toEqual([[1, 2, 3], [1]]);
  });

  test('end with the leadership, and so do its timers', async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    const alone = await leaderRig({ state: { replicas: [1], isr: [1] } });
    rig.fetched(2, 0);
    await rig.proposed();
    await rig.calls[0]!.answer('unknown');
    rig.leader().close(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    for (const { clock } of [rig, alone]) await clock.advance(CHECK_MS);
    expect([rig.calls.length, rig.clock.pendingTimers]).toEqual([1, alone.clock.pendingTimers]);
  });
});

test('a leader with no followers sets no timer', async () => {
  const [alone, followed] = [await leaderRig({ state: { replicas: [1], isr: [1] } }), await leaderRig()];
  expect(alone.clock.pendingTimers).toBe(followed.clock.pendingTimers - 1);
});
