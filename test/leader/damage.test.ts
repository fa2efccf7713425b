import { describe, expect, test } from 'vitest';
import { flipByte, NUMBERED_BYTES, quiet, range, segmentPath } from '../support/storage-rig';
import { TestFollower } from './leader-requests';
import { leaderRig } from './leader-rig';

const DAMAGE = { file: segmentPath(0), position: 2 * NUMBERED_BYTES };

/** Five committed batches. Broker 3 is out of the ISR, and has the first two. */
async function withCatchingUp(isr: number[]) {
  const rig = await leaderRig({ state: { isr } });
  rig.append(range(0, 5).map((offset) => String(offset).padStart(32)));
  if (isr.includes(2)) rig.fetched(2, 5);
  const follower = new TestFollower(rig, 3);
  return {
    ...rig,
    spoil: () => flipByte(rig.disk, DAMAGE.file, DAMAGE.position + 90),
    errors: () => rig.logger.entries.filter(({ level }) => level === 'error'),
    async ask(times: number, fetchOffset = 2) {
      for (let count = 0; count < times; count++) {
        await follower.open([{ fetchOffset, lastFetchedEpoch: 0 }]);
        await quiet(rig.disk);
      }
    },
  };
}

describe('a follower that keeps asking for a batch that it was sent', () => {
  test('makes a leader whose copy is damaged go offline, with the file and position', async () => {
    const rig = await withCatchingUp([1, 2]);
    rig.spoil();
    await rig.ask(2);
    expect(rig.log.isOffline).toBe(false);
    await rig.ask(1);
    expect([rig.log.isDamaged, rig.errors()]).toMatchObject([true, [{ fields: DAMAGE }]]);
  });

  test('costs a sound leader nothing but ever rarer checks', async () => {
    const rig = await withCatchingUp([1, 2]);
    await rig.ask(3);
    const findDamageAround = rig.log.findDamageAround.bind(rig.log);
    let checks = 0;
    rig.log.findDamageAround = (offset) => (checks++, findDamageAround(offset));
    await rig.ask(62);
    expect([checks, rig.log.isOffline, rig.errors()]).toEqual([5, false, []]);
  });
});

test('a follower that moves on, or waits at the log end, has nothing checked', async () => {
  const rig = await withCatchingUp([1, 2]);
  rig.spoil();
  flipByte(rig.disk, DAMAGE.file, 4 * NUMBERED_BYTES + 90);
  for (const offset of range(0, 5)) await rig.ask(1, offset);
  await rig.ask(10, 5);
  expect(rig.errors()).toEqual([]);
});

describe('a damaged leader goes on serving, and says so once,', () => {
  test.each<[string, number[], (rig: Awaited<ReturnType<typeof withCatchingUp>>) => unknown]>([
    ['when it alone is in sync', [1], () => undefined],
    ["when the other replica's broker is gone", [1, 2], (rig) => rig.brokers.delete(2)],
    ['or is stopping', [1, 2], (rig) => rig.changeBroker(2, { isStopping: true })],
    ['or has registered again since it fetched', [1, 2], (rig) => rig.changeBroker(2, { epoch: 200 })],
  ])('%s', async (_, isr, arrange) => {
    const rig = await withCatchingUp(isr);
    rig.spoil();
    arrange(rig);
    await rig.ask(10);
    expect([rig.log.isOffline, rig.errors()]).toMatchObject([false, [{ fields: DAMAGE }]]);
    expect(rig.errors()[0]!.message).toContain('repair-log');
  });

  test('until a replica that has the batch is in sync', async () => {
    const rig = await withCatchingUp([1]);
    rig.spoil();
    await rig.ask(3);
    rig.fetched(2, 5);
    rig.change({ isr: [1, 2] });
    await rig.clock.advance(1000);
    await quiet(rig.disk);
    expect(rig.log.isDamaged).toBe(true);
  });

  test('and for good once the batch has been deleted', async () => {
    const rig = await withCatchingUp([1]);
    rig.spoil();
    await rig.ask(3);
    await rig.log.advanceLogStart(3);
    rig.fetched(2, 5);
    rig.change({ isr: [1, 2] });
    await rig.clock.advance(1000);
    await quiet(rig.disk);
    expect(rig.log.isOffline).toBe(false);
  });
});
