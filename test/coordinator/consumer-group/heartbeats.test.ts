import { describe, expect, test } from 'vitest';
import { AWAY } from '../../../src/coordinator/consumer-group/consumer-record';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { HEARTBEAT_MS, REBALANCE_MS, SESSION_MS } from '../coordinator-rig';
import { allReads, ConsumerRig, ORDERS } from './consumer-rig';

const { NONE, FENCED_MEMBER_EPOCH, FENCED_INSTANCE_ID, UNKNOWN_MEMBER_ID, UNRELEASED_INSTANCE_ID } = ErrorCode;

describe('handing partitions on', () => {
  test('a partition reaches its next owner only once the last has given it up, and the others stay', async () => {
    const rig = new ConsumerRig();
    const [a] = await rig.stableConsumers({});
    const b = rig.consumer('b');
    await b.poll();
    await a.heartbeat();
    const kept = a.reads;
    expect(kept).toHaveLength(2);
    await a.heartbeat();
    await b.poll();
    expect([a.memberEpoch, b.memberEpoch, b.reads]).toEqual([1, 2, []]);

    await a.poll();
    await b.heartbeat();
    expect([a.memberEpoch, a.reads, allReads(a, b)]).toEqual([2, kept, ORDERS]);
  });

  test('a stable group writes nothing, and repeats an assignment only when asked with every field', async () => {
    const rig = new ConsumerRig();
    const [a] = await rig.stableConsumers({}, {});
    const { endOffset } = rig.log;
    expect(await a.heartbeat()).toMatchObject({ errorCode: NONE, heartbeatIntervalMs: HEARTBEAT_MS, assignment: null });
    expect((await a.poll()).assignment).not.toBeNull();
    expect(rig.log.endOffset).toBe(endOffset);
  });

  test('members follow a topic that grows, is deleted and is created again', async () => {
    const rig = new ConsumerRig();
    const members = await rig.stableConsumers({}, {});
    const readsAfter = async (change: () => void) => {
      change();
      await rig.converge(...members);
      return allReads(...members);
    };
    expect(await readsAfter(() => rig.growTopic('orders', 4))).toEqual([...ORDERS, 'orders-3']);
    expect(await readsAfter(() => rig.createTopic('orders', 4))).toEqual([...ORDERS, 'orders-3']);
    expect(await readsAfter(() => rig.deleteTopic('orders'))).toEqual([]);
    expect(await readsAfter(() => rig.createTopic('orders', 3))).toEqual(ORDERS);
  });

  test('a member that missed one reply carries on, and one that missed two is fenced and joins again', async () => {
    const rig = new ConsumerRig();
    const [a] = await rig.stableConsumers({});
    rig.growTopic('orders', 4);
    await a.send();
    expect(await a.poll()).toMatchObject({ errorCode: NONE, memberEpoch: 2 });
    for (const partitionCount of [5, 6]) {
      rig.growTopic('orders', partitionCount);
      await a.send();
    }
    expect((await a.poll()).errorCode).toBe(FENCED_MEMBER_EPOCH);
    await a.poll();
    expect(a.reads).toHaveLength(6);
  });
});

describe('timeouts', () => {
  test('a silent member is removed when its session ends, and the other gets its partitions', async () => {
    const rig = new ConsumerRig();
    const [a, b] = await rig.stableConsumers({}, {});
    await rig.advance(SESSION_MS - 1, a);
    expect(await rig.consumerIds()).toEqual(['a', 'b']);
    await rig.advance(1, a);
    await a.poll();
    expect([a.reads, (await b.heartbeat()).errorCode]).toEqual([ORDERS, UNKNOWN_MEMBER_ID]);
  });

  test("the group's own session timeout and interval count, within the broker's limits", async () => {
    const rig = new ConsumerRig();
    const configs = new Map([
      ['consumer.session.timeout.ms', '20000'],
      ['consumer.heartbeat.interval.ms', '9000'],
    ]);
    rig.image = { ...rig.image, groupConfigs: new Map([['billing', configs]]) };
    expect((await rig.consumer('a').poll()).heartbeatIntervalMs).toBe(5000);
    await rig.advance(19_999);
    expect(await rig.consumerIds()).toEqual(['a']);
    await rig.advance(1);
    expect(await rig.consumerIds()).toEqual([]);
  });

  test.each([
    ['is removed if it does not give it up in time', false, ['b']],
    ['stays if it gives it up in time', true, ['a', 'b']],
  ])('a member that must give a partition up %s', async (_outcome, givesUp, survivors) => {
    const rig = new ConsumerRig();
    const [a] = await rig.stableConsumers({});
    const b = rig.consumer('b');
    await b.poll();
    await rig.advance(REBALANCE_MS - 1, a, b);
    expect(await rig.consumerIds()).toEqual(['a', 'b']);
    if (givesUp) await a.poll();
    await rig.advance(1, a, b);
    expect(await rig.consumerIds()).toEqual(survivors);
  });

  test('a removal that the log refuses is tried again', async () => {
    const rig = new ConsumerRig();
    await rig.stableConsumers({});
    await rig.cutShort(0, () => rig.advance(2 * SESSION_MS));
    expect(await rig.consumerIds()).toEqual(['a']);
    await rig.advance(1000);
    expect(await rig.consumerIds()).toEqual([]);
  });
});

describe('static members', () => {
  test('a successor gets the same partitions, after a failover too, and nobody else notices', async () => {
    const rig = new ConsumerRig();
    const [a, b] = await rig.stableConsumers({ instanceId: 'one' }, {});
    const { reads, memberEpoch } = a;
    const successor = rig.consumer('c', { instanceId: 'one' });
    expect((await successor.poll()).errorCode).toBe(UNRELEASED_INSTANCE_ID);
    expect(await a.leave(AWAY)).toBe(NONE);
    await rig.restart();
    await successor.poll();
    expect([successor.reads, successor.memberEpoch]).toEqual([reads, memberEpoch]);
    expect(await b.heartbeat()).toMatchObject({ memberEpoch, assignment: null });
    expect((await a.send({ memberEpoch })).errorCode).toBe(FENCED_INSTANCE_ID);

    await rig.advance(2 * SESSION_MS, b, successor);
    expect(await rig.describeConsumers()).toMatchObject({ groupEpoch: memberEpoch, groupState: 'Stable' });
  });

  test('the partitions of one that does not come back are handed on after one session', async () => {
    const rig = new ConsumerRig();
    const [a, b] = await rig.stableConsumers({ instanceId: 'one' }, {});
    await a.leave(AWAY);
    await rig.advance(SESSION_MS - 1, b);
    expect(b.reads).toHaveLength(1);
    await rig.advance(2, b);
    await b.poll();
    expect(b.reads).toEqual(ORDERS);
  });

  test("a member that joins again under another's free instance id leaves no partition unread", async () => {
    const rig = new ConsumerRig();
    const [a, b] = await rig.stableConsumers({ instanceId: 'one' }, {});
    await a.leave(AWAY);
    b.reset();
    await b.poll({ instanceId: 'one' });
    expect([await rig.consumerIds(), b.reads]).toEqual([['b'], ORDERS]);
  });
});
