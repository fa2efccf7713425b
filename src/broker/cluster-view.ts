import type { Uuid } from '../base/uuid';
import { NO_LEADER, type ClusterImage, type PartitionImage } from '../metadata/cluster-image';
import { topicNameProblem } from '../protocol/topic-name';
import { ErrorCode } from '../protocol/error-codes';
import type { RequestContext } from '../rpc/request-context';
import { advertisedEndpoint } from './advertised-endpoint';

const NO_BROKER = -1;
const NO_REPLICAS: readonly number[] = [];

/** Whether this broker's own log of a partition is out of service, which it knows before the image does. */
export type IsOffline = (topicId: Uuid, partition: number) => boolean;

export interface ReachableBroker {
  readonly id: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

interface PartitionView {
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

/** Any broker passes admin requests on, so a client that can't reach the controller is given another. */
export function controllerIdFor(image: ClusterImage, reachable: ReadonlyMap<number, ReachableBroker>): number {
  if (reachable.has(image.controllerId)) return image.controllerId;
  const [anyId = NO_BROKER] = reachable.keys();
  return anyId;
}

/**
 * A partition as one client should see it: a leader that can't serve it is no leader. `offlineHere` is this broker's
 * id when its own log of the partition is offline.
 */
export function viewPartition(
  { leader, leaderEpoch, replicas, isr, offline }: PartitionImage,
  partitionIndex: number,
  reachable: ReadonlyMap<number, ReachableBroker>,
  offlineHere: number | undefined,
): PartitionView {
  const isOutOfService = (id: number): boolean => !reachable.has(id) || offline.includes(id) || id === offlineHere;
  return {
    partitionIndex,
    leaderId: isOutOfService(leader) ? NO_LEADER : leader,
    leaderEpoch,
    replicaNodes: replicas,
    isrNodes: isr,
    offlineReplicas: replicas.some(isOutOfService) ? replicas.filter(isOutOfService) : NO_REPLICAS,
  };
}

export function missingTopicError(name: string): ErrorCode {
  return topicNameProblem(name) === undefined
    ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    : ErrorCode.INVALID_TOPIC_EXCEPTION;
}
