import { expect, test } from 'vitest';
import { LeaderLog } from '../../src/broker/leader-log';
import { OFFSETS_TOPIC } from '../../src/protocol/internal-topics';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { joinGroupApi } from '../../src/protocol/apis/join-group';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { syncGroupApi } from '../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, isWaiting } from '../coordinator/coordinator-rig';
import { topicPolicy } from '../support/broker-settings';
import { PATIENTLY, startReplicatedCluster } from '../support/replicated-cluster';
import { leaderRig } from './leader-rig';

const { NONE, COORDINATOR_NOT_AVAILABLE, NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS } = ErrorCode;
const groupId = 'billing';

/** A coordinator on a real leader, whose one follower is broker 2. */
async function coordinatorOnLeader() {
  const rig = await leaderRig({ state: { isr: [1, 2] }, topicSettings: { 'min.insync.replicas': 2 } });
  const coordinator = new CoordinatorRig();
  const lead = async () => {
    coordinator.groups.lead(0, new LeaderLog(rig.leader(), topicPolicy, rig.clock));
    const isLoading = async () => {
      const fetching = coordinator.fetch('orders');
      return !(await isWaiting(fetching)) && (await fetching).errorCode === COORDINATOR_LOAD_IN_PROGRESS;
    };
    await expect.poll(isLoading, PATIENTLY).toBe(false);
  };
  await lead();
  return { ...rig, coordinator, lead, replicate: () => rig.fetched(2, rig.log.logEndOffset) };
}

test('under the minimum ISR a commit is refused unwritten, and committed offsets can still be read', async () => {
  const { coordinator, replicate, change, log } = await coordinatorOnLeader();
  const committing = coordinator.commit('orders', 1);
  replicate();
  expect(await committing).toBe(NONE);
  change({ isr: [1] });
  expect(await coordinator.commit('orders', 2)).toBe(COORDINATOR_NOT_AVAILABLE);
  expect([await coordinator.committed('orders'), log.logEndOffset]).toEqual([1, 1]);
});

test('a commit that the shrink caught is shown to nobody until the ISR is back, and then it counts', async () => {
  const { coordinator, replicate, change } = await coordinatorOnLeader();
  const committing = coordinator.commit('orders', 1);
  change({ isr: [1] });
  expect(await committing).toBe(COORDINATOR_NOT_AVAILABLE);
  expect((await coordinator.fetch('orders')).errorCode).not.toBe(NONE);
  replicate();
  change({ isr: [1, 2] });
  expect(await coordinator.committed('orders')).toBe(1);
});

test('a commit times out when the follower is silent, and leaves no timer', async () => {
  const { coordinator, clock } = await coordinatorOnLeader();
  await clock.advance(5000);
  const timers = clock.pendingTimers;
  const committing = coordinator.commit('orders', 1);
  await clock.advance(5000);
  expect([await committing, clock.pendingTimers]).toEqual([COORDINATOR_NOT_AVAILABLE, timers]);
});

test('leadership that leaves and returns loads to the log end, and answers once that is committed', async () => {
  const { coordinator, replicate, change, lead } = await coordinatorOnLeader();
  const committing = coordinator.commit('orders', 1);
  change({ leaderEpoch: 2 });
  expect(await committing).toBe(NOT_COORDINATOR);
  await lead();
  const fetching = coordinator.committed('orders');
  expect(await isWaiting(fetching)).toBe(true);
  replicate();
  expect(await fetching).toBe(1);
});

test('a group keeps its members and its offsets while its coordinator moves round the cluster', async () => {
  const cluster = await startReplicatedCluster({ settings: { 'offsets.topic.num.partitions': 1 } });
  await cluster.createTopic();
  const { wire: first } = await cluster.broker(1).connect();
  await first.send(findCoordinatorApi, 3, { key: groupId });
  await cluster.untilPartition({ isr: [1, 2, 3] }, OFFSETS_TOPIC);

  /** Once it has loaded, with the offset that it then shows. */
  async function findCoordinator() {
    const { wire: any } = await cluster.brokers.find(({ isRunning }) => isRunning)!.connect();
    const broker = cluster.broker((await any.send(findCoordinatorApi, 3, { key: groupId })).nodeId);
    const { wire } = await broker.connect();
    const fetchOffset = () =>
      wire.send(offsetFetchApi, 7, { groupId, topics: [{ name: 'orders', partitionIndexes: [0] }] });
    await expect.poll(fetchOffset, PATIENTLY).toMatchObject({ errorCode: NONE });
    return { broker, wire, offset: (await fetchOffset()).topics[0]!.partitions[0]!.committedOffset };
  }

  let coordinator = await findCoordinator();
  const protocols = [{ name: 'range', metadata: Buffer.alloc(0) }];
  const joining = { groupId, sessionTimeoutMs: 120_000, rebalanceTimeoutMs: 1000, protocolType: 'test', protocols };
  const { memberId, generationId } = await coordinator.wire.send(joinGroupApi, 3, joining);
  const member = { groupId, memberId, generationId };
  const assignments = [{ memberId, assignment: Buffer.from('all of it') }];
  await coordinator.wire.send(syncGroupApi, 3, { ...member, assignments });

  for (const [round, handOver] of [false, true, false].entries()) {
    const topics = [{ name: 'orders', partitions: [{ committedOffset: BigInt(round) }] }];
    const commit = { ...member, generationIdOrMemberEpoch: generationId, topics };
    expect((await coordinator.wire.send(offsetCommitApi, 8, commit)).topics[0]!.partitions[0]!.errorCode).toBe(NONE);

    const { broker } = coordinator;
    await broker.stop({ handOver });
    await cluster.untilPartition({ isr: [1, 2, 3].filter((id) => id !== broker.id) }, OFFSETS_TOPIC);
    coordinator = await findCoordinator();
    expect(coordinator.offset).toBe(BigInt(round));
    expect((await coordinator.wire.send(heartbeatApi, 4, member)).errorCode).toBe(NONE);
    expect(String((await coordinator.wire.send(syncGroupApi, 3, member)).assignment)).toBe('all of it');

    await broker.start();
    await cluster.untilPartition({ isr: [1, 2, 3] }, OFFSETS_TOPIC);
    expect((await (await broker.connect()).wire.send(heartbeatApi, 4, member)).errorCode).toBe(NOT_COORDINATOR);
  }
});
