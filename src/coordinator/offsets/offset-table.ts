import { ZERO_UUID } from '../../base/uuid';
import type { ClusterImage } from '../../metadata/cluster-image';
import { type Footprint, OFFSET_BYTES } from '../footprint';
import type { CommittedOffset } from '../group-record';

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

export interface OffsetEntry extends TopicPartition {
  readonly committed: CommittedOffset;
}

/**
 * An offset dies with its topic, whether or not its tombstone was ever written. The image that made us coordinator is
 * newer than any under which the offset was committed, so a topic that it lacks has been deleted.
 */
export function isOfLiveTopic(image: ClusterImage, topic: string, { topicId }: CommittedOffset): boolean {
  const liveId = image.topics.get(topic)?.id;
  return liveId !== undefined && (topicId === liveId || topicId === ZERO_UUID);
}

export function sizeOfOffset(offset: Pick<CommittedOffset, 'metadata'> | undefined): number {
  return offset === undefined ? 0 : OFFSET_BYTES + offset.metadata.length;
}

/** Committed offsets by group, topic and partition. Only replay changes it. */
export class OffsetTable {
  private readonly byGroup = new Map<string, Map<string, Map<number, CommittedOffset>>>();

  constructor(private readonly footprint: Footprint) {}

  get(groupId: string, { topic, partition }: TopicPartition): CommittedOffset | undefined {
    return this.byGroup.get(groupId)?.get(topic)?.get(partition);
  }

  entriesOf(groupId: string): OffsetEntry[] {
    return [...(this.byGroup.get(groupId) ?? [])].flatMap(([topic, partitions]) =>
      [...partitions].map(([partition, committed]) => ({ topic, partition, committed })),
    );
  }

  set(groupId: string, { topic, partition }: TopicPartition, committed: CommittedOffset): void {
    let topics = this.byGroup.get(groupId);
    if (topics === undefined) this.byGroup.set(groupId, (topics = new Map<string, Map<number, CommittedOffset>>()));
    let partitions = topics.get(topic);
    if (partitions === undefined) topics.set(topic, (partitions = new Map<number, CommittedOffset>()));
    this.footprint.groupsAndOffsets += sizeOfOffset(committed) - sizeOfOffset(partitions.get(partition));
    partitions.set(partition, committed);
  }

  delete(groupId: string, { topic, partition }: TopicPartition): void {
    const topics = this.byGroup.get(groupId);
    const partitions = topics?.get(topic);
    this.footprint.groupsAndOffsets -= sizeOfOffset(partitions?.get(partition));
    partitions?.delete(partition);
    if (partitions?.size === 0) topics?.delete(topic);
    if (topics?.size === 0) this.byGroup.delete(groupId);
  }
}
