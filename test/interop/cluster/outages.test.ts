import { expect, test } from 'vitest';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { SESSION_TIMEOUT_MS, TOPIC } from '../chaos/workload';
import { askOnce } from '../peers/one-request';
import { failOver, FAILOVER } from './failover';
import { loadedCluster } from './loaded-cluster';

test.concurrent(FAILOVER, async (context) => failOver(await loadedCluster(context)));

test.concurrent(
  'brokers that are all killed at once come back unaided, even if a leader lost its disk',
  async (context) => {
    const { cluster, traffic, violations } = await loadedCluster(context);

    for (const losesDisk of [false, true]) {
      const leader = await cluster.leaderOf(TOPIC);
      await Promise.all(cluster.brokers.map((broker) => broker.kill()));
      if (losesDisk) await leader.wipe();

      await cluster.startAll();
      await Promise.all([traffic.untilAllWrite(), traffic.commits.untilAdvanced()]);
    }

    expect(await violations()).toEqual([]);
  },
);

test.concurrent('leaders serve while ZooKeeper is down, and fail over again once it is back', async (context) => {
  const { cluster, traffic, violations } = await loadedCluster(context);
  const server = cluster.zooKeeper.servers[0]!;

  await server.kill();

  await traffic.untilWrittenFor(2 * SESSION_TIMEOUT_MS);
  const committedBefore = traffic.commits.latest;
  await cluster.until('the group reads and commits more of every partition', () =>
    traffic.commits.latest.every((offset, partition) => offset > committedBefore[partition]!),
  );
  const request = { topics: [{ name: 'early', numPartitions: 1, replicationFactor: 3 }], timeoutMs: 500 };
  const { topics } = await askOnce(cluster.anyServing(), createTopicsApi, 7, request);
  expect(topics[0]?.errorCode).toBe(ErrorCode.REQUEST_TIMED_OUT);

  await server.start();

  const created: unknown[] = [ErrorCode.NONE, ErrorCode.TOPIC_ALREADY_EXISTS];
  await cluster.until('a topic can be created', async () => created.includes(await cluster.askToCreate('late')));
  await cluster.untilWhole();
  const leader = await cluster.leaderOf(TOPIC);
  await leader.kill();
  expect(await cluster.leaderOf(TOPIC)).not.toBe(leader);
  await traffic.untilAllWrite();
  await cluster.startAll();
  expect(await violations()).toEqual([]);
});
