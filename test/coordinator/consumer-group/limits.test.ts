import { expect, test } from 'vitest';
import { MAX_NAME_LENGTH } from '../../../src/coordinator/classic-group/admission';
import { AWAY } from '../../../src/coordinator/consumer-group/consumer-record';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { MINUTE_MS, REBALANCE_MS, SESSION_MS } from '../coordinator-rig';
import { allReads, ConsumerRig, ORDERS } from './consumer-rig';

const { NONE, GROUP_MAX_SIZE_REACHED, INVALID_REQUEST } = ErrorCode;
/** Room for some members, but not for a thousand partitions. */
const LITTLE_ROOM = { millraceGroupsMaxBytes: 20_000 };

test('a full group takes a successor, but no newcomer', async () => {
  const rig = new ConsumerRig({ groupConsumerMaxSize: 1 });
  const [a] = await rig.stableConsumers({ instanceId: 'one' });
  await a.leave(AWAY);
  expect((await rig.consumer('b').poll()).errorCode).toBe(GROUP_MAX_SIZE_REACHED);
  expect((await rig.consumer('c', { instanceId: 'one' }).poll()).errorCode).toBe(NONE);
});

test('a name too long to be hashed is refused', async () => {
  const rig = new ConsumerRig();
  const name = 'x'.repeat(MAX_NAME_LENGTH + 1);
  const fields = [{ groupId: name }, { memberId: name }, { instanceId: name }, { subscribedTopicNames: [name] }];
  for (const field of fields) expect((await rig.consumer('a', field).poll()).errorCode).toBe(INVALID_REQUEST);
});

test('a newcomer whose partitions do not fit is refused, and the others carry on', async () => {
  const rig = new ConsumerRig(LITTLE_ROOM);
  rig.createTopic('large', 1000);
  const [a] = await rig.stableConsumers({});
  const greedy = rig.consumer('b', { subscribedTopicNames: ['large'] });
  expect((await greedy.poll()).errorCode).toBe(GROUP_MAX_SIZE_REACHED);
  await a.poll();
  expect([await rig.consumerIds(), a.reads]).toEqual([['a'], ORDERS]);
});

test('when new targets do not fit, members still reach the old ones', async () => {
  const rig = new ConsumerRig(LITTLE_ROOM);
  const [a] = await rig.stableConsumers({});
  const b = rig.consumer('b');
  await b.poll();
  await a.poll();
  rig.growTopic('orders', 1000);
  await rig.converge(a, b);
  await rig.advance(REBALANCE_MS, a, b);
  expect([await rig.consumerIds(), allReads(a, b)]).toEqual([['a', 'b'], ORDERS]);
});

test('when new targets do not fit, a successor takes over, and a classic member is left in peace', async () => {
  const rig = new ConsumerRig(LITTLE_ROOM);
  const [a, b] = await rig.stableConsumers({ instanceId: 'one' }, {});
  const old = rig.classicConsumer();
  await rig.converge(old, a, b);
  const { reads } = a;
  rig.growTopic('orders', 1000);
  await b.leave();
  await a.leave(AWAY);
  const successor = rig.consumer('c', { instanceId: 'one' });
  await successor.poll();
  expect([successor.reads, await old.heartbeat()]).toEqual([reads, NONE]);
});

test('partitions count for as long as a member holds on to them', async () => {
  const rig = new ConsumerRig({ millraceGroupsMaxBytes: 200_000 });
  rig.growTopic('orders', 1000);
  const errorCodes = [];
  for (const groupId of 'abcde') {
    const hoarder = rig.consumer('a', { groupId });
    errorCodes.push((await hoarder.poll()).errorCode);
    await hoarder.poll({ subscribedTopicNames: [] });
  }
  expect([errorCodes[0], errorCodes.at(-1)]).toEqual([NONE, GROUP_MAX_SIZE_REACHED]);
});

test('members, matches, partitions, offsets and the group give all their room back', async () => {
  const rig = new ConsumerRig();
  const timersBefore = rig.clock.pendingTimers;
  await rig.stableClassics([[0, 1, 2]]);
  const [a, b] = [rig.consumer('a', { instanceId: 'one' }), rig.consumer('b', { subscribedTopicRegex: '.*s' })];
  await rig.converge(a, b);
  await rig.commit('orders', 1, b.committer);
  await a.leave(AWAY);
  await rig.advance(SESSION_MS);
  expect(rig.footprint.members).toBe(0);
  await rig.advance(11 * MINUTE_MS);
  expect([rig.footprint, rig.clock.pendingTimers]).toEqual([{ members: 0, groupsAndOffsets: 0 }, timersBefore]);
});
