import { isDeepStrictEqual } from 'node:util';
import { readBatches } from '../../support/batches';
import { type BrokerCluster, partitionIn, viewFrom } from '../peers/broker-cluster';
import { storedLog } from '../peers/stored-log';
import { abortedRangesIn, transactionsIn } from './stored-transactions';

export interface ReplicaFiles {
  readonly brokerId: number;
  readonly log: Buffer;
  readonly abortIndex: Buffer;
}

/** For a partition that nobody writes to. Waits until its replicas end at one offset, and no cleaner changes them. */
export function replicaFiles(cluster: BrokerCluster, topic: string, index: number): Promise<ReplicaFiles[]> {
  async function filesAt(brokerId: number): Promise<ReplicaFiles> {
    const read = (extension: string) => storedLog(cluster.broker(brokerId), topic, index, extension);
    return { brokerId, log: await read('.log'), abortIndex: await read('.txnindex') };
  }
  return cluster.until(`the replicas of ${topic}-${index} are at rest`, async () => {
    const { replicas } = partitionIn(await viewFrom(cluster.anyServing()), topic, index)!;
    const files = await Promise.all(replicas.map(filesAt));
    const ends = files.map(({ log }) => readBatches(log).at(-1)?.lastOffset);
    if (new Set(ends).size > 1) throw new Error(`Brokers ${replicas.join()} end at ${ends.join()}.`);
    const unsaved = files.find(
      (each) => abortedRangesIn(each.abortIndex).length < transactionsIn(each.log).aborted.length,
    );
    if (unsaved) throw new Error(`Broker ${unsaved.brokerId} has aborts that aren't in its index.`);
    return isDeepStrictEqual(files, await Promise.all(replicas.map(filesAt))) && files;
  });
}

/** Waits until the cleaner has removed records from every replica of the topic. It may be in use meanwhile. */
export async function untilCompacted(cluster: BrokerCluster, topic: string): Promise<void> {
  await cluster.until(`every replica of ${topic} is compacted`, async () => {
    const partitions = (await viewFrom(cluster.anyServing())).partitions.filter((each) => each.topic === topic);
    for (const { index, replicas } of partitions) {
      for (const id of replicas) {
        const { removedCount } = transactionsIn(await storedLog(cluster.broker(id), topic, index));
        if (removedCount <= 0) throw new Error(`Broker ${id} has all the records of partition ${index}.`);
      }
    }
    return partitions.length > 0;
  });
}
