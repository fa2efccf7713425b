import { existsSync } from 'node:fs';
import { recordsIn } from '../../support/batches';
import { type BrokerCluster, type ClusterView, partitionIn } from '../peers/broker-cluster';
import { partitionFolder, storedLog } from '../peers/stored-log';
import { commitsIn } from './commit-watch';
import type { History, ReplicaLogs } from './history';
import { RECORD_VALUE, type Traffic } from './traffic';
import { OFFSETS_TOPIC, PARTITIONS, TOPIC } from './workload';

/** Ends the traffic on a cluster whose brokers are all up, lets the group finish, and reads the brokers' disks. */
export async function finalHistory(cluster: BrokerCluster, traffic: Traffic): Promise<History> {
  const streams = await traffic.stopProducing();
  const view = await cluster.untilWhole();
  const logs = await Promise.all(PARTITIONS.map((partition) => replicaLogs(cluster, view, TOPIC, partition)));
  const ends = logs.map((replicas) => recordsIn([...replicas.values()][0] ?? null).length);
  await cluster.until('the group has committed the end of every log', () => {
    const committed = traffic.commits.latest;
    if (committed.every((offset, partition) => offset >= ends[partition]!)) return true;
    throw new Error(`It is at ${committed.join()}, and they end at ${ends.join()}.`);
  });
  await traffic.stopConsuming();
  const offsetsLogs = await replicaLogs(cluster, view, OFFSETS_TOPIC, 0);
  const commits = commitsIn([...offsetsLogs.values()][0] ?? Buffer.alloc(0));
  const group = { consumed: traffic.consumed, readings: traffic.commits.readings, commits, offsetsLogs };
  return { value: RECORD_VALUE, streams, logs, group };
}

/** Waits until the replicas are equally long, and no other broker has the partition. */
function replicaLogs(cluster: BrokerCluster, view: ClusterView, topic: string, index: number): Promise<ReplicaLogs> {
  const replicas = partitionIn(view, topic, index)?.replicas ?? [];
  return cluster.until(`brokers ${replicas.join()} alone hold ${topic}-${index}, and equally much of it`, async () => {
    const holders = cluster.brokers.filter((broker) => existsSync(partitionFolder(broker, topic, index)));
    const logs = new Map<number, Buffer>();
    for (const broker of holders) logs.set(broker.id, await storedLog(broker, topic, index));
    const lengths = [...logs.values()].map((log) => log.length);
    if ([...logs.keys()].join() === replicas.toSorted().join() && new Set(lengths).size === 1) return logs;
    throw new Error(`Brokers ${[...logs.keys()].join()} hold ${lengths.join()} bytes.`);
  });
}
