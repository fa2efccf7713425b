import { expect } from 'vitest';
import { deferred } from '../../../src/client/thenable';
import type { Admin, Client, TopicPartition } from '../../../src/entry/client';
import { findTransactionCoordinator, TransactionalProducer } from '../../support/transactional-client';
import { WireClient } from '../../support/wire-client';

const VERIFICATION = 'transaction.partition.verification.enable';
const resource = { type: 'cluster' } as const;

/** Its records are 20.5 minutes old, so only its coordinator tells it from a hanging one. `commit` ends it. */
export async function liveTransaction(client: Client, transactionalId: string, places: readonly TopicPartition[]) {
  const producer = client.producer({ transactionalId });
  const [sent, mayEnd] = [deferred(), deferred()];
  const ended = producer.transaction(async (transaction) => {
    await transaction.sendBatch(places.map((place) => ({ ...place, value: 'live', timestamp: longAgo() })));
    sent.resolve();
    await mayEnd.promise;
  });
  await Promise.race([sent.promise, ended]);
  return {
    commit() {
      mayEnd.resolve();
      return ended.finally(() => producer.close());
    },
  };
}

const longAgo = () => Date.now() - 20.5 * 60_000;

/** Writes in the older protocol, unverified, to a partition that the coordinator was never told of. */
export async function hangTransaction(admin: Admin, transactionalId: string, place: TopicPartition) {
  const { brokers } = await admin.describeCluster();
  const wires = new Map<number, WireClient>();
  for (const { id, port } of brokers) wires.set(id, await WireClient.connect(port));
  await admin.alterConfigs([{ resource, set: { [VERIFICATION]: false } }]);
  try {
    const { nodeId } = await findTransactionCoordinator(wires.get(brokers[0].id)!, transactionalId);
    const producer = await TransactionalProducer.start(wires.get(nodeId)!, { transactionalId, transactionVersion: 1 });
    const [{ partitions }] = await admin.describeTopics([place.topic]);
    const options = { ...place, via: wires.get(partitions[place.partition].leader!), timestamp: longAgo() };
    await expect.poll(async () => (await producer.produce(['hanging'], options)).errorCode).toBe(0);
    return { ...place, producerId: producer.producerId, producerEpoch: producer.producerEpoch };
  } finally {
    await admin.alterConfigs([{ resource, delete: [VERIFICATION] }]);
    await Promise.all(Array.from(wires.values(), (wire) => wire.close()));
  }
}

export async function stableOffset(admin: Admin, place: TopicPartition) {
  return (await admin.listOffsets([place], 'latest', { isolationLevel: 'read_committed' }))[0].offset;
}
