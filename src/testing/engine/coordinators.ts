import type { Admin } from '../../client/api/admin';
import { hasCode } from '../../client/client-error';
import { partitionOfKey } from '../../coordinator/runtime/partition-of-key';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import type { Coordinated, Partition } from '../api/cluster';
import { KIT_CLIENT_ID } from '../faults/request-faults';
import type { Errand } from './errand';
import type { Stage } from './stage';

/**
 * Brokers make these topics at the first use, but only while there are enough of them for all replicas.
 * So a group or a transaction that begins after a broker has gone would wait for its return.
 */
export async function createCoordinatorTopics(stage: Stage, errand: Errand): Promise<void> {
  const { machines, running, observer } = stage;
  if (machines.length === 1 || running.length < machines.length) return;
  await observer.withClient((client) => {
    const admin = client.admin();
    const kinds = [{ groupId: KIT_CLIENT_ID }, { transactionalId: KIT_CLIENT_ID }];
    return Promise.all(kinds.map((kind) => partitionOf(stage, admin, kind, errand)));
  });
}

/** Some clients give up a commit that meets a coordinator which is still loading. A list waits for them all. */
export async function untilCoordinatorsServe(stage: Stage, errand: Errand): Promise<void> {
  const canLoad = (name: string): boolean => {
    const topic = stage.latestImage?.topics.get(name);
    return topic !== undefined && stage.takesWrites(topic);
  };
  await stage.observer.withClient(async (client) => {
    const admin = client.admin();
    if (canLoad(OFFSETS_TOPIC)) await admin.listGroups(errand.wait);
    if (canLoad(TRANSACTIONS_TOPIC)) await admin.listTransactions(errand.wait);
  });
}

export async function partitionOf(
  stage: Stage,
  admin: Admin,
  coordinated: Coordinated,
  errand: Errand,
): Promise<Partition> {
  const [topic, key] =
    'groupId' in coordinated ? [OFFSETS_TOPIC, coordinated.groupId] : [TRANSACTIONS_TOPIC, coordinated.transactionalId];
  // The first question creates the topic.
  if (!stage.image.topics.has(topic)) await askCoordinator(admin, coordinated, errand);
  return { topic, partition: partitionOfKey(key, stage.topic(topic).partitions.length) };
}

/** Answered once the coordinator has loaded. */
export async function askCoordinator(admin: Admin, coordinated: Coordinated, errand: Errand): Promise<void> {
  try {
    if ('groupId' in coordinated) await admin.describeGroups([coordinated.groupId], errand.wait);
    else await admin.describeTransactions([coordinated.transactionalId], errand.wait);
  } catch (error) {
    if (!hasCode(error, 'GROUP_ID_NOT_FOUND', 'TRANSACTIONAL_ID_NOT_FOUND')) throw error;
  }
}
