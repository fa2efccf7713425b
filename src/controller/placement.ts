import { required } from '../base/assert';
import type { ClusterImage, PartitionImage } from '../metadata/cluster-image';
import { ErrorCode } from '../protocol/error-codes';
import { refusal, type Refusal } from './controller-api';

export type Replicas = readonly number[];

function greatestCommonDivisor(left: number, right: number): number {
  return right === 0 ? left : greatestCommonDivisor(right, left % right);
}

/**
 * One place in an endless pattern in which any run of places gives each broker the same number of replicas, and of
 * leaders, to within one. Replicas are dealt round the ring of brokers like cards. The first card of a hand alone would
 * reach only every `stride`th broker, so each time that it comes back to the start, the next card leads instead.
 */
function replicasAt(place: number, ring: readonly number[], replicationFactor: number): number[] {
  const stride = greatestCommonDivisor(ring.length, replicationFactor);
  const leaderCard = Math.floor((place * stride) / ring.length) % stride;
  const hand = Array.from({ length: replicationFactor }, (_, card) =>
    required(ring[(place * replicationFactor + card) % ring.length], 'a broker of the ring'),
  );
  const leader = hand.splice(leaderCard, 1);
  // The followers take turns to be first, so that a lost broker's partitions don't all fall to one other.
  const firstFollower = Math.floor(place / ring.length) % Math.max(1, hand.length);
  return [...leader, ...hand.slice(firstFollower), ...hand.slice(0, firstFollower)];
}

/** A new topic starts where the cluster's count of partitions points; a growing one goes on after its last partition. */
export type PlacementStart = { readonly place: number } | { readonly afterLeader: number | undefined };

export function placeReplicas(
  image: ClusterImage,
  start: PlacementStart,
  partitionCount: number,
  replicationFactor: number,
): Replicas[] | Refusal {
  const ring = [...image.brokers.keys()].sort((left, right) => left - right);
  if (replicationFactor > ring.length) {
    return refusal(
      ErrorCode.INVALID_REPLICATION_FACTOR,
      `The replication factor, ${replicationFactor}, is above the number of live brokers, ${ring.length}.`,
    );
  }
  const firstPlace =
    'place' in start
      ? start.place
      : ring.findIndex((_, place) => replicasAt(place, ring, replicationFactor)[0] === start.afterLeader) + 1;
  return Array.from({ length: partitionCount }, (_, offset) =>
    replicasAt(firstPlace + offset, ring, replicationFactor),
  );
}

export function badAssignment(message: string): Refusal {
  return refusal(ErrorCode.INVALID_REPLICA_ASSIGNMENT, message);
}

/** Checks the brokers that a client chose. */
export function assignmentRefusal(
  image: ClusterImage,
  assignments: readonly Replicas[],
  replicationFactor: number,
): Refusal | undefined {
  for (const replicas of assignments) {
    if (replicas.length === 0) return badAssignment('Each partition must be assigned at least one broker.');
    const unknown = replicas.find((id) => !image.brokers.has(id));
    if (unknown !== undefined) return badAssignment(`There is no live broker ${unknown}.`);
    if (new Set(replicas).size < replicas.length) return badAssignment('A partition is assigned one broker twice.');
    if (replicas.length !== replicationFactor) {
      return badAssignment(`Each partition must have ${replicationFactor} replicas, and one has ${replicas.length}.`);
    }
  }
  return undefined;
}

/** All its replicas are live and empty, so all are in sync. */
export function newPartition(replicas: Replicas): PartitionImage {
  return { replicas, isr: replicas, leader: required(replicas[0], 'a replica'), leaderEpoch: 0, partitionEpoch: 0 };
}
