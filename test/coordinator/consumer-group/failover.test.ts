import { expect, test, vi } from 'vitest';
import { ASSIGNORS } from '../../../src/protocol/assignors/assignors';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { isWaiting, REBALANCE_MS, SESSION_MS } from '../coordinator-rig';
import { allReads, ConsumerRig, ORDERS } from './consumer-rig';

const { NONE, NOT_COORDINATOR } = ErrorCode;

test('a stable group carries on with no write, and each member gets a whole session', async () => {
  const rig = new ConsumerRig();
  const [a] = await rig.stableConsumers({ rackId: 'north', serverAssignor: 'range' }, { instanceId: 'two' });
  const [before, { endOffset }] = [await rig.describeConsumers(), rig.log];
  await rig.advance(SESSION_MS - 1);
  await rig.restart();
  await rig.advance(SESSION_MS - 1, a);
  expect([await rig.describeConsumers(), rig.log.endOffset]).toEqual([before, endOffset]);
  await rig.advance(1);
  expect(await rig.consumerIds()).toEqual(['a']);
});

test.each(['whole', 'kept', 'dropped'] as const)(
  'a partition that is being given up stays held, and has a deadline, after a load (compacted, tombstones: %s)',
  async (tombstones) => {
    const rig = new ConsumerRig();
    await rig.commit('orders', 7);
    const [a, gone] = await rig.stableConsumers({}, {});
    await gone.leave();
    await rig.converge(a);
    const c = rig.consumer('c');
    await c.poll();
    await a.heartbeat();
    const before = [await rig.describeConsumers(), rig.footprint];
    if (tombstones !== 'whole') rig.compact(tombstones);
    await rig.restart();
    expect([await rig.describeConsumers(), rig.footprint]).toEqual(before);
    expect(await rig.committed('orders')).toBe(7);

    await rig.advance(REBALANCE_MS - 1, a, c);
    expect(c.reads).toEqual([]);
    await rig.advance(1);
    await c.poll();
    expect(c.reads).toEqual(ORDERS);
  },
);

test('a member learns of a partition only once that is committed', async () => {
  const rig = new ConsumerRig();
  rig.log.holdsCommits = true;
  const joining = rig.consumer('a').poll();
  expect(await isWaiting(joining)).toBe(true);
  rig.log.loseUncommitted();
  expect(await joining).toMatchObject({ errorCode: NOT_COORDINATOR, assignment: null });
});

test.each([0, 1, 2, 3, 4])('a join that is cut short after %i batches is completed by the next', async (batchCount) => {
  const rig = new ConsumerRig();
  rig.growTopic('orders', 30);
  const members = await rig.stableConsumers({}, {}, {});
  // The new targets no longer fit one batch.
  rig.log.maxBatchBytes = 250;
  const late = rig.consumer('d');
  expect((await rig.cutShort(batchCount, () => late.poll())).errorCode).toBe(NOT_COORDINATOR);
  await rig.restart();
  await rig.converge(...members, late);
  expect(new Set(allReads(...members, late)).size).toBe(30);
  expect([...members, late].map(({ reads }) => reads.length).sort()).toEqual([7, 7, 8, 8]);
});

test('while the log refuses, heartbeats that change nothing succeed', async () => {
  const rig = new ConsumerRig();
  const [a] = await rig.stableConsumers({});
  expect((await rig.cutShort(0, () => a.poll())).errorCode).toBe(NONE);
});

test('while the log refuses new targets, they are not worked out again for every heartbeat', async () => {
  const rig = new ConsumerRig();
  const [a] = await rig.stableConsumers({});
  rig.growTopic('orders', 4);
  using assignor = vi.spyOn(ASSIGNORS, 'uniform');
  await rig.cutShort(0, () => rig.converge(a));
  expect(assignor).toHaveBeenCalledTimes(1);
  await rig.advance(1000);
  await a.poll();
  expect(a.reads).toHaveLength(4);
});
