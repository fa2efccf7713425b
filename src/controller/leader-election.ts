import type { BrokerImage, ClusterImage, PartitionImage } from '../metadata/cluster-image';
import type { ImageChange, ImageDelta } from '../metadata/image-delta';

type Brokers = ReadonlyMap<number, BrokerImage>;

export function membershipChanges(known: Brokers, live: Brokers): ImageDelta {
  const changes: ImageChange[] = [];
  for (const brokerId of known.keys()) if (!live.has(brokerId)) changes.push({ type: 'broker-gone', brokerId });
  for (const broker of live.values()) {
    if (known.get(broker.id)?.epoch !== broker.epoch) changes.push({ type: 'broker-registered', broker });
  }
  return changes;
}

/**
 * A leader that restarted may have lost an unsynced tail and will reuse those offsets. Only a new epoch lets readers
 * notice, so it gets one even when it is elected again.
 */
function reelected(partition: PartitionImage, live: Brokers, arrived: ReadonlySet<number>): PartitionImage | undefined {
  const { replicas, isr, leader, leaderEpoch, partitionEpoch } = partition;
  const needsLeader = live.has(leader) ? arrived.has(leader) : isr.some((id) => arrived.has(id));
  if (!needsLeader) return undefined;
  const elected = replicas.find((id) => live.has(id) && isr.includes(id));
  if (elected === undefined) return undefined;
  return { replicas, isr, leader: elected, leaderEpoch: leaderEpoch + 1, partitionEpoch: partitionEpoch + 1 };
}

/** `arrived` holds the live brokers whose registration is newer than their last election. */
export function electionsOnArrival(image: ClusterImage, live: Brokers, arrived: ReadonlySet<number>): ImageDelta {
  if (arrived.size === 0) return [];
  const changes: ImageChange[] = [];
  for (const topic of image.topics.values()) {
    const partitions = topic.partitions.flatMap((partition, index): [number, PartitionImage][] => {
      const changed = reelected(partition, live, arrived);
      return changed === undefined ? [] : [[index, changed]];
    });
    if (partitions.length > 0) changes.push({ type: 'partitions-changed', topicId: topic.id, partitions });
  }
  return changes;
}
