import { isSameList, minIsrOf, NO_LEADER, type PartitionImage } from '../../metadata/cluster-image';
import { ErrorCode } from '../../protocol/error-codes';
import { badAssignment, brokerListRefusal } from '../topics/chosen-replicas';
import { noSuchPartition } from '../common-refusals';
import { isRefusal, refusal, type Reassignment, type Refusal } from '../controller-api';
import { PartitionEdits } from './partition-edits';
import type { ClusterState, Plan } from '../plan';
import { targetReplicas, union, without, withReplicas, type Replicas, type ReplicationPolicy } from './replica-sets';

/**
 * The first half of a move: the review ends it once the new replicas have caught up. Of those that a replaced move was
 * adding, one that may be needed for its records stays until then, and the others go at once.
 */
function movingTo(target: Replicas, partition: PartitionImage): PartitionImage {
  const { isr, eligible, lastEligible, originalReplicas = partition.replicas } = partition;
  const removing = without(union(originalReplicas, [...isr, ...eligible, ...lastEligible]), target);
  const adding = without(target, originalReplicas);
  const moving = withReplicas(partition, [...target, ...removing]);
  return adding.length + removing.length === 0 ? moving : { ...moving, adding, removing, originalReplicas };
}

/** Whether the replicas that remain vouch for the committed records as well as all of them did. */
function isSafeToRevert(before: PartitionImage, after: PartitionImage, policy: ReplicationPolicy): boolean {
  if (before.leader !== NO_LEADER) {
    return after.isr.length >= Math.min(before.isr.length, minIsrOf(after, policy.minInsyncReplicas));
  }
  if (after.eligible.length > 0) return true;
  return before.eligible.length === 0 && after.lastEligible.length === before.lastEligible.length;
}

function cancelled(partition: PartitionImage, policy: ReplicationPolicy): PartitionImage | Refusal {
  if (partition.originalReplicas === undefined) {
    return refusal(ErrorCode.NO_REASSIGNMENT_IN_PROGRESS, 'The partition has no reassignment under way.');
  }
  const reverted = withReplicas(partition, partition.originalReplicas);
  if (policy.uncleanLeaderElection || isSafeToRevert(partition, reverted, policy)) return reverted;
  return badAssignment(
    "The reassignment can't be cancelled while too few of the original replicas are in sync: committed records could be lost. Wait for them, or reassign to other brokers.",
  );
}

function replicationFactorRefusal(partition: PartitionImage, target: Replicas): Refusal | undefined {
  const { length } = targetReplicas(partition);
  if (target.length === length) return undefined;
  return refusal(
    ErrorCode.INVALID_REPLICATION_FACTOR,
    `The replication factor would change from ${length} to ${target.length}, and the request doesn't allow that.`,
  );
}

export function planReassignments(
  state: ClusterState,
  reassignments: readonly Reassignment[],
  mayChangeReplicationFactor: boolean,
): Plan<(Refusal | undefined)[]> {
  const { image, roster } = state;
  const edits = new PartitionEdits(state);
  const wantedState = (partition: PartitionImage, target: Replicas): PartitionImage | Refusal => {
    const problem =
      brokerListRefusal(roster, target) ??
      (mayChangeReplicationFactor ? undefined : replicationFactorRefusal(partition, target));
    return problem ?? (isSameList(target, targetReplicas(partition)) ? partition : movingTo(target, partition));
  };
  const outcomes = reassignments.map((reassignment): Refusal | undefined => {
    const located = edits.find(image.topics.get(reassignment.topic), reassignment.partition);
    if (located === undefined) return noSuchPartition(image, reassignment);
    const { partition, circumstances } = located;
    const { replicas } = reassignment;
    const wanted = replicas === null ? cancelled(partition, circumstances.policy) : wantedState(partition, replicas);
    if (isRefusal(wanted)) return wanted;
    edits.put(located, wanted);
    return undefined;
  });
  return edits.plan(outcomes);
}
