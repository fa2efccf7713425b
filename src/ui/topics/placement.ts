import type { Reassignment } from '../../client/api/admin-cluster';
import type { BrokerState } from '../api/overview';
import type { Condition, Move, Moves, Replica } from '../api/topics';
import type { ClusterSnapshot, WatchedPartition, WatchedTopic } from '../overview/cluster-snapshot';
import { ailmentOf } from '../overview/findings';

const MAX_MOVES_SHOWN = 20;

/** What a sample says of each partition's replicas, given the brokers' states and the reassignments. */
export class Placement {
  private readonly brokerStates: ReadonlyMap<number, BrokerState>;
  private readonly reassignments = new Map<string, Map<number, Reassignment>>();

  constructor(private readonly snapshot: ClusterSnapshot) {
    this.brokerStates = new Map(snapshot.brokers.map(({ id, state }) => [id, state]));
    for (const each of snapshot.reassignments) {
      const ofTopic = this.reassignments.get(each.topic) ?? new Map<number, Reassignment>();
      this.reassignments.set(each.topic, ofTopic.set(each.partition, each));
    }
  }

  reassignmentOf({ topic, partition }: WatchedPartition): Reassignment | undefined {
    return this.reassignments.get(topic)?.get(partition);
  }

  conditionOf(partition: WatchedPartition, { minIsr }: WatchedTopic): Condition {
    const { leader } = partition;
    if (leader !== null && (this.brokerStates.get(leader) ?? 'up') !== 'up') return 'silent-leader';
    return ailmentOf(partition, minIsr, this.reassignmentOf(partition)?.addingReplicas ?? []) ?? 'healthy';
  }

  replicasOf(partition: WatchedPartition): Replica[] {
    const { addingReplicas = [], removingReplicas = [] } = this.reassignmentOf(partition) ?? {};
    return partition.replicas.map((brokerId, index) => ({
      brokerId,
      role: this.roleOf(brokerId, partition),
      move: addingReplicas.includes(brokerId) ? 'adding' : removingReplicas.includes(brokerId) ? 'removing' : null,
      sizeBytes: partition.replicaSizesBytes[index] ?? null,
    }));
  }

  /** Of one topic, or of all. */
  moves(topic?: string): Moves {
    const all = this.snapshot.reassignments
      .filter((each) => topic === undefined || each.topic === topic)
      .map((each) => this.moveOf(each));
    const measured = all.flatMap(({ progress }) => progress ?? []);
    return {
      rows: all.slice(0, MAX_MOVES_SHOWN),
      count: all.length,
      copiedBytes: measured.reduce((sum, { copiedBytes }) => sum + copiedBytes, 0),
      totalBytes: measured.reduce((sum, { totalBytes }) => sum + totalBytes, 0),
      unmeasuredCount: all.length - measured.length,
    };
  }

  private roleOf(brokerId: number, { leader, isr, offlineReplicas }: WatchedPartition): Replica['role'] {
    if (brokerId === leader) return 'leader';
    if (offlineReplicas.includes(brokerId) || this.brokerStates.get(brokerId) === 'down') return 'offline';
    return isr.includes(brokerId) ? 'in-sync' : 'out-of-sync';
  }

  private moveOf({ topic, partition, replicas, addingReplicas, removingReplicas }: Reassignment): Move {
    const sampled = this.snapshot.topics.get(topic)?.partitions[partition];
    return {
      topic,
      partition,
      // The target comes first in `replicas`, so the old order is lost.
      from: replicas.filter((id) => !addingReplicas.includes(id)).sort((one, other) => one - other),
      to: replicas.filter((id) => !removingReplicas.includes(id)),
      progress: sampled === undefined ? null : progressOf(sampled, addingReplicas),
      waitsFor: addingReplicas.filter((id) => this.brokerStates.get(id) !== 'up'),
    };
  }
}

/** Whether a preferred election would change its leader. */
export function isElectable({ leader, replicas: [preferred], isr }: WatchedPartition): boolean {
  return leader !== null && leader !== preferred && isr.some((id) => id === preferred);
}

/** Replicas are cleaned apart, so their sizes needn't meet: one that is in sync is done, whatever its size. */
function progressOf(partition: WatchedPartition, adding: readonly number[]): Move['progress'] {
  const { leader, replicas, isr, replicaSizesBytes } = partition;
  const sizeOn = (brokerId: number): number | null => replicaSizesBytes[replicas.indexOf(brokerId)] ?? null;
  const leaderBytes = leader === null ? null : sizeOn(leader);
  if (leaderBytes === null) return null;
  let copiedBytes = 0;
  for (const brokerId of adding) {
    const sizeBytes = isr.includes(brokerId) ? leaderBytes : sizeOn(brokerId);
    if (sizeBytes === null) return null;
    copiedBytes += Math.min(sizeBytes, leaderBytes);
  }
  return { copiedBytes, totalBytes: leaderBytes * adding.length };
}
