import type { Uuid } from '../base/uuid';
import { NO_LEADER, type ClusterImage, type PartitionImage } from '../metadata/cluster-image';
import { topicNameProblem } from '../metadata/topic-name';
import { ErrorCode } from '../protocol/error-codes';
import type { RequestContext } from '../rpc/request-context';
import { advertisedEndpoint } from './advertised-endpoint';

/** Whether the log of a partition's leader is out of service. */
export type IsOffline = (topicId: Uuid, partition: number) => boolean;

export interface ReachableBroker {
  readonly id: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

export interface PartitionView {
  readonly partitionIndex: number;
  readonly leaderId: number;
  readonly leaderEpoch: number;
  readonly replicaNodes: readonly number[];
  readonly isrNodes: readonly number[];
  readonly offlineReplicas: readonly number[];
}

/** The live brokers that have the listener which this client came in on. */
export function reachableBrokers(image: ClusterImage, context: RequestContext): Map<number, ReachableBroker> {
  const reachable = new Map<number, ReachableBroker>();
  for (const broker of image.brokers.values()) {
    const endpoint = advertisedEndpoint(broker, context);
    if (endpoint !== undefined) reachable.set(broker.id, { id: broker.id, ...endpoint, rack: broker.rack });
  }
  return reachable;
}

/** A partition as one client should see it: a leader that can't serve it is no leader. */
export function viewPartition(
  { leader, leaderEpoch, replicas, isr }: PartitionImage,
  partitionIndex: number,
  reachable: ReadonlyMap<number, ReachableBroker>,
  isLogOffline: boolean,
): PartitionView {
  const isOutOfService = (id: number): boolean => !reachable.has(id) || (isLogOffline && id === leader);
  return {
    partitionIndex,
    leaderId: isOutOfService(leader) ? NO_LEADER : leader,
    leaderEpoch,
    replicaNodes: replicas,
    isrNodes: isr,
    offlineReplicas: replicas.filter(isOutOfService),
  };
}

export function missingTopicError(name: string): ErrorCode {
  return topicNameProblem(name) === undefined
    ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    : ErrorCode.INVALID_TOPIC_EXCEPTION;
}
