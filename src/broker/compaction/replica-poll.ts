import type { ImageSource, PartitionImage } from '../../metadata/cluster-image';
import { cleanedOffsetsApi, MAX_CLEANED_OFFSETS_PER_REQUEST } from '../../protocol/internal/cleaned-offsets';
import type { LogIdentity } from '../../storage/log';
import type { Peers } from '../cluster/peers';

const TIMEOUT_MS = 5000;

interface ReplicaPollParts {
  readonly brokerId: number;
  readonly cluster: ImageSource;
  readonly peers: Pick<Peers, 'request'>;
}

type Place = Pick<LogIdentity, 'topicId' | 'partition'>;

/**
 * For each partition, an offset that all its other replicas have compacted up to, or 0. Only below that may a tombstone
 * or a marker go: a replica that is away may hold the value that it deletes, or the transaction that it ends.
 */
export async function pollCleanedOffsets(parts: ReplicaPollParts, places: readonly Place[]): Promise<number[]> {
  const before = places.map((place) => partitionOf(parts, place));
  // Twice, since a replica may lose its log once it has answered, and copy that of one which hasn't cleaned yet.
  const first = await askAll(parts, places);
  const second = await askAll(parts, places);
  return places.map((place, index) => {
    const isUnchanged = partitionOf(parts, place)?.partitionEpoch === before[index]?.partitionEpoch;
    return isUnchanged ? Math.min(first[index] ?? 0, second[index] ?? 0) : 0;
  });
}

function partitionOf({ cluster }: ReplicaPollParts, { topicId, partition }: Place): PartitionImage | undefined {
  return cluster.image.topicsById.get(topicId)?.partitions[partition];
}

async function askAll(parts: ReplicaPollParts, places: readonly Place[]): Promise<number[]> {
  const lowest = new Map<Place, number>();
  const placesByBroker = new Map<number, Place[]>();
  for (const place of places) {
    const replicas = partitionOf(parts, place)?.replicas ?? [];
    const others = replicas.filter((id) => id !== parts.brokerId);
    if (others.length === replicas.length || others.some((id) => !parts.cluster.image.brokers.has(id))) continue;
    lowest.set(place, Infinity);
    for (const id of others) {
      const held = placesByBroker.get(id) ?? [];
      placesByBroker.set(id, held);
      held.push(place);
    }
  }
  const asking = Array.from(placesByBroker, async ([brokerId, held]) => {
    const offsets = await ask(parts, brokerId, held);
    held.forEach((place, index) => lowest.set(place, Math.min(lowest.get(place) ?? 0, offsets[index] ?? 0)));
  });
  await Promise.all(asking);
  return places.map((place) => lowest.get(place) ?? 0);
}

/** The offsets end where the broker stopped answering. */
async function ask({ peers, cluster }: ReplicaPollParts, brokerId: number, places: Place[]): Promise<number[]> {
  const offsets: number[] = [];
  while (offsets.length < places.length) {
    const partitions = places
      .slice(offsets.length, offsets.length + MAX_CLEANED_OFFSETS_PER_REQUEST)
      .map(({ topicId, partition }) => ({ topicId, partition }));
    const request = { caller: { clusterId: cluster.image.clusterId }, partitions };
    const reply = await peers.request(brokerId, cleanedOffsetsApi, 0, request, TIMEOUT_MS);
    if (!('offsets' in reply) || reply.offsets.length !== partitions.length) break;
    offsets.push(...reply.offsets);
  }
  return offsets;
}
