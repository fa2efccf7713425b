import { ErrorCode } from '../../protocol/error-codes';
import { refusal, type Refusal } from '../controller-api';
import type { ClusterState } from '../plan';
import type { Replicas } from '../partitions/replica-sets';
import { isActive, type Roster } from '../roster';

export function badAssignment(message: string): Refusal {
  return refusal(ErrorCode.INVALID_REPLICA_ASSIGNMENT, message);
}

/** Checks the brokers that a client chose for one partition. They may be down. */
export function brokerListRefusal(roster: Roster, replicas: Replicas): Refusal | undefined {
  if (replicas.length === 0) return badAssignment('Each partition must be assigned at least one broker.');
  const unknown = replicas.find((id) => !roster.has(id));
  if (unknown !== undefined) return badAssignment(`No broker ${unknown} has joined this cluster.`);
  if (new Set(replicas).size < replicas.length) return badAssignment('A partition is assigned one broker twice.');
  return undefined;
}

/** Checks the brokers that a client chose for new partitions. */
export function assignmentRefusal(
  { image, roster }: ClusterState,
  assignments: readonly Replicas[],
  replicationFactor: number,
): Refusal | undefined {
  for (const replicas of assignments) {
    const problem = brokerListRefusal(roster, replicas);
    if (problem !== undefined) return problem;
    if (replicas.length !== replicationFactor) {
      return badAssignment(`Each partition must have ${replicationFactor} replicas, and one has ${replicas.length}.`);
    }
    if (!replicas.some((id) => isActive(image.brokers, id))) {
      return badAssignment(`A new partition needs a leader, and all of ${replicas.join(',')} are down or stopping.`);
    }
  }
  return undefined;
}
