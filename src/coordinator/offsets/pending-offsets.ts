import type { CommittedOffset } from '../group-record';

export interface PendingOffset {
  readonly groupId: string;
  readonly topic: string;
  readonly partition: number;
  readonly producerId: number;
  readonly value: CommittedOffset;
  /**
   * A later record for the same partition has taken effect. Compaction keeps only that one, so it must win even if this
   * one's transaction commits after it.
   */
  isOvertaken: boolean;
}

interface Place {
  readonly topic: string;
  readonly partition: number;
}

const keyOf = ({ topic, partition }: Place): string => `${partition} ${topic}`;

/** The offsets of transactions that have no marker yet. */
export class PendingOffsets {
  /** Each list is in log order, and has at most one offset for a producer. */
  private readonly byGroup = new Map<string, Map<string, PendingOffset[]>>();
  private readonly byProducer = new Map<number, Set<PendingOffset>>();

  get isEmpty(): boolean {
    return this.byGroup.size === 0;
  }

  has(groupId: string): boolean {
    return this.byGroup.has(groupId);
  }

  at(groupId: string, place: Place): readonly PendingOffset[] {
    return this.byGroup.get(groupId)?.get(keyOf(place)) ?? [];
  }

  ofGroup(groupId: string): PendingOffset[] {
    return [...(this.byGroup.get(groupId)?.values() ?? [])].flat();
  }

  ofProducer(producerId: number): PendingOffset[] {
    return [...(this.byProducer.get(producerId) ?? [])];
  }

  add(offset: PendingOffset): void {
    const { groupId, producerId } = offset;
    const lists = this.byGroup.get(groupId) ?? new Map<string, PendingOffset[]>();
    this.byGroup.set(groupId, lists.set(keyOf(offset), [...this.at(groupId, offset), offset]));
    this.byProducer.set(producerId, (this.byProducer.get(producerId) ?? new Set<PendingOffset>()).add(offset));
  }

  remove(offset: PendingOffset): void {
    const { groupId, producerId } = offset;
    const lists = this.byGroup.get(groupId);
    const others = this.at(groupId, offset).filter((other) => other !== offset);
    if (others.length > 0) lists?.set(keyOf(offset), others);
    else lists?.delete(keyOf(offset));
    if (lists?.size === 0) this.byGroup.delete(groupId);
    const own = this.byProducer.get(producerId);
    if (own?.delete(offset) === true && own.size === 0) this.byProducer.delete(producerId);
  }
}
