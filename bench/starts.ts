import { setTimeout as delay } from 'node:timers/promises';
import { MillraceCluster } from '../test/interop/peers/millrace-cluster';
import { startContender, startLoneBroker } from './contenders';
import type { Contender, Sample } from './figures';
import { rowOf } from './loads/workloads';
import type { Options } from './options';
import { residentMbOf } from './process-usage';
import type { Schedule } from './schedule';

const NAME = 'start on an empty folder';
const IDLE_SETTLING_MS = 2000;

async function startOne(contender: Contender, { portable }: Options): Promise<Sample> {
  const broker = await startLoneBroker(contender, { portable });
  try {
    await delay(IDLE_SETTLING_MS);
    return { startMs: broker.startTimeMs, idleMb: residentMbOf(broker.pid, 'now') };
  } finally {
    await broker.close();
  }
}

/**
 * Until each broker names all three. ZooKeeper serves by the first spawn, as Kafka's folders are formatted by then.
 * It counts from the last spawn, since Kafka's nodes finish formatting at different times.
 */
async function startThree(contender: Contender, { portable }: Options): Promise<Sample> {
  const cluster = await startContender(contender, 3, { portable });
  const servingAtMs = performance.now();
  await cluster.close();
  const clusterStartMs = servingAtMs - Math.max(...cluster.brokers.map(({ spawnedAtMs }) => spawnedAtMs));
  const zooKeeperMs = cluster instanceof MillraceCluster ? cluster.zooKeeper.startTimeMs : 0;
  return { clusterStartMs, startWithZooKeeperMs: clusterStartMs + zooKeeperMs };
}

export async function measureStarts(schedule: Schedule): Promise<void> {
  const { options } = schedule;
  // One start is enough to bring the program's files into the page cache.
  const warmUps = Math.min(options.warmUps, 1);
  for (const [row, start] of [
    [rowOf('1 broker', NAME), startOne],
    [rowOf('3 brokers', NAME), startThree],
  ] as const) {
    if (!schedule.isChosen(row)) continue;
    for (const { run, order } of schedule.turns(warmUps)) {
      for (const contender of order) schedule.note(run, row, contender, await start(contender, options));
    }
  }
}
