import { ZERO_UUID } from '../../base/uuid';
import type { ClusterImage } from '../../metadata/cluster-image';
import type { Marker } from '../../protocol/records/control-batch';
import { type Footprint, OFFSET_BYTES } from '../footprint';
import type { CommittedOffset } from '../group-record';
import { type PendingOffset, PendingOffsets } from './pending-offsets';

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

/** It is listed twice, by group and by producer. */
export function sizeOfPendingOffset(offset: Pick<CommittedOffset, 'metadata'> | undefined): number {
  return offset === undefined ? 0 : OFFSET_BYTES + sizeOfOffset(offset);
}

/** Offsets by group, topic and partition: the committed ones, and those of open transactions. Only replay changes it. */
export class OffsetTable {
  private readonly byGroup = new Map<string, Map<string, Map<number, CommittedOffset>>>();
  private readonly pending = new PendingOffsets();

  constructor(private readonly footprint: Footprint) {}

  get(groupId: string, { topic, partition }: TopicPartition): CommittedOffset | undefined {
    return this.byGroup.get(groupId)?.get(topic)?.get(partition);
  }

  entriesOf(groupId: string): OffsetEntry[] {
    return [...(this.byGroup.get(groupId) ?? [])].flatMap(([topic, partitions]) =>
      [...partitions].map(([partition, committed]) => ({ topic, partition, committed })),
    );
  }

  /** Whether an open transaction has an offset for the partition, or with none given for any of the group's. */
  hasPending(groupId: string, place?: TopicPartition): boolean {
    return place === undefined ? this.pending.has(groupId) : this.pending.at(groupId, place).length > 0;
  }

  getPending(groupId: string, place: TopicPartition, producerId: number): CommittedOffset | undefined {
    return this.pending.at(groupId, place).find((offset) => offset.producerId === producerId)?.value;
  }

  /** Those with a committed or a pending offset, each once. */
  partitionsOf(groupId: string): TopicPartition[] {
    const onlyPending = this.pending
      .ofGroup(groupId)
      .filter((offset) => this.get(groupId, offset) === undefined && this.pending.at(groupId, offset)[0] === offset);
    return [...this.entriesOf(groupId), ...onlyPending];
  }

  set(groupId: string, place: TopicPartition, committed: CommittedOffset): void {
    if (!this.pending.isEmpty) for (const offset of this.pending.at(groupId, place)) offset.isOvertaken = true;
    this.store(groupId, place, committed);
  }

  setPending(groupId: string, place: TopicPartition, value: CommittedOffset, producerId: number): void {
    const earlier = this.pending.at(groupId, place).find((offset) => offset.producerId === producerId);
    if (earlier !== undefined) this.dropPending(earlier);
    const { topic, partition } = place;
    this.pending.add({ groupId, topic, partition, producerId, value, isOvertaken: false });
    this.footprint.groupsAndOffsets += sizeOfPendingOffset(value);
  }

  endTransaction({ producerId, isCommit }: Marker): void {
    for (const offset of this.pending.ofProducer(producerId)) {
      if (isCommit && !offset.isOvertaken) {
        const rivals = this.pending.at(offset.groupId, offset);
        for (const earlier of rivals.slice(0, rivals.indexOf(offset))) earlier.isOvertaken = true;
        this.store(offset.groupId, offset, offset.value);
      }
      this.dropPending(offset);
    }
  }

  /** The pending ones go too, as they would in a compacted log. */
  delete(groupId: string, place: TopicPartition): void {
    for (const offset of this.pending.at(groupId, place)) this.dropPending(offset);
    const { topic, partition } = place;
    const topics = this.byGroup.get(groupId);
    const partitions = topics?.get(topic);
    this.footprint.groupsAndOffsets -= sizeOfOffset(partitions?.get(partition));
    partitions?.delete(partition);
    if (partitions?.size === 0) topics?.delete(topic);
    if (topics?.size === 0) this.byGroup.delete(groupId);
  }

  private store(groupId: string, { topic, partition }: TopicPartition, committed: CommittedOffset): void {
    let topics = this.byGroup.get(groupId);
    if (topics === undefined) this.byGroup.set(groupId, (topics = new Map<string, Map<number, CommittedOffset>>()));
    let partitions = topics.get(topic);
    if (partitions === undefined) topics.set(topic, (partitions = new Map<number, CommittedOffset>()));
    this.footprint.groupsAndOffsets += sizeOfOffset(committed) - sizeOfOffset(partitions.get(partition));
    partitions.set(partition, committed);
  }

  private dropPending(offset: PendingOffset): void {
    this.pending.remove(offset);
    this.footprint.groupsAndOffsets -= sizeOfPendingOffset(offset.value);
  }
}
