import { setTimeout as delay } from 'node:timers/promises';
import { brokerPath } from '../src/metadata/store-layout';
import { ZooKeeperStore } from '../src/platform/zookeeper/zookeeper-store';
import type { MetadataSession } from '../src/ports/metadata-store';
import { produceApi } from '../src/protocol/apis/produce';
import { ErrorCode } from '../src/protocol/error-codes';
import type { PartitionView } from '../test/interop/peers/broker-cluster';
import type { MillraceCluster } from '../test/interop/peers/millrace-cluster';
import { askOnce } from '../test/interop/peers/one-request';
import { makeBatch } from '../test/support/batches';
import { startReplicatedMillrace } from './contenders';
import { restorePreferredLeaders, victimOf } from './leadership';
import { bytesWrittenToDiskBy, cpuSecondsOf } from './process-usage';
import type { Schedule } from './schedule';

const IDLE_ROW = '3,000 partitions, idle';
const DEATH_ROWS = {
  '3,000 partitions, a broker dies': 'other',
  '3,000 partitions, the controller dies': 'controller',
} as const;

const TOPICS = 30;
const PARTITIONS_PER_TOPIC = 100;
/** A sixth of the default, so that each idle run holds a round of checkpoints, and the first is over soon. */
const CHECKPOINT_INTERVAL_MS = 10_000;
const MAX_SYNCING_ROUNDS = 30;

/** Offers each partition to every serving broker until one has acknowledged a record for it, with acks=all. */
async function writeToEach(cluster: MillraceCluster, partitions: readonly PartitionView[]): Promise<void> {
  const records = makeBatch(['probe'], { timestamp: Date.now() });
  const unwritten = new Map(partitions.map((each) => [`${each.topic}-${each.index}`, each]));
  await cluster.until('each partition has taken a write', async () => {
    const topicData = [...unwritten.values()].map(({ topic, index }) => ({
      name: topic,
      partitionData: [{ index, records }],
    }));
    const request = { acks: -1, timeoutMs: 30_000, topicData };
    const replies = await Promise.all(cluster.serving.map((broker) => askOnce(broker, produceApi, 9, request)));
    for (const { name, partitionResponses } of replies.flatMap(({ responses }) => responses)) {
      for (const { index, errorCode } of partitionResponses) {
        if (errorCode === ErrorCode.NONE) unwritten.delete(`${name}-${index}`);
      }
    }
    return unwritten.size === 0;
  });
}

/** Of the busiest broker. */
async function corePercentOver({ brokers }: MillraceCluster, durationMs: number): Promise<number> {
  const before = brokers.map(({ pid }) => cpuSecondsOf(pid));
  await delay(durationMs);
  const seconds = Math.max(...brokers.map(({ pid }, index) => cpuSecondsOf(pid) - before[index]));
  return (100 * seconds) / (durationMs / 1000);
}

/** Syncing what was just written isn't idling. It is over when a round of checkpoints has found nothing to write. */
async function awaitSyncedLogs({ brokers }: MillraceCluster): Promise<void> {
  const writtenBytes = () => brokers.reduce((sum, { pid }) => sum + bytesWrittenToDiskBy(pid), 0);
  for (let round = 0; round < MAX_SYNCING_ROUNDS; round++) {
    const before = writtenBytes();
    await delay(CHECKPOINT_INTERVAL_MS + 1000);
    if (writtenBytes() === before) return;
  }
  throw new Error('The brokers keep writing to disk, though nothing is produced.');
}

async function measureIdling(schedule: Schedule, cluster: MillraceCluster): Promise<void> {
  await awaitSyncedLogs(cluster);
  for (const { run } of schedule.turns(0)) {
    const idleCorePercent = await corePercentOver(cluster, CHECKPOINT_INTERVAL_MS);
    schedule.note(run, IDLE_ROW, 'Millrace', { idleCorePercent });
  }
}

/** From when ZooKeeper drops the dead broker's node until all that it led have taken a write. */
async function moveMsAfterDeath(cluster: MillraceCluster, role: 'controller' | 'other', session: MetadataSession) {
  const { partitions } = await restorePreferredLeaders(cluster);
  const victim = await victimOf(cluster, role);
  const path = brokerPath(victim.id);
  let noticedAtMs: number | undefined;
  await session.watch(path, () => {
    const calledAtMs = performance.now();
    void session.read(path).then(
      (node) => node ?? (noticedAtMs ??= calledAtMs),
      () => undefined,
    );
  });
  await victim.kill();
  const startMs = await cluster.until('the death is noticed', () => noticedAtMs);
  const orphans = partitions.filter(({ leader }) => leader === victim.id);
  await writeToEach(cluster, orphans);
  return performance.now() - startMs;
}

export async function measureManyPartitions(schedule: Schedule): Promise<void> {
  const rows = schedule.chosenForMillrace([IDLE_ROW, ...Object.keys(DEATH_ROWS)]);
  if (rows.length === 0) return;
  const settings = { 'log.flush.offset.checkpoint.interval.ms': CHECKPOINT_INTERVAL_MS };
  const cluster = await startReplicatedMillrace(schedule.options, settings);
  const store = new ZooKeeperStore({ connectString: cluster.zooKeeperConnect, sessionTimeoutMs: 30_000 });
  try {
    for (let topic = 0; topic < TOPICS; topic++) {
      await cluster.createTopic(`topic${topic}`, { partitions: PARTITIONS_PER_TOPIC });
    }
    await writeToEach(cluster, (await cluster.untilWhole()).partitions);
    if (rows.includes(IDLE_ROW)) await measureIdling(schedule, cluster);
    const session = await store.openSession();
    for (const { run } of schedule.turns(0)) {
      for (const [row, role] of Object.entries(DEATH_ROWS).filter(([each]) => rows.includes(each))) {
        schedule.note(run, row, 'Millrace', { moveMs: await moveMsAfterDeath(cluster, role, session) });
      }
    }
    await restorePreferredLeaders(cluster);
    await Promise.all(cluster.brokers.map((broker) => broker.stop()));
  } finally {
    await store.close();
    await cluster.close();
  }
}
