import { NO_LEADER, type ClusterImage } from '../../metadata/cluster-image';
import type { BrokerIdentity, IsrOutcome, IsrProposal, ReplicaReport } from '../../metadata/replica-control';
import { canServe } from './leader-election';
import { PartitionEdits, type LocatedPartition } from './partition-edits';
import type { ClusterState, Plan } from '../plan';
import { union, withIsr, without } from './replica-sets';
import type { Brokers } from '../roster';

/** One item of a broker's call. */
export interface Sent<Item> {
  readonly sender: BrokerIdentity;
  readonly item: Item;
}

export function isRegistered(brokers: Brokers, { id, epoch }: BrokerIdentity): boolean {
  return brokers.get(id)?.epoch === epoch;
}

function isAcceptable({ partition, circumstances }: LocatedPartition, { sender, item }: Sent<IsrProposal>): boolean {
  const { brokers } = circumstances;
  const { isr, joiners } = item;
  const isCurrent =
    isRegistered(brokers, sender) &&
    sender.id === partition.leader &&
    item.leaderEpoch === partition.leaderEpoch &&
    item.partitionEpoch === partition.partitionEpoch;
  // Equal counts rule out both a stranger and a repeat.
  const isWellFormed =
    isr.includes(sender.id) && partition.replicas.filter((id) => isr.includes(id)).length === isr.length;
  // What the leader saw of an earlier registration says nothing about the log that the broker has now.
  const mayJoin = (id: number): boolean =>
    canServe(partition, circumstances, id) &&
    joiners.some((joiner) => joiner.id === id && isRegistered(brokers, joiner));
  return isCurrent && isWellFormed && without(isr, partition.isr).every(mayJoin);
}

export function planIsrChanges(state: ClusterState, proposals: readonly Sent<IsrProposal>[]): Plan<IsrOutcome[]> {
  const edits = new PartitionEdits(state);
  const outcomes = proposals.map((proposal): IsrOutcome => {
    const { topicId, partition: index, isr, partitionEpoch } = proposal.item;
    const located = edits.find(state.image.topicsById.get(topicId), index);
    if (located === undefined || !isAcceptable(located, proposal)) return 'refused';
    const wanted = withIsr(located.partition, isr, located.circumstances.policy);
    // Even with the ISR unchanged: that is how a leader rules out an earlier proposal whose fate it doesn't know.
    edits.put(located, { ...wanted, partitionEpoch: partitionEpoch + 1 });
    return 'accepted';
  });
  return edits.plan(outcomes);
}

/** Whether the report comes from a replica's live registration, and answers the partition's present leader epoch. */
export function isCurrentReport(image: ClusterImage, { sender, item }: Sent<ReplicaReport>): boolean {
  const partition = image.topicsById.get(item.topicId)?.partitions[item.partition];
  return (
    isRegistered(image.brokers, sender) &&
    partition?.leaderEpoch === item.leaderEpoch &&
    partition.replicas.includes(sender.id)
  );
}

/** Only then does a log stand still. */
export function isLeaderless(image: ClusterImage, { topicId, partition }: ReplicaReport): boolean {
  return image.topicsById.get(topicId)?.partitions[partition]?.leader === NO_LEADER;
}

/** Takes current reports, whose log ends are in the surveys already. */
export function planReports(state: ClusterState, reports: readonly Sent<ReplicaReport>[]): Plan<undefined> {
  const edits = new PartitionEdits(state);
  for (const { sender, item } of reports) {
    const located = edits.find(state.image.topicsById.get(item.topicId), item.partition);
    if (!located?.partition.replicas.includes(sender.id)) continue;
    const { partition } = located;
    const offline = (item.logEnd === null ? union : without)(partition.offline, [sender.id]);
    edits.put(located, { ...partition, offline });
  }
  return edits.plan(undefined);
}
