import { MillraceError } from '../../base/millrace-error';
import { randomUuid } from '../../base/uuid';
import { MIGRATION } from '../../metadata/store-copy';
import { CLUSTER_ID, CONTROLLER_EPOCH, newClusterNodes, readIfPresent, readNode } from '../../metadata/store-layout';
import { hasFault, type MetadataSession } from '../../ports/metadata-store';
import type { Random } from '../../ports/random';

/** Apache Kafka makes these at its first start, and Millrace never does. */
const KAFKA_NODES = ['/brokers/seqid', '/isr_change_notification'];
const MAX_FOUNDING_WRITES = 3;

function unusable(message: string): MillraceError {
  return new MillraceError('METADATA_UNUSABLE', message);
}

async function storedClusterId(session: MetadataSession): Promise<string | undefined> {
  return (await readIfPresent(session, CLUSTER_ID))?.value.id;
}

async function refuseForeignNodes(session: MetadataSession): Promise<void> {
  const [migration, ...ofKafka] = await Promise.all([MIGRATION, ...KAFKA_NODES].map((path) => session.read(path)));
  if (ofKafka.some((node) => node !== undefined)) {
    throw unusable(
      "zookeeper.connect leads to the nodes of an Apache Kafka cluster, which Millrace can't join or take over. Give Millrace a chroot of its own, like host:2181/millrace.",
    );
  }
  if (migration !== undefined) {
    throw unusable('A migration of metadata into this chroot is unfinished. Run "millrace migrate-metadata" again.');
  }
}

/** Throws unless the store holds this cluster. Its logs would look like strays to any other. */
export async function confirmCluster(session: MetadataSession, clusterId: string): Promise<void> {
  const storedId = await storedClusterId(session);
  if (storedId === clusterId) return;
  const found = storedId === undefined ? 'no cluster' : `cluster ${storedId}`;
  throw new MillraceError(
    'CLUSTER_MISMATCH',
    `This broker's data belongs to cluster ${clusterId}, but the metadata store holds ${found}. Check log.dirs, and zookeeper.connect with its chroot, or restore the right metadata.`,
  );
}

/** Throws if the store lacks writes that it once had. Its controller would give out epochs and producer ids again. */
export async function confirmHistory(session: MetadataSession, knownWriteCount: number): Promise<void> {
  if ((await readNode(session, CONTROLLER_EPOCH)).node.version < knownWriteCount) throw goneBackInTime();
}

export function goneBackInTime(): MillraceError {
  const message =
    'The metadata store has gone back in time, as after a restore. Bring back its latest state: a start on this one can lose records and stall replication.';
  return new MillraceError('CLUSTER_MISMATCH', message);
}

/** One write makes the cluster, so of several brokers that find the store empty, one wins and the rest read its id. */
async function foundCluster(session: MetadataSession, random: Random): Promise<string> {
  for (let writes = 0; ; writes++) {
    const storedId = await storedClusterId(session);
    if (storedId !== undefined) return storedId;
    const clusterId = randomUuid(random);
    try {
      await session.write(newClusterNodes(clusterId));
      return clusterId;
    } catch (error) {
      if (!hasFault(error, 'conflict', 'failed')) throw error;
      if (writes < MAX_FOUNDING_WRITES) continue;
      if (error.fault === 'failed') throw error;
      throw unusable(
        `The metadata store has no ${CLUSTER_ID}, but isn't empty either. Restore it from a backup, or give zookeeper.connect a new chroot.`,
      );
    }
  }
}

/** The id of the cluster in a shared store. Only a broker without data may make a new one of an empty store. */
export async function identifyCluster(
  session: MetadataSession,
  knownClusterId: string | undefined,
  random: Random,
): Promise<string> {
  await refuseForeignNodes(session);
  if (knownClusterId === undefined) return foundCluster(session, random);
  await confirmCluster(session, knownClusterId);
  return knownClusterId;
}
