import { expect, onTestFinished, test } from 'vitest';
import { clientOf, clusterForTest, REPLICATED } from '../../testing/kit-rig';
import { expectToCatchUp } from './catching-up';
import { CLIENT_KINDS, openClient } from './client';
import type { Message } from './commands';
import { kafkaJsWith } from './kafkajs-driver';
import { eventually, numberedMessages } from './stage';

const [topic, groupId] = ['orders', 'billing'];

/** It sits out a fetch's wait before each retry. */
const QUICK = { maxWaitTimeInMs: 100 };
const kind = { ...CLIENT_KINDS.find(({ name }) => name === 'kafkajs')!, open: kafkaJsWith({}, QUICK) };

/** Its first five records are committed, and one broker is both its leader and its coordinator. */
async function startFlow() {
  const cluster = await clusterForTest({ brokers: 3, topics: [topic], settings: REPLICATED });
  const admin = clientOf(cluster).admin();
  const victim = await cluster.coordinatorOf({ groupId });
  if ((await cluster.leaderOf({ topic, partition: 0 })) !== victim) {
    await cluster.moveLeader({ topic, partition: 0, to: victim });
  }
  const client = await openClient(kind, cluster.bootstrapServers.join());
  onTestFinished(async () => void (await client.close()));
  const written: Message[] = [];
  async function produceMore() {
    const messages = numberedMessages(`from-${written.length}`, 5, 10);
    await cluster.send(messages.map(({ key, value }) => ({ topic, key, value })));
    written.push(...messages);
  }
  const committedOffset = async () => (await admin.listGroupOffsets(groupId))[0]?.offset;
  await produceMore();
  const consumer = await client.subscribe({ group: groupId, topic });
  await eventually(() => expect(consumer.acknowledgedOffset).toBe(5));
  return { cluster, victim, flow: { consumer, written, produceMore, committedOffset } };
}

test('kafkajs catches up after the commit of its last batch is refused', async () => {
  const { cluster, flow } = await startFlow();
  const fault = await cluster.failRequests('OffsetCommit', 'COORDINATOR_LOAD_IN_PROGRESS');
  await flow.produceMore();
  await fault.waitForHits();

  await expectToCatchUp(kind, flow);

  expect(await flow.committedOffset()).toBeGreaterThan(10);
});

test('kafkajs catches up after its new coordinator, still loading, refuses its join', async () => {
  const { cluster, victim, flow } = await startFlow();
  const fault = await cluster.failRequests('JoinGroup', 'COORDINATOR_LOAD_IN_PROGRESS');
  await cluster.stopBroker(victim);
  await fault.waitForHits();
  await flow.produceMore();

  await expectToCatchUp(kind, flow);

  expect(await cluster.coordinatorOf({ groupId })).not.toBe(victim);
});

test('a commit that was acknowledged and lost is not covered up by later ones', async () => {
  const { flow } = await startFlow();
  await flow.produceMore();
  await eventually(() => expect(flow.consumer.acknowledgedOffset).toBe(10));

  const catchingUp = expectToCatchUp(kind, { ...flow, committedOffset: async () => 5 });

  await expect(catchingUp).rejects.toThrow('the offset after an acknowledged commit');
});
