import { describe, expect, test, vi } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { until } from '../support/storage-rig';
import { CHECK_MS, LAG_MS, leaderRig } from './leader-rig';

const MINIMUM_OF_TWO = { 'min.insync.replicas': 2 };

test('the watermark is the lowest log end in the ISR, and never goes back', async () => {
  const rig = await leaderRig();
  rig.append(['a', 'b', 'c']);
  rig.fetched(2, 3);
  expect(rig.log.highWatermark).toBe(0);
  rig.fetched(3, 2);
  expect(rig.log.highWatermark).toBe(2);
  rig.fetched(3, 1);
  expect(rig.log.highWatermark).toBe(2);
});

test("it waits for the leader's own flush policy, though the followers have the record", async () => {
  const rig = await leaderRig({ topicSettings: { 'flush.messages': 1 } });
  rig.append(['a']);
  rig.fetched(2, 1);
  rig.fetched(3, 1);
  expect(rig.log.highWatermark).toBe(0);
  await until(() => rig.log.highWatermark === 1);
});

test('waiters are answered in the order of their offsets, and a cancelled one never', async () => {
  const rig = await leaderRig({ state: { isr: [1, 2] } });
  rig.append(['a', 'b', 'c']);
  const answered: number[] = [];
  const waits = [3, 1, 2].map((offset) => rig.leader().whenCommitted(offset, () => answered.push(offset)));
  waits[2]!.cancel();
  rig.fetched(2, 2);
  expect(answered).toEqual([1]);
  rig.fetched(2, 3);
  expect(answered).toEqual([1, 3]);
});

describe('under the minimum ISR', () => {
  test('it stands still until the ISR has grown in the image', async () => {
    const rig = await leaderRig({ state: { isr: [1] }, topicSettings: MINIMUM_OF_TWO });
    rig.append(['a']);
    rig.fetched(2, 1);
    expect(await rig.proposed()).toEqual([[1, 2]]);
    await rig.calls[0]!.answer('accepted');
    expect(rig.log.highWatermark).toBe(0);
    rig.change({ isr: [1, 2] });
    expect(rig.log.highWatermark).toBe(1);
  });

  test.each(['eligible', 'lastEligible'])('anyone in %s stops it, whatever our own minimum is', async (list) => {
    const rig = await leaderRig({ state: { isr: [1], [list]: [2] } });
    rig.append(['a']);
    expect(rig.log.highWatermark).toBe(0);
    rig.change({ [list]: [] });
    expect(rig.log.highWatermark).toBe(1);
  });

  test('the minimum in force is never above the number of replicas', async () => {
    const rig = await leaderRig({ state: { replicas: [1], isr: [1] }, topicSettings: MINIMUM_OF_TWO });
    rig.append(['a']);
    expect(rig.log.highWatermark).toBe(1);
  });
});

describe('while a proposal is open', () => {
  async function withJoiner() {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.fetched(2, 0);
    expect(await rig.proposed()).toEqual([[1, 2]]);
    rig.append(['a']);
    return rig;
  }

  test('a replica that is to be dropped holds it until the image shows the shrink', async () => {
    const rig = await leaderRig();
    rig.append(['a']);
    rig.fetched(2, 1);
    const done = vi.fn();
    rig.leader().whenCommitted(1, done);
    await rig.clock.advance(LAG_MS + CHECK_MS);
    await rig.calls[0]!.answer('accepted');
    expect(rig.log.highWatermark).toBe(0);
    rig.change({ isr: [1, 2] });
    expect(done.mock.calls).toEqual([[ErrorCode.NONE]]);
  });

  test('a joiner holds it, in flight and once accepted', async () => {
    const rig = await withJoiner();
    expect(rig.log.highWatermark).toBe(0);
    await rig.calls[0]!.answer('accepted');
    await rig.clock.advance(2 * LAG_MS);
    expect(rig.log.highWatermark).toBe(0);
    expect(rig.calls).toHaveLength(1);
  });

  test('a refused joiner lets go at once', async () => {
    const rig = await withJoiner();
    await rig.calls[0]!.answer('refused');
    expect(rig.log.highWatermark).toBe(1);
  });

  test('after an unknown outcome it holds on, through a refusal too, until the partition epoch moves', async () => {
    const rig = await withJoiner();
    await rig.calls[0]!.answer('unknown');
    await rig.clock.advance(2 * LAG_MS);
    expect(rig.calls[1]!.proposals).toMatchObject([{ isr: [1], joiners: [], partitionEpoch: 0 }]);
    await rig.calls[1]!.answer('refused');
    await rig.clock.advance(CHECK_MS);
    await rig.calls[2]!.answer('accepted');
    expect(rig.log.highWatermark).toBe(0);
    rig.change({});
    expect(rig.log.highWatermark).toBe(1);
  });

  test("a late refusal of an earlier proposal doesn't release a later one's joiner", async () => {
    const rig = await withJoiner();
    rig.change({});
    rig.fetched(2, 1);
    rig.fetched(2, 1);
    rig.append(['b']);
    await rig.calls[0]!.answer('refused');
    expect(rig.calls[1]!.proposals).toMatchObject([{ isr: [1, 2], partitionEpoch: 1 }]);
    expect(rig.log.highWatermark).toBe(1);
  });
});

describe('a follower that keeps pace from outside the ISR', () => {
  async function withPaceKeeper() {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.append(['a']);
    rig.fetched(2, 0);
    rig.append(['b']);
    rig.fetched(2, 1);
    rig.append(['c']);
    return rig;
  }

  test('is waited for, or under a steady stream it could never reach the watermark', async () => {
    const rig = await withPaceKeeper();
    expect(rig.log.highWatermark).toBe(2);
    rig.fetched(2, 2);
    expect(await rig.proposed()).toEqual([[1, 2]]);
  });

  test('but not once it is a second behind', async () => {
    const rig = await withPaceKeeper();
    await rig.clock.advance(1000 + CHECK_MS);
    expect(rig.log.highWatermark).toBe(3);
  });

  test('nor once its broker is gone', async () => {
    const rig = await withPaceKeeper();
    rig.brokers.delete(2);
    await rig.clock.advance(CHECK_MS);
    expect(rig.log.highWatermark).toBe(3);
  });

  test('one that keeps falling silent holds producers up ever more rarely, and can still join', async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    function keepPace() {
      rig.append(['a']);
      for (let count = 0; count < 2; count++) {
        rig.fetched(2, rig.log.logEndOffset - 1);
        rig.append(['b']);
      }
    }
    let stalledSeconds = 0;
    for (let second = 0; second < 120; second++) {
      if (second % 3 === 0) keepPace();
      if (rig.log.highWatermark < rig.log.logEndOffset) stalledSeconds++;
      await rig.clock.advance(1000);
    }
    expect(stalledSeconds).toBeLessThan(20);
    await rig.clock.advance(LAG_MS * 6);
    keepPace();
    rig.fetched(2, rig.log.highWatermark);
    expect([rig.log.highWatermark < rig.log.logEndOffset, await rig.proposed()]).toEqual([true, [[1, 2]]]);
  });

  test('a slow one is given time for one more round trip', async () => {
    const rig = await leaderRig({ state: { isr: [1] } });
    rig.append(['a']);
    await rig.clock.advance(900);
    for (const offset of [0, 1, 2]) {
      rig.fetched(2, offset);
      rig.append(['before a check']);
      await rig.clock.advance(900);
    }
    expect(await rig.proposed()).toEqual([[1, 2]]);
  });
});

test('one that is more than a fetch behind holds nothing up', async () => {
  const rig = await leaderRig({ state: { isr: [1] } });
  rig.append(['a', 'b']);
  for (const offset of [0, 1, 2]) {
    rig.fetched(2, offset);
    rig.append(['more']);
    expect(rig.log.highWatermark).toBe(rig.log.logEndOffset);
  }
});

test('a reassignment adds and drops followers within the leader epoch', async () => {
  const rig = await leaderRig({ state: { replicas: [1, 2], isr: [1, 2] } });
  rig.append(['a']);
  rig.change({ replicas: [1, 4, 2] });
  rig.fetched(4, 1);
  expect(await rig.proposed()).toEqual([[1, 2, 4]]);
  rig.change({ replicas: [1, 4], isr: [1, 4] });
  expect([rig.log.highWatermark, rig.leader().follower(2)]).toEqual([1, undefined]);
});
